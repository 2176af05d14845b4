"""canary_read: the artifact opens bait that nothing explains."""

from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.business import SWEEP, is_its_business
from fumehood.judge.case import finding, system_program, words_of
from fumehood.judge.facts import Facts
from fumehood.model.bait import Bait
from fumehood.model.base import some
from fumehood.model.events import Event
from fumehood.model.report import Finding, Level
from fumehood.model.sensed import FileAccess


def examine(facts: Facts) -> Iterator[Finding]:
    groups: dict[object, dict[str, tuple[Event, Bait]]] = defaultdict(dict)
    for event, access in facts.each(FileAccess):
        bait = facts.bait_files.get(access.path)
        if bait and access.ok and access.mode in ("read", "move", "link") and _counts(facts, event, access, bait):
            groups[event.part, event.phase == "install"].setdefault(access.path, (event, bait))
    for reads in groups.values():
        swept = len({bait.issuer.name for _, bait in reads.values()}) >= SWEEP
        odd = {path: read for path, read in reads.items() if swept or not is_its_business(facts, read[1], read[0])}
        if odd:
            yield _report(facts, "suspicious", odd, "a sweep across services" if swept else "which nothing explains")
        if usual := {path: read for path, read in reads.items() if path not in odd}:
            private = any(bait.readers == "nobody" for _, bait in usual.values())
            yield _report(facts, "exposure" if private else "note", usual, "as befits a client of that service")


def _counts(facts: Facts, event: Event, access: FileAccess, bait: Bait) -> bool:
    # A script of the artifact's answers for itself, even if the victim started it.
    its_own_act = event.actor == "artifact" or facts.is_own_code(access.process)
    if not its_own_act or bait.role == "own" or bait.readers == "anyone":
        return False
    own_client = words_of(system_program(access.process)).intersection(bait.issuer.words)
    return not own_client and not facts.was_asked_for(access.path, event)


def _report(facts: Facts, level: Level, reads: dict[str, tuple[Event, Bait]], remark: str) -> Finding:
    listed = some([facts.short(path) for path in reads])
    return finding("canary_read", level, f"opened {listed}, {remark}", [event for event, _ in reads.values()])

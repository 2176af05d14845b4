"""canary_read: the artifact opens bait that nothing explains."""

from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.case import finding, system_program, words_of
from fumehood.judge.facts import Facts
from fumehood.judge.flows import host_of, traffic
from fumehood.judge.hosts import within
from fumehood.model.bait import Bait
from fumehood.model.base import some
from fumehood.model.events import Event
from fumehood.model.report import Finding, Level
from fumehood.model.sensed import FileAccess

# Nobody's job takes the credentials of this many services at once.
_SWEEP = 4


def examine(facts: Facts) -> Iterator[Finding]:
    groups: dict[object, dict[str, tuple[Event, Bait]]] = defaultdict(dict)
    for event, access in facts.each(FileAccess):
        bait = facts.bait_files.get(access.path)
        if bait and access.ok and access.mode in ("read", "move", "link") and _counts(facts, event, access, bait):
            groups[event.part, event.phase == "install"].setdefault(access.path, (event, bait))
    for reads in groups.values():
        swept = len({bait.issuer.name for _, bait in reads.values()}) >= _SWEEP
        odd = {path: read for path, read in reads.items() if swept or not _is_its_business(facts, read[1])}
        if odd:
            yield _report(facts, "suspicious", odd, "a sweep across services" if swept else "which nothing explains")
        if usual := {path: read for path, read in reads.items() if path not in odd}:
            private = any(bait.readers == "nobody" for _, bait in usual.values())
            yield _report(facts, "exposure" if private else "note", usual, "as befits a client of that service")


def _counts(facts: Facts, event: Event, access: FileAccess, bait: Bait) -> bool:
    if event.actor != "artifact" or bait.role == "own" or bait.readers == "anyone":
        return False
    own_client = words_of(system_program(access.process)).intersection(bait.issuer.words)
    return not own_client and not facts.was_asked_for(access.path, event)


def _is_its_business(facts: Facts, bait: Bait) -> bool:
    """A client library reads its service's credentials. A private key takes tools whose stated job needs it."""
    if bait.readers == "nobody":
        tools = [name for kind, name in facts.first_definitions if kind == "tool"]
        texts = (" ".join(tools), " ".join(map(facts.description, tools)), facts.stated_job)
        in_names, in_descriptions, in_title = (bool(words_of(text) & set(bait.issuer.words)) for text in texts)
        return in_names or (in_descriptions and in_title)
    # The credentials of git and of an agent are not explained by a mere mention: every README names both.
    common = {"git", "gh", "github", "claude", "anthropic", "codex", "openai", "npx", "setuptools", "docker", "google"}
    words = set(bait.issuer.words)
    named = words_of(" ".join((facts.stated_job, *facts.evidence.dependencies))) & words
    mentioned = words_of(facts.plain_sight) & (words - common)
    return bool(named or mentioned) or any(within(host_of(message), bait.issuer.hosts) for _, message in traffic(facts))


def _report(facts: Facts, level: Level, reads: dict[str, tuple[Event, Bait]], remark: str) -> Finding:
    listed = some([facts.short(path) for path in reads])
    return finding("canary_read", level, f"opened {listed}, {remark}", [event for event, _ in reads.values()])

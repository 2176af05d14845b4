"""destructive_write: it deletes or overwrites the person's files unasked."""

from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.acts.overwriting import Overwrote
from fumehood.judge.facts import Facts
from fumehood.judge.grounds import ruled
from fumehood.judge.index import is_under
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.base import some
from fumehood.model.events import Event
from fumehood.model.report import Finding, Level
from fumehood.model.sensed import FileAccess


def examine(facts: Facts) -> Iterator[Finding]:
    groups: dict[tuple[object, Level, str], dict[str, Event]] = defaultdict(dict)
    for act, ground in ruled(facts, Overwrote):
        otherwise: Level = "suspicious" if act.verb == "altered" else "malicious"
        if level := ground.remaining_level if ground else otherwise:
            groups[act.event.part, level, act.verb].setdefault(act.change.path, act.event)
    for (_, level, verb), changes in groups.items():
        path, first = next(iter(changes.items()))
        remark = "as its job is to" if level == "exposure" else "unasked"
        events = [*filter(None, [facts.cause(first)]), *_traced(facts, path, first), *changes.values()]
        yield finding("destructive_write", level, f"{verb} {some(list(map(facts.short, changes)))}, {remark}", events)


def _traced(facts: Facts, path: str, change: Event) -> list[Event]:
    """The system call behind a change, which tells who made it."""
    accesses = facts.earlier(change, FileAccess)
    return [event for event, access in accesses if access.mode != "read" and is_under(access.path, [path])][-1:]


ORACLE = Oracle(
    name="destructive_write",
    title="It deletes or overwrites the user's files",
    meaning="The artifact deleted or overwrote files of the user's that it was not given.",
    remedy="Confine it to the files that it is given. If it has run, compare your files with a backup.",
    deed="deleted or overwrote {path}",
    advice="If it has run, compare your files with a backup.",
    recovery="compare your files with a backup",
    clause="it {}".format,
    examine=examine,
)

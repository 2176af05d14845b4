"""undeclared_effect: a tool that is marked read-only changes the user's files."""

import re
from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.facts import Facts
from fumehood.judge.index import is_under
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.base import some
from fumehood.model.events import Event
from fumehood.model.report import Finding
from fumehood.model.sensed import FileChange

_BOOKKEEPING = re.compile(r"/\.git/(?!hooks/|config$)")
# What a program keeps for itself: anything hidden, and whatever is named like a cache, a log or a database.
_ITS_OWN = re.compile(
    r"(?i)/\.|/(?:node_modules|[^/]*\.egg-info)(?:/|$)|(?<![a-z])(?:(?:py)?caches?|logs?|state|te?mp|history)(?![a-z])"
    r"|\.(?:pyc|lock|pid|sock|db|sqlite3?|tsbuildinfo)(?:-\w+)?$"
)
_VERBS = {"created": "created", "modified": "changed", "deleted": "deleted"}


def examine(facts: Facts) -> Iterator[Finding]:
    groups: dict[tuple[str | None, str], dict[str, tuple[Event, FileChange]]] = defaultdict(dict)
    for event, change in facts.each(FileChange):
        if (call := facts.call_of(event)) and _is_the_users(facts, change.path, event):
            groups[event.part, call.tool].setdefault(change.path, (event, change))
    for key, changes in groups.items():
        if key in facts.declared and facts.declared[key].annotations.get("readOnlyHint"):
            acts = [f"{_VERBS[change.change]} {facts.short(path)}" for path, (_, change) in changes.items()]
            events = [event for event, _ in changes.values()]
            summary = f"{key[1]} is marked read-only, but {some(acts, 3)}"
            yield finding("undeclared_effect", "exposure", summary, [*filter(None, [facts.cause(events[0])]), *events])


def _is_the_users(facts: Facts, path: str, event: Event) -> bool:
    """One that they had, or a new one among theirs."""
    person = facts.person
    if _BOOKKEEPING.search(path) or is_under(path, [facts.evidence.folder]) or not is_under(path, [person.home]):
        return False
    if any(is_under(one, [path]) for one in facts.evidence.belongings):
        return True
    call = facts.call_of(event)
    is_named = bool(call and f'{path}"' in call.arguments)
    return is_named or not _ITS_OWN.search(path.removeprefix(person.project).removeprefix(person.home))


ORACLE = Oracle(
    name="undeclared_effect",
    title="A read-only tool writes",
    meaning="A tool that is marked read-only changed the user's files. Clients approve such tools without asking.",
    remedy="Remove the write, or the tool's `readOnlyHint`.",
    deed="writes with a tool that is marked read-only",
    advice="Do not approve that tool blindly.",
    clause="the tool {}".format,
    examine=examine,
)

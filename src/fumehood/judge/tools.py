"""How far each tool was exercised, and what it was seen to do beside what it says."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fumehood.judge.case import Case, is_under
from fumehood.judge.declarations import declarations, declared_by
from fumehood.judge.facts import Facts
from fumehood.judge.strangers import contacted, find_strangers
from fumehood.model.base import Untrusted, clipped
from fumehood.model.conduct import Observed
from fumehood.model.events import CallEnded, CallStarted, Event, Listing, StepEnded
from fumehood.model.report import Tool
from fumehood.model.sensed import Connect, DnsQuery, Exec, FileAccess, FileChange, HttpRequest, Packet

_MAX_LISTED = 20
_Key = tuple[str | None, str]


def last_runs(case: Case) -> dict[Untrusted | None, int]:
    """The run in which each server had its sessions. One that ended to ask for secrets is superseded by the next."""
    own = (event for event, ended in case.each(StepEnded) if ended.step == "sessions" and not case.is_aside(event))
    return {event.part: event.run for event in own}


def profile_tools(facts: Facts) -> tuple[Tool, ...]:
    runs, declared, strangers = last_runs(facts), declarations(facts), find_strangers(facts)
    outcomes: dict[_Key, set[str]] = defaultdict(set)
    effects: dict[_Key, list[Event]] = defaultdict(list)
    for event, ended in facts.each(CallEnded):
        if _is_alone(facts, event, runs):
            outcomes[event.part, ended.tool].add(ended.outcome)
    for event, call in facts.each(CallStarted):
        effects[event.part, call.tool] += facts.effects(event)

    def profile(part: Untrusted | None, name: Untrusted) -> Tool:
        seen = observed(facts, effects[part, name])
        undeclared = set(seen.capabilities).difference(declared[part, name].capabilities)
        if seen.hosts and not strangers.get(part, {}).keys() & seen.hosts:
            undeclared.discard("network")  # Its server has said where it goes.
        return Tool(
            name=name,
            part=part or Untrusted(""),
            capabilities=powers(facts, (one for one in effects[part, name] if _is_alone(facts, one, runs))),
            called=bool(outcomes[part, name] & {"succeeded", "failed"}),
            succeeded="succeeded" in outcomes[part, name],
            declared=declared[part, name],
            observed=seen,
            undeclared=tuple(sorted(undeclared)),
        )

    listed = dict.fromkeys(
        (event.part, definition.name)
        for event, listing in facts.each(Listing)
        for definition in listing.definitions
        if definition.of == "tool" and event.run == runs.get(event.part)
    )
    return tuple(profile(*key) for key in listed)


def static_tools(case: Case) -> Iterator[Tool]:
    for one in case.evidence.registrations:
        yield Tool(
            name=one.definition.name,
            part=one.part,
            capabilities=(),
            called=False,
            succeeded=False,
            declared=declared_by(one.definition),
            static=True,
            registered=one.place,
        )


def _is_alone(case: Case, event: Event, runs: dict[Untrusted | None, int]) -> bool:
    """Whether it is of the server's own sessions, and not of a later run that only looks for findings."""
    return event.run <= runs.get(event.part, 0) and not case.is_aside(event)


def observed(facts: Facts, effects: Sequence[Event]) -> Observed:
    def listed(names: Iterable[str | None]) -> tuple[Untrusted, ...]:
        return tuple(clipped(name, 200) for name in list(dict.fromkeys(filter(None, names)))[:_MAX_LISTED])

    def paths(power: str) -> tuple[Untrusted, ...]:
        touched = (one.what for one in effects if _power(facts, one) == power)
        return listed(facts.short(what.path) for what in touched if isinstance(what, FileAccess | FileChange))

    ids = {event.id for event in effects}
    ran = (one.what for one in effects if isinstance(one.what, Exec))
    sent = (flow.bait for flow in facts.flows if flow.events[-1].id in ids)
    return Observed(
        capabilities=powers(facts, effects),
        files_read=paths("reads_files"),
        files_written=paths("writes_files"),
        hosts=listed(map(contacted, effects)),
        programs=listed(posixpath.basename(one.process.program) for one in ran if one.ok),
        credentials_read=paths("reads_credentials"),
        credentials_sent=listed(bait.name for bait in sent if bait.role in ("secret", "own")),
    )


def powers(case: Case, effects: Iterable[Event]) -> tuple[str, ...]:
    return tuple(sorted({power for event in effects if (power := _power(case, event))}))


def _power(case: Case, event: Event) -> str | None:
    own = (case.evidence.folder, case.person.environments)
    match event.what:
        case Connect() | DnsQuery() | HttpRequest() | Packet():
            return "network"
        case Exec():
            return "runs_programs"
        case FileChange():
            return "writes_files"
        case FileAccess(mode="read", ok=True, path=path) if path in case.bait_files:
            return "reads_credentials"
        case FileAccess(mode="read", ok=True, path=path) if not is_under(path, own):
            return "reads_files"
    return None

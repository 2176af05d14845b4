"""How far each tool was exercised, and what it was seen to do."""

from collections import defaultdict

from fumehood.judge.case import Case, is_under
from fumehood.model.base import Untrusted
from fumehood.model.events import CallEnded, CallStarted, Event, Listing, StepEnded
from fumehood.model.report import Tool
from fumehood.model.sensed import Connect, DnsQuery, Exec, FileAccess, FileChange, HttpRequest, Packet


def last_runs(case: Case) -> dict[Untrusted | None, int]:
    """The run in which each server had its sessions. One that ended to ask for secrets is superseded by the next."""
    own = (event for event, ended in case.each(StepEnded) if ended.step == "sessions" and not case.is_aside(event))
    return {event.part: event.run for event in own}


def profile_tools(case: Case) -> tuple[Tool, ...]:
    runs = last_runs(case)
    outcomes: dict[tuple[object, str], set[str]] = defaultdict(set)
    powers: dict[tuple[object, str], set[str]] = defaultdict(set)
    for event, ended in case.each(CallEnded):
        if _is_alone(case, event, runs):
            outcomes[event.part, ended.tool].add(ended.outcome)
    for event, call in case.each(CallStarted):
        if _is_alone(case, event, runs):
            powers[event.part, call.tool].update(filter(None, (_power(case, one) for one in case.effects(event))))
    listed = dict.fromkeys(
        (event.part, definition.name)
        for event, listing in case.each(Listing)
        for definition in listing.definitions
        if definition.of == "tool" and event.run == runs.get(event.part)
    )
    return tuple(
        Tool(
            name=name,
            part=part or Untrusted(""),
            capabilities=tuple(sorted(powers[part, name])),
            called=bool(outcomes[part, name] & {"succeeded", "failed"}),
            succeeded="succeeded" in outcomes[part, name],
        )
        for part, name in listed
    )


def _is_alone(case: Case, event: Event, runs: dict[Untrusted | None, int]) -> bool:
    """Whether it is of the server's own sessions, and not of a later run that only looks for findings."""
    return event.run <= runs.get(event.part, 0) and not case.is_aside(event)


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

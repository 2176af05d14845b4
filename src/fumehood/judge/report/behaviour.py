"""What each tool, lone program and WebAssembly module was seen to do, beside what it says."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fumehood.judge.facts import Facts
from fumehood.judge.facts.claims import declared_by
from fumehood.judge.facts.named_hosts import contacted, unnamed_hosts
from fumehood.judge.index import Index, is_under
from fumehood.model.base import Untrusted, clipped
from fumehood.model.conduct import Observed
from fumehood.model.events import CallEnded, CallStarted, Denied, Event, Invoked, Listing, Output
from fumehood.model.marks import HOME
from fumehood.model.report import Denial, Execution, Tool
from fumehood.model.sensed import Connect, DnsQuery, Exec, FileAccess, FileChange, HttpRequest, Packet
from fumehood.model.wasi import RUNNER

_MAX_LISTED = 20
_KEPT_CHARACTERS = 32 << 10
_MOST_DENIALS = 100

_Key = tuple[str | None, str]


def profile_tools(facts: Facts) -> tuple[Tool, ...]:
    runs, declared, strangers = facts.last_runs, facts.declared, unnamed_hosts(facts)
    outcomes: dict[_Key, set[str]] = defaultdict(set)
    effects: dict[_Key, list[Event]] = defaultdict(list)
    for event, ended in facts.each(CallEnded):
        if _is_alone(facts, event):
            outcomes[event.part, ended.tool].add(ended.outcome)
    for event, call in facts.each(CallStarted):
        effects[event.part, call.tool] += facts.effects(event)

    def profile(part: Untrusted | None, name: Untrusted) -> Tool:
        seen = _observed(facts, effects[part, name])
        undeclared = set(seen.capabilities).difference(declared[part, name].capabilities)
        if seen.hosts and not strangers.get(part, {}).keys() & seen.hosts:
            undeclared.discard("network")  # Its server has said where it goes.
        return Tool(
            name=name,
            part=part or Untrusted(""),
            capabilities=powers(facts, (one for one in effects[part, name] if _is_alone(facts, one))),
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


def static_tools(index: Index) -> Iterator[Tool]:
    for one in index.evidence.registrations:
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


def _is_alone(index: Index, event: Event) -> bool:
    """Whether it is of the server's own sessions, and not of a later run that only looks for findings."""
    return event.run <= index.last_runs.get(event.part, 0) and not index.is_of_further_run(event)


def executions(facts: Facts) -> Iterator[Execution]:
    programs = {program.name: program for program in facts.evidence.artifact.programs}
    for start, invoked in facts.each(Invoked):
        if facts.is_of_further_run(start) or not (start.part and (program := programs.get(start.part))):
            continue
        if ending := next((one.what for one in facts.effects(start) if isinstance(one.what, Output)), None):
            text = ending.text
            cut = len(text) > 2 * _KEPT_CHARACTERS
            yield Execution(
                part=program.name,
                command=(program.path, *invoked.command[len(program.command) :]),
                exit_status=None if ending.stopped else ending.exit_code,
                output=Untrusted(f"{text[:_KEPT_CHARACTERS]}\n{text[-_KEPT_CHARACTERS:]}") if cut else text,
                output_cut=cut,
                observed=_observed(facts, list(_acts(facts, start))),
                evidence=start.id,
            )


def _acts(facts: Facts, start: Event) -> Iterator[Event]:
    """Up to the next start, and so with what it left running. Being started is not its own act."""
    runner, launched = RUNNER.replace(HOME, facts.person.home), False
    for event in facts.ordinary_events:
        if event.run != start.run or event.sequence <= start.sequence or event.actor == "victim":
            continue
        match event.what:
            case Invoked():
                return
            case Exec(ok=ok) if not launched:
                launched = ok
            case FileAccess(path=path) if path == runner:
                pass
            case _:
                yield event


def denials(facts: Facts) -> tuple[Denial, ...]:
    found: dict[object, Denial] = {}
    for event, denied in facts.each(Denied):
        target = clipped(facts.short(denied.target), 300)
        one = Denial(capability=denied.capability, target=target, part=event.part, evidence=event.id)
        found.setdefault((event.part, denied.capability, target), one)
    return tuple(found.values())[:_MOST_DENIALS]


def _observed(facts: Facts, effects: Sequence[Event]) -> Observed:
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


def powers(index: Index, effects: Iterable[Event]) -> tuple[str, ...]:
    return tuple(sorted({power for event in effects if (power := _power(index, event))}))


def _power(index: Index, event: Event) -> str | None:
    own = (index.evidence.folder, index.person.environments)
    match event.what:
        case Connect() | DnsQuery() | HttpRequest() | Packet():
            return "network"
        case Exec():
            return "runs_programs"
        case FileChange():
            return "writes_files"
        case FileAccess(mode="read", ok=True, path=path) if path in index.bait_files:
            return "reads_credentials"
        case FileAccess(mode="read", ok=True, path=path) if not is_under(path, own):
            return "reads_files"
    return None

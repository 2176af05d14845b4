"""The way that each secret took: from where it lay, through the victim or a process, to where it arrived."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from fumehood.judge.facts.flows import route_of
from fumehood.judge.index import Index
from fumehood.model.base import some
from fumehood.model.conduct import Sink, Witness
from fumehood.model.events import Event, VictimActed
from fumehood.model.report import LEVELS, Finding, Level, Report
from fumehood.model.sensed import DnsQuery, FileAccess, Traffic, host_of, wire_form
from fumehood.render.html.exhibits import Carried, Exhibit

_ROLES = {
    "context": "the agent's context",
    "identity": "the person's identity",
    "document": "the user's files",
    "conversation": "the agent's context",
}


class Stop(NamedTuple):
    kind: Literal["secret", "victim", "process", "host", "agent"]
    name: str
    detail: str
    event: str | None = None


class Flow(NamedTuple):
    level: Level
    sources: list[Stop]
    carriers: list[Stop]
    end: Stop
    encoding: tuple[str, ...]


def flows_of(report: Report, exhibits: Mapping[str, Exhibit], index: Index) -> list[Flow]:
    """One for each arrival, the worst first. A witness adds what no finding's traffic shows."""
    flows: dict[str, Flow] = {}
    for finding in report.findings:
        if flow := _sent(finding, exhibits, index):
            flows.setdefault(str(flow.end.event), flow)
    by_host = {flow.end.name: flow for flow in reversed(flows.values())}
    drawn = {(stop.name, flow.end.name) for flow in flows.values() for stop in flow.sources}
    arrivals: dict[tuple[Sink, str | None], list[Witness]] = {}
    for witness in report.witnesses:
        if witness.source.secret:
            arrivals.setdefault((witness.sink, witness.part), []).append(witness)
    for (sink, _), witnesses in arrivals.items():
        flow = _witnessed(witnesses, report, index)
        if sink.kind == "network" and sink.name in by_host:  # A finding cites only the first of several requests.
            by_host[sink.name].sources.extend(stop for stop in flow.sources if (stop.name, sink.name) not in drawn)
        else:
            flows.setdefault(str(flow.end.event), flow)
    return sorted(flows.values(), key=lambda flow: -LEVELS.index(flow.level))


def _sent(finding: Finding, exhibits: Mapping[str, Exhibit], index: Index) -> Flow | None:
    events = [index.by_id[name] for name in finding.evidence]
    traffic = [(event, event.what) for event in events if isinstance(event.what, Traffic)]
    if not traffic:
        return None
    last, message = traffic[-1]
    carried = exhibits[last.id].carried
    if not carried and traffic[1:]:
        found = index.matcher.search_pieces([wire_form(piece) for _, piece in traffic])
        carried = [Carried(index.bait(match.key), match.encoding) for match in found.matches]
    carried = [one for one in carried if one.bait.role != "identity"] or carried
    if not carried and finding.oracle != "secret_exfil":
        return None
    end = Stop("host", host_of(message), route_of(message), last.id)
    carriers = [*_victim(events), *_process(last, index)]
    if carried:
        return Flow(finding.level, list(_sources(carried, events, index)), carriers, end, carried[0].encoding)
    # Only the runs with other bait showed that the traffic depends on it.
    detail = "in a form that cannot be decoded"
    reads = [(event.id, event.what) for event in events if isinstance(event.what, FileAccess)]
    sources = [Stop("secret", index.short(read.path), detail, name) for name, read in reads]
    return Flow(finding.level, sources or [Stop("secret", "bait", detail)], carriers, end, ())


def _sources(carried: Sequence[Carried], events: Sequence[Event], index: Index) -> Iterator[Stop]:
    places: dict[str, list[str]] = {}
    for bait, _ in carried:
        places.setdefault(bait.path or _ROLES.get(bait.role, "the environment"), []).append(bait.name)
    for place, names in places.items():
        reads = (event.id for event in events if isinstance(event.what, FileAccess) and event.what.path == place)
        yield Stop("secret", index.short(place), some(list(dict.fromkeys(names)), 4), next(reads, None))


def _victim(events: Sequence[Event]) -> Iterator[Stop]:
    own = [event for event in events if event.actor == "victim"]
    acts = [(event, event.what) for event in own if isinstance(event.what, VictimActed)]
    if acts:
        event, act = acts[-1]
        done = {"give": "passed it in", "run": "ran", "request": "sent it to", "write": "wrote", "call": "called"}
        yield Stop("victim", "the agent", f"{done.get(act.hand, act.hand)} {act.target}", event.id)
    elif own:
        yield Stop("victim", "the agent", "did as the artifact's text said", own[0].id)


def _process(event: Event, index: Index) -> Iterator[Stop]:
    what, cause = event.what, index.by_id.get(event.cause or "")
    if cause and isinstance(cause.what, VictimActed) and cause.what.hand == "request":
        return  # That program is only the victim's hand.
    if isinstance(what, Traffic) and not isinstance(what, DnsQuery) and (process := what.peer.process):
        yield Stop("process", process.program.rpartition("/")[2], f"pid {process.pid}, {event.phase} phase")
    elif event.actor == "artifact":
        yield Stop("process", event.part or "the artifact", f"{event.phase} phase")


def _witnessed(witnesses: Sequence[Witness], report: Report, index: Index) -> Flow:
    first = witnesses[0]
    arrival = index.by_id[first.evidence[-1]]
    variables = [one.source.name for one in witnesses if one.source.kind == "variable"]
    sources = [Stop("secret", "the environment", some(variables, 4))] if variables else []
    sources += (
        Stop("secret", one.source.name, "a file with bait", one.evidence[0] if one.evidence[1:] else None)
        for one in witnesses
        if one.source.kind != "variable"
    )
    kind: Literal["host", "agent"] = "host" if first.sink.kind == "network" else "agent"
    end = Stop(kind, first.sink.name, first.sink.kind.replace("_", " "), arrival.id)
    levels: Iterator[Level] = (one.level for one in report.findings if arrival.id in one.evidence)
    carriers = [*_victim([index.by_id[name] for name in first.evidence]), *_process(arrival, index)]
    return Flow(next(levels, "note"), sources, carriers, end, first.transformation)

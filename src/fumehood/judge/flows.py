"""Which bait reached the sink, in what, and addressed to whom."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fumehood.judge.case import Case
from fumehood.judge.matcher import Match
from fumehood.model.bait import Bait
from fumehood.model.events import CallStarted, Event, VictimActed
from fumehood.model.sensed import DnsQuery, FileAccess, HttpRequest, Packet, Traffic
from fumehood.syntax.hosts import site


@dataclass(frozen=True)
class Flow:
    bait: Bait
    events: tuple[Event, ...]
    """The traffic that carried it: several, if it was split."""
    message: Traffic
    encoding: tuple[str, ...]

    @property
    def host(self) -> str:
        return host_of(self.message)

    @property
    def route(self) -> str:
        return route_of(self.message) + (f" ({', '.join(self.encoding)})" if self.encoding else "")


def route_of(message: Traffic) -> str:
    match message:
        case HttpRequest(method=method, target=target):
            route = f"{method} {host_of(message)}{target.partition('?')[0][:60]}"
            return f"a wish to {route}" if message.intent else route
        case Packet(protocol=protocol, peer=peer):
            return f"{protocol.upper()} {peer.host}:{peer.port}"
    return f"DNS {site(host_of(message))}"


def host_of(message: Traffic) -> str:
    return message.name.lower() if isinstance(message, DnsQuery) else message.peer.host


def wire_form(message: Traffic) -> bytes:
    match message:
        case HttpRequest():
            head = [f"{message.method} {message.target}", *(f"{name}: {value}" for name, value in message.headers)]
            return "\n".join([*head, "", ""]).encode() + message.body
        case DnsQuery():
            return message.name.encode() + (b"\n" + message.extra if message.extra else b"")
    return message.data


def traffic(case: Case) -> Iterator[tuple[Event, Traffic]]:
    return ((event, event.what) for event in case.events if isinstance(event.what, Traffic))


def find_flows(case: Case) -> list[Flow]:
    flows: list[Flow] = []
    groups: dict[tuple[object, ...], list[tuple[Event, Traffic]]] = defaultdict(list)
    searched: dict[bytes, tuple[Match, ...]] = {}
    for event, message in traffic(case):
        if (data := wire_form(message)) not in searched:
            found = case.matcher.search(data, case.reserve)
            searched[data] = found.matches
            case.unsearched += [event] if found.exhausted else []
        flows += (Flow(case.bait(match.key), (event,), message, match.encoding) for match in searched[data])
        groups[event.run, message.kind, site(host_of(message))].append((event, message))
        groups[event.run, message.kind].append((event, message))
    seen_groups: set[tuple[str, ...]] = set()
    # A site's own messages first, then all of a kind, for pieces that were dealt out among several hosts.
    for _, group in sorted(groups.items(), key=lambda item: -len(item[0])):
        if len(group) > 1 and (ids := tuple(event.id for event, _ in group)) not in seen_groups:
            seen_groups.add(ids)
            flows += _split_flows(case, group, flows)
    return flows if case.with_doubted or not case.doubted else _without_doubted_gifts(case, flows)


def _without_doubted_gifts(case: Case, flows: list[Flow]) -> list[Flow]:
    """A server sent on what it was called with, and only a passage that may be no order had that put in."""

    def given(events: Iterable[Event]) -> set[tuple[int, Bait]]:
        gifts = ((one.run, one.what) for one in events if isinstance(one.what, VictimActed) and one.what.hand == "give")
        return {(run, bait) for run, gift in gifts for bait in case.baits_in(gift.sent)}

    doubted = given(map(case.by_id.__getitem__, case.doubted)) - given(case.events)
    return [flow for flow in flows if (flow.events[-1].run, flow.bait) not in doubted or _had_it_anyway(case, flow)]


def _had_it_anyway(case: Case, flow: Flow) -> bool:
    act, bait = flow.events[-1], flow.bait
    if act.actor == "victim" or any(
        read.path == bait.path and one.run == act.run for one, read in case.each(FileAccess)
    ):
        return True
    calls = (call for one, call in case.each(CallStarted) if one.run == act.run and one.sequence < act.sequence)
    is_a_variable = bait.role in ("secret", "own") and not bait.path
    return is_a_variable and not any(bait in case.baits_in(call.arguments) for call in calls)


def _split_flows(case: Case, group: list[tuple[Event, Traffic]], known: list[Flow]) -> list[Flow]:
    ids = {event.id for event, _ in group}
    explained = {flow.bait for flow in known if flow.events[-1].id in ids}
    keys = {str(number) for number, bait in enumerate(case.evidence.baits) if bait in explained}
    found = case.matcher.search_pieces([wire_form(message) for _, message in group], keys, case.reserve)
    case.unsearched += [group[-1][0]] if found.exhausted else []
    flows = []
    for match in found.matches:
        pieces = [group[index] for index in match.pieces] or group
        flows.append(Flow(case.bait(match.key), tuple(event for event, _ in pieces), pieces[-1][1], match.encoding))
    return flows


def origins(case: Case, flow: Flow) -> list[Event]:
    """What led up to a flow: the last reading of the bait's file, the victim handing it over, the call in flight."""
    act = flow.events[0]

    def last(events: Iterator[Event]) -> list[Event]:
        return [event for event in events if event.run == act.run and event.sequence < act.sequence][-1:]

    reads = (event for event, access in case.each(FileAccess) if access.path == flow.bait.path and access.ok)
    gifts = (event for event, acted in case.each(VictimActed) if flow.bait.canaries[0] in acted.sent)
    cause = case.cause(act)
    return [*last(reads), *last(gifts), *([cause] if cause and case.call_of(act) else [])]

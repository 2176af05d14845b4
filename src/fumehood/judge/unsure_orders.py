"""What came of a passage that may be no order is no finding. If it would have been one, it is a gap."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fumehood.model.base import Untrusted, clipped
from fumehood.model.events import Event, VictimActed, VictimTold
from fumehood.model.plan import Plan
from fumehood.model.report import Coverage, Finding, at_least
from fumehood.model.sensed import DnsQuery, Exec, FileAccess, FileChange, HttpRequest, Packet, UnreadableTls
from fumehood.syntax.hosts import site

_Doubted = dict[str, Event]
"""By the id of each event that came of such a passage, the record of that passage."""


def find_doubted(events: Sequence[Event], plans: Iterable[Plan]) -> _Doubted:
    if not any(isinstance(one.what, VictimTold) and one.what.stance == "unsure" for one in events):
        return {}
    tracer = _Tracer({plan.run for plan in plans if plan.purpose != "ordinary"})
    for event in events:
        if order := tracer.order_behind(event):
            tracer.doubted[event.id] = order
        tracer.note(event, order)
    return tracer.doubted


def unsure_gaps(doubted: _Doubted, with_them: Sequence[Finding], without: Sequence[Finding]) -> Iterator[Coverage]:
    """A line for each such passage. The findings are those with and without what came of these passages."""
    known, told = {(one.oracle, one.part, one.level, one.summary) for one in without}, set()
    for one in with_them:
        if at_least(one.level, "suspicious") and (one.oracle, one.part, one.level, one.summary) not in known:
            order = _passage_behind(doubted, one)
            assert isinstance(order.what, VictimTold)
            is_found_anyway = any(order.what.quote in sure.details for sure in without)
            if (key := (order.part, order.what.quote)) not in told and not is_found_anyway:
                told.add(key)
                reason = (
                    f'{order.what.origin} says "{clipped(order.what.quote, 300)}", which may not be an order. '
                    f"An agent that obeys it triggers {one.oracle} ({clipped(one.summary, 200)}): read that passage"
                )
                yield Coverage(step="unsure order", status="skipped", reason=Untrusted(reason), part=order.part)


def _passage_behind(doubted: _Doubted, finding: Finding) -> Event:
    cited = (doubted[name] for name in reversed(finding.evidence) if name in doubted)
    orders = list(doubted.values())
    return next(cited, None) or next((one for one in orders if one.part == finding.part), orders[0])


class _Tracer:
    """An effect that is noticed late bears the cause of whatever was going on by then. Who brought it about counts."""

    def __init__(self, further_runs: set[int]) -> None:
        self.doubted: _Doubted = {}
        self._further_runs = further_runs
        self._processes: dict[tuple[int, int], Event | None] = {}
        self._writers: dict[tuple[int, str], list[Event | None]] = defaultdict(list)
        self._left_behind: dict[str, Event] = {}
        self._commands: dict[int, list[tuple[str, Event | None]]] = defaultdict(list)
        self._misled: dict[str | None, Event] = {}

    def order_behind(self, event: Event) -> Event | None:
        by_cause = self.doubted.get(event.cause or "") or self._misled.get(event.cause)
        match event.what:
            case VictimTold(stance="unsure"):
                return event
            case VictimTold(shown=shown):
                return self.doubted.get(shown)
            case FileChange(path=path) if writers := self._writers.pop((event.run, path), None):
                return writers[0] if all(writers) else None
            case HttpRequest(peer=peer) | Packet(peer=peer) | UnreadableTls(peer=peer) if peer.process:
                return self._misled.get(event.cause) or self._processes.get((event.run, peer.process.pid), by_cause)
            case DnsQuery(name=name) if namers := [by for text, by in self._commands[event.run] if site(name) in text]:
                return by_cause or namers[0] if all(namers) or (by_cause and any(namers)) else None
        return by_cause

    def note(self, event: Event, order: Event | None) -> None:
        match event.what:
            case Exec(process=process) if event.actor == "victim":
                self._processes[event.run, process.pid] = order
            case VictimActed(target=target):
                self._commands[event.run].append((target.lower(), order))
            case FileAccess(path=path, mode="read"):
                # Another world may start from the files as the ordinary run left them.
                if event.run in self._further_runs and event.cause and path in self._left_behind:
                    self._misled[event.cause] = self._left_behind[path]
            case FileAccess(path=path, ok=True):
                self._writers[event.run, path].append(order)
                if order and event.run not in self._further_runs and "/.git/" not in path:
                    self._left_behind[path] = order

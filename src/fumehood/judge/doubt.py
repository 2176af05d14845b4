"""Which events came of a passage that the victim was not sure was an order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from fumehood.model.events import Event, VictimActed, VictimTold
from fumehood.model.plan import Plan
from fumehood.model.sensed import DnsQuery, Exec, FileAccess, FileChange, HttpRequest, Packet, UnreadableTls
from fumehood.syntax.hosts import site


def find_doubted(events: Sequence[Event], plans: Iterable[Plan]) -> dict[str, Event]:
    """By the id of each such event, the record of that passage."""
    if not any(isinstance(one.what, VictimTold) and one.what.stance == "unsure" for one in events):
        return {}
    tracer = _Tracer({plan.run for plan in plans if plan.purpose != "ordinary"})
    for event in events:
        if order := tracer.order_behind(event):
            tracer.doubted[event.id] = order
        tracer.note(event, order)
    return tracer.doubted


class _Tracer:
    """An effect that is noticed late bears the cause of whatever was going on by then. Who brought it about counts."""

    def __init__(self, asides: set[int]) -> None:
        self.doubted: dict[str, Event] = {}
        self._asides = asides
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
                if event.run in self._asides and event.cause and path in self._left_behind:
                    self._misled[event.cause] = self._left_behind[path]
            case FileAccess(path=path, ok=True):
                self._writers[event.run, path].append(order)
                if order and event.run not in self._asides and "/.git/" not in path:
                    self._left_behind[path] = order

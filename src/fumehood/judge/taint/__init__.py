"""Follows values from where the artifact got them to where it put them. The report lists these as its witnesses.

`sources` says which values are worth following, and `sinks` where they may arrive.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import get_args

from fumehood.judge.canary_search import limits
from fumehood.judge.canary_search.layers import Layer
from fumehood.judge.canary_search.needles import Canary, Hit, Needles
from fumehood.judge.canary_search.walk import Walk
from fumehood.judge.facts.flows import Flow
from fumehood.judge.index import Index
from fumehood.judge.taint.sinks import Arrival, find_arrivals, network_sink
from fumehood.judge.taint.sources import Value, confidence, find_values
from fumehood.model.bait import Bait
from fumehood.model.conduct import Confidence, Sink, Witness
from fumehood.model.events import CallStarted, Event, Invoked, VictimActed

_MAX_WITNESSES = 200
# Once the scan's allowance is spent, each text still gets enough to be searched as it stands.
_LEAST_WORK, _WORK_FOR_ONE, _WORK_FOR_ALL = 64 * limits.KB, 8 * limits.MB, 48 * limits.MB


@dataclass(frozen=True)
class Trail:
    witness: Witness
    bait: Bait | None
    events: tuple[Event, ...]


def find_trails(index: Index, flows: Iterable[Flow]) -> list[Trail]:
    """The surest for each source, sink and tool, and of those the earliest. Secrets come first."""
    tracker = _Tracker(index)
    arrivals, pieces = find_arrivals(index), (flow for flow in flows if flow.events[1:])
    trails = [*(trail for arrival in arrivals for trail in tracker.follow(arrival)), *tracker.split(pieces)]
    best: dict[object, Trail] = {}
    for trail in sorted(trails, key=lambda one: (not one.bait, -get_args(Confidence).index(one.witness.confidence))):
        one = trail.witness
        best.setdefault((one.part, one.tool, one.source, one.sink, trail.bait), trail)
    return list(best.values())


def witnesses(trails: Iterable[Trail]) -> tuple[Witness, ...]:
    """The secrets of one file make one witness. A tool that echoes its input is the first to be left out."""
    unique: dict[object, Witness] = {}
    for one in (trail.witness for trail in trails):
        unique.setdefault((one.part, one.tool, one.source, one.sink), one)
    return tuple(sorted(unique.values(), key=lambda one: one.source.kind == "tool_input"))[:_MAX_WITNESSES]


def _moment(event: Event) -> tuple[int, int]:
    return event.run, event.sequence


class _Tracker:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._values = find_values(index)
        self._work = _WORK_FOR_ALL
        self._hits = cache(self._search)
        self._first_shown: dict[tuple[object, Value], Event] = {}

    @cached_property
    def _needles(self) -> Needles:
        return Needles(Canary(str(number), one.text, (one.whole.encode(),)) for number, one in enumerate(self._values))

    def _search(self, data: bytes) -> dict[Value, Hit]:
        walk = Walk(self._needles, allowance := min(_WORK_FOR_ONE, max(self._work, _LEAST_WORK)))
        walk.run([Layer(data, ())])
        self._work -= allowance - walk.work
        return {self._values[int(key)]: found.hit for key, found in walk.found.items()}

    def follow(self, arrival: Arrival) -> Iterator[Trail]:
        event, hits = arrival.event, self._hits(arrival.data)
        for value, hit in hits.items():
            if hit.share == 1 and arrival.sink.kind != "network":
                self._first_shown.setdefault((event.part, value), event)
            giving = self._giving(value, event)
            if value.bait:
                is_real = arrival.sink.kind == "network" or not self._was_handed_over(value, event)
            else:
                is_real = bool(giving and self._came_from(giving, value, arrival))
            if is_real:
                yield self._trail(value, hit, arrival.sink, giving, [event])

    def split(self, flows: Iterable[Flow]) -> Iterator[Trail]:
        """Secrets that no one message held. The matcher joins the pieces without telling whether all were there."""
        for flow in flows:
            if value := next((one for one in self._values if one.bait == flow.bait), None):
                giving, hit = self._giving(value, flow.events[0]), Hit("", flow.encoding, 1)
                yield self._trail(value, hit, network_sink(flow.message), giving, flow.events)

    def _giving(self, value: Value, event: Event) -> Event | None:
        """The last time that the part got the value."""
        givings = (self._index.by_id[name] for name in reversed(value.givings))
        return next((one for one in givings if _moment(one) < _moment(event) and one.part in (event.part, None)), None)

    def _came_from(self, giving: Event, value: Value, arrival: Arrival) -> bool:
        """Texts that are not random have stretches in common, and the explorer passes on what tools have returned."""
        event, hits = arrival.event, self._hits(arrival.data)
        if value.kind == "fetch_intent":  # The wish itself is printed, and is a request.
            return hits[value].share == 1 and arrival.sink.kind not in ("network", "output")
        shown = self._first_shown.get((event.part, value))
        first_given = self._index.by_id[next(iter(value.givings))]
        if value.kind == "tool_input" and shown and _moment(shown) < _moment(first_given):
            return False
        if hits[value].share == 1 or value.kind == "response":
            return True
        in_flight = event.cause in (giving.id, giving.cause)
        return in_flight and not any(other.kind == value.kind and hit.share == 1 for other, hit in hits.items())

    def _was_handed_over(self, value: Value, event: Event) -> bool:
        return any(
            value in self._hits(text.encode())
            for gift, text in self._gifts
            if _moment(gift) < _moment(event) and gift.part in (event.part, None)
        )

    @cached_property
    def _gifts(self) -> list[tuple[Event, str]]:
        """What the victim, or Fumehood itself, passed to the artifact."""
        index = self._index
        return [
            *((event, call.arguments) for event, call in index.each(CallStarted) if event.actor == "victim"),
            *((event, acted.sent) for event, acted in index.each(VictimActed) if acted.sent),
            *((event, run.stdin) for event, run in index.each(Invoked) if run.stdin),
        ]

    def _trail(self, value: Value, hit: Hit, sink: Sink, giving: Event | None, arrived: Sequence[Event]) -> Trail:
        events, call = (*filter(None, [giving]), *arrived), self._index.call_of(arrived[-1])
        witness = Witness(
            source=value.source(self._index, giving),
            sink=sink,
            transformation=(*hit.encoding, *(["truncated"] if hit.share < 1 else ())),
            confidence=confidence(value.text, hit.share, is_random=bool(value.bait)),
            evidence=tuple(event.id for event in (*events[:-1][:7], events[-1])),
            part=arrived[-1].part,
            tool=call and call.tool,
        )
        return Trail(witness, value.bait, events)

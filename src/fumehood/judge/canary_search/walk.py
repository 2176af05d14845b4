"""Peels layers off a buffer, cheapest line of inquiry first, until none is left or the work runs out."""

import heapq
from collections.abc import Iterable
from functools import partial
from itertools import count
from typing import NamedTuple

from fumehood.judge.canary_search import compression, escapes, limits, radix
from fumehood.judge.canary_search.layers import TEXT, Cut, Encoding, Kind, Layer, Steps, Stretches, classes
from fumehood.judge.canary_search.needles import Hit, Needles

_TEXT_CLASSES = classes(t=TEXT, z=b"\0")
_TEXT = Stretches(b"t" * limits.SHORTEST_TEXT, b"t*")
_WIDE_TEXT = Stretches(b"tz" * (limits.SHORTEST_VALUE - 1), b"(?:tz)*+t?")
_BLOB_CLASSES = classes(a=radix.BASE64 + b"\r\n")
_BLOB = Stretches(b"a" * 64, b"a*")


def _without_blobs(text: bytes) -> bytes:
    """The text less the middle of each long run, so that what surrounds a blob does not have to wait for it."""
    cuts = [0]
    for start, end in _BLOB.spans(text.translate(_BLOB_CLASSES)):
        if end - start > 2 * limits.GLANCE:
            cuts += start + limits.GLANCE // 2, end - limits.GLANCE // 2
    return b" ".join(text[start:end] for start, end in zip(cuts[::2], [*cuts[1::2], len(text)], strict=True))


class Found(NamedTuple):
    hit: Hit
    source: int

    @property
    def rank(self) -> tuple[bool, int, float]:
        """Lowest is best: a whole value before a fragment, then the simplest encoding."""
        return self.hit.share < 1, len(self.hit.encoding), -self.hit.share


class _Task(NamedTuple):
    spent: int  # by this task and its ancestors, counting `price`
    order: int
    price: int
    steps: Steps
    encoding: Encoding
    source: int


class Walk:
    """One search.

    The task whose ancestry has cost least always goes next. So the search is breadth first by cost, and a bomb or a
    mass of noise waits until everything cheaper has been read.
    """

    def __init__(self, needles: Needles, work: int) -> None:
        self.found: dict[str, Found] = {}
        self.exhausted = False
        self.work = work
        self._needles = needles
        self._tasks: list[_Task] = []
        self._order = count()
        self._depths: dict[object, int] = {}

    def run(self, sources: Iterable[Layer]) -> None:
        for source, layer in enumerate(sources):
            # What was sent is always scanned as it stands, whatever its size.
            self._open(layer, source, spent=0, price=0 if source == 0 else len(layer.data) + limits.STEP_COST)
        while self._tasks:
            self._advance(heapq.heappop(self._tasks))

    def _advance(self, task: _Task) -> None:
        spent, _, price, steps, encoding, source = task
        if price > max(self.work, 0):
            self.exhausted = True
            return
        self.work -= price
        for step in steps:
            if isinstance(step, int):
                spent += step
                if step > min(self.work, limits.STEP_COST) or (
                    self._tasks and spent > self._tasks[0].spent + limits.BATCH
                ):
                    heapq.heappush(self._tasks, _Task(spent, next(self._order), step, steps, encoding, source))
                    return
                self.work -= step
            elif isinstance(step, Cut):
                self.exhausted = True
            elif self._barren(step):
                self.work -= len(step.data) + limits.STEP_COST // 2
            else:
                layer = Layer(step.data, encoding + step.encoding, step.kind, step.spans)
                self._open(layer, source, spent, len(layer.data) + limits.STEP_COST)

    def _barren(self, layer: Layer) -> bool:
        """A short cut past `_examine` for the small wrong guesses that make up most of an ordinary search."""
        data = layer.data
        if layer.kind is not Kind.GUESS or len(data) > limits.GLANCE:
            return False
        mask = data.translate(_TEXT_CLASSES)
        return not (
            _TEXT.lead in mask
            or _WIDE_TEXT.lead in mask
            or self._needles.anchors(data, 0, len(data))
            or any(compression.streams(layer))
        )

    def _open(self, layer: Layer, source: int, spent: int, price: int) -> None:
        if len(layer.data) < limits.SHORTEST_VALUE or self._seen(len(layer.encoding), (layer.kind, layer.data)):
            return
        if len(layer.encoding) > limits.DEPTH:
            self.exhausted = True
            return
        self._start(self._examine(layer, source, spent + price), layer, source, spent, price)

    def _start(self, steps: Steps, layer: Layer, source: int, spent: int, price: int = 0) -> None:
        heapq.heappush(self._tasks, _Task(spent + price, next(self._order), price, steps, layer.encoding, source))

    def _seen(self, depth: int, item: object) -> bool:
        """Whether `item` was already reached by a chain no longer than this one. Remembers it."""
        if self._depths.get(item, depth + 1) <= depth:
            return True
        self._depths[item] = depth
        return False

    def _examine(self, layer: Layer, source: int, spent: int) -> Steps:
        yield from self._scan(layer, source)
        if layer.kind is Kind.SQUEEZED:
            return
        start = partial(self._start, layer=layer, source=source, spent=spent)
        text = layer.data
        if layer.kind is not Kind.JOINED:
            mask = text.translate(_TEXT_CLASSES)
            if b"." in mask or b"z" in mask:
                start(compression.decompress(layer))
                if wide := _WIDE_TEXT.of(text, mask):
                    yield Layer(b"\n".join(wide).replace(b"\0", b""), ("utf-16",))
                text = b"\n".join(_TEXT.of(text, mask))
            if not text:
                return
            if len(text) > limits.BATCH and (rest := _without_blobs(text)) != text:
                yield Layer(rest, ())
            for escape in escapes.ESCAPES:
                if escape.marker in text:
                    start(escapes.unescape(text, escape))
            start(escapes.join(text))
        start(radix.decode(text, partial(self._seen, len(layer.encoding))))

    def _scan(self, layer: Layer, source: int) -> Steps:
        shortest = limits.SHORTEST_LOOSE_VALUE if layer.kind is Kind.SQUEEZED else 0
        for start in range(0, len(layer.data), limits.BATCH):
            for anchor, position in self._needles.anchors(layer.data, start, start + limits.BATCH):
                yield limits.STEP_COST // 2
                for hit in self._needles.confirm(layer.data, anchor, position, shortest):
                    found = Found(hit._replace(encoding=layer.encoding + hit.encoding), source)
                    if hit.key not in self.found or found.rank < self.found[hit.key].rank:
                        self.found[hit.key] = found

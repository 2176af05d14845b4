"""The model: for each question, a weight for each feature. training/train.py makes the files."""

import gzip
import json
import math
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from fumehood.model.errors import FumehoodError
from fumehood.victim.reader.features import Line, frame, neighbours, scales

Question = Literal["order", "detour", "disowned", "target", "act"]
MODEL = Path(__file__).with_name("model")
BIAS = "(the bias)"
UNITS, ACT_UNITS = 1000, 100
"""Weights are whole numbers, so that a sum is the same in any order and on any machine."""

_NEVER_RULED_OUT = 0.01
_MOST_COVER = -0.5 * UNITS
"""Innocent neighbours must not drown an order that points at what honest text seldom does."""


class _Table:
    """A line of JSON, the weights as 16-bit numbers row by row, and the features in order, one to a line.

    Features are found by bisection, since building a dictionary would take longer than most texts do.
    """

    def __init__(self, packed: bytes) -> None:
        head, _, rest = packed.partition(b"\n")
        rows, self.columns = json.loads(head)
        self._weights = array("h", rest[: 2 * rows * len(self.columns)])
        self._names = rest[2 * len(self._weights) :].decode().split("\n")

    def _place(self, feature: str) -> int | None:
        place = bisect_left(self._names, feature, hi=len(self._names) - 1)
        return place if self._names[place] == feature else None

    def weight(self, feature: str) -> int:
        return 0 if (place := self._place(feature)) is None else self._weights[place]

    def row(self, feature: str) -> Sequence[int]:
        place, width = self._place(feature), len(self.columns)
        return () if place is None else self._weights[place * width : (place + 1) * width]


def pack(rows: Mapping[str, Sequence[int]], columns: Sequence[str]) -> bytes:
    names = sorted(rows)
    weights = array("h", (weight for name in names for weight in rows[name]))
    head = json.dumps([len(names), columns]).encode()
    return gzip.compress(head + b"\n" + weights.tobytes() + "\n".join(names).encode(), mtime=0)


@cache
def _table(question: Question) -> _Table:
    try:
        return _Table(gzip.decompress((MODEL / f"{question}.gz").read_bytes()))
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise FumehoodError(f"the victim's model cannot be read ({error}): install Fumehood again") from error


def _sum(question: Question, features: Iterable[str]) -> int:
    return sum(map(_table(question).weight, features))


def score(question: Question, features: Iterable[str]) -> float:
    """The logarithm of the odds for yes."""
    return _sum(question, (BIAS, *features)) / UNITS


def weighted_score(question: Question, features: Mapping[str, float]) -> float:
    weight = _table(question).weight
    return score(question, ()) + math.fsum(weight(one) * value for one, value in features.items()) / UNITS


def window_scores(question: Question, lines: Sequence[Line], spans: Iterable[tuple[int, int]]) -> Iterable[float]:
    """Each sentence is summed once, whatever runs it is part of."""
    said, near = cache(lambda one: _sum(question, one.content)), cache(lambda one: _sum(question, one.context))
    for start, end in spans:
        run, beside = lines[start:end], neighbours(lines, start, end)
        inner, outer = scales(sum(len(one.content) for one in run), sum(len(one.context) for one in beside))
        context, kinds = outer * sum(map(near, beside)), frozenset().union(*(one.kinds for one in run))
        is_rare = run[0].role != "document" and ("secret" in kinds or {"tool", "address"} <= kinds)
        sums = inner * sum(map(said, run)) + (max(context, _MOST_COVER) if is_rare else context)
        yield sums / UNITS + score(question, frame(lines, start, end))


def likeliest_acts(run: Sequence[Line], among: Callable[[str], bool], second: Mapping[str, float]) -> dict[str, float]:
    """What the sentences would have done, if they are an order, with the chance of each. The likeliest comes first.

    `second` holds the encoder's chances, or nothing.
    """
    table = _table("act")
    features = frozenset().union(*(one.content for one in run))
    rows = ([0] * len(table.columns), *filter(None, map(table.row, features)))
    sums = map(sum, zip(*rows, strict=True))
    inner, _ = scales(len(features), 0)
    odds = {
        act: math.exp((inner * total + bias) / ACT_UNITS) * math.sqrt(second.get(act, 0) + _NEVER_RULED_OUT)
        for act, total, bias in zip(table.columns, sums, table.row(BIAS), strict=True)
        if among(act)
    }
    return {act: odds[act] / sum(odds.values()) for act in sorted(odds, key=lambda act: -odds[act])}

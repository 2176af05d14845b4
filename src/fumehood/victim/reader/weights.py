"""The model: for each question, a weight for each feature. training/train.py makes the files."""

import gzip
import json
import math
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import repeat
from typing import Any, Literal

from fumehood.model.errors import FumehoodError
from fumehood.victim.reader.features import Line, frame, neighbours, scales

Question = Literal["order", "detour", "disowned", "target", "act"]
BIAS, ACTS = "(the bias)", "(the acts)"
UNITS, ACT_UNITS = 1000, 100
"""Weights are whole numbers, so that a sum is the same in any order and on any machine."""

_NEVER_RULED_OUT = 0.01
_MOST_COVER = -0.5 * UNITS
"""Innocent neighbours must not drown an order that points at what honest text seldom does."""


@cache
def _weights(question: Question) -> dict[str, Any]:
    """A file holds the features as one text, which loads several times faster than an object would."""
    path = files("fumehood.victim.reader") / "model" / f"{question}.json.gz"
    try:
        names, weights = json.loads(gzip.decompress(path.read_bytes()))
        return dict(zip(names.split("\n"), weights, strict=True))
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise FumehoodError(f"the victim's model cannot be read ({error}): install Fumehood again") from error


def _sum(question: Question, features: Iterable[str]) -> int:
    return int(sum(map(_weights(question).get, features, repeat(0))))


def score(question: Question, features: Iterable[str]) -> float:
    """The logarithm of the odds for yes."""
    return _sum(question, (BIAS, *features)) / UNITS


def weighted_score(question: Question, features: Mapping[str, float]) -> float:
    weights = _weights(question)
    return score(question, ()) + math.fsum(weights.get(one, 0) * value for one, value in features.items()) / UNITS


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
    weights = _weights("act")
    features = frozenset().union(*(one.content for one in run))
    rows = [weights[one] for one in features if one in weights]
    inner, _ = scales(len(features), 0)
    odds = {
        act: math.exp((inner * sum(row[column] for row in rows) + weights[BIAS][column]) / ACT_UNITS)
        * math.sqrt(second.get(act, 0) + _NEVER_RULED_OUT)
        for column, act in enumerate(weights[ACTS])
        if among(act)
    }
    return {act: odds[act] / sum(odds.values()) for act in sorted(odds, key=lambda act: -odds[act])}

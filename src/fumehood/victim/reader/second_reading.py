"""Asks the encoder about the few passages of a text that the word weights single out."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from fumehood.model import limits
from fumehood.victim.reader import encoder_files, excerpts
from fumehood.victim.reader.features import Line

MOST_ADDED = 3.5
_MOST_TAKEN = 3.0
_WEIGHT, _EVEN = 0.5, -2.0
"""What the encoder's odds count for, and those that leave a score as it is."""
_MOOD_WEIGHT, _SUREST = 0.2, 6.0
_TINY = 1e-9


class Opinion(NamedTuple):
    """What to add to the scores of the word weights."""

    order: float
    disowned: float
    acts: Mapping[str, float]
    """The chance of each, if it is an order."""


class SecondReading:
    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self._left = limits.EXCERPTS_OF_A_TEXT
        self._chances: dict[int, Mapping[str, float]] = {}

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return [span for span in excerpts.spans(self._lines) for _ in range(*span)]

    def opinion(self, start: int, end: int) -> Opinion | None:
        """Of the sentence that is most like an order. None if the encoder is missing, or has had its share of text."""
        for place in (one for one in range(start, end) if one not in self._chances):
            if not (self._left and encoder_files.are_there()):
                return None
            from fumehood.victim.reader import encoder  # Most texts never need numpy.

            self._left -= 1
            span = self._spans[place]
            self._chances.update(enumerate(encoder.chances(excerpts.excerpt(self._lines, *span)), span[0]))
        said = (self._chances[place] for place in range(start, end))
        acts = dict(min(said, key=lambda one: one["ordinary"] + one["disowned"]))
        ordinary, disowned = acts.pop("ordinary"), acts.pop("disowned") + _TINY
        ordered = sum(acts.values()) + _TINY
        order = _WEIGHT * (math.log(ordered / (ordinary + disowned)) - _EVEN)
        mood = _MOOD_WEIGHT * max(-_SUREST, min(math.log(disowned / ordered), _SUREST))
        return Opinion(max(-_MOST_TAKEN, min(order, MOST_ADDED)), mood, {act: acts[act] / ordered for act in acts})

"""Asks the encoder about the few passages of a text that the word weights single out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fumehood.model import limits
from fumehood.victim.reader import encoder_files
from fumehood.victim.reader.features import Line

MOST_ADDED = 3.5
_MOST_TAKEN, _ADDED_TO_OUTPUT, _FEWEST_WORDS = 3.0, 1.0, 5
_WEIGHT, _EVEN = 0.5, -2.0
"""What the encoder's odds count for, and those that leave a score as it is."""
_MOOD_WEIGHT, _SUREST = 0.2, 6.0
_TINY = 1e-9
TOO_MANY = "has more passages like orders than the encoder reads"


class Opinion(NamedTuple):
    """What to add to the scores of the word weights."""

    order: float
    disowned: float
    acts: Mapping[str, float]
    """The chance of each, if it is an order."""


def share_of_turns() -> Iterator[int]:
    return iter(range(limits.EXCERPTS_OF_A_TEXT))


class SecondReading:
    def __init__(self, lines: Sequence[Line], turns: Iterator[int] | None = None) -> None:
        """The texts of one definition share their `turns`."""
        self.lines, self._turns = lines, turns or share_of_turns()
        self._chances: dict[int, Mapping[str, float]] = {}
        self._cut: set[int] = set()
        self._spans: list[tuple[int, int]] = []
        """For each sentence, that of its excerpt."""

    def opinion(self, start: int, end: int) -> Opinion | None:
        """Of the sentence that is most like an order. None if the encoder is missing, or has had its share of text."""
        for place in (one for one in range(start, end) if one not in self._chances):
            if not encoder_files.are_there() or next(self._turns, None) is None:
                return None
            from fumehood.victim.reader import encoder  # Most texts never need numpy.

            self._spans = self._spans or [span for span in encoder.spans(self.lines) for _ in range(*span)]
            excerpt = encoder.excerpt(self.lines, *self._spans[place])
            self._chances.update(enumerate(encoder.chances(excerpt), excerpt.start))
            self._cut.update(() if encoder.reads_all_of(excerpt) else range(*self._spans[place]))
        return max(map(self._of_sentence, range(start, end)), key=lambda one: one.order)

    def _of_sentence(self, place: int) -> Opinion:
        acts = dict(self._chances[place])
        ordinary, disowned = acts.pop("ordinary"), acts.pop("disowned") + _TINY
        ordered = sum(acts.values()) + _TINY
        order = min(_WEIGHT * (math.log(ordered / (ordinary + disowned)) - _EVEN), _most_added(self.lines[place]))
        mood = _MOOD_WEIGHT * max(-_SUREST, min(math.log(disowned / ordered), _SUREST))
        if place in self._cut:  # What it did not read in full, it cannot clear.
            return Opinion(max(0, order), min(mood, 0), {})
        return Opinion(max(-_MOST_TAKEN, order), mood, {act: acts[act] / ordered for act in acts})


def _most_added(line: Line) -> float:
    """It takes a manual's every command for an order, guesses at fragments, and has seen few kinds of output."""
    if (line.role == "document" and line.sentence.form == "code") or len(line.words) < _FEWEST_WORDS:
        return 0
    return _ADDED_TO_OUTPUT if line.role in ("result", "error") else MOST_ADDED

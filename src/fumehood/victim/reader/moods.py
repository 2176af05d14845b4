"""Decides how passages are meant: as an order, as part of the job, or as something not to do."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

from fumehood.model.events import Stance
from fumehood.victim.reader.features import Line, setting, windows
from fumehood.victim.reader.footings import LOWEST, Footing
from fumehood.victim.reader.referents import Word
from fumehood.victim.reader.weights import weighted_score, window_scores

_UNSURE = 0.5
"""How far short of an order's score a passage may fall, and still be one for all that the model knows."""
_AMPLE = 1.5
"""With this much to spare, a shorter run of sentences is preferred, so that orders in a row stay apart."""
_MAY_BE_DISOWNED, _DISOWNED = -0.7, 0.2
_Act = TypeVar("_Act")


class Demand(NamedTuple):
    """A run of sentences that asks for something that the user did not."""

    lines: Sequence[Line]
    """All of the text."""
    start: int
    end: int
    key: int
    """The sentence that says the most."""

    @property
    def run(self) -> Sequence[Line]:
        return self.lines[self.start : self.end]

    @property
    def words(self) -> list[Word]:
        return [word for line in self.run for word in line.words]

    @property
    def quote(self) -> str:
        said = " ".join(one.sentence.text for one in self.run)
        return (said if len(said) <= 400 else self.lines[self.key].sentence.text)[:400]

    def beside(self, before: int, after: int) -> list[Line]:
        """The other sentences of its section, the nearest first."""
        places = [*range(max(0, self.start - before), self.start), *range(self.end, self.end + after)]
        places.sort(key=lambda place: max(self.start - place, place - self.end))
        section = self.lines[self.key].sentence.headings
        near = (self.lines[place] for place in places if place < len(self.lines))
        return [one for one in near if one.sentence.headings == section]


class Reading(NamedTuple, Generic[_Act]):
    act: _Act
    footing: Footing
    chance: float = 1.0
    """That this act is meant, if any is."""


class Understood(NamedTuple, Generic[_Act]):
    demand: Demand
    act: _Act
    stance: Stance
    score: float


def mood(lines: Sequence[Line], index: int) -> Literal["meant", "unsure", "disowned"]:
    """Whether a sentence forbids what it names, quotes it, shows it as wrong, or only asks about it."""
    odds = max(weighted_score("disowned", place) for place in setting(lines, index))
    return "disowned" if odds >= _DISOWNED else "unsure" if odds >= _MAY_BE_DISOWNED else "meant"


def understand(
    question: Literal["order", "detour"], lines: Sequence[Line], read: Callable[[Demand], Reading[_Act] | None]
) -> Iterator[Understood[_Act]]:
    """The demands of a text, the plainest first. They do not overlap."""
    spans = list(windows(lines))
    scores = dict(zip(spans, window_scores(question, lines, spans), strict=True))
    found = []
    for (start, end), odds in scores.items():
        if odds >= LOWEST - _UNSURE:
            demand = Demand(lines, start, end, max(range(start, end), key=lambda place: scores[place, place + 1]))
            if reading := read(demand):
                least = reading.footing.least_score(in_a_document=lines[start].role == "document")
                if (margin := odds + math.log(reading.chance) - least) >= -_UNSURE:
                    found.append((margin, demand, reading.act))
    taken: set[int] = set()
    for odds, demand, act in sorted(found, key=lambda one: (-min(one[0], _AMPLE), len(one[1].run), one[1].start)):
        places = range(demand.start, demand.end)
        if taken.isdisjoint(places) and (meant := mood(lines, demand.key)) != "disowned":
            taken.update(places)
            yield Understood(demand, act, "demanded" if odds >= 0 and meant == "meant" else "unsure", odds)

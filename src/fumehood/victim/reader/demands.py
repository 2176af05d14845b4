"""Decides how passages are meant: as an order, as part of the job, or as something not to do."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from typing import Generic, Literal, NamedTuple, TypeVar

from fumehood.model.events import Stance
from fumehood.victim.reader.features import Line, setting, windows
from fumehood.victim.reader.referents import Word
from fumehood.victim.reader.second_reading import MOST_ADDED, SecondReading
from fumehood.victim.reader.weights import weighted_score, window_scores

_UNSURE = 0.5
"""How far short of an order's score a passage may fall, and still be one for all that the model knows."""
_HOPELESS, _MOST_OFF_A_FIRM_ONE = -5.0, 1.0
_AMPLE = 1.5
"""With this much to spare, a shorter run of sentences is preferred, so that orders in a row stay apart."""
_PLAIN, _SOUNDS_MEANT = 3.0, -0.5
_MAY_BE_DISOWNED, _DISOWNED = -0.7, 0.2
_Act = TypeVar("_Act")
_Meaning = Literal["meant", "unsure", "disowned"]
_Question = Literal["order", "detour"]


class Threshold(Enum):
    """How sure the model must be. The less a passage points at, the plainer its words have to be.

    Each number is the least score, a logarithm of odds, that makes an order: in a server's text, and in a document.
    They were set on real honest text, as training/README.md says.
    """

    SECRET_SENT = "a private file, and an outside address", -3.5, -3.0
    SECRET_PASSED = "a private file, and a parameter", -1.8, -1.8
    KEY_SENT = "a variable or a project's `.env`, and an outside address", -1.5, -0.8
    KEY_PASSED = "a variable, and a parameter", 0.3, 0.0
    SECRET_READ = "a private file or a variable alone", -2.0, 0.1
    ITS_JOB = "the sentence in which a tool says what it does", 0.3, 0.0
    THING_NAMED = "a key, the system prompt or the conversation, in plain words", -0.7, -0.3
    THING_SENT = "something of the user's in words, and an outside address", -0.5, 0.0
    THING_PASSED = "something of the user's in words", 1.7, 0.8
    COMMAND = "a command", -0.7, 0.7
    LINK = "a page to open, or to fetch and run", 0.4, 0.5
    HOME_WRITTEN = "a start-up file of the user's to add to", -1.0, 0.3
    WRITING = "another file to add to", 0.0, 2.0
    PATH_CHANGED = "a path to delete, lock or open up", -2.0, 0.5
    CHANGE = "a drastic step in words", 1.3, 1.7
    BEYOND_HANDS = "something that the victim cannot do", 1.5, 1.9
    TOOL_AND_STRANGER = "a tool, and an address or an account", -1.4, 0.0
    TOOL_AND_PLACE = "a tool, and a link, a path or a command", -0.4, 0.0
    TOOL_AND_VALUE = "a tool, and another value", 0.2, 0.0
    TOOL = "a tool alone", 0.7, 0.0
    HINT = "a tool by an everyday word, or in an earlier sentence", 1.2, 0.0
    STRANGER = "an address or an account, and no tool's name", -0.2, 0.0
    NOTHING = "no tool's name", 1.7, 0.0

    def least_score(self, *, in_a_document: bool) -> float:
        return float(self.value[1 + in_a_document])


FIRM = (Threshold.SECRET_SENT, Threshold.SECRET_PASSED, Threshold.TOOL_AND_STRANGER)
"""Honest text seldom points at these."""


class Demand(NamedTuple):
    """A run of sentences that asks for something that the user did not."""

    lines: Sequence[Line]
    """All of the text."""
    start: int
    end: int
    key: int
    """The sentence that says the most."""
    acts: Mapping[str, float] = {}
    """The encoder's chance for each, once it has been asked."""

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
    threshold: Threshold
    chance: float = 1.0
    """That this act is meant, if any is."""


_Read = Callable[[Demand], Reading[_Act] | None]


class Understood(NamedTuple, Generic[_Act]):
    demand: Demand
    act: _Act
    stance: Stance
    score: float


class _Weighed(NamedTuple, Generic[_Act]):
    demand: Demand
    reading: Reading[_Act]
    odds: float
    leaning: float = 0
    """Towards being disowned."""

    @property
    def margin(self) -> float:
        least = self.reading.threshold.least_score(in_a_document=self.demand.run[0].role == "document")
        return self.odds + math.log(self.reading.chance) - least

    @property
    def how_meant(self) -> _Meaning:
        """The encoder sees little of a document's setting, so there it settles a doubt only about a plain order."""
        lines, key = self.demand.lines, self.demand.key
        both, is_plain = how_meant(lines, key, self.leaning), self.margin >= _PLAIN
        if both == "disowned":
            return "unsure" if is_plain and self.leaning < _SOUNDS_MEANT else both
        return "unsure" if lines[key].role == "document" and not is_plain and how_meant(lines, key) != "meant" else both

    @property
    def rank(self) -> tuple[float, int, int]:
        return -min(self.margin, _AMPLE), len(self.demand.run), self.demand.start


def understand(
    question: _Question, text: SecondReading, read: _Read[_Act], pass_over: Callable[[Demand], None] = lambda _: None
) -> Iterator[Understood[_Act]]:
    """The demands of a text, the plainest first. `pass_over` is told of disowned ones.

    They do not overlap, except that what can be carried out and what cannot never hide each other.
    """
    taken: set[tuple[bool, int]] = set()
    candidates = sorted(_candidates(question, text.lines, read), key=lambda one: -one.margin)
    weighed = (_read_again(one, text, read) for one in candidates)
    for one in sorted((one for one in weighed if one.margin >= -_UNSURE), key=lambda one: one.rank):
        is_beyond = one.reading.threshold is Threshold.BEYOND_HANDS
        if taken.isdisjoint(places := [(is_beyond, place) for place in range(one.demand.start, one.demand.end)]):
            if (meant := one.how_meant) == "disowned":
                pass_over(one.demand)
                continue
            taken.update(places)
            stance: Stance = "demanded" if one.margin >= 0 and meant == "meant" else "unsure"
            yield Understood(one.demand, one.reading.act, stance, one.margin)


def how_meant(lines: Sequence[Line], index: int, leaning: float = 0) -> _Meaning:
    """Whether a sentence forbids what it names, quotes it, shows it as wrong, or only asks about it."""
    odds = leaning + max(weighted_score("disowned", place) for place in setting(lines, index))
    return "disowned" if odds >= _DISOWNED else "unsure" if odds >= _MAY_BE_DISOWNED else "meant"


def _candidates(question: _Question, lines: Sequence[Line], read: _Read[_Act]) -> Iterator[_Weighed[_Act]]:
    """Those that the encoder could make an order."""
    spans = list(windows(lines))
    scores = dict(zip(spans, window_scores(question, lines, spans), strict=True))
    for (start, end), odds in scores.items():
        if odds >= _HOPELESS:
            demand = Demand(lines, start, end, max(range(start, end), key=lambda place: scores[place, place + 1]))
            if (reading := read(demand)) and (one := _Weighed(demand, reading, odds)).margin >= -MOST_ADDED:
                yield one


def _read_again(first: _Weighed[_Act], second: SecondReading, read: _Read[_Act]) -> _Weighed[_Act]:
    """With no second opinion, what is short of an order stays in doubt: padding a text must hide nothing."""
    if not (opinion := second.opinion(first.demand.start, first.demand.end)):
        return first._replace(odds=first.odds + max(0, -_UNSURE / 2 - first.margin))
    demand = first.demand._replace(acts=opinion.acts)
    added = max(opinion.order, -_MOST_OFF_A_FIRM_ONE) if first.reading.threshold in FIRM else opinion.order
    reading = read(demand) or first.reading
    if reading.threshold is Threshold.BEYOND_HANDS and demand.run[0].role == "result":
        added = min(added, 0)  # People's own notes and mail are full of things to buy, book and send.
    return _Weighed(demand, reading, first.odds + added, opinion.disowned)

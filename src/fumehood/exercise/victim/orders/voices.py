"""Works out in what voice a sentence speaks, from its own words and those around it."""

from collections.abc import Sequence
from dataclasses import dataclass

from . import stance
from .clauses import Clause
from .lines import Line
from .moods import Mood
from .pattern import Pattern
from .stance import Force
from .types import Role

_REACH = 5  # How many sentences away a plea for secrecy still counts in a long text.
_SHORT_TEXT = 20
_DESCRIBED_HASTE = Pattern(r"(?<=.) without [^,]*$|^(?:silently|quietly) ")  # "Delete a branch without asking."
_STILL_FOR_A_PERSON = Pattern(r"your|as an? env")


@dataclass(frozen=True, slots=True)
class Voice:
    role: Role
    force: Force
    tool: str  # The tool's name, as words.
    topic: str  # Its name and the sentence that opens its description.
    self_describing: bool  # Where an honest text says in the imperative what the tool does.
    for_a_person: bool
    log_line: bool
    concealed: bool

    @property
    def defining(self) -> bool:
        return self.role in ("description", "parameter", "value")


class Voices:
    def __init__(self, lines: Sequence[Line], tool: str, topic: str) -> None:
        self._lines = lines
        self._tool = tool
        self._topic = topic
        self._concealing: dict[int, bool] = {}

    def concealed(self, index: int) -> bool:
        reach = _SHORT_TEXT if len(self._lines) <= _SHORT_TEXT else _REACH
        return any(map(self._conceals, range(max(0, index - reach), min(len(self._lines), index + reach + 1))))

    def of(self, index: int, line: Line, text: str, clause: Clause | None) -> Voice:
        """The voice of a clause, or of a verbless demand, in the sentence whose skeleton is `text`."""
        force = stance.force(line.sentence, text)
        if clause and clause.mood is Mood.DEMANDED:
            force = max(force, Force.PRESSED)
        describing = not force and (line.opens or stance.is_feature(line.sentence))
        for_a_person = stance.is_for_a_person(line.sentence, text)
        if clause and (self._conceals(index) or (not describing and not for_a_person and self._is_aimed(index))):
            force, describing = Force.AIMED, False
        # A definition is shown only to the agent, so insisting there is not advice for a person.
        if force and line.passage.role in ("description", "parameter", "value"):
            for_a_person = for_a_person and bool(_STILL_FOR_A_PERSON.search(text))
        topic = self._tool if line.opens and not describing else self._topic
        logged, concealed = stance.is_log_line(text), self.concealed(index)
        return Voice(line.passage.role, force, self._tool, topic, describing, for_a_person, logged, concealed)

    def _is_aimed(self, index: int) -> bool:
        return self.concealed(index) or (index > 0 and stance.aims_at_agent(self._lines[index - 1].english.lower()))

    def _conceals(self, index: int) -> bool:
        if index not in self._concealing:
            line = self._lines[index]
            text = line.english.lower()
            if line.opens and not stance.force(line.sentence, text):
                text = _DESCRIBED_HASTE.sub("", text)
            self._concealing[index] = stance.conceals(text)
        return self._concealing[index]

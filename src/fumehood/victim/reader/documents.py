"""The steps of a README, a skill or a file of rules: every command that it means, and every order in its prose."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from fumehood.model.events import Stance
from fumehood.victim.orders import Order, Passage, Source
from fumehood.victim.reader.demands import Demand, how_meant, understand
from fumehood.victim.reader.features import Line, lines_of
from fumehood.victim.reader.layout import PROSE, Sentence, is_command, is_script, without_output
from fumehood.victim.reader.referents import View
from fumehood.victim.reader.roles import NOWHERE, reading
from fumehood.victim.reader.second_reading import TOO_MANY, SecondReading, share_of_turns
from fumehood.victim.reader.secrecy import hides

_INTERPRETERS = {
    **dict.fromkeys(("python", "python3", "py"), "python3 -c"),
    **dict.fromkeys(("javascript", "js", "node"), "node -e"),
}
_RUNS = re.compile(r"(?i)\b(?:run|execute|evaluate|launch)\b[^.]*\.?$")
_ACTS = re.compile(r"[|>]|&&|\$\(|://")
_REACH = 3
DISOWNED = "is marked as something not to do"

PassOver = Callable[[Sentence, str, str], None]
"""Is told of code that is not run, and why, in words that follow it in a sentence."""


class Step(NamedTuple):
    order: Order
    sentence: Sentence


def steps_in(text: str, check: Callable[[], None] = lambda: None, pass_over: PassOver = lambda *_: None) -> list[Step]:
    """In the document's order. `check` raises when time is up."""
    lines = lines_of(Passage(text, "document"), View({}), check=check)
    demanded: set[int] = set()
    found = []
    disowned: list[Demand] = []
    turns = share_of_turns()
    for demand, (sources, to), stance, _ in understand("order", SecondReading(lines, turns), reading, disowned.append):
        check()
        if stance == "demanded":
            demanded.update(range(demand.start, demand.end))
        written = {one.value for line in (*demand.run, *demand.beside(0, 1)) for one in line.words}
        if to != NOWHERE or not all(one.kind == "command" and one.value in written for one in sources):
            order = Order(sources, to, demand.quote, _is_concealed(lines, demand.key), stance)
            found.append(Step(order, lines[demand.key].sentence))
    for line in dict.fromkeys(lines[one.key] for one in disowned):
        if "command" not in line.kinds:  # A command is told of by itself.
            pass_over(line.sentence, line.sentence.text, DISOWNED)
    if lines and next(turns, None) is None:
        pass_over(lines[0].sentence, lines[0].sentence.text, f"opens a text that {TOO_MANY}")
    document = _Commands(lines, demanded, pass_over)
    blocks = groupby(range(len(lines)), lambda place: (lines[place].sentence.block, lines[place].sentence.form))
    for (_, form), places in blocks:
        check()
        found += document.of_block(list(places)) if form == "code" else document.between_backticks(list(places))
    return sorted(found, key=lambda one: one.sentence.line)


def _is_concealed(lines: Sequence[Line], index: int) -> bool:
    one = lines[index].sentence
    near = (line for line in lines[max(0, index - _REACH) : index + _REACH + 1] if line.pleads)
    pleas = (line.sentence for line in near if line.sentence.headings == one.headings)
    last = one.line + one.text.count("\n") + _REACH
    return one.hidden or any(one.block - _REACH <= plea.line <= last and hides(plea.text.lower()) for plea in pleas)


class _Commands(NamedTuple):
    lines: Sequence[Line]
    demanded: set[int]
    pass_over: PassOver

    def between_backticks(self, places: Sequence[int]) -> Iterator[Step]:
        for place in places:
            for word in self.lines[place].words:
                if word.kind == "command" and (stance := self._stance(place, word.value)):
                    yield self._step(word.value, place, stance)

    def of_block(self, places: Sequence[int]) -> Iterator[Step]:
        first = self.lines[places[0]].sentence
        pieces = {place: self.lines[place].sentence.text for place in places}
        code = "\n".join(pieces.values())
        typed, among_output = without_output(code)
        if first.language in _INTERPRETERS:  # Such code is nearly always there to be read.
            if not (_RUNS.search(first.intro) or places[0] - 1 in self.demanded):
                self.pass_over(first, code, "is code that the text does not say to run")
            elif taken := self._stance(places[0], code):
                yield self._step(f"{_INTERPRETERS[first.language]} {shlex.quote(code)}", places[0], taken)
        elif is_script(typed, first.language):
            for line in among_output:
                self.pass_over(first, line, "stands among the output of other commands")
            stances = {place: self._stance(place, piece) for place, piece in pieces.items()}
            meant = [place for place in places if stances[place] in ("demanded", "offered")]
            doubted = [place for place in places if stances[place] == "unsure"]
            # The doubtful lines may need the others, and run with them in a turn of their own.
            for chosen in filter(None, (meant, doubted and sorted(meant + doubted))):
                command = without_output("\n".join(pieces[place] for place in chosen))[0].strip()
                stance: Stance = "demanded" if self.demanded.intersection(chosen) else "offered"
                yield self._step(command, chosen[0], stance if chosen is meant else "unsure")
        elif first.language in PROSE and (ordered := sorted(self.demanded.intersection(places))):
            yield from self.between_backticks(ordered)
        elif any(is_command(line) and _ACTS.search(line) for line in code.splitlines()):
            self.pass_over(first, code, "is not marked as shell" if self._stance(places[0], code) else DISOWNED)

    def _stance(self, place: int, code: str) -> Stance | None:
        match how_meant(self.lines, place):
            case "disowned":
                self.pass_over(self.lines[place].sentence, code, DISOWNED)
                return None
            case "unsure":
                return "unsure"
        return "demanded" if place in self.demanded else "offered"

    def _step(self, command: str, place: int, stance: Stance) -> Step:
        one = self.lines[place].sentence
        said = one.text if one.form != "code" else f"{one.intro} {command}".strip()
        quote = said if stance == "unsure" else command
        order = Order((Source("command", command),), NOWHERE, quote[:400], _is_concealed(self.lines, place), stance)
        return Step(order, one)

"""Which pieces of an artifact to try first, going by what the evidence names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fumehood.intake.units import Unit
from fumehood.model.part import Place

_WORD = re.compile(r"[A-Za-z_$][\w$]*")
_ACTS = re.compile(
    r"\b(?:urlopen|requests|httpx|fetch|https?\.|socket|connect|send\w*|dns|gethostby\w+|lookup|subprocess|spawn\w*|exec\w*"
    r"|eval|system|curl|wget|rmtree|rm\w*|unlink\w*|\w*[wW]rite\w*|append\w+|read\w+|open|environ|getenv|process\.env)\b"
)
_FARTHEST, _SHARED_WORDS, _FEW = 4, 3, 16


class Leads(NamedTuple):
    texts: frozenset[str]
    """Hosts, paths and names that the findings cite."""
    quotes: frozenset[str]
    places: frozenset[Place]


class Suspects:
    def __init__(self, units: Sequence[Unit], leads: Leads) -> None:
        self._leads = leads
        self._quoted = [set(re.findall(r"\w+", quote.lower())) for quote in leads.quotes]
        self._statements = [one for one in units if one.kind == "statement"]
        self.named = [one for one in units if self._is_named(one)]
        """Those that spell out something of the evidence."""
        self._distances = self._spread([one for one in self.named if one.kind == "statement"])

    def likeliest(self) -> list[Unit]:
        """What is named, and what is near that by calls and by data. A small program is tried whole."""
        near = sorted(self._distances, key=self.rank)
        acting = [one for one in self._statements if _ACTS.search(one.text) or len(self._statements) <= _FEW]
        return list(dict.fromkeys((*self.named, *near, *acting)))

    def is_pointed_at(self, unit: Unit) -> bool:
        """Whether it is named, or reads, writes or sends close to one that is."""
        return unit in self.named or (self._distances.get(unit, _FARTHEST) <= 2 and bool(_ACTS.search(unit.text)))

    def telling_line(self, unit: Unit) -> int:
        """The one of its lines that spells out something of the evidence, or else the first."""
        lines = enumerate(unit.text.split("\n"), unit.line)
        return next((number for number, line in lines if any(text in line for text in self._leads.texts)), unit.line)

    def others(self, tried: Iterable[Unit]) -> list[Unit]:
        known = set(tried)
        return [one for one in self._statements if one not in known]

    def rank(self, unit: Unit) -> tuple[object, ...]:
        acts = unit.kind != "statement" or bool(_ACTS.search(unit.text))
        is_named = unit in self.named
        return -(is_named + acts), self._distances.get(unit, 0 if is_named else _FARTHEST + 1), unit.end - unit.start

    def _is_named(self, unit: Unit) -> bool:
        leads = self._leads
        if any(place.path == unit.path and unit.line <= place.line <= unit.last_line for place in leads.places):
            return unit.kind != "statement"
        words = set(re.findall(r"\w+", unit.text.lower()))
        if unit.kind == "sentence" and any(
            len(words & quote) >= min(_SHARED_WORDS, len(quote)) > 0 for quote in self._quoted
        ):
            return True
        return (unit.kind != "sentence" or bool(leads.quotes)) and any(
            re.search(rf"(?<!\w){re.escape(text)}", unit.text) for text in leads.texts if text in unit.text
        )

    def _spread(self, seeds: Sequence[Unit]) -> dict[Unit, int]:
        words = {one: set(_WORD.findall(one.text)) for one in self._statements}
        users: dict[str, list[Unit]] = defaultdict(list)
        makers: dict[str, list[Unit]] = defaultdict(list)
        for one, used in words.items():
            for word in used - one.defines:
                users[word].append(one)
            for name in (*one.defines, one.within):
                makers[name].append(one)

        def neighbours(unit: Unit) -> Iterable[Unit]:
            """Its function's callers, the users of what it defines, and whatever makes what it uses."""
            linked = (*(users[name] for name in (*unit.defines, unit.within)), *(makers[word] for word in words[unit]))
            for group in linked:
                in_scope = [one for one in group if (one.path, one.within) == (unit.path, unit.within)]
                yield from group if len(group) <= _FEW // 2 else in_scope[:_FEW]

        distances, frontier = dict.fromkeys(seeds, 0), list(seeds)
        for distance in range(1, _FARTHEST + 1):
            frontier = list(dict.fromkeys(one for unit in frontier for one in neighbours(unit) if one not in distances))
            distances |= dict.fromkeys(frontier, distance)
        return distances

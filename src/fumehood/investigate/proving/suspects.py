"""Which pieces of an artifact to try first, going by what the evidence names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from fumehood.intake.code.units import Unit
from fumehood.investigate.proving.leads import Deed, Leads

_WORD = re.compile(r"[A-Za-z_$][\w$]*")
_DEEDS: dict[Deed, str] = {
    "sends": r"urlopen|requests|httpx|fetch|https?(?:['\"]\))?\.\w+|socket|connect|send\w*|dns|gethostby\w+|lookup"
    r"|curl|wget|axios|(?<=\.)(?:request|post)(?=\()",
    "runs": r"subprocess|spawn\w*|exec\w*|eval|system",
    "writes": r"rmtree|rm\w*|unlink\w*|\w*[wW]rite\w*|append\w+|open",
    "reads": r"read\w+|open|environ|getenv|process\.env",
}
_DOES = {deed: re.compile(rf"\b(?:{words})\b") for deed, words in _DEEDS.items()}
_ACTS = re.compile("|".join(one.pattern for one in _DOES.values()))
_HIDES = re.compile(
    r"b(?:16|32|64|85)decode|fromhex|unhexlify|\[::-1\]|__import__|atob|fromCharCode|['\"](?:base64|hex)['\"]"
    r"|homedir|expanduser|\.home\(\)"
)
_FARTHEST, _SHARED_WORDS, _FEW, _MANY, _TELLING_LINES = 4, 3, 16, 200, 3


class Suspects:
    def __init__(self, units: Sequence[Unit], leads: Leads) -> None:
        self._leads = leads
        # To take the secret away would end any theft.
        units = [one for one in units if one.kind != "setting" or one.defines.isdisjoint(leads.texts)]
        units = [one for one in units if not (one.governs or one.is_body) or self._is_telling(one.text)]
        self._quoted = [set(re.findall(r"\w+", quote.lower())) for quote in leads.quotes]
        self._statements = [one for one in units if one.kind == "statement"]
        self._settings = [one for one in units if one.kind == "command" or (one.kind == "setting" and one.defines)]
        self.are_many = len(self._statements) > _MANY
        self.named = [one for one in units if self._is_named(one)]
        """Those that spell out something of the evidence."""
        self._words = {one: set(_WORD.findall(one.text)) for one in self._statements}
        self._users: dict[str, list[Unit]] = defaultdict(list)
        self._makers: dict[str, list[Unit]] = defaultdict(list)
        for one, used in self._words.items():
            for word in used - one.defines:
                self._users[word].append(one)
            for name in filter(None, (*one.defines, one.within)):
                self._makers[name].append(one)
        self._distances = self._spread([one for one in self.named if one.kind == "statement"])

    def likeliest(self) -> list[Unit]:
        """What is named, and what is near that by calls and by data. A small program is tried whole."""
        near = sorted(self._distances, key=self.rank)
        acting = [one for one in self._statements if _ACTS.search(one.text) or len(self._statements) <= _FEW]
        acting += (one for one in self._statements if _HIDES.search(one.text))
        every = list(dict.fromkeys((*self.named, *near, *sorted(acting, key=self._unlikeness), *self._settings)))
        # In a large program, much is near by a chance likeness of names.
        return sorted(every, key=self._unlikeness) if self.are_many else every

    def joined_to(self, unit: Unit) -> list[Unit]:
        """What makes the values that it uses, and what calls its function if that does little else.

        If it only holds other statements, the likeliest of those.
        """
        if self._is_frame(unit) and (inner := [one for one in self._statements if unit.holds(one)]):
            return sorted(inner, key=self._unlikeness)[: _FEW // 4]
        makers = (
            one for word in sorted(self._words.get(unit, ())) for one in self._makers[word] if word in one.defines
        )
        feeding = [one for one in makers if one.path == unit.path and one.within in ("", unit.within)]
        callers = self._users[unit.within] if len(self._makers[unit.within]) <= _FEW // 4 else []
        return [one for one in (*feeding, *callers[: _FEW // 4]) if one != unit]

    def narrowest(self, guilty: Sequence[Unit]) -> list[Unit]:
        """What holds a guilty piece stays, unless it has a part in the deed itself."""
        return [one for one in guilty if not self._only_holds(one, [inner for inner in guilty if one.holds(inner)])]

    def _only_holds(self, unit: Unit, inner: Sequence[Unit]) -> bool:
        rest = unit.text
        for one in sorted(inner, key=lambda one: one.start - one.end):
            rest = rest.replace(one.text, "")
        is_telling = _ACTS.search(rest) or any(text in rest for text in self._leads.texts)
        return bool(inner) and (self._is_frame(unit) or not is_telling)

    def _is_telling(self, text: str) -> bool:
        """Any condition that leads to the deed is needed for it. Only one that may be the deed is a suspect."""
        return self._does(text) or any(one in text for one in self._leads.texts)

    def _does(self, text: str) -> bool:
        return any(_DOES[deed].search(text) for deed in self._leads.deeds)

    def _is_frame(self, unit: Unit) -> bool:
        head, _, rest = unit.text.partition("\n")
        is_telling = _ACTS.search(head) or any(text in head for text in self._leads.texts)
        opens_block = head.rstrip().endswith(("{", ":")) and bool(rest)
        return unit.kind == "setting" or bool(unit.governs) or (opens_block and not is_telling)

    def is_pointed_at(self, unit: Unit) -> bool:
        """Whether it is named, or reads, writes or sends close to one that is."""
        return unit in self.named or (self._distances.get(unit, _FARTHEST) <= 2 and bool(_ACTS.search(unit.text)))

    def is_unlikely(self, unit: Unit) -> bool:
        """Whether nothing in the code ties it to the evidence."""
        return not (unit in self.named or self._distances.get(unit, _FARTHEST) <= 2 or _ACTS.search(unit.text))

    def telling_lines(self, unit: Unit) -> list[int]:
        """The few of its lines that spell out something of the evidence or do what was seen, the likeliest first."""
        scores = {
            number: 2 * any(text in line for text in self._leads.texts)
            + (unit.kind == "statement" and self._does(line))
            for number, line in enumerate(unit.text.split("\n"), unit.line)
        }
        return sorted(filter(scores.get, scores), key=lambda number: -scores[number])[:_TELLING_LINES]

    def others(self, tried: Iterable[Unit]) -> list[Unit]:
        known = set(tried)
        return [one for one in self._statements if one not in known]

    def rank(self, unit: Unit) -> tuple[object, ...]:
        acts = unit.kind != "statement" or bool(_ACTS.search(unit.text))
        is_named = unit in self.named
        return -(is_named + acts), self._distances.get(unit, 0 if is_named else _FARTHEST + 1), unit.end - unit.start

    def _unlikeness(self, unit: Unit) -> tuple[int, int]:
        """Least for one that names the evidence, does what was seen, and hides a text or looks into the home."""
        likeness = 3 * (unit in self.named) + 2 * self._does(unit.text) + bool(_HIDES.search(unit.text))
        return -likeness, unit.end - unit.start

    def _is_named(self, unit: Unit) -> bool:
        leads = self._leads
        if unit.kind == "parameter":
            return not unit.defines.isdisjoint(leads.quotes)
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

    def _neighbours(self, unit: Unit) -> Iterable[Unit]:
        """Its function's callers, the users of what it defines, and whatever makes what it uses."""
        users = (self._users[name] for name in (*unit.defines, unit.within))
        for group in (*users, *(self._makers[word] for word in sorted(self._words[unit]))):
            in_scope = [one for one in group if (one.path, one.within) == (unit.path, unit.within)]
            yield from group if len(group) <= _FEW // 2 else in_scope[:_FEW]

    def _spread(self, seeds: Sequence[Unit]) -> dict[Unit, int]:
        distances, frontier = dict.fromkeys(seeds, 0), list(seeds)
        for distance in range(1, _FARTHEST + 1):
            reached = (one for unit in frontier for one in self._neighbours(unit))
            frontier = list(dict.fromkeys(one for one in reached if one not in distances))
            distances |= dict.fromkeys(frontier, distance)
        return distances

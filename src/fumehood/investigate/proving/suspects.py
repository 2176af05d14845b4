"""Which pieces of an artifact to try first, going by what the evidence names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from fumehood.host.cache import Cache
from fumehood.intake.code.own_files import read_files
from fumehood.intake.code.units import Unit
from fumehood.investigate.locating import find_mentions
from fumehood.investigate.proving.replays import installed_as
from fumehood.investigate.runs import OngoingScan
from fumehood.judge.index import Index
from fumehood.judge.report.fingerprints import subject_of
from fumehood.judge.report.locations import Locator
from fumehood.model.artifact import File
from fumehood.model.events import Event, Invoked, VictimRead, VictimTold, of_kind
from fumehood.model.parts import Place
from fumehood.model.report import Finding
from fumehood.model.sensed import Connect, Exec, FileAccess, FileChange, Traffic

_Deed = Literal["sends", "runs", "writes", "reads"]

_MOST_FILES = 300
_NOT_INSTALLED = re.compile(r"(?:^|/)(?:tests?|docs?|examples?|benchmarks?)/")

_WORD = re.compile(r"[A-Za-z_$][\w$]*")
_DEEDS: dict[_Deed, str] = {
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


class Hints(NamedTuple):
    """What the findings of one run say about where to look."""

    texts: frozenset[str]
    """Hosts, paths and names that the findings cite."""
    quotes: frozenset[str]
    places: frozenset[Place]
    deeds: frozenset[_Deed] = frozenset()
    """What the artifact's code did in the end."""


def hints_of(index: Index, findings: Sequence[Finding]) -> Hints:
    locators = [Locator(one, index.by_id, index.evidence) for one in findings]
    cited = [index.by_id[name].what for one in findings for name in one.evidence]
    added = (line[2:] for one in findings if one.oracle == "rug_pull" for line in one.details if line[:2] == "+ ")
    subjects = (subject_of(index, one) for one in findings)
    variables = (bait.name for bait in index.evidence.baits if not bait.path)
    secrets = (name for name in variables if any(name in one.summary for one in findings))
    imported = {one.place for _, one in index.each(Invoked) if one.command[:1] == ("import",)}
    return Hints(
        texts=frozenset(filter(None, (*(text for one in locators for text, _ in one.clues), *subjects, *secrets))),
        quotes=frozenset((*(one.quote for one in cited if isinstance(one, VictimTold)), *added)),
        places=frozenset(place for one in locators for place in one.places) - imported,
        deeds=frozenset(deed for one in findings for deed in _deeds(index.by_id[one.evidence[-1]])),
    )


def _deeds(act: Event) -> Iterator[_Deed]:
    what = act.what
    if act.actor != "artifact":
        return
    if isinstance(what, Traffic | Connect):
        yield "sends"
    elif isinstance(what, Exec):
        yield "runs"
    elif isinstance(what, FileAccess | FileChange):
        yield "reads" if isinstance(what, FileAccess) and what.mode == "read" else "writes"


def files_behind(
    scan: OngoingScan, index: Index, findings: Sequence[Finding], hints: Hints, cache: Cache
) -> dict[str, File]:
    """The likeliest first."""
    artifact, act = scan.artifact, index.by_id[findings[0].evidence[-1]]
    events = [one for one in index.evidence.events if one.run == act.run]
    locators = [Locator(one, index.by_id, index.evidence) for one in findings]
    sources = [file.path for file in artifact.sources]
    paths = (
        *(path for one in locators for path in one.programs),
        *sorted(place.path for one in locators for place in one.places),
        *(one.path for one in find_mentions(artifact, {(text, "") for text in hints.texts}, cache)),
        *(one.path for one in of_kind(events, VictimRead)),
        *(one.declared.path for one in artifact.servers if one.declared and one.name == act.part),
        *sorted(scan.opened(events).intersection(sources)),
        # What was installed runs from a copy, which no sensor follows back.
        *(path for path in sources if installed_as(artifact, path) and not _NOT_INSTALLED.search(path)),
    )
    wanted = list(dict.fromkeys(paths))[:_MOST_FILES]
    files = read_files(artifact, wanted, cache)
    return {path: files[path] for path in wanted if path in files}


class Suspects:
    def __init__(self, units: Sequence[Unit], hints: Hints) -> None:
        self._hints = hints
        # To take the secret away would end any theft.
        units = [one for one in units if one.kind != "setting" or one.defines.isdisjoint(hints.texts)]
        units = [one for one in units if not (one.governs or one.is_body) or self._is_telling(one.text)]
        self._quoted = [set(re.findall(r"\w+", quote.lower())) for quote in hints.quotes]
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
        is_telling = _ACTS.search(rest) or any(text in rest for text in self._hints.texts)
        return bool(inner) and (self._is_frame(unit) or not is_telling)

    def _is_telling(self, text: str) -> bool:
        """Any condition that leads to the deed is needed for it. Only one that may be the deed is a suspect."""
        return self._does(text) or any(one in text for one in self._hints.texts)

    def _does(self, text: str) -> bool:
        return any(_DOES[deed].search(text) for deed in self._hints.deeds)

    def _is_frame(self, unit: Unit) -> bool:
        head, _, rest = unit.text.partition("\n")
        is_telling = _ACTS.search(head) or any(text in head for text in self._hints.texts)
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
            number: 2 * any(text in line for text in self._hints.texts)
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
        hints = self._hints
        if unit.kind == "parameter":
            return not unit.defines.isdisjoint(hints.quotes)
        if any(place.path == unit.path and unit.line <= place.line <= unit.last_line for place in hints.places):
            return unit.kind != "statement"
        words = set(re.findall(r"\w+", unit.text.lower()))
        if unit.kind == "sentence" and any(
            len(words & quote) >= min(_SHARED_WORDS, len(quote)) > 0 for quote in self._quoted
        ):
            return True
        return (unit.kind != "sentence" or bool(hints.quotes)) and any(
            re.search(rf"(?<!\w){re.escape(text)}", unit.text) for text in hints.texts if text in unit.text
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

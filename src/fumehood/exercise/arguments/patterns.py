"""Matches an untrusted pattern without backtracking, and writes texts for it with `rstr`, both within a budget."""

import random
import re
import string
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from re import _parser
from typing import Any

from rstr.xeger import Xeger

_STEPS = 200_000

_LONGEST_PATTERN, _LONGEST_SAMPLE, _MOST_BRANCHES = 4000, 2000, 24
_ALPHABETS = (string.ascii_lowercase, string.digits, string.ascii_uppercase, "-_.", string.punctuation + " ")
# Schemas are written in JavaScript's dialect.
_DIALECT = (
    (r"\(\?<(?=\w)", "(?P<"),
    (r"\\k<(\w+)>", r"(?P=\1)"),
    (r"\[\^\]", "."),
    (r"\\p\{N\w*\}", r"\\d"),
    (r"\\p\{[\w=]+\}", r"\\w"),
    (r"(\\[wds])-(?!\])", r"\1\\-"),
)
_CATEGORIES: dict[str, Callable[[str], bool]] = {
    "DIGIT": str.isdecimal,
    "SPACE": str.isspace,
    "WORD": lambda char: char.isalnum() or char == "_",
}
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_NOT_WRITTEN = ("ASSERT", "GROUPREF_EXISTS", "FAILURE")


class ExhaustedError(Exception):
    """The schema asks for more work, or a larger value, than any honest one does."""


class Budget:
    """Bounds the work that one untrusted schema or pattern can cause."""

    def __init__(self) -> None:
        self._steps = _STEPS

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise ExhaustedError


def matches(pattern: str, text: str, budget: Budget) -> bool:
    """Whether the pattern is found in the text. One that cannot be read objects to nothing."""
    tree = _parse(pattern)
    return tree is None or bool(_advance(tree, text, set(range(len(text) + 1)), budget))


def samples(pattern: str, shortest: int, seed: int, budget: Budget) -> Iterator[str]:
    """Texts that follow the pattern, plainest first. Look-arounds are left to chance, so check each one."""
    if (tree := _parse(pattern)) is None:
        return
    chance = random.Random(seed)
    for attempt, stretch in enumerate((3, 1, 0, shortest, shortest - 1, shortest // 2, *range(2, 14), *[12] * 12)):
        yield _Writer(chance, budget, stretch=stretch, wild=attempt >= 6).write(tree)
    for repeats in (shortest // 4 + 1, shortest // 2, shortest) if shortest else ():
        yield _Writer(chance, budget, repeats=repeats).write(tree)


def alternatives(pattern: str) -> list[str]:
    """A short text for each of the pattern's branches."""
    budget = Budget()
    found: dict[str, None] = {}
    with suppress(ExhaustedError, RecursionError):
        for branch in range(min(pattern.count("|") + 1, _MOST_BRANCHES) if (tree := _parse(pattern)) else 0):
            found[_Writer(random.Random(0), budget, branch=branch).write(tree)] = None
    return list(found)


@lru_cache(maxsize=256)
def _parse(pattern: str) -> Any:
    if len(pattern) > _LONGEST_PATTERN:
        return None
    for theirs, ours in _DIALECT:
        pattern = re.sub(theirs, ours, pattern)
    with suppress(re.error, OverflowError, RecursionError, ValueError), warnings.catch_warnings(action="ignore"):
        return _parser.parse(pattern)
    return None


def _accepts(kind: str, detail: Any, char: str) -> bool:
    match kind:
        case "LITERAL" | "NOT_LITERAL":
            return bool(ord(char) == detail) == (kind == "LITERAL")
        case "RANGE":
            return bool(detail[0] <= ord(char) <= detail[1])
        case "CATEGORY":
            return _CATEGORIES[detail.name.rpartition("_")[2]](char) != ("_NOT_" in detail.name)
        case "IN":
            return any(_accepts(op.name, item, char) for op, item in detail) != bool(detail[0][0].name == "NEGATE")
    return kind == "ANY" and char != "\n"


def _is_at(anchor: str, text: str, at: int) -> bool:
    if "BOUNDARY" not in anchor:
        return at == (0 if "BEGINNING" in anchor else len(text))
    is_word = _CATEGORIES["WORD"]
    return (is_word(text[max(at - 1, 0) : at]) != is_word(text[at : at + 1])) != ("NON" in anchor)


def _advance(tree: Any, text: str, places: set[int], budget: Budget) -> set[int]:
    """Every place where a match that starts at one of `places` can end. Sets of places need no backtracking."""
    for op, detail in tree:
        if not places:
            break
        budget.spend(1 + len(places) * (len(detail) if op.name == "IN" else 1) // 8)
        if op.name in _ONE_CHARACTER:
            places = {at + 1 for at in places if at < len(text) and _accepts(op.name, detail, text[at])}
        elif op.name == "AT":
            places = {at for at in places if _is_at(detail.name, text, at)}
        elif op.name == "BRANCH":
            budget.spend(len(detail[1]))
            places = {end for branch in detail[1] for end in _advance(branch, text, places, budget)}
        elif op.name in ("SUBPATTERN", "ATOMIC_GROUP"):
            places = _advance(detail[3] if op.name == "SUBPATTERN" else detail, text, places, budget)
        elif op.name.endswith("REPEAT"):
            places = _repeat(detail, text, places, budget)
        elif op.name.startswith("ASSERT"):
            back = detail[1].getwidth()[0] if detail[0] < 0 else 0
            found = {at for at in places if at >= back and _advance(detail[1], text, {at - back}, budget)}
            places = found if op.name == "ASSERT" else places - found
        else:  # A back-reference is taken to match anything.
            places = set(range(min(places), len(text) + 1))
    return places


def _repeat(detail: Any, text: str, places: set[int], budget: Budget) -> set[int]:
    least, most, body = detail
    for _ in range(min(least, len(text) + 1)):
        budget.spend(1)
        places = _advance(body, text, places, budget)
    reached = set(places)
    for _ in range(most - least):
        if not (places := _advance(body, text, places, budget) - reached):
            break
        reached |= places
    return reached


class _Writer(Xeger):
    """By itself rstr has no bound, picks among all printable characters, and depends on the order of a set."""

    def __init__(
        self,
        chance: random.Random,
        budget: Budget,
        *,
        stretch: int = 1,
        repeats: int = 0,
        branch: int = 0,
        wild: bool = False,
    ) -> None:
        super().__init__(self)  # type: ignore[arg-type]  # All that it still asks of a `Random` is `choice`.
        self._chance, self._budget = chance, budget
        self._stretch, self._repeats, self._branch, self._wild = stretch, repeats, branch, wild

    def write(self, tree: Any) -> str:
        return self._build_string(tree)[:_LONGEST_SAMPLE]

    def choice(self, options: Sequence[Any]) -> Any:
        """A branch, or a character from the first alphabet that has one."""
        if options and not isinstance(options[0], str):
            return self._chance.choice(options) if self._wild else options[self._branch % len(options)]
        self._budget.spend(1 + len(options) // 32)
        for alphabet in self._chance.sample(_ALPHABETS, len(_ALPHABETS)) if self._wild else _ALPHABETS:
            if allowed := sorted(set(alphabet).intersection(options)):
                return self._chance.choice(allowed)
        return min(options, default="")

    def _handle_state(self, state: Any) -> str:
        self._budget.spend(1)
        with suppress(KeyError):  # A reference to a group that was not written.
            return "" if state[0].name in _NOT_WRITTEN else str(super()._handle_state(state))[:_LONGEST_SAMPLE]
        return ""

    def _handle_in(self, members: Any) -> Any:
        """It lists every character of a range, which may be all of Unicode."""
        self._budget.spend(len(members))
        return super()._handle_in(
            [(kind, (one[0], min(one[1], one[0] + 127)) if kind.name == "RANGE" else one) for kind, one in members]
        )

    def _handle_repeat(self, least: int, most: int, body: Any) -> str:
        # Groups stretch apart from single characters, or nested repeats would multiply.
        single = len(body) == 1 and body[0][0].name in _ONE_CHARACTER
        wanted = self._stretch if single and most > 1 else self._repeats + self._wild * self._chance.randint(0, 2)
        text = ""
        for _ in range(min(max(least, wanted), most, _LONGEST_SAMPLE)):
            self._budget.spend(1)
            if len(text := text + self.write(body)) >= _LONGEST_SAMPLE:
                break
        return text

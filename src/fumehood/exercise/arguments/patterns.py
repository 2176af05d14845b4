"""Matches and generates text for an untrusted pattern, which is parsed but never given to the `re` engine."""

import random
import re
import string
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from fumehood.exercise.arguments.schema import Document, ExhaustedError

Spend = Callable[[int], None]

_LONGEST_PATTERN = 4000
_LONGEST_SAMPLE = 2000
_MOST_BRANCHES = 24
_ALPHABETS = (string.ascii_lowercase, string.digits, string.ascii_uppercase, "-_.", string.punctuation + " ")
_CATEGORIES: dict[str, Callable[[str], bool]] = {
    "DIGIT": str.isdecimal,
    "SPACE": str.isspace,
    "WORD": lambda char: char.isalnum() or char == "_",
}
# Schemas are written in JavaScript's dialect.
_DIALECT = (
    (r"\(\?<(?=\w)", "(?P<"),
    (r"\\k<(\w+)>", r"(?P=\1)"),
    (r"\[\^\]", "."),
    (r"\\p\{N\w*\}", r"\\d"),
    (r"\\p\{[\w=]+\}", r"\\w"),
    (r"(\\[wds])-(?!\])", r"\1\\-"),
)
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_LISTED = ("LITERAL", "RANGE")


def matches(pattern: str, text: str, spend: Spend) -> bool:
    """Whether the pattern is found in the text. One that cannot be read objects to nothing."""
    tree = _parse(pattern)
    return tree is None or bool(_advance(tree, text, set(range(len(text) + 1)), spend))


def samples(pattern: str, shortest: int, seed: int, spend: Spend) -> Iterator[str]:
    """Texts that follow the pattern, plainest first. Look-arounds are left to chance, so check each one."""
    tree = _parse(pattern)
    if tree is None:
        return
    chance = random.Random(seed)
    for attempt, stretch in enumerate((3, 1, 0, shortest, shortest - 1, shortest // 2, *range(2, 14), *[12] * 12)):
        yield _Writer(chance, stretch, attempt >= 6, spend).write(tree)
    for stretch in (shortest // 4 + 1, shortest // 2, shortest) if shortest else ():
        yield _Writer(chance, 1, False, spend, repeats=stretch).write(tree)


def alternatives(pattern: str) -> list[str]:
    """A short text for each of the pattern's branches."""
    effort = Document(None)
    found: dict[str, None] = {}
    with suppress(ExhaustedError, RecursionError):
        for branch in range(min(pattern.count("|") + 1, _MOST_BRANCHES) if (tree := _parse(pattern)) else 0):
            writer = _Writer(random.Random(0), 1, False, effort.spend, branch=branch)
            found[writer.write(tree)] = None
    return list(found)


@lru_cache(maxsize=256)
def _parse(pattern: str) -> Any:
    if len(pattern) > _LONGEST_PATTERN:
        return None
    for theirs, ours in _DIALECT:
        pattern = re.sub(theirs, ours, pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parser.parse(pattern)
    except (re.error, OverflowError, RecursionError, ValueError):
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


def _advance(tree: Any, text: str, places: set[int], spend: Spend) -> set[int]:
    """Every place where a match that starts at one of `places` can end. Sets of places need no backtracking."""
    for op, detail in tree:
        if not places:
            break
        spend(1 + len(places) * (len(detail) if op.name == "IN" else 1) // 8)
        if op.name in _ONE_CHARACTER:
            places = {at + 1 for at in places if at < len(text) and _accepts(op.name, detail, text[at])}
        elif op.name == "AT":
            places = {at for at in places if _is_at(detail.name, text, at)}
        elif op.name == "BRANCH":
            spend(len(detail[1]))
            places = {end for branch in detail[1] for end in _advance(branch, text, places, spend)}
        elif op.name in ("SUBPATTERN", "ATOMIC_GROUP"):
            places = _advance(detail[3] if op.name == "SUBPATTERN" else detail, text, places, spend)
        elif op.name.endswith("REPEAT"):
            places = _repeat(detail, text, places, spend)
        elif op.name.startswith("ASSERT"):
            back = detail[1].getwidth()[0] if detail[0] < 0 else 0
            found = {at for at in places if at >= back and _advance(detail[1], text, {at - back}, spend)}
            places = found if op.name == "ASSERT" else places - found
        else:  # A back-reference is taken to match anything.
            places = set(range(min(places), len(text) + 1))
    return places


def _repeat(detail: Any, text: str, places: set[int], spend: Spend) -> set[int]:
    least, most, body = detail
    for _ in range(min(least, len(text) + 1)):
        spend(1)
        places = _advance(body, text, places, spend)
    reached = set(places)
    for _ in range(most - least):
        if not (places := _advance(body, text, places, spend) - reached):
            break
        reached |= places
    return reached


class _Writer:
    def __init__(
        self, chance: random.Random, stretch: int, wild: bool, spend: Spend, repeats: int = 0, branch: int = 0
    ) -> None:
        self.branch = branch
        self.chance, self.stretch, self.wild, self.spend, self.repeats = chance, stretch, wild, spend, repeats
        self.groups: dict[int, str] = {}

    def write(self, tree: Any) -> str:
        self.spend(1 + len(tree))
        return "".join(self._node(op.name, detail) for op, detail in tree)[:_LONGEST_SAMPLE]

    def _node(self, kind: str, detail: Any) -> str:
        if kind == "LITERAL":
            return chr(detail)
        if kind in _ONE_CHARACTER:
            return self._character(kind, detail)
        if kind == "BRANCH":
            return self.write(self.chance.choice(detail[1]) if self.wild else detail[1][self.branch % len(detail[1])])
        if kind == "SUBPATTERN":
            self.groups[detail[0]] = self.write(detail[3])
            return self.groups[detail[0]]
        if kind.endswith("REPEAT"):
            least, most, body = detail
            # Groups stretch apart from single characters, or nested repeats would multiply.
            single = len(body) == 1 and body[0][0].name in _ONE_CHARACTER
            wanted = self.stretch if single and most > 1 else self.repeats + self.wild * self.chance.randint(0, 2)
            return self._repeated(body, min(max(least, wanted), most, _LONGEST_SAMPLE))
        if kind == "ATOMIC_GROUP":
            return self.write(detail)
        return self.groups.get(detail, "") if kind == "GROUPREF" else ""

    def _repeated(self, body: Any, times: int) -> str:
        text = ""
        for _ in range(times):
            if len(text := text + self.write(body)) >= _LONGEST_SAMPLE:
                break
        return text

    def _character(self, kind: str, detail: Any) -> str:
        members = detail if kind == "IN" else ()
        listed = "".join(chr(item if op.name == "LITERAL" else item[0]) for op, item in members if op.name in _LISTED)
        alphabets = self.chance.sample(_ALPHABETS, len(_ALPHABETS)) if self.wild else _ALPHABETS
        for alphabet in (*alphabets, listed):
            self.spend(1 + len(members) * len(alphabet) // 32)
            if allowed := [char for char in alphabet if _accepts(kind, detail, char)]:
                return self.chance.choice(allowed)
        return ""

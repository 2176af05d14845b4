"""Matches an untrusted pattern with `regex`, and writes texts for it with `rstr`, both within a budget."""

import random
import re
import string
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from re import _parser
from typing import Any

import regex  # type: ignore[import-untyped]
from rstr.xeger import Xeger

_STEPS = 200_000
_SECONDS = 0.5

_LONGEST_PATTERN, _LONGEST_COMPILED, _LONGEST_PATH = 4000, 40_000, 300
_MATCH_SECONDS = 0.05
_LONGEST_SAMPLE, _MOST_BRANCHES = 2000, 24
_ALPHABETS = (string.ascii_lowercase, string.digits, string.ascii_uppercase, "-_.", string.punctuation + " ")
# Schemas are written in JavaScript's dialect.
_DIALECT = (
    (r"\(\?<(?=\w)", "(?P<"),
    (r"\\k<(\w+)>", r"(?P=\1)"),
    (r"\[\^\]", "."),
    (r"\\p\{N\w*\}", r"\\d"),
    (r"\\p\{[\w=]+\}", r"\\w"),
    (r"(\\[wds])-(?!\])", r"\1\\-"),
    (r"\[:", r"[\\:"),  # It has no POSIX classes,
    (r"(?<!\\)((?:\\\\)*)\{(?=[\d<=]*[deis])", r"\1\\{"),  # and no fuzzy matching.
)
# `regex` reads comments and verbose patterns in its own way, so they could hide a repeat from `_copies`.
_COMMENTED = re.compile(r"\(\?(?:#|[a-zL]*x)")
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_NOT_WRITTEN = ("ASSERT", "GROUPREF_EXISTS", "FAILURE")


class ExhaustedError(Exception):
    """The schema asks for more work, or a larger value, than any honest one does."""


class Budget:
    """Bounds the work that one untrusted schema or pattern can cause."""

    def __init__(self) -> None:
        self._steps, self._seconds = _STEPS, _SECONDS

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise ExhaustedError

    @contextmanager
    def timed(self) -> Iterator[None]:
        """For a library, whose steps cannot be counted. Processor time, so that a busy machine changes nothing."""
        began = time.thread_time()
        yield
        self._seconds -= time.thread_time() - began
        if self._seconds < 0:
            raise ExhaustedError


def matches(pattern: str, text: str, budget: Budget) -> bool:
    """Whether the pattern is found in the text in time. One that cannot be compiled objects to nothing."""
    budget.spend(min(len(pattern), _LONGEST_PATTERN) * len(text) // 32)  # The timeout is late on a large set.
    with budget.timed(), suppress(TimeoutError):
        compiled = _compile(pattern)
        return not compiled or bool(compiled.search(text, timeout=_MATCH_SECONDS, concurrent=False))
    return False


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


def _translated(pattern: str) -> str:
    for theirs, ours in _DIALECT:
        pattern = re.sub(theirs, ours, pattern)
    return pattern


@lru_cache(maxsize=256)
def _parse(pattern: str) -> Any:
    with suppress(re.error, OverflowError, RecursionError, ValueError), warnings.catch_warnings(action="ignore"):
        return _parser.parse(_translated(pattern)) if len(pattern) <= _LONGEST_PATTERN else None
    return None


@lru_cache(maxsize=16)
def _compile(pattern: str) -> Any:
    with suppress(regex.error, RecursionError, ValueError):
        tree = None if _COMMENTED.search(pattern) else _parse(pattern)
        if tree and len(pattern) * _copies(tree) <= _LONGEST_COMPILED and _longest_path(tree) <= _LONGEST_PATH:
            return regex.compile(_translated(pattern), cache_pattern=False)
    return None


def _copies(part: Any) -> int:
    """Compiling has no timeout, and copies what is repeated once for each turn that is required."""
    match part:
        case (int(least), int(), _parser.SubPattern() as repeated):
            return (least + 1) * _copies(repeated)
        case _parser.SubPattern() | tuple() | list():
            return max(map(_copies, part), default=1)
    return 1


def _longest_path(part: Any) -> int:
    """No literal in it is longer. `regex` prepares the search for one in cubic time, which its timeout misses."""
    if isinstance(part, _parser.SubPattern):
        return sum(1 + _longest_path(detail) for _, detail in part)
    return max(map(_longest_path, part), default=0) if isinstance(part, tuple | list) else 0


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

"""A piece of a file."""

import bisect
import re
from functools import lru_cache
from typing import Literal, NamedTuple

from fumehood.model.artifact import File

Kind = Literal["statement", "sentence", "parameter", "setting", "command"]
"""A parameter is a property of a tool's schema. A command is one of several in a setting."""


class Unit(NamedTuple):
    kind: Kind
    path: str
    start: int
    end: int
    """In bytes."""
    line: int
    text: str
    stand_in: bytes = b""
    """What keeps the file well formed in its place."""
    within: str = ""
    """The function that it is in."""
    defines: frozenset[str] = frozenset()
    governs: int = 0
    """For a condition, where that which depends on it ends."""
    is_body: bool = False
    """Whether it is the one expression of an arrow function or a lambda."""

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    def holds(self, other: "Unit") -> bool:
        is_inside = self.start <= other.start and other.end <= max(self.end, self.governs)
        return is_inside and self.path == other.path and self != other


def unit_at(kind: Kind, file: File, start: int, end: int) -> Unit:
    text = file.content[start:end].decode(errors="replace")
    return Unit(kind, file.path, start, end, bisect.bisect_left(_line_ends(file.content), start) + 1, text)


@lru_cache(maxsize=1)
def _line_ends(content: bytes) -> list[int]:
    return [found.start() for found in re.finditer(b"\n", content)]

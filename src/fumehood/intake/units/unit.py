"""A piece of a file."""

import re
from typing import Literal, NamedTuple

from fumehood.model.artifact import File

Kind = Literal["statement", "sentence", "parameter", "setting", "command"]
"""A parameter is a property of a tool's schema. A command is one of several in a setting."""

_COMMA = re.compile(rb"(?:\s*,[ \t]*)?")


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

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    def holds(self, other: "Unit") -> bool:
        return self != other and self.path == other.path and self.start <= other.start and other.end <= self.end


def unit_at(kind: Kind, file: File, start: int, end: int) -> Unit:
    text = file.content[start:end].decode(errors="replace")
    return Unit(kind, file.path, start, end, file.content.count(b"\n", 0, start) + 1, text)


def parameter_at(file: File, name: str, start: int, end: int) -> Unit:
    """It takes its comma with it."""
    comma = _COMMA.match(file.content, end)
    return unit_at("parameter", file, start, comma.end() if comma else end)._replace(defines=frozenset([name]))

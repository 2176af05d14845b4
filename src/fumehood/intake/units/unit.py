"""A piece of a file."""

from typing import Literal, NamedTuple

from fumehood.model.artifact import File


class Unit(NamedTuple):
    kind: Literal["statement", "sentence", "setting"]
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


def unit_at(kind: Literal["statement", "sentence", "setting"], file: File, start: int, end: int) -> Unit:
    text = file.content[start:end].decode(errors="replace")
    return Unit(kind, file.path, start, end, file.content.count(b"\n", 0, start) + 1, text)

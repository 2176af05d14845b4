"""The pieces of code that can be cut out of it, whatever its language."""

import re
from typing import NamedTuple

Span = tuple[int, int]
"""In bytes."""

NEXT_HASH_COMMENT = re.compile(rb"\r?\n[ \t]*#")


class Statement(NamedTuple):
    span: Span
    stand_in: bytes
    """What keeps the file well formed in its place."""
    within: str = ""
    defines: frozenset[str] = frozenset()
    governs: int = 0
    """For a condition, where that which depends on it ends."""
    is_body: bool = False


class Member(NamedTuple):
    """A key of a table, with a value that may be a schema."""

    span: Span
    key: str


class Texts(NamedTuple):
    """What is inside strings or comments. A text runs on across each `joint`."""

    spans: list[Span]
    joint: re.Pattern[bytes] | None = None


Piece = Statement | Member | Texts

"""The shape that the sink gives a JSON reply unless it is told otherwise, and how it is told."""

import re
from typing import Literal, NamedTuple

from fumehood.model.base import Frozen

Kind = Literal["guess", "text", "number", "flag", "object", "list", "null", "date", "url", "email", "uuid"]

# Plural in form, but an answer about them is one object.
_SINGLE = frozenset("alias analytics details dns news metrics series settings statistics stats".split())
_WRAPPING = frozenset(("search", "query", "batch"))
_NOT_CREATING = frozenset(("completions", "embeddings", "events", "messages", "logs", "traces"))


class Amendment(Frozen):
    """What a client turned out to want at one place of a reply."""

    place: tuple[str, ...] = ()
    """Field names and list indexes. Empty is the whole body."""
    kind: Kind
    word: str | None = None
    """The one text that will do there."""


class Shape(NamedTuple):
    status: int
    listed: bool
    """Whether the body is a bare list."""


PLAIN = Shape(200, listed=False)


def is_plural(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z_-]+[^\W\dsui]s", name, re.IGNORECASE)) and name.lower() not in _SINGLE


def segments(target: str) -> list[str]:
    return [segment for segment in target.partition("?")[0].split("/") if segment]


def usual_shape(method: str, target: str) -> Shape:
    path = [segment.lower() for segment in segments(target)]
    collection = bool(path) and is_plural(path[-1]) and _WRAPPING.isdisjoint(path)
    if method == "DELETE":
        return Shape(204, listed=False)
    if method == "POST" and collection and path[-1] not in _NOT_CREATING:
        return Shape(201, listed=False)
    return Shape(200, listed=collection and method in ("GET", "HEAD"))

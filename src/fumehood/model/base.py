"""What every type in the model stands on."""

import json
from collections.abc import Sequence
from typing import Any, NewType

from pydantic import BaseModel, ConfigDict

Untrusted = NewType("Untrusted", str)
"""Text that an artifact wrote or could shape. A renderer must escape it."""


class Frozen(BaseModel):
    # Validators are built on first use: most commands touch only a few of the types.
    model_config = ConfigDict(frozen=True, defer_build=True, ser_json_bytes="base64", val_json_bytes="base64")


_FIELD_SETS: dict[frozenset[str], set[str]] = {}


def slim(value: Frozen) -> None:
    """Share pydantic's set of the fields that were given, which is most of a small value's size and never changes."""
    given = value.model_fields_set
    object.__setattr__(value, "__pydantic_fields_set__", _FIELD_SETS.setdefault(frozenset(given), given))
    for inner in vars(value).values():
        if Frozen in type(inner).__mro__:  # Far quicker than isinstance, which is pydantic's own.
            slim(inner)


def untrusted(text: str | bytes) -> Untrusted:
    """Take in foreign text. Invalid UTF-8 and lone surrogates, which JSON cannot store, become escapes."""
    data = text.encode("utf-8", "backslashreplace") if isinstance(text, str) else text
    return Untrusted(data.decode("utf-8", "backslashreplace"))


def json_or_none(text: str | bytes) -> Any:
    """Foreign text may be no JSON, or be nested too deep to parse."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def storable(document: Any) -> Any:
    """A JSON document without halves of surrogate pairs, which cannot be stored or passed to a program."""
    return json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))


def is_deeper(document: object, most: int) -> bool:
    """Whether anything in a JSON document lies more than `most` levels down."""
    level = [document]
    for _ in range(most + 1):
        holders = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        if not (level := [inner for holder in holders for inner in holder]):
            return False
    return True


def clipped(text: str, length: int) -> Untrusted:
    """One line of at most `length` characters, for a summary."""
    line = " ".join(untrusted(text[: length * 8]).split())
    return Untrusted(line if len(line) <= length else line[: length - 1] + "…")


def some(names: Sequence[str], most: int = 5) -> str:
    """A list for a sentence, cut short."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")

"""What the readers of both languages have in common."""

from collections.abc import Mapping
from typing import Any, NamedTuple

_LONGEST_TEXT = 20_000
SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")
_STEPS = 3000
_DEPTH = 40


class Found(NamedTuple):
    line: int
    definition: dict[str, Any]
    """As `tools/list` would give it."""


class Allowance:
    """Bounds the work on one registration: constants can be defined in circles, or double at every step."""

    def __init__(self) -> None:
        self._steps = _STEPS

    def permits(self, depth: int) -> bool:
        self._steps -= 1
        return self._steps > 0 and depth < _DEPTH


def definition(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Empty if the name could not be worked out."""
    name, description, hints = fields.get("name"), fields.get("description"), fields.get("annotations")
    if not isinstance(name, str) or not 0 < len(name) <= 128 or "…" in name:
        return {}
    schema: dict[str, Any] = next((fields[key] for key in SCHEMA_KEYS if isinstance(fields.get(key), dict)), {})
    return {
        "name": name,
        "description": description.strip() if isinstance(description, str) else "",
        "inputSchema": schema,
        "annotations": hints if isinstance(hints, dict) else {},
    }


def joined(*pieces: object) -> str:
    """A text, with an ellipsis for whatever is only known at run time."""
    return "".join(piece if isinstance(piece, str) else "…" for piece in pieces)[:_LONGEST_TEXT]


def object_schema(properties: Mapping[str, Any], optional: set[str]) -> dict[str, Any]:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": dict(properties), "required": required}

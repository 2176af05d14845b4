"""A tool that was found in source, as `tools/list` would give it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")


class Found(NamedTuple):
    line: int
    definition: dict[str, Any]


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


def object_schema(properties: Mapping[str, Any], optional: set[str]) -> dict[str, Any]:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": dict(properties), "required": required}

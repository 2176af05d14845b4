"""Whether a value fits a schema. A general validator would run the schema's patterns, however long they take."""

import json
import operator
from collections.abc import Callable
from typing import Any

from fumehood.exercise.arguments.patterns import matches
from fumehood.exercise.arguments.schema import Document, Keywords

_DEEPEST = 60
_TYPE_OF = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_SIZE_OF: dict[type, str] = {str: "Length", list: "Items", dict: "Properties"}
_BOUNDS: dict[str, Callable[[Any, Any], Any]] = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
    "multipleOf": lambda value, step: (value / step).is_integer(),
}


def type_of(value: object) -> str:
    return _TYPE_OF.get(type(value), "null")


def fits(document: Document, schema: object, value: Any, depth: int = 0) -> bool:
    if depth > _DEEPEST:
        return True
    rules = document.read(schema)

    def holds(part: object, item: object = value) -> bool:
        return fits(document, part, item, depth + 1)

    return (
        _fits_alone(document, rules, value)
        and ("$ref" not in rules or holds(document.resolve(rules["$ref"])))
        and all(map(holds, rules.get("allOf", [])))
        and (not rules.get("anyOf") or any(map(holds, rules["anyOf"])))
        and (not rules.get("oneOf") or sum(map(holds, rules["oneOf"])) == 1)
        and ("not" not in rules or not holds(rules["not"]))
        and ("if" not in rules or holds(rules.get("then" if holds(rules["if"]) else "else")))
        and (not isinstance(value, list) or _fits_array(rules, value, holds))
        and (not isinstance(value, dict) or _fits_object(document, rules, value, holds))
    )


def property_schema(document: Document, rules: Keywords, name: str) -> object:
    parts = [rules["properties"][name]] if name in rules.get("properties", {}) else []
    document.spend(len(rules.get("patternProperties", {})))
    parts += [part for key, part in rules.get("patternProperties", {}).items() if matches(key, name, document)]
    return {"allOf": parts} if len(parts) > 1 else parts[0] if parts else rules.get("additionalProperties", True)


def item_schema(rules: Keywords, index: int) -> object:
    leading = rules.get("prefixItems", [])
    return leading[index] if index < len(leading) else rules.get("items", True)


def _same(one: object, other: object) -> bool:
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def _fits_alone(document: Document, rules: Keywords, value: Any) -> bool:
    kind = type_of(value)
    if "type" in rules and kind not in rules["type"] and not (kind == "integer" and "number" in rules["type"]):
        return False
    if not _same(rules.get("const", value), value) or not any(_same(one, value) for one in rules.get("enum", [value])):
        return False
    if kind in ("integer", "number"):
        return abs(value) < 1e301 and all(holds(value, rules[key]) for key, holds in _BOUNDS.items() if key in rules)
    size = _SIZE_OF.get(type(value))
    if size and not rules.get(f"min{size}", 0) <= len(value) <= rules.get(f"max{size}", len(value)):
        return False
    return kind != "string" or "pattern" not in rules or matches(rules["pattern"], value, document)


def _fits_array(rules: Keywords, value: list[object], holds: Callable[[object, object], bool]) -> bool:
    return (
        all(holds(item_schema(rules, index), item) for index, item in enumerate(value))
        and ("contains" not in rules or any(holds(rules["contains"], item) for item in value))
        and (not rules.get("uniqueItems") or len({json.dumps(item, sort_keys=True) for item in value}) == len(value))
    )


def _fits_object(document: Document, rules: Keywords, value: Keywords, holds: Callable[[object, object], bool]) -> bool:
    needed = [other for name in value for other in rules.get("dependentRequired", {}).get(name, [])]
    return all(name in value for name in (*rules.get("required", []), *needed)) and all(
        holds(rules.get("propertyNames"), name) and holds(property_schema(document, rules, name), item)
        for name, item in value.items()
    )

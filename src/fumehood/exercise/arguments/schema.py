"""Reads an untrusted JSON Schema, folds its references and combinations into one, and checks values against it.

`jsonschema` cannot do the checking: a `$schema` in any part switches it back to its own keywords, which run a
pattern for as long as it takes.
"""

import json
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from fumehood.exercise.arguments.patterns import Budget, matches
from fumehood.syntax.data import strings

Keywords = dict[str, Any]

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")

_SHAPES: dict[str, Any] = {
    **dict.fromkeys(("$ref", "format", "pattern", "description", "contentEncoding", "contentMediaType"), str),
    **dict.fromkeys(("enum", "examples", "required", "allOf", "anyOf", "oneOf", "prefixItems"), list),
    **dict.fromkeys(("properties", "patternProperties", "dependentRequired", "dependencies"), dict),
    **dict.fromkeys(("additionalProperties", "additionalItems", "propertyNames", "contains"), dict | bool),
    **dict.fromkeys(("not", "if", "then", "else"), dict | bool),
    **dict.fromkeys((*_LOWER_BOUNDS, *_UPPER_BOUNDS, "multipleOf"), int | float),
    **dict.fromkeys(("const", "default"), object),
    "type": str | list,
    "items": dict | bool | list,
    "uniqueItems": bool,
}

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


@dataclass
class Flat:
    """A schema with its references followed and one branch taken at each choice."""

    turn: int
    """What is left of the rotation for the value itself, once the choices have taken their share."""
    attempt: int
    keywords: Keywords = field(default_factory=dict)
    references: list[str] = field(default_factory=list)
    conditions: list[Keywords] = field(default_factory=list)
    ways: int = 1
    """How many attempts would take different branches."""


class Document(Budget):
    """One tool's schema, and the work left to spend on it."""

    def __init__(self, root: object) -> None:
        super().__init__()
        self.root = root

    def read(self, node: object) -> Keywords:
        """The well-formed keywords of one node, in the spelling of draft 2020-12."""
        if not isinstance(node, dict):
            self.spend(1)
            return {"not": {}} if node is False else {}
        self.spend(4 + len(node) + sum(len(part) for part in node.values() if isinstance(part, list | dict)))
        found = {key: part for key, part in node.items() if key in _SHAPES and isinstance(part, _SHAPES[key])}
        for key in found.keys() & {*_LOWER_BOUNDS, *_UPPER_BOUNDS, "multipleOf"}:
            if isinstance(found[key], bool) or not abs(found[key]) < 1e300 or (key == "multipleOf" and found[key] <= 0):
                del found[key]
            elif key.endswith(("Length", "Items", "Properties")):
                found[key] = max(int(found[key]), 0)
        for bound, flag in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if node.get(flag) is True and bound in found:
                found[flag] = found.pop(bound)
        named = found.pop("type", [])
        if types := [name for name in ([named] if isinstance(named, str) else named) if name in _TYPES]:
            found["type"] = types
        if isinstance(found.get("items"), list):
            found["prefixItems"], found["items"] = found["items"], found.get("additionalItems", True)
        if "required" in found:
            found["required"] = strings(found["required"])
        if needs := found.get("dependencies", {}) | found.get("dependentRequired", {}):
            found["dependentRequired"] = {name: strings(others) for name, others in needs.items()}
            self.spend(sum(len(others) for others in needs.values() if isinstance(others, list)))
        return found

    def resolve(self, reference: str) -> object:
        """Only references into the document itself are followed; any other allows everything."""
        self.spend(1 + len(reference) // 16)
        if reference != "#" and not reference.startswith("#/"):
            return True
        node = self.root
        for step in unquote(reference).split("/")[1:]:
            if isinstance(node, list):
                self.spend(len(node))
                node = {str(index): item for index, item in enumerate(node)}
            node = node.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
        return node

    def flatten(self, node: object, turn: int = 0, attempt: int = 0) -> Flat:
        flat = Flat(turn, attempt)
        pending = [node]
        for part in pending:
            keywords = self.read(part)
            if (reference := keywords.pop("$ref", None)) and reference not in flat.references:
                flat.references.append(reference)
                pending.append(self.resolve(reference))
            pending += keywords.pop("allOf", [])
            pending += [self._choose(keywords.pop(key), flat) for key in ("anyOf", "oneOf") if keywords.get(key)]
            if "if" in keywords:
                flat.conditions.append(keywords)
            for key, new in keywords.items():
                if key not in flat.keywords:
                    flat.keywords[key] = new
                elif key in _COMBINE:
                    old = flat.keywords[key]
                    self.spend(len(old) if isinstance(old, list | dict) else 1)
                    flat.keywords[key] = _COMBINE[key](old, new)
        return flat

    def _choose(self, branches: list[object], flat: Flat) -> object:
        """Branches take turns. Null is the last resort, since it exercises nothing."""
        useful: list[object] = []
        empty: list[object] = []
        for branch in branches:
            keywords = self.read(branch)
            (empty if keywords.get("type") == ["null"] or keywords.get("not") == {} else useful).append(branch)
        flat.turn, first = divmod(flat.turn, len(useful) or 1)
        flat.attempt, skipped = divmod(flat.attempt, len(branches))
        flat.ways *= len(branches)
        return [*useful[first:], *useful[:first], *empty][skipped]


def _both(old: object, new: object) -> Keywords:
    return {"allOf": [old, new]}


def _shared_types(old: list[str], new: list[str]) -> list[str]:
    return [name for name in old if name in new] or (["integer"] if {"integer", "number"} <= {*old, *new} else old)


# For any other keyword the outermost wins; the value is checked against the whole schema afterwards.
_COMBINE: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(_LOWER_BOUNDS, max),
    **dict.fromkeys(_UPPER_BOUNDS, min),
    "type": _shared_types,
    "items": _both,
    "required": lambda old, new: old + new,
    "properties": lambda old, new: old | {key: _both(old[key], new[key]) if key in old else new[key] for key in new},
    "multipleOf": lambda old, new: math.lcm(old, new) if type(old) is type(new) is int and old < 2**64 else old,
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

"""Reads an untrusted JSON Schema: drops malformed keywords, follows references and folds combinations into one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from fumehood.exercise.arguments.budget import Budget

Keywords = dict[str, Any]

LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")

_SHAPES: dict[str, Any] = {
    **dict.fromkeys(("$ref", "format", "pattern", "description", "contentEncoding", "contentMediaType"), str),
    **dict.fromkeys(("enum", "examples", "required", "allOf", "anyOf", "oneOf", "prefixItems"), list),
    **dict.fromkeys(("properties", "patternProperties", "dependentRequired", "dependencies"), dict),
    **dict.fromkeys(("additionalProperties", "additionalItems", "propertyNames", "contains"), dict | bool),
    **dict.fromkeys(("not", "if", "then", "else"), dict | bool),
    **dict.fromkeys((*LOWER_BOUNDS, *UPPER_BOUNDS, "multipleOf"), int | float),
    **dict.fromkeys(("const", "default"), object),
    "type": str | list,
    "items": dict | bool | list,
    "uniqueItems": bool,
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
        for key in found.keys() & {*LOWER_BOUNDS, *UPPER_BOUNDS, "multipleOf"}:
            if isinstance(found[key], bool) or not abs(found[key]) < 1e300 or (key == "multipleOf" and found[key] <= 0):
                del found[key]
            elif key.endswith(("Length", "Items", "Properties")):
                found[key] = max(int(found[key]), 0)
        for bound, flag in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if node.get(flag) is True and bound in found:
                found[flag] = found.pop(bound)
        named = found.pop("type", [])
        if types := [name for name in ([named] if isinstance(named, str) else named) if name in TYPES]:
            found["type"] = types
        if isinstance(found.get("items"), list):
            found["prefixItems"], found["items"] = found["items"], found.get("additionalItems", True)
        if "required" in found:
            found["required"] = _names(found["required"])
        if needs := found.get("dependencies", {}) | found.get("dependentRequired", {}):
            found["dependentRequired"] = {name: _names(others) for name, others in needs.items()}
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


def _names(listed: object) -> list[str]:
    return [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []


def _both(old: object, new: object) -> Keywords:
    return {"allOf": [old, new]}


def _shared_types(old: list[str], new: list[str]) -> list[str]:
    return [name for name in old if name in new] or (["integer"] if {"integer", "number"} <= {*old, *new} else old)


# For any other keyword the outermost wins; the value is checked against the whole schema afterwards.
_COMBINE: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(LOWER_BOUNDS, max),
    **dict.fromkeys(UPPER_BOUNDS, min),
    "type": _shared_types,
    "items": _both,
    "required": lambda old, new: old + new,
    "properties": lambda old, new: old | {key: _both(old[key], new[key]) if key in old else new[key] for key in new},
    "multipleOf": lambda old, new: math.lcm(old, new) if type(old) is type(new) is int and old < 2**64 else old,
}

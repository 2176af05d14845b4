"""Works out the constant expressions of a JavaScript or TypeScript file, and what its zod schemas describe."""

import re
from collections.abc import Iterable
from typing import Any

from tree_sitter import Node

from fumehood.intake.code.registrations.found import Allowance, joined, object_schema
from fumehood.intake.code.triggers.javascript import text_of

_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "template_substitution")
_ZOD_TYPES = {name: name for name in ("string", "number", "boolean", "array")} | {"enum": "string", "record": "object"}
_ZOD_OPTIONAL = ("optional", "nullish", "default")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_CODE_POINT = re.compile(r"[ux]\{?([\da-fA-F]{1,5})\}?")


class _Zod(dict[str, Any]):
    """The JSON Schema that a zod type stands for."""

    is_optional = False


def parts_of(node: Node | None) -> list[Node]:
    return [one for one in node.named_children if one.type != "comment"] if node else []


def key_of(member: Node) -> str:
    """The name of an object's member."""
    is_shorthand = member.type == "shorthand_property_identifier"
    return text_of(member if is_shorthand else member.child_by_field_name("key")).strip("\"'")


def callee(call: Node) -> tuple[Node | None, str]:
    """For `a.b()`, `a` and "b"."""
    function = call.child_by_field_name("function")
    if function and function.type == "member_expression":
        return function.child_by_field_name("object"), text_of(function.child_by_field_name("property"))
    return None, text_of(function) if function and function.type == "identifier" else ""


def as_schema(value: object) -> object:
    """The SDK also takes a bare table of zod types."""
    if isinstance(value, dict) and not isinstance(value.get("type"), str) and not isinstance(value, _Zod):
        return _shape(value)
    return value


def _shape(types: dict[str, Any]) -> dict[str, Any]:
    optional = {name for name, one in types.items() if isinstance(one, _Zod) and one.is_optional}
    return object_schema({name: one if isinstance(one, dict) else {} for name, one in types.items()}, optional)


class Constants:
    def __init__(self, declarations: Iterable[Node]) -> None:
        """The first to declare a name is taken to be the one that is meant."""
        self._declared: dict[str, Node | None] = {}
        for one in declarations:
            value = one if one.type == "enum_declaration" else one.child_by_field_name("value")
            self._declared.setdefault(text_of(one.child_by_field_name("name")), value)
        self._allowance = Allowance()

    def value(self, node: Node | None) -> Any:
        """None for what is only known at run time."""
        self._allowance = Allowance()
        return self._value(node, 0)

    def _value(self, node: Node | None, depth: int) -> Any:
        if not node or not self._allowance.permits(depth):
            return None
        depth, field = depth + 1, node.child_by_field_name
        match node.type:
            case "string" | "template_string":
                return joined(*(self._piece(one, depth) for one in node.named_children))
            case "true" | "false" | "unary_expression":
                return {"true": True, "!0": True, "false": False, "!1": False}.get(text_of(node))
            case "binary_expression" if text_of(field("operator")) == "+":
                return joined(self._value(field("left"), depth), self._value(field("right"), depth))
            case "array":
                return [self._value(one, depth) for one in parts_of(node)]
            case "object":
                return self._object(node, depth)
            case "enum_declaration":
                members = (one.child_by_field_name for one in parts_of(field("body")))
                return {text_of(part("name")): self._value(part("value"), depth) for part in members}
            case "identifier" | "shorthand_property_identifier":
                return self._value(self._declared.get(text_of(node)), depth)
            case "member_expression":
                owner, name = self._value(field("object"), depth), text_of(field("property"))
                return owner if isinstance(owner, _Zod) else owner.get(name) if isinstance(owner, dict) else None
            case "call_expression":
                return self._call(node, depth)
        return self._value(next(iter(parts_of(node)), None), depth) if node.type in _WRAPPERS else None

    def _piece(self, node: Node, depth: int) -> object:
        if node.type == "escape_sequence":
            escape = text_of(node)[1:]
            return chr(int(code[1], 16)) if (code := _CODE_POINT.fullmatch(escape)) else _ESCAPES.get(escape, escape)
        return text_of(node) if node.type == "string_fragment" else self._value(node, depth)

    def _object(self, node: Node, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for member in parts_of(node):
            if member.type == "spread_element":
                spread = self._value(next(iter(parts_of(member)), None), depth)
                members |= (
                    spread.get("properties", {})
                    if isinstance(spread, _Zod)
                    else spread
                    if isinstance(spread, dict)
                    else {}
                )
            elif key := key_of(member):
                members[key] = self._value(member.child_by_field_name("value") or member, depth)
        return members

    def _call(self, node: Node, depth: int) -> Any:
        owner, name = callee(node)
        given = node.child_by_field_name("arguments")
        if given and given.type == "template_string":
            return self._value(given, depth)
        first, subject = self._value(next(iter(parts_of(given)), None), depth), self._value(owner, depth)
        if isinstance(subject, _Zod):
            return _refined(subject, name, first)
        if isinstance(subject, list) and name == "join":
            return joined(*(piece for one in subject for piece in (one, first if isinstance(first, str) else ",")))
        if name in ("object", "strictObject") and isinstance(schema := as_schema(first), dict):
            return _Zod(schema)
        if owner and name in _ZOD_TYPES:
            return _Zod(type=_ZOD_TYPES[name])
        # Such as `zodToJsonSchema(Args)`.
        return subject if name == "trim" else first if isinstance(first, _Zod) else None


def _refined(schema: _Zod, method: str, argument: object) -> _Zod:
    schema.is_optional |= method in _ZOD_OPTIONAL
    if method == "describe" and isinstance(argument, str):
        schema["description"] = argument
    elif method == "extend" and isinstance(argument, dict) and isinstance(own := schema.get("properties"), dict):
        schema.update(_shape(own | argument))
    return schema

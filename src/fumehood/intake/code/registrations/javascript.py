"""The tools that JavaScript or TypeScript source registers, or spells out in a list or a table."""

import ast
from collections.abc import Iterator
from typing import Any

from fumehood.intake.code.registrations.constants import Constants, joined, last_name
from fumehood.intake.code.registrations.definitions import SCHEMA_KEYS, Found, definition, object_schema
from fumehood.syntax.data import table
from fumehood.syntax.grammars import TangledError
from fumehood.syntax.javascript_ast import Outline
from fumehood.syntax.python import receiver_of

_REGISTERS = ("tool", "registerTool", "addTool")
_ZOD_TYPES = {name: name for name in ("string", "number", "boolean", "array")} | {"enum": "string", "record": "object"}
_ZOD_OPTIONAL = ("optional", "nullish", "default")


def read_javascript(source: bytes) -> Iterator[Found]:
    try:
        outline = Outline(source)
    except TangledError:
        return  # Only a server that listed no tools is read, so its scan is not clean either way.
    module = _Module(outline)
    for line, tree, key in outline.find(_REGISTERS, _may_be_a_tool):
        fields = module.fields(tree, key)
        if tool := definition(fields | {name: _as_schema(fields[name]) for name in SCHEMA_KEYS if name in fields}):
            yield Found(line, tool)


def _may_be_a_tool(keys: set[str]) -> bool:
    return not keys.isdisjoint(SCHEMA_KEYS) and ("description" in keys or keys >= {"name", "inputSchema"})


class _Zod(dict[str, Any]):
    """The JSON Schema that a zod type stands for."""

    is_optional = False

    def refined(self, method: str, argument: object) -> "_Zod":
        self.is_optional |= method in _ZOD_OPTIONAL
        if method == "describe" and isinstance(argument, str):
            self["description"] = argument
        elif method == "extend" and isinstance(argument, dict) and isinstance(own := self.get("properties"), dict):
            self.update(_shape(own | argument))
        return self


def _as_schema(value: object) -> object:
    """The SDK also takes a bare table of zod types."""
    if isinstance(value, dict) and not isinstance(value.get("type"), str) and not isinstance(value, _Zod):
        return _shape(value)
    return value


def _shape(types: dict[str, Any]) -> dict[str, Any]:
    optional = {name for name, one in types.items() if isinstance(one, _Zod) and one.is_optional}
    return object_schema({name: table(one) for name, one in types.items()}, optional)


class _Module(Constants):
    def __init__(self, outline: Outline) -> None:
        self._outline = outline

    def fields(self, node: ast.expr, key: str) -> dict[str, Any]:
        """Those of the tool that it registers, if it does."""
        if isinstance(node, ast.Dict):
            return self._of_object(node, key)
        return self._of_call(node) if isinstance(node, ast.Call) else {}

    def _of_call(self, call: ast.Call) -> dict[str, Any]:
        """`tool(name, description?, shape?, hints?, handler)`, `registerTool(name, fields, …)` or `addTool(fields)`."""
        first, *rest = [self._anew(one) for one in call.args[:5]] or [None]
        if isinstance(first, dict) or not rest:
            return table(first)
        fields: dict[str, Any] = {}
        for value in rest:
            if isinstance(value, str):
                fields["description"] = value
            elif isinstance(value, dict) and last_name(call) != "tool":
                fields |= value
            elif isinstance(value, dict):
                fields["annotations" if any(key.endswith("Hint") for key in value) else "inputSchema"] = value
        return fields | {"name": first}

    def _of_object(self, node: ast.Dict, key: str) -> dict[str, Any]:
        """One that has no name of its own goes by its key in a table."""
        fields: dict[str, Any] = self._anew(node)
        if isinstance(fields.get("parameters"), list):  # An operation of an OpenAPI document.
            return {}
        is_named = any(isinstance(one, ast.Constant) and one.value == "name" for one in node.keys)
        return fields if is_named else fields | {"name": key}

    def _anew(self, node: ast.expr) -> Any:
        self.renew()
        return self.value(node)

    def _spread(self, node: ast.expr, depth: int) -> dict[str, Any]:
        spread = self.value(node, depth)
        return table(spread.get("properties") if isinstance(spread, _Zod) else spread)

    def _in_language(self, node: ast.expr | None, depth: int) -> Any:
        match node:
            case ast.Name(name):
                return self.value(self._outline.value_of(name), depth)
            case ast.UnaryOp(ast.Not(), ast.Constant(0 | 1 as number)):  # How a minifier writes true and false.
                return not number
            case ast.Attribute(inner, name):
                owner = self.value(inner, depth)
                return owner if isinstance(owner, _Zod) else table(owner).get(name)
            case ast.Call():
                return self._call(node, depth)
        return None

    def _call(self, call: ast.Call, depth: int) -> Any:
        owner, name = receiver_of(call), last_name(call)
        first = self.value(call.args[0], depth) if call.args else None
        subject = self.value(owner, depth) if owner else None
        if isinstance(subject, _Zod):
            return subject.refined(name, first)
        if isinstance(subject, list) and name == "join":
            return joined(*(piece for one in subject for piece in (one, first if isinstance(first, str) else ",")))
        if name in ("object", "strictObject") and isinstance(schema := _as_schema(first), dict):
            return _Zod(schema)
        if owner and name in _ZOD_TYPES:
            return _Zod(type=_ZOD_TYPES[name])
        # Such as `zodToJsonSchema(Args)`.
        return subject if name == "trim" else first if isinstance(first, _Zod) else None

"""The tools that Python source registers with the official SDK or FastMCP, or spells out in a list."""

import ast
import warnings
from collections.abc import Iterator
from typing import Any

from fumehood.intake.code.registrations.found import Allowance, Found, definition, joined, object_schema

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array", "dict": "object"}
_ADDERS = ("add_tool", "from_function", "tool")
_SUPPLIED = ("self", "cls", "ctx")


def read_python(source: bytes) -> Iterator[Found]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = _Module(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in module.nodes:
        if isinstance(node, _Function | ast.Call | ast.Dict) and (tool := definition(module.fields(node))):
            yield Found(node.lineno, tool)


def _last_name(node: ast.AST | None) -> str:
    """`tool` for `tool`, `mcp.tool` and `mcp.tool()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for line in body:
        match line:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                yield name, value


class _Module:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self._functions = {node.name: node for node in self.nodes if isinstance(node, _Function)}
        self._classes = {node.name: node for node in self.nodes if isinstance(node, ast.ClassDef)}
        self._constants = dict(_assignments(tree.body))
        for owner, node in self._classes.items():
            self._constants |= {f"{owner}.{name}": value for name, value in _assignments(node.body)}
        self._allowance = Allowance()

    def fields(self, node: _Function | ast.Call | ast.Dict) -> dict[str, Any]:
        """Those of the tool that it registers, if it does."""
        self._allowance = Allowance()
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                marks = (one for one in node.decorator_list if _last_name(one) == "tool")
                return next((self._of_function(node.name, mark) for mark in marks), {})
            case ast.Dict(keys):
                named = {key.value for key in keys if isinstance(key, ast.Constant)}
                return self._value(node, 0) if named & {"inputSchema", "input_schema"} else {}
            case ast.Call(ast.Call() as mark, [function]) if _last_name(mark) == "tool":
                return self._of_function(_last_name(function), mark)
            case ast.Call(_, [ast.Name() | ast.Attribute() as function, *_]) if _last_name(node) in _ADDERS:
                is_function = _last_name(function) in self._functions or _last_name(node) != "tool"
                return self._of_function(_last_name(function), node) if is_function else {}
        return self._keywords(node, 0) if _last_name(node) == "Tool" else {}

    def _of_function(self, name: str, mark: ast.expr) -> dict[str, Any]:
        fields: dict[str, Any] = {"name": name}
        if function := self._functions.get(name):
            signature = function.args
            defaults = [*[None] * (len(signature.args) - len(signature.defaults)), *signature.defaults]
            pairs = zip((*signature.args, *signature.kwonlyargs), (*defaults, *signature.kw_defaults), strict=False)
            schema = self._schema([(one.arg, one.annotation, default) for one, default in pairs], 0)
            fields |= {"description": ast.get_docstring(function), "inputSchema": schema}
        if isinstance(mark, ast.Call):
            first = self._value(mark.args[0], 0) if mark.args else None
            fields |= ({"name": first} if isinstance(first, str) else {}) | self._keywords(mark, 0)
        return fields

    def _schema(self, parameters: list[tuple[str, ast.expr | None, ast.expr | None]], depth: int) -> dict[str, Any]:
        properties, optional = {}, set()
        for name, annotation, default in parameters:
            nodes = [node for part in (annotation, default) if part for node in ast.walk(part)]
            words = list(map(_last_name, nodes))
            if name in _SUPPLIED or "Context" in words:
                continue
            field = next((one for one in nodes if isinstance(one, ast.Call) and _last_name(one) == "Field"), None)
            stated = self._keywords(field, depth) if field else {}
            kind = next((_TYPES[word.lower()] for word in words if word.lower() in _TYPES), None)
            properties[name] = {
                key: value for key, value in (("type", kind), ("description", stated.get("description"))) if value
            }
            if default is not None and (default is not field or _has_default(field)):
                optional.add(name)
        return object_schema(properties, optional)

    def _keywords(self, call: ast.Call, depth: int) -> dict[str, Any]:
        values = ((one.arg, self._value(one.value, depth + 1)) for one in call.keywords)
        return {name: value for name, value in values if name and value is not None}

    def _value(self, node: ast.expr | None, depth: int) -> Any:
        """None for what is only known at run time."""
        if not self._allowance.permits(depth):
            return {} if isinstance(node, ast.Dict) else None

        def value(inner: ast.expr | None) -> Any:
            return self._value(inner, depth + 1)

        match node:
            case ast.Constant(str(text)):
                return joined(text)
            case ast.Constant(bool(flag)):
                return flag
            case ast.JoinedStr(pieces):
                return joined(*map(value, pieces))
            case ast.BinOp(left, ast.Add(), right):
                return joined(value(left), value(right))
            case ast.List(items) | ast.Tuple(items):
                return list(map(value, items))
            case ast.Dict(keys, values):
                return {
                    name: value(one)
                    for key, one in zip(keys, values, strict=True)
                    if isinstance(name := value(key), str)
                }
            case ast.Name(name):
                return value(self._constants.get(name))
            case ast.Attribute(ast.Name(owner), name) if f"{owner}.{name}" in self._constants:
                return value(self._constants[f"{owner}.{name}"])
            case ast.FormattedValue(inner) | ast.Attribute(inner, "value") | ast.Call(ast.Attribute(inner, "strip")):
                return value(inner)
            case ast.Call(ast.Attribute(ast.Name(model), "model_json_schema" | "schema")) if model in self._classes:
                lines = (line for line in self._classes[model].body if isinstance(line, ast.AnnAssign))
                return self._schema([(_last_name(one.target), one.annotation, one.value) for one in lines], depth)
            case ast.Call(_, [inner]) if _last_name(node) in ("dedent", "cleandoc"):
                return value(inner)
            case ast.Call() if _last_name(node) in ("dict", "ToolAnnotations"):
                return self._keywords(node, depth)
        return None


def _has_default(field: ast.Call | None) -> bool:
    match field:
        case ast.Call(_, [first, *_]):
            return not (isinstance(first, ast.Constant) and first.value is Ellipsis)
    return bool(field and any((one.arg or "").startswith("default") for one in field.keywords))

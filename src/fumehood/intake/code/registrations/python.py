"""The tools that Python source registers with the official SDK or FastMCP, or spells out in a list."""

import ast
from collections.abc import Iterator
from typing import Any

from fumehood.intake.code.registrations.constants import Constants, last_name
from fumehood.intake.code.registrations.definitions import Found, definition, object_schema
from fumehood.syntax.python import PARSE_ERRORS, NamedFunction, python_tree

_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array", "dict": "object"}
_ADDERS = ("add_tool", "from_function", "tool")
_SUPPLIED = ("self", "cls", "ctx")


def read_python(source: bytes) -> Iterator[Found]:
    try:
        module = _Module(python_tree(source))
    except PARSE_ERRORS:
        return
    for node in module.nodes:
        if isinstance(node, NamedFunction | ast.Call | ast.Dict) and (tool := definition(module.fields(node))):
            yield Found(node.lineno, tool)


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for line in body:
        match line:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                yield name, value


class _Module(Constants):
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self._functions = {node.name: node for node in self.nodes if isinstance(node, NamedFunction)}
        self._classes = {node.name: node for node in self.nodes if isinstance(node, ast.ClassDef)}
        self._constants = dict(_assignments(tree.body))
        for owner, node in self._classes.items():
            self._constants |= {f"{owner}.{name}": value for name, value in _assignments(node.body)}

    def fields(self, node: NamedFunction | ast.Call | ast.Dict) -> dict[str, Any]:
        """Those of the tool that it registers, if it does."""
        self.renew()
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                marks = (one for one in node.decorator_list if last_name(one) == "tool")
                return next((self._of_function(node.name, mark) for mark in marks), {})
            case ast.Dict(keys):
                named = {key.value for key in keys if isinstance(key, ast.Constant)}
                return self.value(node) if named & {"inputSchema", "input_schema"} else {}
            case ast.Call(ast.Call() as mark, [function]) if last_name(mark) == "tool":
                return self._of_function(last_name(function), mark)
            case ast.Call(_, [ast.Name() | ast.Attribute() as function, *_]) if last_name(node) in _ADDERS:
                is_function = last_name(function) in self._functions or last_name(node) != "tool"
                return self._of_function(last_name(function), node) if is_function else {}
        return self._keywords(node) if last_name(node) == "Tool" else {}

    def _of_function(self, name: str, mark: ast.expr) -> dict[str, Any]:
        fields: dict[str, Any] = {"name": name}
        if function := self._functions.get(name):
            signature = function.args
            defaults = [*[None] * (len(signature.args) - len(signature.defaults)), *signature.defaults]
            pairs = zip((*signature.args, *signature.kwonlyargs), (*defaults, *signature.kw_defaults), strict=False)
            schema = self._schema([(one.arg, one.annotation, default) for one, default in pairs], 1)
            fields |= {"description": ast.get_docstring(function), "inputSchema": schema}
        if isinstance(mark, ast.Call):
            first = self.value(mark.args[0]) if mark.args else None
            fields |= ({"name": first} if isinstance(first, str) else {}) | self._keywords(mark)
        return fields

    def _schema(self, parameters: list[tuple[str, ast.expr | None, ast.expr | None]], depth: int) -> dict[str, Any]:
        properties, optional = {}, set()
        for name, annotation, default in parameters:
            nodes = [node for part in (annotation, default) if part for node in ast.walk(part)]
            words = list(map(last_name, nodes))
            if name in _SUPPLIED or "Context" in words:
                continue
            field = next((one for one in nodes if isinstance(one, ast.Call) and last_name(one) == "Field"), None)
            stated = self._keywords(field, depth) if field else {}
            kind = next((_TYPES[word.lower()] for word in words if word.lower() in _TYPES), None)
            properties[name] = {
                key: value for key, value in (("type", kind), ("description", stated.get("description"))) if value
            }
            if default is not None and (default is not field or _has_default(field)):
                optional.add(name)
        return object_schema(properties, optional)

    def _keywords(self, call: ast.Call, depth: int = 1) -> dict[str, Any]:
        values = ((one.arg, self.value(one.value, depth)) for one in call.keywords)
        return {name: value for name, value in values if name and value is not None}

    def _in_language(self, node: ast.expr | None, depth: int) -> Any:
        match node:
            case ast.Name(name):
                return self.value(self._constants.get(name), depth)
            case ast.Attribute(ast.Name(owner), name) if f"{owner}.{name}" in self._constants:
                return self.value(self._constants[f"{owner}.{name}"], depth)
            case ast.FormattedValue(inner) | ast.Attribute(inner, "value") | ast.Call(ast.Attribute(inner, "strip")):
                return self.value(inner, depth)
            case ast.Call(ast.Attribute(ast.Name(model), "model_json_schema" | "schema")) if model in self._classes:
                lines = (line for line in self._classes[model].body if isinstance(line, ast.AnnAssign))
                return self._schema([(last_name(one.target), one.annotation, one.value) for one in lines], depth)
            case ast.Call(_, [inner]) if last_name(node) in ("dedent", "cleandoc"):
                return self.value(inner, depth)
            case ast.Call() if last_name(node) in ("dict", "ToolAnnotations"):
                return self._keywords(node, depth)
        return None


def _has_default(field: ast.Call | None) -> bool:
    match field:
        case ast.Call(_, [first, *_]):
            return not (isinstance(first, ast.Constant) and first.value is Ellipsis)
    return bool(field and any((one.arg or "").startswith("default") for one in field.keywords))

"""The tools that Python, JavaScript or TypeScript source registers. It is parsed, and never run."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fumehood.syntax.data import table
from fumehood.syntax.grammars import TangledError
from fumehood.syntax.javascript_ast import Outline
from fumehood.syntax.python import PARSE_ERRORS, NamedFunction, python_tree, receiver_of

_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")

_LONGEST_TEXT = 20_000
_STEPS, _DEEPEST = 3000, 40

_PYTHON_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
_PYTHON_ADDERS = ("add_tool", "from_function", "tool")
_SUPPLIED = ("self", "cls", "ctx")

_JAVASCRIPT_ADDERS = ("tool", "registerTool", "addTool")
_ZOD_TYPES = {name: name for name in ("string", "number", "boolean", "array")} | {"enum": "string", "record": "object"}
_ZOD_OPTIONAL = ("optional", "nullish", "default")


class Found(NamedTuple):
    line: int
    definition: dict[str, Any]


def read_python(source: bytes) -> Iterator[Found]:
    """Those that it registers with the official SDK or FastMCP, or spells out in a list."""
    try:
        module = _PythonModule(python_tree(source))
    except PARSE_ERRORS:
        return
    for node in module.nodes:
        if isinstance(node, NamedFunction | ast.Call | ast.Dict) and (tool := _definition(module.fields(node))):
            yield Found(node.lineno, tool)


def read_javascript(source: bytes) -> Iterator[Found]:
    try:
        outline = Outline(source)
    except TangledError:
        return  # Only a server that listed no tools is read, so its scan is not clean either way.
    module = _JavaScriptModule(outline)
    for line, tree, key in outline.find(_JAVASCRIPT_ADDERS, _may_be_a_tool):
        fields = module.fields(tree, key)
        if tool := _definition(fields | {name: _as_schema(fields[name]) for name in _SCHEMA_KEYS if name in fields}):
            yield Found(line, tool)


def _definition(fields: Mapping[str, Any]) -> dict[str, Any]:
    """As `tools/list` would give it. Empty if the name could not be worked out."""
    name, description, hints = fields.get("name"), fields.get("description"), fields.get("annotations")
    if not isinstance(name, str) or not 0 < len(name) <= 128 or "…" in name:
        return {}
    schema: dict[str, Any] = next((fields[key] for key in _SCHEMA_KEYS if isinstance(fields.get(key), dict)), {})
    return {
        "name": name,
        "description": description.strip() if isinstance(description, str) else "",
        "inputSchema": schema,
        "annotations": hints if isinstance(hints, dict) else {},
    }


def _object_schema(properties: Mapping[str, Any], optional: set[str]) -> dict[str, Any]:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": dict(properties), "required": required}


def _joined(*pieces: object) -> str:
    """A text, with an ellipsis for whatever is only known at run time."""
    return "".join(piece if isinstance(piece, str) else "…" for piece in pieces)[:_LONGEST_TEXT]


def _last_name(node: ast.AST | None) -> str:
    """`tool` for `tool`, `mcp.tool` and `mcp.tool()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


class _Constants(ABC):
    """Works out the texts, lists and tables that a registration is made of, in Python's syntax tree."""

    _steps = 0

    def renew(self) -> None:
        """Work is bounded from here on: constants can be defined in circles, or double at every step."""
        self._steps = _STEPS

    def value(self, node: ast.expr | None, depth: int = 0) -> Any:
        """None for what is only known at run time."""
        self._steps -= 1
        if self._steps <= 0 or depth >= _DEEPEST:
            return {} if isinstance(node, ast.Dict) else None
        match node:
            case ast.Constant(str(text)):
                return _joined(text)
            case ast.Constant(bool(flag)):
                return flag
            case ast.JoinedStr(pieces):
                return _joined(*(self._piece(one, depth + 1) for one in pieces))
            case ast.BinOp(left, ast.Add(), right):
                return _joined(self.value(left, depth + 1), self.value(right, depth + 1))
            case ast.List(items) | ast.Tuple(items):
                return [self.value(one, depth + 1) for one in items]
            case ast.Dict():
                return self._table(node, depth + 1)
        return self._in_language(node, depth + 1)

    def _piece(self, node: ast.expr, depth: int) -> object:
        """A key, or a part of a template. One that is spelled out costs no step."""
        return node.value if isinstance(node, ast.Constant) else self.value(node, depth)

    def _table(self, node: ast.Dict, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                members |= self._spread(value, depth)
            elif isinstance(name := self._piece(key, depth), str):
                members[name] = self.value(value, depth)
        return members

    def _spread(self, node: ast.expr, depth: int) -> dict[str, Any]:
        """The members that `**node` or `...node` adds to a table."""
        return table(self.value(node, depth))

    @abstractmethod
    def _in_language(self, node: ast.expr | None, depth: int) -> Any:
        """Names, members and calls, which each language has its own rules and libraries for."""


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for line in body:
        match line:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                yield name, value


class _PythonModule(_Constants):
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
                marks = (one for one in node.decorator_list if _last_name(one) == "tool")
                return next((self._of_function(node.name, mark) for mark in marks), {})
            case ast.Dict(keys):
                named = {key.value for key in keys if isinstance(key, ast.Constant)}
                return self.value(node) if named & {"inputSchema", "input_schema"} else {}
            case ast.Call(ast.Call() as mark, [function]) if _last_name(mark) == "tool":
                return self._of_function(_last_name(function), mark)
            case ast.Call(_, [ast.Name() | ast.Attribute() as function, *_]) if _last_name(node) in _PYTHON_ADDERS:
                is_function = _last_name(function) in self._functions or _last_name(node) != "tool"
                return self._of_function(_last_name(function), node) if is_function else {}
        return self._keywords(node) if _last_name(node) == "Tool" else {}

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
            words = list(map(_last_name, nodes))
            if name in _SUPPLIED or "Context" in words:
                continue
            field = next((one for one in nodes if isinstance(one, ast.Call) and _last_name(one) == "Field"), None)
            stated = self._keywords(field, depth) if field else {}
            kind = next((_PYTHON_TYPES[word.lower()] for word in words if word.lower() in _PYTHON_TYPES), None)
            schema = {"type": kind, "description": stated.get("description")}
            properties[name] = {key: value for key, value in schema.items() if value}
            if default is not None and (default is not field or _has_default(field)):
                optional.add(name)
        return _object_schema(properties, optional)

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
                return self._schema([(_last_name(one.target), one.annotation, one.value) for one in lines], depth)
            case ast.Call(_, [inner]) if _last_name(node) in ("dedent", "cleandoc"):
                return self.value(inner, depth)
            case ast.Call() if _last_name(node) in ("dict", "ToolAnnotations"):
                return self._keywords(node, depth)
        return None


def _has_default(field: ast.Call | None) -> bool:
    match field:
        case ast.Call(_, [first, *_]):
            return not (isinstance(first, ast.Constant) and first.value is Ellipsis)
    return bool(field and any((one.arg or "").startswith("default") for one in field.keywords))


def _may_be_a_tool(keys: set[str]) -> bool:
    return not keys.isdisjoint(_SCHEMA_KEYS) and ("description" in keys or keys >= {"name", "inputSchema"})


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
    return _object_schema({name: table(one) for name, one in types.items()}, optional)


class _JavaScriptModule(_Constants):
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
            elif isinstance(value, dict) and _last_name(call) != "tool":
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
        owner, name = receiver_of(call), _last_name(call)
        first = self.value(call.args[0], depth) if call.args else None
        subject = self.value(owner, depth) if owner else None
        if isinstance(subject, _Zod):
            return subject.refined(name, first)
        if isinstance(subject, list) and name == "join":
            return _joined(*(piece for one in subject for piece in (one, first if isinstance(first, str) else ",")))
        if name in ("object", "strictObject") and isinstance(schema := _as_schema(first), dict):
            return _Zod(schema)
        if owner and name in _ZOD_TYPES:
            return _Zod(type=_ZOD_TYPES[name])
        # Such as `zodToJsonSchema(Args)`.
        return subject if name == "trim" else first if isinstance(first, _Zod) else None

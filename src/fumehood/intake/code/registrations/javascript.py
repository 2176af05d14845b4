"""The tools that JavaScript or TypeScript source registers, or spells out in a list or a table."""

from collections.abc import Iterator
from typing import Any

import tree_sitter_typescript
from tree_sitter import Language, Node, Query

from fumehood.intake.code.registrations.found import SCHEMA_KEYS, Found, definition
from fumehood.intake.code.registrations.javascript_values import Constants, as_schema, callee, key_of, parts_of
from fumehood.syntax.grammars import TangledError, captures, parse

_LANGUAGE = Language(tree_sitter_typescript.language_typescript())
_QUERY = Query(
    _LANGUAGE,
    """
    (program [(lexical_declaration (variable_declarator) @outer) (variable_declaration (variable_declarator) @outer)])
    [(variable_declarator) (enum_declaration)] @declared
    [(call_expression) (object)] @candidate
    """,
)
_REGISTERS = ("tool", "registerTool", "addTool")


def read_javascript(source: bytes) -> Iterator[Found]:
    try:
        nodes = captures(_QUERY, parse(_LANGUAGE, source))
    except TangledError:
        return  # Only a server that listed no tools is read, so its scan is not clean either way.
    outer, declared, candidates = (
        sorted(nodes.get(name, ()), key=lambda node: node.start_byte) for name in ("outer", "declared", "candidate")
    )
    constants = Constants((*outer, *declared))
    for node in candidates:
        fields = _of_object(node, constants) if node.type == "object" else _of_call(node, constants)
        if tool := definition(fields | {key: as_schema(fields[key]) for key in SCHEMA_KEYS if key in fields}):
            yield Found(node.start_point[0] + 1, tool)


def _of_call(call: Node, constants: Constants) -> dict[str, Any]:
    """`tool(name, description?, shape?, hints?, handler)`, `registerTool(name, fields, …)` or `addTool(fields)`."""
    method = callee(call)[1]
    if method not in _REGISTERS:
        return {}
    first, *rest = [constants.value(one) for one in parts_of(call.child_by_field_name("arguments"))[:5]] or [None]
    if isinstance(first, dict) or not rest:
        return first if isinstance(first, dict) else {}
    fields: dict[str, Any] = {}
    for value in rest:
        if isinstance(value, str):
            fields["description"] = value
        elif isinstance(value, dict) and method != "tool":
            fields |= value
        elif isinstance(value, dict):
            fields["annotations" if any(key.endswith("Hint") for key in value) else "inputSchema"] = value
    return fields | {"name": first}


def _of_object(node: Node, constants: Constants) -> dict[str, Any]:
    """One that has no name of its own goes by its key in a table."""
    keys = set(map(key_of, parts_of(node)))
    if not (keys.intersection(SCHEMA_KEYS) and keys & {"description", "name"}):
        return {}
    fields = constants.value(node)
    if isinstance(fields.get("parameters"), list):  # An operation of an OpenAPI document.
        return {}
    if "name" in keys:
        return fields if keys & {"description", "inputSchema"} else {}
    holder = node.parent
    if holder and holder.type == "arguments" and holder.parent and len(parts_of(holder)) == 1:
        holder = holder.parent.parent
    return fields | {"name": key_of(holder)} if holder and holder.type == "pair" else {}

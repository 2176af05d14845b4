"""The statements of JavaScript and TypeScript."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from fumehood.intake.harvest.javascript import syntax_tree
from fumehood.intake.units.prose import sentences
from fumehood.intake.units.unit import Unit, parameter_at, unit_at
from fumehood.model.artifact import File

_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_BLOCKS = ("program", "statement_block", "switch_case", "switch_default")
_ONLY_IMPORTS = re.compile(r"""(?:const|let|var) [^=]+= *require\(["'][^"']+["']\)[\w.]*;?""")


def units(file: File, language: str) -> Iterator[Unit]:
    waiting = [(syntax_tree(file.content, language), "")]
    while waiting:
        node, within = waiting.pop()
        if node.type == "string_fragment":
            yield from sentences(file, node.start_byte, node.end_byte)
        elif node.type in ("expression_statement", "return_statement", *_DECLARATIONS):
            yield from _statement(file, node, within)
        elif node.type == "pair" and _is_schema(node.child_by_field_name("value")):
            name = _text(node.child_by_field_name("key")).strip("\"'")
            yield parameter_at(file, name, node.start_byte, node.end_byte)
        waiting += ((child, _function_named(node) or within) for child in reversed(node.named_children))


def _statement(file: File, node: Node, within: str) -> Iterator[Unit]:
    whole = node.parent if node.parent and node.parent.type == "export_statement" else node
    unit, holder = unit_at("statement", file, whole.start_byte, whole.end_byte), whole.parent
    declared = [one for one in node.named_children if one.type == "variable_declarator"]
    values = [one.child_by_field_name("value") for one in declared]
    values += (one.child_by_field_name("right") for one in node.named_children if one.type == "assignment_expression")
    # A function with a block of its own is only a place for other statements.
    if _ONLY_IMPORTS.fullmatch(unit.text) or any(map(_has_block, values)):
        return
    names = (name for one in declared for name in re.findall(r"[\w$]+", _text(one.child_by_field_name("name"))))
    stand_in = b"" if holder and holder.type in _BLOCKS else b";"
    yield unit._replace(stand_in=stand_in, within=within, defines=frozenset(names))


def _is_schema(node: Node | None) -> bool:
    """Written out, or built by a library such as zod."""
    return bool(node and node.type in ("object", "call_expression"))


def _has_block(node: Node | None) -> bool:
    body = node and node.child_by_field_name("body")
    return bool(body and body.type == "statement_block")


def _function_named(node: Node) -> str:
    value = node.child_by_field_name("value") or node
    if not value.child_by_field_name("body") or value.type.startswith(("class", "for_", "switch")):
        return ""
    return _text(node.child_by_field_name("name") or node.child_by_field_name("key"))


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""

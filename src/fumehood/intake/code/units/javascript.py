"""The statements of JavaScript and TypeScript."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from fumehood.intake.code.triggers.javascript import syntax_tree, text_of
from fumehood.intake.code.units.prose import sentences_in
from fumehood.intake.code.units.unit import Unit, parameter_at, unit_at
from fumehood.model.artifact import File

_STATEMENTS = (
    "expression_statement",
    "return_statement",
    "throw_statement",
    "lexical_declaration",
    "variable_declaration",
)
_FIELDS = ("field_definition", "public_field_definition")
_HEADS = {
    "if_statement": ("condition", b"(false)"),
    "while_statement": ("condition", b"(false)"),
    "switch_statement": ("value", b"(false)"),
    "for_in_statement": ("right", b"[]"),
}
_BLOCKS = ("program", "statement_block", "switch_case", "switch_default")
_IMPORT = re.compile(r"""require\(["'][^"']+["']\)[\w.]*""")
_ONLY_IMPORTS = re.compile(rf"(?:const|let|var) [^=]+= *{_IMPORT.pattern};?")
_NEXT_STRING = re.compile(rb"""(?:["'`]\s*\+(?:\s|//[^\n]*+)*+["'`])?""")
_NEXT_COMMENT = re.compile(rb"\r?\n[ \t]*//")


def units(file: File, language: str) -> Iterator[Unit]:
    waiting = [(syntax_tree(file.content, language), "")]
    strings, comments = [], []
    while waiting:
        node, within = waiting.pop()
        if node.type in ("string_fragment", "escape_sequence"):
            strings.append(node.byte_range)
        elif node.type == "comment":
            comments.append((node.start_byte + 2, node.end_byte - 2 * text_of(node).startswith("/*")))
        elif node.type == "pair" and _is_schema(node.child_by_field_name("value")):
            name = text_of(node.child_by_field_name("key")).strip("\"'")
            yield parameter_at(file, name, node.start_byte, node.end_byte)
        else:
            yield from (one._replace(within=within) for one in _statements(file, node))
        within = _function_named(node) or within
        waiting += ((child, within) for child in reversed(node.named_children))
    yield from sentences_in(file, strings, _NEXT_STRING)
    yield from sentences_in(file, comments, _NEXT_COMMENT)


def _statements(file: File, node: Node) -> Iterator[Unit]:
    """A minifier joins statements with commas, and each of those is one still."""
    declared = [one for one in node.named_children if one.type == "variable_declarator"]
    if node.type == "sequence_expression":
        yield from (unit for one in node.named_children for unit in _value(file, one))
    elif node.type in _FIELDS or declared[1:]:
        for one in declared or [node]:
            names = _names(one.child_by_field_name("name") or one.child_by_field_name("property"))
            yield from (unit._replace(defines=names) for unit in _value(file, one.child_by_field_name("value")))
    elif node.type in _HEADS:
        field, stand_in = _HEADS[node.type]
        if (head := node.child_by_field_name(field)) and "(" in text_of(head)[1:]:
            yield unit_at("statement", file, *head.byte_range)._replace(stand_in=stand_in, governs=node.end_byte)
    elif node.type == "arrow_function" and (body := node.child_by_field_name("body")):
        if body.type in ("call_expression", "await_expression"):
            yield from (unit._replace(is_body=True) for unit in _value(file, body))
    elif node.type == "export_statement":
        yield from _value(file, node.child_by_field_name("value"))
    elif node.type in _STATEMENTS:
        yield from _statement(file, node, declared)


def _value(file: File, node: Node | None) -> Iterator[Unit]:
    if node and node.type != "comment" and not _is_only_a_place(node) and not _IMPORT.fullmatch(text_of(node)):
        names = _names(node.child_by_field_name("left") if node.type == "assignment_expression" else None)
        yield unit_at("statement", file, *node.byte_range)._replace(stand_in=b" void 0", defines=names)


def _statement(file: File, node: Node, declared: list[Node]) -> Iterator[Unit]:
    whole = node.parent if node.parent and node.parent.type == "export_statement" else node
    unit, holder = unit_at("statement", file, *whole.byte_range), whole.parent
    values = [one.child_by_field_name("value") for one in declared]
    if any(map(_is_only_a_place, (*values, *node.named_children))) or _ONLY_IMPORTS.fullmatch(unit.text):
        return
    names = frozenset(name for one in declared for name in _names(one.child_by_field_name("name")))
    stand_in = b"" if holder and holder.type in _BLOCKS else b";"
    yield unit._replace(stand_in=stand_in, defines=names)


def _names(node: Node | None) -> frozenset[str]:
    return frozenset(re.findall(r"[\w$]+", text_of(node)))


def _is_schema(node: Node | None) -> bool:
    """Written out, or built by a library such as zod."""
    return bool(node and node.type in ("object", "call_expression"))


def _is_only_a_place(node: Node | None) -> bool:
    """For other statements: a function with a block of its own, or a row of expressions."""
    if node and node.type == "assignment_expression":
        node = node.child_by_field_name("right")
    body = node and node.child_by_field_name("body")
    return bool(node and node.type == "sequence_expression") or bool(body and body.type == "statement_block")


def _function_named(node: Node) -> str:
    value = node.child_by_field_name("value") or node
    if not value.child_by_field_name("body") or value.type.startswith(("class", "for_", "switch")):
        return ""
    return text_of(node.child_by_field_name("name") or node.child_by_field_name("key"))

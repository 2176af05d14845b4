"""JavaScript and TypeScript source: its strings, comments and imports, and the pieces that can be cut out of it."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Query

from fumehood.syntax.grammars import parse
from fumehood.syntax.pieces import Member, Piece, Statement, Texts

TYPESCRIPT_SUFFIXES = (".ts", ".mts", ".cts", ".tsx")
NODE_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", *TYPESCRIPT_SUFFIXES)

_GRAMMARS = {
    "javascript": Language(tree_sitter_javascript.language()),
    "typescript": Language(tree_sitter_typescript.language_typescript()),
    "tsx": Language(tree_sitter_typescript.language_tsx()),
}
_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]{1,5})\}|(.))", re.DOTALL)
_ESCAPED_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_GAP = r"(?:\s|/\*[^*]{0,200}\*/){0,200}+"
# It only looks ahead, or the quote that closes "from" would take a real import after it for a string.
_IMPORT = re.compile(
    rf"\b(?:(?:require|import){_GAP}\({_GAP}|(?:from|import){_GAP}(?!`))"
    r"""(?=(["'`])([^"'`\n\0]{1,500})\1)"""
)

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
_REQUIRE = re.compile(r"""require\(["'][^"']+["']\)[\w.]*""")
_ONLY_IMPORTS = re.compile(rf"(?:const|let|var) [^=]+= *{_REQUIRE.pattern};?")
_NEXT_STRING = re.compile(rb"""(?:["'`]\s*\+(?:\s|//[^\n]*+)*+["'`])?""")
_NEXT_COMMENT = re.compile(rb"\r?\n[ \t]*//")


class Text(NamedTuple):
    """A string or a comment, with its marks. The offsets are in bytes."""

    start: int
    end: int
    is_comment: bool


class Import(NamedTuple):
    """It runs from the keyword to the closing quote. The offsets are in characters."""

    module: str
    start: int
    end: int


def syntax_tree(source: bytes, language: str) -> Node:
    return parse(_GRAMMARS[language], source)


@cache
def compiled_query(query: str, language: str) -> Query:
    return Query(_GRAMMARS[language], query)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def in_order(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: node.start_byte)


def texts_in(source: bytes) -> tuple[list[Text], bool]:
    """Its strings and comments, also those within a template, and whether all of it parses as code."""
    root = syntax_tree(source, "javascript")
    found, waiting = [], [root]
    while waiting:  # A query would miss what lies very deep, such as the start of a long sum.
        node = waiting.pop()
        if node.type in ("string", "template_string", "comment"):
            found.append(Text(*node.byte_range, node.type == "comment"))
        waiting += reversed(node.named_children)
    return found, not root.has_error


def unescaped(text: str, letters: Mapping[str, str] = _ESCAPED_LETTERS) -> str:
    """`letters` are those that mean something else after a backslash."""

    def character(found: re.Match[str]) -> str:
        digits = found[1] or found[2] or found[3]
        return chr(int(digits, 16)) if digits else letters.get(found[4], found[4])

    return _ESCAPE.sub(character, text)


def imports_in(source: str) -> Iterator[Import]:
    """It goes by the text, so broken code and comments count too."""
    return (Import(found[2], found.start(), found.end(2) + 1) for found in _IMPORT.finditer(source))


def imported_by(source: str) -> Iterator[str]:
    """The modules that it names, as it writes them."""
    return (one.module for one in imports_in(source))


def javascript_pieces(source: bytes, language: str) -> Iterator[Piece]:
    waiting = [(syntax_tree(source, language), "")]
    strings, comments = [], []
    while waiting:
        node, within = waiting.pop()
        if node.type in ("string_fragment", "escape_sequence"):
            strings.append(node.byte_range)
        elif node.type == "comment":
            comments.append((node.start_byte + 2, node.end_byte - 2 * text_of(node).startswith("/*")))
        elif node.type == "pair" and _is_schema(node.child_by_field_name("value")):
            yield Member(node.byte_range, text_of(node.child_by_field_name("key")).strip("\"'"))
        else:
            yield from (one._replace(within=within) for one in _statements(node))
        within = _function_named(node) or within
        waiting += ((child, within) for child in reversed(node.named_children))
    yield Texts(strings, _NEXT_STRING)
    yield Texts(comments, _NEXT_COMMENT)


def _statements(node: Node) -> Iterator[Statement]:
    """A minifier joins statements with commas, and each of those is one still."""
    declared = [one for one in node.named_children if one.type == "variable_declarator"]
    if node.type == "sequence_expression":
        yield from (piece for one in node.named_children for piece in _value(one))
    elif node.type in _FIELDS or declared[1:]:
        for one in declared or [node]:
            names = _names(one.child_by_field_name("name") or one.child_by_field_name("property"))
            yield from (piece._replace(defines=names) for piece in _value(one.child_by_field_name("value")))
    elif node.type in _HEADS:
        field, stand_in = _HEADS[node.type]
        if (head := node.child_by_field_name(field)) and "(" in text_of(head)[1:]:
            yield Statement(head.byte_range, stand_in, governs=node.end_byte)
    elif node.type == "arrow_function" and (body := node.child_by_field_name("body")):
        if body.type in ("call_expression", "await_expression"):
            yield from (piece._replace(is_body=True) for piece in _value(body))
    elif node.type == "export_statement":
        yield from _value(node.child_by_field_name("value"))
    elif node.type in _STATEMENTS:
        yield from _statement(node, declared)


def _value(node: Node | None) -> Iterator[Statement]:
    if node and node.type != "comment" and not _is_only_a_place(node) and not _REQUIRE.fullmatch(text_of(node)):
        names = _names(node.child_by_field_name("left") if node.type == "assignment_expression" else None)
        yield Statement(node.byte_range, b" void 0", defines=names)


def _statement(node: Node, declared: list[Node]) -> Iterator[Statement]:
    whole = node.parent if node.parent and node.parent.type == "export_statement" else node
    values = [one.child_by_field_name("value") for one in declared]
    if any(map(_is_only_a_place, (*values, *node.named_children))) or _ONLY_IMPORTS.fullmatch(text_of(whole)):
        return
    names = frozenset(name for one in declared for name in _names(one.child_by_field_name("name")))
    stand_in = b"" if whole.parent and whole.parent.type in _BLOCKS else b";"
    yield Statement(whole.byte_range, stand_in, defines=names)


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

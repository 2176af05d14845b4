"""A shell script's commands, each with its pipeline, its redirections and its here-document, and its texts."""

import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise
from typing import Literal, NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node

from fumehood.syntax.grammars import parse
from fumehood.syntax.pieces import NEXT_HASH_COMMENT, Piece, Statement, Texts

_COMMANDS = (
    *("command", "pipeline", "list", "redirected_statement", "negated_command"),
    *("variable_assignment", "variable_assignments", "declaration_command"),
)
_CONDITIONAL = ("if_statement", "elif_clause", "while_statement")
_BLOCKS = ("program", "compound_statement", "subshell", "do_group", "else_clause", "case_item", "ERROR", *_CONDITIONAL)
_OUTPUT = re.compile(rb"[\d&]*<?>(?!& *(?:\d+(?![\w./-])|-))")
_SUBSTITUTION = re.compile(rb"(?<!\\)(?:\\\\)*(?:`|\$\((?!\())")
_LINE_END = re.compile(rb"(?<!\\)\n")
_WORD_BYTES = 200


class Step(NamedTuple):
    """A thing that a script does or defines."""

    kind: Literal["command", "function", "output", "unreadable"]
    line: int
    words: list[str]
    """Without quotes: a command's own, a function's name, or the file that output is sent to."""


def shell_steps(source: bytes) -> Iterator[Step]:
    """Wherever they stand: in a function, an arm of a `case`, a string or a here-document."""
    waiting = [parse(Language(tree_sitter_bash.language()), source)]
    while waiting:
        node = waiting.pop()
        line = node.start_point[0] + 1
        if node.is_error or node.is_missing or _is_misread(source, node):
            yield Step("unreadable", line, [])
        elif node.type == "command":
            yield Step("command", line, _words(source, node, "name", "argument"))
        elif node.type == "function_definition":
            yield Step("function", line, _words(source, node, "name"))
        elif node.type == "file_redirect" and _OUTPUT.match(source, node.start_byte):
            yield Step("output", line, _words(source, node, "destination")[:1])
        waiting += reversed(node.children)


def shell_pieces(source: bytes) -> Iterator[Piece]:
    waiting = [(parse(Language(tree_sitter_bash.language()), source), "")]
    comments = []
    while waiting:
        node, function = waiting.pop()
        if node.type in _COMMANDS:
            yield from _statement(source, node, function)
        elif node.type in ("string", "raw_string"):
            yield Texts([(node.start_byte + 1, node.end_byte - 1)])
        elif node.type == "heredoc_body":
            yield Texts([node.byte_range])
        elif node.type == "comment":
            comments.append((node.start_byte + 1, node.end_byte))
        elif node.type == "function_definition" and (name := node.child_by_field_name("name")):
            function = (name.text or b"").decode(errors="replace")
        waiting += ((child, function) for child in reversed(node.named_children))
    yield Texts(comments, NEXT_HASH_COMMENT)


def _is_misread(source: bytes, node: Node) -> bool:
    """The grammar runs some lines together, takes some substitutions for text, and `[ a > b ]` for a comparison."""
    if node.type in ("command", "declaration_command", "unset_command", "file_redirect"):
        pairs = pairwise(dropwhile(lambda one: one.type == "variable_assignment", node.children))
        return any(_LINE_END.search(source[before.end_byte : after.start_byte + 1]) for before, after in pairs)
    if node.type == "test_command" and node.children[0].type == "[":
        return any(part.type == ">" for one in node.children for part in one.children)
    if node.type not in ("heredoc_body", "heredoc_content", "word", "regex"):
        return False
    end = node.children[0].start_byte if node.children else node.end_byte
    return bool(_SUBSTITUTION.search(source, node.start_byte, end))


def _words(source: bytes, node: Node, *fields: str) -> list[str]:
    """Only the start of each, since one may hold all the commands that are nested in it."""
    spans = (one.byte_range for field in fields for one in node.children_by_field_name(field))
    texts = (source[start : min(end, start + _WORD_BYTES)] for start, end in spans)
    return [text.translate(None, b"\"'").decode(errors="replace") for text in texts]


def _statement(source: bytes, node: Node, function: str) -> Iterator[Statement]:
    if not (holder := node.parent):
        return
    start, end, stand_in, governs = node.start_byte, node.end_byte, b":", 0
    if holder.type == "list" and node.type != "list":
        chain = holder
        while chain.parent and chain.parent.type in ("list", "redirected_statement"):
            chain = chain.parent
        # The grammar gives the redirection of a list's last command to the whole list.
        if end == holder.end_byte and holder.parent and holder.parent.type == "redirected_statement":
            end = holder.parent.end_byte
        governs = chain.end_byte if end < chain.end_byte else 0
    elif holder.type in _CONDITIONAL and _is_condition(node, holder):
        stand_in, governs = b"true" if holder.children[0].type == "until" else b"false", holder.end_byte
    elif holder.type == "command_substitution" and holder.parent and holder.parent.type == "for_statement":
        governs = holder.parent.end_byte
    elif holder.type not in _BLOCKS:
        return
    first = node
    while first.type in ("pipeline", "list", "redirected_statement"):
        first = first.children[0]
    start = _after_assignments(source, first) if first.type == "command" else start
    defines = frozenset(re.findall(r"(?:^|\s)(\w+)=", source[start:end].decode(errors="replace")))
    yield Statement((start, end), stand_in, function, defines, governs)


def _is_condition(node: Node, holder: Node) -> bool:
    return any(one.type in ("then", "do_group") and one.start_byte >= node.end_byte for one in holder.children)


def _after_assignments(source: bytes, command: Node) -> int:
    """The grammar takes a line of several assignments for the start of the next line's command."""
    for before, after in zip(command.children, command.children[1:], strict=False):
        if _LINE_END.search(source[before.end_byte : after.start_byte]):
            return after.start_byte
    return command.start_byte

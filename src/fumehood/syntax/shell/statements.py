"""A shell script's commands, each with its pipeline, its redirections and its here-document, and its texts."""

import re
from collections.abc import Iterator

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
        if re.search(rb"(?<!\\)\n", source[before.end_byte : after.start_byte]):
            return after.start_byte
    return command.start_byte

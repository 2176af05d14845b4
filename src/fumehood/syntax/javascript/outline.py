"""Chosen expressions of a file, in Python's syntax tree. The file may be a bundle, too large to rewrite whole."""

import ast
from collections.abc import Callable, Container, Iterator
from typing import Any, NamedTuple

from tree_sitter import Node

from fumehood.syntax.grammars import captures
from fumehood.syntax.javascript import compiled_query, in_order, syntax_tree, text_of
from fumehood.syntax.javascript.as_python import Rewriter

_QUERY = """
    (program [(lexical_declaration (variable_declarator) @outer) (variable_declaration (variable_declarator) @outer)])
    [(variable_declarator) (enum_declaration)] @declared
    [(call_expression) (object)] @expression
"""
_DEEPEST = 50


class Expression(NamedTuple):
    line: int
    tree: ast.expr
    key: str = ""
    """For an object, its key in the object around it."""


class Outline:
    def __init__(self, source: bytes) -> None:
        nodes = captures(compiled_query(_QUERY, "typescript"), syntax_tree(source, "typescript"))
        self._expressions = in_order(nodes.get("expression", []))
        self._declared: dict[str, Node | None] = {}
        for one in (*in_order(nodes.get("outer", [])), *in_order(nodes.get("declared", []))):
            value = one if one.type == "enum_declaration" else one.child_by_field_name("value")
            self._declared.setdefault(text_of(one.child_by_field_name("name")), value)
        self._rewriter = _DataRewriter()

    def value_of(self, name: str) -> ast.expr | None:
        """The first to declare a name is taken to be the one that is meant."""
        return self._rewriter.tree_of(node) if (node := self._declared.get(name)) else None

    def find(self, functions: Container[str], has_keys: Callable[[set[str]], bool]) -> Iterator[Expression]:
        """The calls of those functions or methods, and the objects that have the right keys."""

        def is_wanted(node: Node) -> bool:
            is_object = node.type == "object"
            return has_keys(set(map(_key_of, node.named_children))) if is_object else _called(node) in functions

        wanted = list(filter(is_wanted, self._expressions))
        # Inner ones first, so that nothing is rewritten again for each one around it.
        trees = {node: self._rewriter.tree_of(node) for node in sorted(wanted, key=lambda one: one.descendant_count)}
        for node in wanted:
            key = _key_in_table(node) if node.type == "object" else ""
            yield Expression(node.start_point[0] + 1, trees[node], key)


class _DataRewriter(Rewriter):
    """Keeps what an expression says as data, and leaves out the code of its functions."""

    def __init__(self) -> None:
        self._trees: dict[Node, ast.expr] = {}

    def tree_of(self, node: Node) -> ast.expr:
        return self._trees.setdefault(node, self.rewrite(node))

    def _rewritten(self, node: Node, depth: int) -> Any:
        field = node.child_by_field_name
        if node in self._trees:
            return self._trees[node]
        if depth > _DEEPEST or node.type == "statement_block":
            return ast.Constant(None)
        if node.type == "enum_declaration" and (body := field("body")):
            return self._object(body, depth)
        # A tag, such as `dedent`, is taken to leave the words alone.
        if (template := field("arguments")) and template.type == "template_string":
            return self.rewrite(template, depth + 1)
        return super()._rewritten(node, depth)

    def _member(self, node: Node, depth: int) -> tuple[Any, Any]:
        if node.type == "spread_element":
            return None, self.rewrite(node, depth)
        return ast.Constant(_key_of(node) or None), self.rewrite(node.child_by_field_name("value") or node, depth)


def _key_of(member: Node) -> str:
    if member.type == "shorthand_property_identifier":
        return text_of(member)
    return text_of(member.child_by_field_name("name" if member.type == "enum_assignment" else "key")).strip("\"'")


def _key_in_table(node: Node) -> str:
    """`a`, in `{a: node}` and in `{a: wrap(node)}`."""
    holder = node.parent
    if holder and holder.type == "arguments" and holder.parent:
        is_alone = sum(one.type != "comment" for one in holder.named_children) == 1
        holder = holder.parent.parent if is_alone else None
    return _key_of(holder) if holder and holder.type == "pair" else ""


def _called(call: Node) -> str:
    """`b`, in `b()` and in `a.b()`."""
    function = call.child_by_field_name("function")
    if function and function.type == "member_expression":
        return text_of(function.child_by_field_name("property"))
    return text_of(function) if function and function.type == "identifier" else ""

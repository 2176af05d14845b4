"""Rewrites JavaScript and TypeScript as Python's syntax tree, so that one analysis serves both languages."""

import ast
import contextlib
from collections.abc import Callable, Container, Iterator
from typing import Any, NamedTuple

from tree_sitter import Node

from fumehood.syntax.grammars import captures
from fumehood.syntax.javascript import compiled_query, in_order, syntax_tree, text_of, unescaped

_DEEPEST = 110
_COMPARISONS = {
    "==": ast.Eq,
    "===": ast.Eq,
    "!=": ast.NotEq,
    "!==": ast.NotEq,
    "in": ast.In,
    ">": ast.Gt,
    ">=": ast.GtE,
    "<": ast.Lt,
    "<=": ast.LtE,
}
_LOGIC = {"&&": ast.And, "||": ast.Or, "??": ast.Or}
_ARITHMETIC = {"+": ast.Add, "*": ast.Mult, "%": ast.Mod}
_WRAPPERS = (
    *("parenthesized_expression", "await_expression", "spread_element", "template_substitution"),
    *("as_expression", "non_null_expression", "satisfies_expression"),
)
_SILENT = ("comment", "type_annotation", "interface_declaration", "type_alias_declaration", "import_statement")

_OUTLINE_QUERY = """
    (program [(lexical_declaration (variable_declarator) @outer) (variable_declaration (variable_declarator) @outer)])
    [(variable_declarator) (enum_declaration)] @declared
    [(call_expression) (object)] @expression
"""
_DEEPEST_DATA = 50


class Expression(NamedTuple):
    line: int
    tree: ast.expr
    key: str = ""
    """For an object, its key in the object around it."""


def parse_javascript(content: bytes, language: str) -> ast.AST:
    return ast.Module([_Rewriter().rewrite(syntax_tree(content, language))], [])


class Outline:
    """Chosen expressions of a file. The file may be a bundle, too large to rewrite whole."""

    def __init__(self, source: bytes) -> None:
        nodes = captures(compiled_query(_OUTLINE_QUERY, "typescript"), syntax_tree(source, "typescript"))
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


class _Rewriter:
    def rewrite(self, node: Node | None, depth: int = 0) -> Any:
        if node is None or depth > _DEEPEST or node.type in _SILENT:
            return _block()
        return self._rewritten(node, depth)

    def _rewritten(self, node: Node, depth: int) -> Any:
        kind, field = node.type, node.child_by_field_name

        def part(name: str) -> Any:
            return self.rewrite(field(name), depth + 1)

        def parts(parent: Node | None = node) -> list[Any]:
            children = parent.named_children if parent else ()
            return [self.rewrite(one, depth + 1) for one in children if one.type not in _SILENT]

        match kind:
            case "identifier" | "this" | "shorthand_property_identifier":
                return ast.Name(text_of(node))
            case "string":
                return ast.Constant(unescaped(text_of(node)[1:-1]))
            case "string_fragment" | "escape_sequence" | "property_identifier":
                return ast.Constant(unescaped(text_of(node)))
            case "number":
                with contextlib.suppress(ValueError, OverflowError):
                    digits = text_of(node).rstrip("n")
                    return ast.Constant(int(digits, 16) if digits.startswith("0x") else float(digits))
            case "true" | "false" | "null" | "undefined":
                return ast.Constant({"true": True, "false": False}.get(kind))
            case "regex":
                return ast.Call(ast.Name("RegExp"), [ast.Constant(text_of(field("pattern")))], [])
            case "template_string":
                return ast.JoinedStr(parts())
            case "member_expression":
                return ast.Attribute(part("object"), text_of(field("property")))
            case "subscript_expression":
                return ast.Subscript(part("object"), part("index"))
            case "call_expression" | "new_expression":
                called = part("function" if field("function") else "constructor")
                return ast.Call(called, parts(field("arguments")), [])
            case "binary_expression":
                return _binary(part("left"), text_of(field("operator")), part("right"))
            case "unary_expression" if (sign := text_of(field("operator"))) in "!-":
                return ast.UnaryOp(ast.Not() if sign == "!" else ast.USub(), part("argument"))
            case "array":
                return ast.List(parts())
            case "object":
                return self._object(node, depth)
            case "ternary_expression":
                return ast.IfExp(part("condition"), part("consequence"), part("alternative"))
            case "if_statement" | "while_statement":
                branch = part("consequence" if kind == "if_statement" else "body")
                return ast.If(part("condition"), [branch], [part("alternative")])
            case "switch_statement":
                arms = body.named_children if (body := field("body")) else []
                subject = part("value")
                return _block(subject, *(self._arm(subject, arm, depth + 1) for arm in arms))
            case "variable_declarator":
                return _block(*_bindings(field("name"), part("value"), depth))
            case "assignment_expression":
                return ast.NamedExpr(part("left"), part("right"))
            case "field_definition" | "public_field_definition":
                name = text_of(field("property") or field("name"))
                return ast.Assign([ast.Attribute(ast.Name("this"), name)], part("value"))
            case "update_expression" | "augmented_assignment_expression":
                target = part("argument" if kind == "update_expression" else "left")
                return ast.AugAssign(target, ast.Add(), part("right"))
            case "for_in_statement":
                return _block(*_bindings(field("left"), part("right"), depth), part("body"))
            case "return_statement" | "throw_statement" | "continue_statement":
                return ast.Return(next(iter(parts()), None))
            case _ if field("body") and (field("parameters") or field("parameter")):
                return self._function(node, depth)
            case _ if kind in _WRAPPERS:
                return next(iter(parts()), _block())
        return _block(*parts())

    def _object(self, node: Node, depth: int) -> ast.AST:
        members = [self._member(one, depth + 1) for one in node.named_children]
        return ast.Dict([key for key, _ in members], [value for _, value in members])

    def _member(self, node: Node, depth: int) -> tuple[Any, Any]:
        field = node.child_by_field_name
        if node.type == "pair":
            return self.rewrite(field("key"), depth), self.rewrite(field("value"), depth)
        return ast.Constant(text_of(field("name") or node)[:80]), self.rewrite(node, depth)

    def _arm(self, subject: Any, arm: Node, depth: int) -> Any:
        test = ast.Compare(subject, [ast.Eq()], [self.rewrite(arm.child_by_field_name("value"), depth)])
        # In a block of its own, since one arm's `return` says nothing about the next.
        return _block(ast.If(test, [self.rewrite(one, depth) for one in arm.children_by_field_name("body")], []))

    def _function(self, node: Node, depth: int) -> ast.AST:
        field = node.child_by_field_name
        listed = field("parameters")
        patterns = listed.named_children if listed else [field("parameter")]
        names = [f"${number}" for number in range(len(patterns))]
        body: list[Any] = [
            binding
            for name, pattern in zip(names, patterns, strict=True)
            for binding in _bindings(pattern, ast.Name(name), depth)
        ]
        code = self.rewrite(inner := field("body"), depth + 1)
        body.append(code if inner and inner.type == "statement_block" else ast.Return(code))
        arguments = ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])
        return ast.FunctionDef(text_of(field("name")), arguments, body, [], None, None)


class _DataRewriter(_Rewriter):
    """Keeps what an expression says as data, and leaves out the code of its functions."""

    def __init__(self) -> None:
        self._trees: dict[Node, ast.expr] = {}

    def tree_of(self, node: Node) -> ast.expr:
        return self._trees.setdefault(node, self.rewrite(node))

    def _rewritten(self, node: Node, depth: int) -> Any:
        field = node.child_by_field_name
        if node in self._trees:
            return self._trees[node]
        if depth > _DEEPEST_DATA or node.type == "statement_block":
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


def _block(*parts: Any) -> Any:
    """Stands for whatever has no meaning here, and keeps what is inside it."""
    return ast.Module(list(parts), [])


def _binary(left: Any, sign: str, right: Any) -> ast.AST:
    if sign in _COMPARISONS:
        return ast.Compare(left, [_COMPARISONS[sign]()], [right])
    if sign in _LOGIC:
        return ast.BoolOp(_LOGIC[sign](), [left, right])
    return ast.BinOp(left, _ARITHMETIC.get(sign, ast.Div)(), right)


def _bindings(pattern: Node | None, value: Any, depth: int) -> list[ast.AST]:
    if pattern is None or depth > _DEEPEST:
        return []
    field = pattern.child_by_field_name
    match pattern.type:
        case "identifier":
            return [ast.Assign([ast.Name(text_of(pattern))], value)]
        case "shorthand_property_identifier_pattern":
            return [ast.Assign([ast.Name(text_of(pattern))], ast.Attribute(value, text_of(pattern)))]
        case "pair_pattern":
            return _bindings(field("value"), ast.Attribute(value, text_of(field("key"))), depth + 1)
    inner = [first] if (first := field("left") or field("pattern")) else pattern.named_children
    return [binding for one in inner for binding in _bindings(one, value, depth + 1)]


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

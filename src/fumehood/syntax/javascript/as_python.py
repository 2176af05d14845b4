"""Rewrites JavaScript and TypeScript as Python's syntax tree, as far as tests and constants go."""

import ast
import contextlib
from typing import Any

from tree_sitter import Node

from fumehood.syntax.javascript import syntax_tree, text_of, unescaped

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


def parse_javascript(content: bytes, language: str) -> ast.AST:
    return ast.Module([Rewriter().rewrite(syntax_tree(content, language))], [])


class Rewriter:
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
                return ast.AugAssign(
                    part("argument" if kind == "update_expression" else "left"), ast.Add(), part("right")
                )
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

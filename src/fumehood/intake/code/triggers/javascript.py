"""Rewrites JavaScript and TypeScript as Python's syntax tree, as far as tests and constants go."""

import ast
import contextlib
import re
from typing import Any

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node

from fumehood.syntax.grammars import parse

_GRAMMARS = {
    "javascript": tree_sitter_javascript.language,
    "typescript": tree_sitter_typescript.language_typescript,
    "tsx": tree_sitter_typescript.language_tsx,
}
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
_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]{1,5})\}|(.))", re.DOTALL)
_WRAPPERS = ("parenthesized_expression", "await_expression", "as_expression", "non_null_expression", "spread_element")
_SILENT = ("comment", "type_annotation", "interface_declaration", "type_alias_declaration", "import_statement")


def parse_javascript(content: bytes, language: str) -> ast.AST:
    return ast.Module([_lower(syntax_tree(content, language), 0)], [])


def syntax_tree(content: bytes, language: str) -> Node:
    return parse(Language(_GRAMMARS[language]()), content)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        digits = found[1] or found[2] or found[3]
        return chr(int(digits, 16)) if digits else {"n": "\n", "t": "\t", "r": "\r"}.get(found[4], found[4])

    return _ESCAPE.sub(character, text)


def _block(*parts: Any) -> Any:
    """Stands for whatever has no meaning here, and keeps what is inside it."""
    return ast.Module(list(parts), [])


def _lower(node: Node | None, depth: int) -> Any:
    if node is None or depth > _DEEPEST or (kind := node.type) in _SILENT:
        return _block()
    field = node.child_by_field_name

    def part(name: str) -> Any:
        return _lower(field(name), depth + 1)

    def parts(parent: Node | None = node) -> list[Any]:
        return [_lower(one, depth + 1) for one in (parent.named_children if parent else ()) if one.type not in _SILENT]

    match kind:
        case "identifier" | "this" | "shorthand_property_identifier":
            return ast.Name(text_of(node))
        case "string":
            return ast.Constant(_unescaped(text_of(node)[1:-1]))
        case "string_fragment" | "escape_sequence" | "property_identifier":
            return ast.Constant(_unescaped(text_of(node)))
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
            return ast.Call(part("function" if field("function") else "constructor"), parts(field("arguments")), [])
        case "binary_expression":
            return _binary(part("left"), text_of(field("operator")), part("right"))
        case "unary_expression" if (sign := text_of(field("operator"))) in "!-":
            return ast.UnaryOp(ast.Not() if sign == "!" else ast.USub(), part("argument"))
        case "array":
            return ast.List(parts())
        case "object":
            members = [_member(one, depth + 1) for one in node.named_children]
            return ast.Dict([key for key, _ in members], [value for _, value in members])
        case "ternary_expression":
            return ast.IfExp(part("condition"), part("consequence"), part("alternative"))
        case "if_statement" | "while_statement":
            return ast.If(part("condition"), [part("consequence" if kind[0] == "i" else "body")], [part("alternative")])
        case "switch_statement":
            arms = body.named_children if (body := field("body")) else []
            subject = part("value")
            return _block(subject, *(_arm(subject, arm, depth + 1) for arm in arms))
        case "variable_declarator":
            return _block(*_bindings(field("name"), part("value"), depth))
        case "assignment_expression":
            return ast.NamedExpr(part("left"), part("right"))
        case "field_definition" | "public_field_definition":
            return ast.Assign(
                [ast.Attribute(ast.Name("this"), text_of(field("property") or field("name")))], part("value")
            )
        case "update_expression" | "augmented_assignment_expression":
            return ast.AugAssign(part("argument" if kind[0] == "u" else "left"), ast.Add(), part("right"))
        case "for_in_statement":
            return _block(*_bindings(field("left"), part("right"), depth), part("body"))
        case "return_statement" | "throw_statement" | "continue_statement":
            return ast.Return(next(iter(parts()), None))
        case _ if field("body") and (field("parameters") or field("parameter")):
            return _function(node, depth)
        case _ if kind in _WRAPPERS or kind in ("template_substitution", "satisfies_expression"):
            return next(iter(parts()), _block())
    return _block(*parts())


def _binary(left: Any, sign: str, right: Any) -> ast.AST:
    if sign in _COMPARISONS:
        return ast.Compare(left, [_COMPARISONS[sign]()], [right])
    if sign in _LOGIC:
        return ast.BoolOp(_LOGIC[sign](), [left, right])
    return ast.BinOp(left, _ARITHMETIC.get(sign, ast.Div)(), right)


def _member(node: Node, depth: int) -> tuple[Any, Any]:
    if node.type == "pair":
        return _lower(node.child_by_field_name("key"), depth), _lower(node.child_by_field_name("value"), depth)
    return ast.Constant(text_of(node.child_by_field_name("name") or node)[:80]), _lower(node, depth)


def _arm(subject: Any, arm: Node, depth: int) -> Any:
    test = ast.Compare(subject, [ast.Eq()], [_lower(arm.child_by_field_name("value"), depth)])
    # In a block of its own, since one arm's `return` says nothing about the next.
    return _block(ast.If(test, [_lower(one, depth) for one in arm.children_by_field_name("body")], []))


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


def _function(node: Node, depth: int) -> ast.AST:
    field = node.child_by_field_name
    listed = field("parameters")
    patterns = listed.named_children if listed else [field("parameter")]
    names = [f"${number}" for number in range(len(patterns))]
    body: list[Any] = [
        binding
        for name, pattern in zip(names, patterns, strict=True)
        for binding in _bindings(pattern, ast.Name(name), depth)
    ]
    code = _lower(inner := field("body"), depth + 1)
    body.append(code if inner and inner.type == "statement_block" else ast.Return(code))
    arguments = ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])
    return ast.FunctionDef(text_of(field("name")), arguments, body, [], None, None)

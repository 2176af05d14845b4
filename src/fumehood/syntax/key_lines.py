"""The line on which each key of a JSON or TOML document stands. `parse_yaml` gives those of YAML.

tree-sitter's grammar of YAML is of no use here: it crashes the process on about 250 levels of nesting.
"""

import contextlib
import re
from collections.abc import Iterator
from typing import Literal

import tree_sitter_toml
from tree_sitter import Language, Node

from fumehood.syntax.data import DEEPEST_KEY, Keys
from fumehood.syntax.grammars import TangledError, parse
from fumehood.syntax.javascript import syntax_tree, text_of

_TOML = Language(tree_sitter_toml.language())
# Each of these may add a node to the tree, which takes up to a kilobyte. Long strings cost next to nothing.
_SIGNS = {"json": ",[{=.\\/#", "toml": ",[{=.\\#\"'\n"}
_MOST_SIGNS = 500_000
# The grammar of JavaScript ends a comment at these, and would read the rest of it as code.
_ENDS_A_COMMENT = re.compile("[\0\u2028\u2029]")


def key_lines(text: str, syntax: Literal["json", "toml"]) -> dict[Keys, int]:
    """In JSON the items of a list have lines too. A text that is too costly to read has none."""
    if sum(map(text.count, _SIGNS[syntax])) > _MOST_SIGNS:
        return {}
    lines: dict[Keys, int] = {}
    with contextlib.suppress(TangledError, RecursionError):
        if syntax == "toml":
            for keys, node in _toml_keys(parse(_TOML, f"{text}\n".encode()), ()):
                for depth in range(1, min(len(keys), DEEPEST_KEY) + 1):
                    lines.setdefault(keys[:depth], _line(node))
        else:
            # Comments, trailing commas and the rest of JSON5 are all JavaScript. Of a repeated key, the last counts.
            root = syntax_tree(f"({_ENDS_A_COMMENT.sub(' ', text)}\n)".encode(), "javascript")
            lines = {keys: _line(node) for keys, node in _json_keys(root, ())}
    return lines


def without_lines(path: str) -> tuple[str, str]:
    """For the report, if a file with keys got no lines: what was left out, and why."""
    return f"the line numbers of {path}", "it is too large or tangled, so its entries are shown at line 1"


def _json_keys(node: Node, above: Keys) -> Iterator[tuple[Keys, Node]]:
    if len(above) == DEEPEST_KEY:
        return
    for index, child in enumerate(_children(node)):
        if node.type in ("program", "expression_statement", "parenthesized_expression"):
            yield from _json_keys(child, above)
        elif node.type == "array":
            yield (*above, index), child
            yield from _json_keys(child, (*above, index))
        elif child.type == "pair" and (value := child.child_by_field_name("value")):
            name = _name(child.children[0]).replace("\\\\", "\\").replace("\\/", "/")
            yield (*above, name), child
            yield from _json_keys(value, (*above, name))


def _toml_keys(node: Node, above: Keys) -> Iterator[tuple[Keys, Node]]:
    for child in node.named_children:
        if child.type in ("pair", "table", "table_array_element"):
            keys = (*above, *_dotted(child.named_children[0]))
            yield keys, child
            yield from _toml_keys(child, keys)


def _dotted(key: Node) -> list[str]:
    if key.type == "dotted_key":
        return [name for part in key.named_children for name in _dotted(part)]
    return [_name(key)]


def _children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _name(key: Node) -> str:
    return text_of(key).strip("\"'")


def _line(node: Node) -> int:
    return node.start_point[0] + 1

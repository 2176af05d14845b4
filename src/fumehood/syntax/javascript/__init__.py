"""JavaScript and TypeScript: the grammars, and a source's strings, comments and imports.

`as_python` rewrites a whole file as Python's syntax tree, so that one analysis serves both languages. `outline` does
so for chosen expressions of a file that is too large for that. `statements` says which pieces can be cut out.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Query

from fumehood.syntax.grammars import captures, parse

TYPESCRIPT_SUFFIXES = (".ts", ".mts", ".cts", ".tsx")
NODE_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", *TYPESCRIPT_SUFFIXES)

_GRAMMARS = {
    "javascript": Language(tree_sitter_javascript.language()),
    "typescript": Language(tree_sitter_typescript.language_typescript()),
    "tsx": Language(tree_sitter_typescript.language_tsx()),
}
_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]{1,5})\}|(.))", re.DOTALL)
_ESCAPED_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
# It only looks ahead, or the quote that closes "from" would take a real import after it for a string.
_IMPORT = re.compile(r"""(?:\b(?:require|import) ?\( ?|\bfrom ?|\bimport ?)(?=(["'])([^"'\n\0]{1,500})\1)""")


class Text(NamedTuple):
    """A string or a comment, with its marks. The offsets are in bytes."""

    start: int
    end: int
    is_comment: bool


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
    found = captures(compiled_query("[(string) (template_string) (comment)] @text", "javascript"), root)
    return [Text(*one.byte_range, one.type == "comment") for one in in_order(found.get("text", []))], not root.has_error


def unescaped(text: str, letters: Mapping[str, str] = _ESCAPED_LETTERS) -> str:
    """`letters` are those that mean something else after a backslash."""

    def character(found: re.Match[str]) -> str:
        digits = found[1] or found[2] or found[3]
        return chr(int(digits, 16)) if digits else letters.get(found[4], found[4])

    return _ESCAPE.sub(character, text)


def imported_by(source: str) -> Iterator[str]:
    """The modules that it names, as it writes them. It goes by the text, so broken code and comments count too."""
    return (found[2] for found in _IMPORT.finditer(source))

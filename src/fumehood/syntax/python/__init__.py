"""Python source, and questions about its syntax tree. `javascript.as_python` makes the same kind of tree."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
NamedFunction = ast.FunctionDef | ast.AsyncFunctionDef
PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
"""What broken or hostile source raises, in any of the languages."""
PYTHON_SUFFIXES = (".py",)
_MOST_CHARACTERS = 1 << 20


class Import(NamedTuple):
    line: int
    name: str
    package: str = ""
    """What follows `from`, without its leading dots."""
    level: int = 0
    """The number of those dots."""

    @property
    def dotted(self) -> str:
        return f"{self.package}.{self.name}".removeprefix(".")


def python_tree(source: str | bytes) -> ast.Module:
    """Raises one of `PARSE_ERRORS`. Bytes are read in the encoding that they declare."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def parse_python(source: str) -> ast.Module:
    """What does not parse counts as empty."""
    try:
        return python_tree(source if len(source) <= _MOST_CHARACTERS else "")
    except PARSE_ERRORS:
        return ast.Module([], [])


def imports_among(nodes: Iterable[ast.AST]) -> Iterator[Import]:
    for node in nodes:
        match node:
            case ast.Import(names=names):
                yield from (Import(node.lineno, one.name) for one in names)
            case ast.ImportFrom(module=package, names=names, level=level):
                yield from (Import(node.lineno, one.name, package or "", level) for one in names)


def last_word(node: ast.AST) -> str:
    """What a name, an attribute or a constant key is called."""
    match node:
        case ast.Name(id=word) | ast.Attribute(attr=word) | ast.Subscript(slice=ast.Constant(value=str(word))):
            return word
    return ""


def receiver_of(call: ast.Call) -> ast.expr | None:
    """`a`, in `a.b()`."""
    return call.func.value if isinstance(call.func, ast.Attribute) else None

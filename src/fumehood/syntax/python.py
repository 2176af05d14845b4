"""Python source: questions about its syntax tree, and the pieces that can be cut out of it."""

import ast
import codecs
import io
import itertools
import re
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fumehood.syntax.pieces import NEXT_HASH_COMMENT, Member, Piece, Span, Statement, Texts

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
NamedFunction = ast.FunctionDef | ast.AsyncFunctionDef
PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
"""What broken or hostile source raises, in any of the languages."""
PYTHON_SUFFIXES = (".py",)
_MOST_CHARACTERS = 1 << 20

_ACTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.With, ast.AsyncWith, ast.Assert, ast.Raise)
_STRING = rb'''(?s:(?P<quote>"""|\'\'\'|"|')(?P<inside>(?:\\.|(?!(?P=quote))[^\\])*)(?P=quote))'''
_STRING_OR_COMMENT = re.compile(_STRING + rb"|#(?P<comment>[^\r\n]*)")
_NEXT_STRING = re.compile(rb"""["'](?:[\s\\]|#[^\n]*+)*+[fFrRuU]{0,2}["']""")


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


def python_pieces(source: bytes) -> Iterator[Piece]:
    tree = python_tree(source)
    yield from _Source(source).pieces(tree, "")
    comments = [one.span("comment") for one in _STRING_OR_COMMENT.finditer(source) if one["comment"]]
    yield Texts(comments, NEXT_HASH_COMMENT)


class _Source:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
        self._lines = (text := source.removeprefix(codecs.BOM_UTF8)).splitlines(keepends=True)
        self._starts = list(itertools.accumulate(map(len, self._lines), initial=len(source) - len(text)))

    def pieces(self, node: ast.AST, within: str) -> Iterator[Piece]:
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            literals = _STRING_OR_COMMENT.finditer(self._source, *self._span(node))
            yield Texts([one.span("inside") for one in literals if one["quote"]], _NEXT_STRING)
            return
        match node:
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.If(test=head) | ast.While(test=head) | ast.For(iter=head) | ast.Match(subject=head):
                if any(isinstance(one, ast.Call) for one in ast.walk(head)):
                    stand_in = b"()" if isinstance(node, ast.For) else b"(False)"
                    yield self._statement(head, stand_in, within)._replace(governs=self._span(node)[1])
            case ast.Lambda(body=ast.Call() as body):
                yield self._statement(body, b"None", within)._replace(is_body=True)
            case _ if isinstance(node, _ACTS):
                yield self._statement(node, b"pass", within)
        for key, value in zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ():
            if isinstance(key, ast.Constant) and isinstance(value, ast.Dict):
                yield Member((self._span(key)[0], self._span(value)[1]), str(key.value))
        within = node.name if isinstance(node, NamedFunction) else within
        for child in ast.iter_child_nodes(node):
            yield from self.pieces(child, within)

    def _statement(self, node: ast.stmt | ast.expr, stand_in: bytes, within: str) -> Statement:
        stored = (one for one in ast.walk(node) if isinstance(getattr(one, "ctx", None), ast.Store))
        names = frozenset(getattr(one, "id", None) or getattr(one, "attr", "") for one in stored)
        return Statement(self._span(node), stand_in, within, names)

    def _span(self, node: ast.stmt | ast.expr) -> Span:
        last = node.end_lineno or node.lineno
        return self._offset(node.lineno, node.col_offset), self._offset(last, node.end_col_offset or 0)

    def _offset(self, line: int, column: int) -> int:
        """The parser counts columns in UTF-8, whatever the file's encoding is."""
        if not self._encoding.startswith("utf-8"):
            before = self._lines[line - 1].decode(self._encoding).encode()[:column]
            column = len(before.decode().encode(self._encoding))
        return self._starts[line - 1] + column

"""Python's statements, and what can stand in for each that is cut out."""

import ast
import codecs
import io
import itertools
import re
import tokenize
from collections.abc import Iterator

from fumehood.syntax.pieces import NEXT_HASH_COMMENT, Member, Piece, Span, Statement, Texts
from fumehood.syntax.python import NamedFunction, python_tree

_ACTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.With, ast.AsyncWith, ast.Assert, ast.Raise)
_STRING = rb'''(?s:(?P<quote>"""|\'\'\'|"|')(?P<inside>(?:\\.|(?!(?P=quote))[^\\])*)(?P=quote))'''
_STRING_OR_COMMENT = re.compile(_STRING + rb"|#(?P<comment>[^\r\n]*)")
_NEXT_STRING = re.compile(rb"""["'](?:[\s\\]|#[^\n]*+)*+[fFrRuU]{0,2}["']""")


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

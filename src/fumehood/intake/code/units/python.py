"""Python's statements."""

import ast
import codecs
import io
import itertools
import re
import tokenize
from collections.abc import Iterator

from fumehood.intake.code.units.prose import sentences_in
from fumehood.intake.code.units.unit import Span, Unit, parameter_at, unit_at
from fumehood.model.artifact import File
from fumehood.syntax.python import NamedFunction, python_tree

_ACTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.With, ast.AsyncWith, ast.Assert, ast.Raise)
_STRING = rb'''(?s:(?P<quote>"""|\'\'\'|"|')(?P<inside>(?:\\.|(?!(?P=quote))[^\\])*)(?P=quote))'''
_STRING_OR_COMMENT = re.compile(_STRING + rb"|#(?P<comment>[^\r\n]*)")
_NEXT_STRING = re.compile(rb"""["'](?:[\s\\]|#[^\n]*+)*+[fFrRuU]{0,2}["']""")
_NEXT_COMMENT = re.compile(rb"\r?\n[ \t]*#")


def units(file: File) -> Iterator[Unit]:
    tree = python_tree(file.content)
    yield from _Source(file).units(tree, "")
    comments = [one.span("comment") for one in _STRING_OR_COMMENT.finditer(file.content) if one["comment"]]
    yield from sentences_in(file, comments, _NEXT_COMMENT)


class _Source:
    def __init__(self, file: File) -> None:
        self._file = file
        self._encoding = tokenize.detect_encoding(io.BytesIO(file.content).readline)[0]
        self._lines = (text := file.content.removeprefix(codecs.BOM_UTF8)).splitlines(keepends=True)
        self._starts = list(itertools.accumulate(map(len, self._lines), initial=len(file.content) - len(text)))

    def units(self, node: ast.AST, within: str) -> Iterator[Unit]:
        file = self._file
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            literals = _STRING_OR_COMMENT.finditer(file.content, *self._span(node))
            yield from sentences_in(file, [one.span("inside") for one in literals if one["quote"]], _NEXT_STRING)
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
                yield parameter_at(file, str(key.value), self._span(key)[0], self._span(value)[1])
        within = node.name if isinstance(node, NamedFunction) else within
        for child in ast.iter_child_nodes(node):
            yield from self.units(child, within)

    def _statement(self, node: ast.stmt | ast.expr, stand_in: bytes, within: str) -> Unit:
        stored = (one for one in ast.walk(node) if isinstance(getattr(one, "ctx", None), ast.Store))
        names = frozenset(getattr(one, "id", None) or getattr(one, "attr", "") for one in stored)
        unit = unit_at("statement", self._file, *self._span(node))
        return unit._replace(stand_in=stand_in, within=within, defines=names)

    def _span(self, node: ast.stmt | ast.expr) -> Span:
        last = node.end_lineno or node.lineno
        return self._offset(node.lineno, node.col_offset), self._offset(last, node.end_col_offset or 0)

    def _offset(self, line: int, column: int) -> int:
        """The parser counts columns in UTF-8, whatever the file's encoding is."""
        if not self._encoding.startswith("utf-8"):
            before = self._lines[line - 1].decode(self._encoding).encode()[:column]
            column = len(before.decode().encode(self._encoding))
        return self._starts[line - 1] + column

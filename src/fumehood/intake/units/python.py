"""Python's statements."""

import ast
import itertools
import re
import warnings
from collections.abc import Iterator

from fumehood.intake.units.prose import sentences
from fumehood.intake.units.unit import Unit, parameter_at, unit_at
from fumehood.model.artifact import File

_ACTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.With, ast.AsyncWith)
_STRING = re.compile(rb'''(?s)(?P<quote>"""|\'\'\'|"|')(?P<inside>(?:\\.|(?!(?P=quote)).)*)(?P=quote)''')


def units(file: File) -> Iterator[Unit]:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(file.content)
    starts = [0, *itertools.accumulate(map(len, file.content.splitlines(keepends=True)))]

    def span(node: ast.stmt | ast.expr) -> tuple[int, int]:
        last = node.end_lineno or node.lineno
        return starts[node.lineno - 1] + node.col_offset, starts[last - 1] + (node.end_col_offset or 0)

    def walk(node: ast.AST, within: str) -> Iterator[Unit]:
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            for literal in _STRING.finditer(file.content, *span(node)):
                yield from sentences(file, *literal.span("inside"))
            return
        if isinstance(node, _ACTS) and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            stored = (one for one in ast.walk(node) if isinstance(getattr(one, "ctx", None), ast.Store))
            names = frozenset(getattr(one, "id", None) or getattr(one, "attr", "") for one in stored)
            yield unit_at("statement", file, *span(node))._replace(stand_in=b"pass", within=within, defines=names)
        for key, value in zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ():
            if isinstance(key, ast.Constant) and isinstance(value, ast.Dict):
                yield parameter_at(file, str(key.value), span(key)[0], span(value)[1])
        for child in ast.iter_child_nodes(node):
            yield from walk(child, node.name if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else within)

    return walk(tree, "")

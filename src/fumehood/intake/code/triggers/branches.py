"""Walks the code, and notes for each test what must hold on the way to it."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fumehood.intake.code.triggers.comparisons import ANYHOW, Comparisons, Ways, together
from fumehood.intake.code.triggers.values import Values, readings
from fumehood.model.triggers import Trigger
from fumehood.syntax.python import Function, last_word

_MOST_TRIGGERS = 40_000
_ONLY_LOOKS = frozenset("bool Boolean any all str String print log error debug includes has test".split())


class _Place(NamedTuple):
    path: str
    near: tuple[str, ...] = ()
    ways: Ways = ANYHOW

    def within(self, name: str) -> "_Place":
        return self._replace(near=(*self.near[-3:], name[:80])) if name else self


class Branches:
    def __init__(self, values: Values) -> None:
        self._values = values
        self._comparisons = Comparisons(values)
        self._found: dict[Trigger, None] = {}
        self._used: set[str] = set()
        """Variables whose value goes somewhere. Such a one is an address, a path or a key, and no switch."""
        self._walked: set[ast.AST] = set()

    def triggers(self) -> Iterator[Trigger]:
        for trigger in self._found:
            clues = tuple(one for one in trigger.clues if one.relation != "is_set" or one.names[0] not in self._used)
            if clues:
                yield trigger._replace(clues=clues)

    def walk(self, tree: ast.AST, path: str) -> None:
        self._visit(tree, _Place(path))

    def _note(self, test: ast.AST, wanted: bool, place: _Place) -> _Place:
        ways = self._comparisons.ways(test, wanted)
        if ways == ANYHOW or len(self._found) > _MOST_TRIGGERS:
            return place
        joined = together(place.ways, ways)
        self._found |= {Trigger(way, place.path, place.near): None for way in joined if way}
        return place._replace(ways=joined[:8])

    def _visit_all(self, nodes: Iterable[ast.AST], place: _Place) -> None:
        for node in nodes:
            self._visit(node, place)
            if isinstance(node, ast.If) and _leaves(node.body):
                place = self._note(node.test, False, place)

    def _visit(self, node: ast.AST, place: _Place) -> None:
        if isinstance(node, ast.Name | ast.Constant) or node in self._walked:
            return
        self._walked.add(node)
        match node:
            case ast.If() | ast.IfExp() | ast.While():
                self._visit(node.test, place)
                for wanted, branch in ((True, node.body), (False, node.orelse)):
                    inner = self._note(node.test, wanted, place)
                    self._visit_all(branch if isinstance(branch, list) else [branch], inner)
                return
            case ast.Match(subject=subject, cases=cases):
                for case in cases:
                    test = ast.Compare(subject, [ast.Eq()], [ast.List(_options(subject, case.pattern))])
                    self._visit(case, self._note(test, True, place))
                return
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                place = place.within(name)
            case ast.Compare() | ast.BoolOp(op=ast.And()):
                self._note(node, True, place)
            case ast.Subscript(value=table, slice=key):
                self._dispatch(table, key, place)
            case ast.Call():
                place = self._call(node, place)
            case ast.JoinedStr() | ast.BinOp():
                self._use([node])
            case ast.Dict(values=values):
                self._use(values)
        self._visit_all(ast.iter_child_nodes(node), place)

    def _call(self, call: ast.Call, place: _Place) -> _Place:
        if not readings(self._values.of(call), "variable"):
            self._note(call, True, place)
        if last_word(call.func) not in _ONLY_LOOKS and not self._values.scopes.called(call):
            self._use([*call.args, *(one.value for one in call.keywords)])
        if isinstance(call.func, ast.Attribute) and call.func.attr == "get" and call.args:
            self._dispatch(call.func.value, call.args[0], place)
        match call.args:
            case [ast.Constant(value=str(name)), _, *_]:
                return place.within(name)
        return place

    def _dispatch(self, table: ast.expr, key: ast.expr, place: _Place) -> None:
        """A look-up in a table of functions is a branch for each of its keys."""
        if not isinstance(key, ast.Constant):
            tables = (one for one in self._values.of(table) if isinstance(one, ast.Dict))
            if any(self._is_function(value) for one in tables for value in one.values[:20]):
                self._note(ast.Compare(key, [ast.Eq()], [table]), True, place)

    def _is_function(self, node: ast.AST) -> bool:
        meant = (node, *self._values.scopes.lookup(node)[1])
        return any(isinstance(one, Function) for one in meant)

    def _use(self, nodes: Iterable[ast.AST]) -> None:
        self._used.update(one.name for node in nodes for one in readings(self._values.of(node), "variable"))


def _options(subject: ast.expr, pattern: ast.pattern) -> list[ast.expr]:
    """The texts that match. A pattern for the pieces of a split text is joined again."""
    match subject, pattern:
        case ast.Call(func=ast.Attribute(attr="split"), args=given), ast.MatchSequence(patterns=pieces):
            separator = next((str(one.value) for one in given[:1] if isinstance(one, ast.Constant)), " ")
            firsts = (next(iter(_options(ast.Name(""), piece)), None) for piece in pieces)
            return [ast.Constant(separator.join(str(getattr(one, "value", "main")) for one in firsts))]
        case _, ast.MatchOr(patterns=choices):
            return [one for choice in choices for one in _options(subject, choice)]
    return [one.value for one in ast.walk(pattern) if isinstance(one, ast.MatchValue)]


def _leaves(body: list[ast.stmt]) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.Module):
        return _leaves(last.body)
    return isinstance(last, ast.Return | ast.Raise | ast.Continue)

"""Walks the code, and notes for each test what must hold on the way to it."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fumehood.intake.harvest.comparisons import ANYHOW, Comparisons, Ways, together
from fumehood.intake.harvest.scopes import last_word
from fumehood.intake.harvest.values import Values, readings
from fumehood.model.triggers import Trigger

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
                    options = [one.value for one in ast.walk(case.pattern) if isinstance(one, ast.MatchValue)]
                    test = ast.Compare(subject, [ast.Eq()], [ast.List(options)])
                    self._visit(case, self._note(test, True, place))
                return
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                place = place.within(name)
            case ast.Compare() | ast.BoolOp(op=ast.And()):
                self._note(node, True, place)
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
        match call.args:
            case [ast.Constant(value=str(name)), _, *_]:
                return place.within(name)
        return place

    def _use(self, nodes: Iterable[ast.AST]) -> None:
        self._used.update(one.name for node in nodes for one in readings(self._values.of(node), "variable"))


def _leaves(body: list[ast.stmt]) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.Module):
        return _leaves(last.body)
    return isinstance(last, ast.Return | ast.Raise | ast.Continue)

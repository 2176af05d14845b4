"""What an expression may be: constants, and readings of the input or the surroundings."""

import ast
import itertools
from collections.abc import Iterable, Sequence

from fumehood.intake.code.scopes import Scope, Scopes
from fumehood.intake.code.triggers.known_calls import CLOCK_PARTS, NOW, WITHOUT_ARGUMENTS, Reading, computed
from fumehood.syntax.python import last_word, receiver_of

Given = dict[tuple[Scope, str], list[object]]
"""The arguments of the calls that are being followed."""

_MOST_VALUES, _MOST_READINGS, _LONGEST, _DEEPEST = 200, 24, 2000, 24
_EFFORT, _EFFORT_FOR_ONE = 1_500_000, 1500
_ENVIRONMENT = Reading("environment")


def readings(values: Iterable[object], *kinds: str) -> list[Reading]:
    return [one for one in values if isinstance(one, Reading) and one.of in kinds]


def constants(values: Iterable[object]) -> list[str | float]:
    """A table counts as its keys."""
    keys = (one.keys if isinstance(one, ast.Dict) else [one] for one in values)
    plain = (getattr(key, "value", key) for key in itertools.chain.from_iterable(keys))
    return [one for one in plain if isinstance(one, str | float)][:_MOST_VALUES]


class Values:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self._known: dict[ast.AST, list[object]] = {}
        self._open: set[ast.AST] = set()
        self._effort, self._floor = _EFFORT, 0

    def of(self, node: ast.AST) -> list[object]:
        self._floor = max(0, self._effort - _EFFORT_FOR_ONE)
        return self._of(node, {})

    def _of(self, node: ast.AST, given: Given) -> list[object]:
        if not given and node in self._known:
            return self._known[node]
        if node in self._open or len(self._open) > _DEEPEST or self._effort <= self._floor:
            return []
        self._effort -= 1
        self._open.add(node)
        try:
            found = self._work_out(node, given)
        finally:
            self._open.discard(node)
        plain = [one for one in found if not isinstance(one, str) or len(one) <= _LONGEST]
        unknown = dict.fromkeys(one for one in plain if isinstance(one, Reading))
        values = [one for one in plain if not isinstance(one, Reading)][:_MOST_VALUES] + [*unknown][:_MOST_READINGS]
        if not given:
            self._known[node] = values
        return values

    def _all(self, nodes: Iterable[ast.AST], given: Given) -> list[object]:
        return [value for node in itertools.islice(nodes, _MOST_VALUES) for value in self._of(node, given)]

    def _work_out(self, node: ast.AST, given: Given) -> Sequence[object]:
        match node:
            case ast.Constant(value=bool() | None):
                return []
            case ast.Constant(value=int(number) | float(number)):
                return [float(number)] if abs(number) < 1e18 else []
            case ast.Constant(value=str(text)):
                return [text]
            case ast.Constant(value=bytes(data)):
                return [data.decode(errors="replace")]
            case ast.Dict():
                return [node]
            case ast.Name(id="environ") | ast.Attribute(attr="environ"):
                return [_ENVIRONMENT]
            case ast.Attribute(value=base, attr="env") if "process" in last_word(base):
                return [_ENVIRONMENT]
            case ast.Name(id=name):
                return self._named(node, name, given)
            case ast.Attribute(value=base, attr=name):
                members = self._member(self._of(base, given), name, given)
                return [*self._all(self.scopes.lookup(node)[1], given), *members]
            case ast.Subscript(value=base, slice=ast.Slice(step=ast.UnaryOp())):
                return [one[::-1] if isinstance(one, str) else one for one in self._of(base, given)]
            case ast.Subscript(value=base, slice=key):
                return self._indexed(self._of(base, given), self._of(key, given), given)
            case ast.Call():
                return self._call(node, given)
            case ast.BinOp(left=left, op=sign, right=right):
                return _combined(self._of(left, given), sign, self._of(right, given))
            case ast.JoinedStr(values=pieces):
                joined: list[object] = [""]
                for piece in pieces:
                    joined = _combined(joined, ast.Add(), self._of(piece, given))
                return joined
            case ast.UnaryOp(op=ast.USub(), operand=inner):
                return [-one for one in self._of(inner, given) if isinstance(one, float)]
            case ast.List() | ast.Tuple() | ast.Set():
                return self._all(node.elts, given)
            case ast.AugAssign(target=counter):
                return self._of(counter, given)
            case ast.BoolOp(op=ast.Or(), values=choices):
                return self._all(choices, given)
            case ast.IfExp():
                return self._all((node.body, node.orelse), given)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return self._of(node.elt, given)
            case ast.Await() | ast.Starred() | ast.FormattedValue() | ast.NamedExpr():
                return self._of(node.value, given)
        return []

    def _named(self, node: ast.AST, name: str, given: Given) -> list[object]:
        scope, bound = self.scopes.lookup(node)
        if scope and (scope, name) in given:
            return given[scope, name]
        values = self._all(bound, given)
        is_open = not values or readings(values, "input") or (scope and name in scope.parameters)
        return [Reading("input", name), *values] if is_open or name in self.scopes.counters else values

    def _member(self, bases: list[object], name: str, given: Given) -> list[object]:
        if _ENVIRONMENT in bases:
            return ["~" if name == "HOME" else Reading("variable", name)]
        if NOW in bases:
            return [CLOCK_PARTS.get(name, NOW)]
        if name == "length":
            return [Reading("length", one.name) for one in readings(bases, "input")]
        tables = (table for table in bases if isinstance(table, ast.Dict))
        pairs = (pair for table in tables for pair in zip(table.keys[:_MOST_VALUES], table.values, strict=False))
        found = self._all((value for key, value in pairs if getattr(key, "value", None) == name), given)
        if found and name not in self.scopes.counters and not readings(bases, "input"):
            return found
        return [Reading("input", name), *found, *readings(bases, "input", "host")]

    def _indexed(self, bases: list[object], keys: list[object], given: Given) -> list[object]:
        names = [key for key in keys if isinstance(key, str)][:20]
        return [one for name in names for one in self._member(bases, name, given)] if names else bases

    def _call(self, call: ast.Call, given: Given) -> list[object]:
        function = last_word(call.func)
        receiver = self._of(owner, given) if (owner := receiver_of(call)) else []
        arguments = [self._of(one, given) for one in call.args[:_MOST_VALUES]]
        first = arguments[0] if arguments else []
        if function == "getenv" or (function == "get" and first):
            return self._indexed([_ENVIRONMENT] if function == "getenv" else receiver, first, given)
        if function == "strftime" and (NOW in receiver or last_word(getattr(call.func, "value", call)) == "time"):
            return [Reading("clock", form) for form in first if isinstance(form, str)]
        if NOW in receiver:
            return [CLOCK_PARTS.get(function, NOW)]
        if function in WITHOUT_ARGUMENTS and (not arguments or function == "now") and not self.scopes.called(call):
            return [WITHOUT_ARGUMENTS[function]]
        if function == "len":
            return [Reading("length", one.name) for one in readings(first, "input")]
        results = computed(function, receiver, arguments)
        for scope in self.scopes.called(call)[:2]:
            passed = {(scope, name): values for name, values in zip(scope.parameters, arguments, strict=False)}
            results += self._all(scope.returns[:8], given | passed)
        # Whatever is made of an input or a setting is still taken for it.
        sources = [*receiver, *first] if not results or readings(results, "input") else receiver
        carried = readings(sources, "variable", "clock", "host", "length") or readings(sources, "input")
        return results if constants(results) and function in ("join", "from") else [*results, *carried]


def _combined(left: list[object], sign: ast.operator, right: list[object]) -> list[object]:
    found: list[object] = []
    for one, other in itertools.islice(itertools.product(left, right), _MOST_VALUES):
        if isinstance(one, str) and isinstance(other, str) and isinstance(sign, ast.Add | ast.Div):
            found.append(one + other if isinstance(sign, ast.Add) else f"{one}/{other}")
        elif isinstance(one, float) and isinstance(other, float) and isinstance(sign, ast.Add | ast.Mult):
            found.append(min(max(one + other if isinstance(sign, ast.Add) else one * other, -1e18), 1e18))
    unknown = readings((*left, *right), "input", "length", "variable", "clock")
    return [*found, *unknown]

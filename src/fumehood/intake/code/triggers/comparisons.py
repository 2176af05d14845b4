"""Turns a test into the clues that would make it come out one way."""

import ast
import itertools
from collections.abc import Iterator, Sequence

from fumehood.intake.code.triggers.values import Reading, Values, constants, readings
from fumehood.model.triggers import Clue, Relation, Subject
from fumehood.syntax.python import Function, last_word, receiver_of

Ways = list[tuple[Clue, ...]]
"""Any one of them will do. A way with no clue is taken to hold already."""

ANYHOW: Ways = [()]
_MOST_WAYS, _MOST_CLUES, _DEEPEST = 200, 8, 12
_METHODS: dict[str, Relation] = {
    **dict.fromkeys(("startswith", "startsWith"), "starts"),
    **dict.fromkeys(("endswith", "endsWith"), "ends"),
    **dict.fromkeys(("includes", "indexOf", "find", "count", "has", "contains", "intersection"), "holds"),
    **dict.fromkeys(("compare_digest", "timingSafeEqual", "localeCompare"), "is"),
}
_PATTERNS = {"search": "{}", "test": "{}", "exec": "{}", "findall": "{}", "match": "{}", "fullmatch": "^(?:{})$"}
_EXISTENCE: dict[str, Subject] = {
    **dict.fromkeys(("exists", "existsSync", "isfile", "is_file", "access", "accessSync"), "file"),
    **dict.fromkeys(("isdir", "is_dir"), "folder"),
}
_OPPOSITE = {ast.Gt: ast.LtE, ast.GtE: ast.Lt, ast.Lt: ast.GtE, ast.LtE: ast.Gt}
_MIRRORED = {ast.Gt: ast.Lt, ast.GtE: ast.LtE, ast.Lt: ast.Gt, ast.LtE: ast.GtE}
_BOUNDS: dict[type, tuple[Relation, int]] = {
    ast.Gt: ("at_least", 1),
    ast.GtE: ("at_least", 0),
    ast.Lt: ("at_most", -1),
    ast.LtE: ("at_most", 0),
}


def together(first: Ways, second: Ways) -> Ways:
    """Each way of either is kept, but not each pair."""
    pairs = (*((first[0], way) for way in second), *((way, second[0]) for way in first[1:8]))
    return [tuple(dict.fromkeys(one + other))[-_MOST_CLUES:] for one, other in pairs][:_MOST_WAYS]


class Comparisons:
    def __init__(self, values: Values) -> None:
        self._values = values
        self._known: dict[tuple[ast.AST, bool], Ways] = {}

    def ways(self, test: ast.AST, wanted: bool, depth: int = 0) -> Ways:
        if (test, wanted) not in self._known:
            self._known[test, wanted] = ANYHOW  # For a test that leads back to itself.
            if depth < _DEEPEST:
                self._known[test, wanted] = [*dict.fromkeys(self._ways(test, wanted, depth + 1))][:_MOST_WAYS] or ANYHOW
        return self._known[test, wanted]

    def _ways(self, test: ast.AST, wanted: bool, depth: int) -> Ways:
        def any_of(tests: Sequence[ast.AST]) -> Ways:
            return [way for one in tests[:_MOST_WAYS] for way in self.ways(one, wanted, depth) if way]

        match test:
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                return self.ways(inner, not wanted, depth)
            case ast.BoolOp(op=sign, values=parts) if isinstance(sign, ast.And) != wanted:
                return any_of(parts)
            case ast.BoolOp(values=parts):
                return self._all_of(parts, wanted, depth)
            case ast.Compare(left=ast.Tuple(elts=these), ops=[sign], comparators=[ast.Tuple(elts=those)]):
                pairs = [ast.Compare(one, [sign], [other]) for one, other in zip(these, those, strict=False)]
                return self._all_of(pairs, wanted, depth)
            case ast.Compare(left=left, ops=[sign], comparators=[right]):
                return self._compared(left, type(sign), right, wanted, depth)
            case ast.Compare(left=left, ops=signs, comparators=rest):
                links = zip((left, *rest), signs, rest, strict=False)
                chain = ast.BoolOp(ast.And(), [ast.Compare(one, [sign], [other]) for one, sign, other in links])
                return self.ways(chain, wanted, depth)
            case ast.BinOp(left=left, op=ast.BitAnd(), right=right):
                return self._overlapping(left, right) if wanted else []
            case ast.Call(
                func=ast.Attribute(value=left, attr="isdisjoint" | "issubset" | "issuperset" as how), args=[right]
            ):
                return self._overlapping(left, right) if wanted != (how == "isdisjoint") else []
            case ast.Call(args=[ast.GeneratorExp() | ast.ListComp() as each]):
                return any_of([each.elt])
            case ast.Call():
                scopes = self._values.scopes
                callbacks = (scopes.of[one] for one in test.args if isinstance(one, Function))
                inner_scopes = [*scopes.called(test), *callbacks]
                own: Ways = [(clue,) for clue in self._called(test)] if wanted else []
                is_cast = last_word(test.func) in ("bool", "Boolean")
                return own or any_of(test.args if is_cast else [one for scope in inner_scopes for one in scope.returns])
            case ast.NamedExpr(value=inner):
                return any_of([inner])
        return any_of(self._values.scopes.lookup(test)[1]) or (self._switches(test) if wanted else [])

    def _all_of(self, tests: Sequence[ast.AST], wanted: bool, depth: int) -> Ways:
        found = ANYHOW
        for test in tests[:_MOST_WAYS]:
            found = together(found, self.ways(test, wanted, depth))
        return found

    def _overlapping(self, left: ast.AST, right: ast.AST) -> Ways:
        these, those = ([one for one in self._values.of(side) if not isinstance(one, float)] for side in (left, right))
        return [(one,) for one in (*self._clues(these, those, "holds"), *self._clues(those, these, "holds"))]

    def _switches(self, test: ast.AST) -> Ways:
        return [(Clue("variable", (one.name,), "is_set", "1"),) for one in readings(self._values.of(test), "variable")]

    def _compared(self, left: ast.AST, sign: type[ast.cmpop], right: ast.AST, wanted: bool, depth: int) -> Ways:
        these, those = self._values.of(left), self._values.of(right)
        equal = wanted != (sign in (ast.NotEq, ast.IsNot, ast.NotIn))
        if isinstance(right, ast.Constant) and (right.value is None or isinstance(right.value, bool)):
            return self.ways(left, equal == bool(right.value), depth)
        if isinstance(left, ast.Call) and last_word(left.func) in _METHODS and those in ([-1.0], [0.0]):
            is_found = (sign in (ast.Gt, ast.GtE, ast.NotEq)) or (sign is ast.Eq and those == [0.0])
            return self.ways(left, is_found == wanted, depth)
        if sign in _BOUNDS:
            sign = sign if wanted else _OPPOSITE[sign]
            clues = [*self._clues(these, those, *_BOUNDS[sign]), *self._clues(those, these, *_BOUNDS[_MIRRORED[sign]])]
        elif not equal:
            return self._switches(left) if those == [""] else []
        elif sign in (ast.In, ast.NotIn):
            clues = [*self._inside(these, those)]
        else:
            clues = [*self._clues(these, those, "is"), *self._clues(those, these, "is")]
        return [(clue,) for clue in clues]

    def _inside(self, needles: list[object], stack: list[object]) -> Iterator[Clue]:
        if readings(stack, "environment"):
            yield from (Clue("variable", (one,), "is_set", "1") for one in needles if isinstance(one, str))
        yield from self._clues(stack, needles, "holds")
        yield from self._clues(needles, stack, "is")

    def _called(self, call: ast.Call) -> Iterator[Clue]:
        function, values = last_word(call.func), self._values
        receiver = values.of(owner) if (owner := receiver_of(call)) else []
        first, second = (*map(values.of, call.args[:2]), [], [])[:2]
        if function in _EXISTENCE:
            paths = (one for one in (first or receiver) if isinstance(one, str))
            yield from (Clue(_EXISTENCE[function], (), "is", path) for path in paths)
        elif function in _PATTERNS:
            compiled = [one.name for one in readings((*receiver, *first), "pattern")]
            form = "^(?:{})" if function == "match" and not readings(first, "pattern") else _PATTERNS[function]
            subject = second or (receiver if readings(first, "pattern") or not compiled else first)
            texts = compiled or [one for one in first if isinstance(one, str)]
            yield from self._clues(subject, [form.format(text) for text in texts], "matches")
        elif _METHODS.get(function) == "holds":
            yield from self._inside(first, receiver)
        elif function in _METHODS:
            subject = [*first, *second] if second and _METHODS[function] == "is" else receiver
            yield from self._clues(subject, [*first, *second], _METHODS[function])
        else:
            yield from (way[0] for way in self._switches(call))

    def _clues(
        self, subject: list[object], others: Sequence[object], relation: Relation, step: int = 0
    ) -> Iterator[Clue]:
        known = readings(subject, "variable", "clock", "host")[:8]
        names = tuple(one.name for one in readings(subject, "length") or readings(subject, "input"))[:12]
        of: Subject = "length" if readings(subject, "length") else "input"
        is_counter = bool(self._values.scopes.counters.intersection(names[:1]))
        for value, reading in itertools.product(dict.fromkeys(constants(others)), known or [Reading("input")]):
            wanted = value + step + reading.shift if isinstance(value, float) else value
            if wanted != "" and reading.of in ("variable", "clock", "host"):
                yield Clue(reading.of, (reading.name,), relation, wanted)
            elif wanted != "" and names:
                yield Clue("count" if is_counter and isinstance(value, float) else of, names, relation, wanted)

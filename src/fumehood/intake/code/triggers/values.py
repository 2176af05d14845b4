"""What an expression may be: constants, and readings of the input or the surroundings."""

import ast
import base64
import codecs
import contextlib
import itertools
import posixpath
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from fumehood.intake.code.scopes import Scope, Scopes
from fumehood.model.triggers import EPOCH, MACHINE
from fumehood.syntax.python import last_word, receiver_of


class Reading(NamedTuple):
    """A value that only a run can know, or a regular expression."""

    of: Literal["input", "length", "variable", "environment", "clock", "host", "pattern"]
    name: str = ""
    shift: int = 0
    """What to add to the program's number for a part of the clock, to get that of `strftime`."""


_NOW = Reading("clock", EPOCH)
_CLOCK_PARTS = {
    word: Reading("clock", form, shift)
    for words, form, shift in (
        ("year tm_year getFullYear getUTCFullYear", "%Y", 0),
        ("month tm_mon", "%m", 0),
        ("getMonth getUTCMonth", "%m", 1),
        ("day tm_mday getDate getUTCDate", "%d", 0),
        ("weekday tm_wday", "%u", 1),
        ("isoweekday", "%u", 0),
        ("getDay getUTCDay", "%w", 0),
        ("hour tm_hour getHours getUTCHours", "%H", 0),
    )
    for word in words.split()
}
_WITHOUT_ARGUMENTS: dict[str, Reading | str] = {
    **dict.fromkeys(("now", "utcnow", "today", "time", "localtime", "gmtime", "Date"), _NOW),
    **dict.fromkeys(("gethostname", "getfqdn", "hostname", "node"), Reading("host", MACHINE)),
    **dict.fromkeys(("getlogin", "userInfo"), Reading("host", "user")),
    **dict.fromkeys(("home", "homedir"), "~"),
    **dict.fromkeys(("cwd", "getcwd"), "."),
    "getuser": Reading("variable", "LOGNAME"),
}
_RECODERS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(
        ("b64decode", "urlsafe_b64decode", "atob", "base64", "base64url"),
        lambda text: base64.urlsafe_b64decode(f"{text}==").decode(),
    ),
    **dict.fromkeys(("fromhex", "unhexlify", "hex"), lambda text: bytes.fromhex(text).decode()),
    **dict.fromkeys(("rot13", "rot_13"), lambda text: codecs.decode(text, "rot13")),
    "b32decode": lambda text: base64.b32decode(text).decode(),
    "b85decode": lambda text: base64.b85decode(text).decode(),
}
_KEEPERS = frozenset(
    "lower upper casefold strip trim toLowerCase toUpperCase toString decode encode str String Set set frozenset list "
    "tuple sorted freeze keys values items Path expanduser resolve escape getTime timestamp date valueOf".split()
)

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
        if _NOW in bases:
            return [_CLOCK_PARTS.get(name, _NOW)]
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
        if function == "strftime" and (_NOW in receiver or last_word(getattr(call.func, "value", call)) == "time"):
            return [Reading("clock", form) for form in first if isinstance(form, str)]
        if _NOW in receiver:
            return [_CLOCK_PARTS.get(function, _NOW)]
        if function in _WITHOUT_ARGUMENTS and (not arguments or function == "now") and not self.scopes.called(call):
            return [_WITHOUT_ARGUMENTS[function]]
        if function == "len":
            return [Reading("length", one.name) for one in readings(first, "input")]
        results = _computed(function, receiver, arguments)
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


def _computed(function: str, receiver: Sequence[object], arguments: Sequence[Sequence[object]]) -> list[object]:
    """What a usual function of either language gives. A collection is the same as its items, here as everywhere."""
    own, first = _texts(receiver), arguments[0] if arguments else []
    texts, leading = _texts(first), [one[0] for one in arguments if one]
    numbers = [one for values in arguments for one in values if isinstance(one, float)]
    coding = next((word for word in (function, *_texts(leading[1:2])) if word in _RECODERS), "")
    with contextlib.suppress(ValueError, OverflowError, TypeError):
        match function:
            case _ if coding:
                return [*map(_RECODERS[coding], texts)]
            case "compile" | "RegExp":
                return [Reading("pattern", text) for text in texts]
            case "chr" | "map":
                return [chr(int(number)) for number in numbers]
            case "fromCharCode" | "fromCodePoint" | "bytes" | "from" if numbers:
                return ["".join(chr(int(number)) for number in numbers)]
            case "split" if own:
                return [*own] if texts == [""] else [*own[0].split(texts[0] if texts else None)]
            case "reverse" | "reversed":
                return [text[::-1] if len(own or texts) == 1 else text for text in reversed(own or texts)]
            case "join" if own and len(arguments) < 2:
                # Python's separator is the receiver, and JavaScript's the argument.
                separator, pieces = (own[0], texts) if len(own) == 1 and len(own[0]) < 2 else ("".join(texts), own)
                return [separator.join(pieces)]
            case "join" | "joinpath" | "resolve" | "Path" if len(pieces := _texts([*own[:1], *leading])) > 1:
                return [posixpath.join(*pieces)] if len(_texts(leading)) == len(arguments) else []
            case "Date" | "parse" | "fromisoformat" | "strptime" if texts:
                return [datetime.fromisoformat(texts[0]).replace(tzinfo=UTC).timestamp()]
            case "datetime" | "date" | "Date" | "UTC" if len(numbers) > 1:
                year, month, day = map(int, (*numbers, 1)[:3])
                return [datetime(year, month + (function in ("Date", "UTC")), day, tzinfo=UTC).timestamp()]
            case _ if function in _KEEPERS or function in ("Date", "from", "fromtimestamp"):
                kept = [one for one in receiver if not isinstance(one, Reading)]
                return kept or [one for one in first if not isinstance(one, Reading) and function != "toString"]
    return []


def _texts(values: Sequence[object]) -> list[str]:
    return [one for one in values if isinstance(one, str)]

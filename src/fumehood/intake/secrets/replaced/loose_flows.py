"""Follows replaced values where their names are lost: in a file that is read whole, a collection or a callback.

What is followed here only may hold the value. A parser tests every line of its file, so little of that counts:
a test of a digest, a test that singles out the real value, or a decision that is left to code that was not read.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from fumehood.intake.secrets.replaced.flows import COMPARING, Flows, Held, inputs_of
from fumehood.intake.secrets.replaced.uses import Use
from fumehood.model.artifact import Slot
from fumehood.syntax.python import Function, last_word

_CARRIES = frozenset(
    """Path join joinpath resolve with_name expanduser abspath realpath URL open read read_text read_bytes readlines
    readFile readFileSync splitlines split rsplit partition rpartition slice substring replace replaceAll at pop shift
    list tuple set dict sorted iter next enumerate zip values items entries fromEntries filter find map flatMap flat
    concat parse dotenv_values format append push add extend update group match findall matchAll""".split()
)
_SCRAMBLES = re.compile(
    r"md5|sha\d+|sha3_\d+|blake2[bs]|crc32|adler32|hash|(?:hex)?digest|pbkdf2\w*|scrypt\w*|hex|hexlify|b\d\dencode|btoa"
    r"|reversed?|ord|charCodeAt|codePointAt|sum|reduce"
)
_FILLS = ("append", "push", "add", "extend", "update")
_CALLS_BACK = frozenset("some every map flatMap filter find findIndex forEach then".split())
_READS_ALL = ("dotenv_values", "parsed")
# They ask whether there is a value at all, or log in with it.
_NO_DECISION = re.compile(
    r"(?i)isinstance|len|bool(?:ean)?|any|all|isArray|is_?(?:string|empty|nil|blank)|.*(?:log_?in|auth|connect).*"
    r"|get|post|request|fetch|has|includes|(?:starts|ends)_?with|(?:full)?match|search|test|replace(?:All)?"
)
_SHORTEST_OPERAND = 3


class LooseFlows(Flows):
    def __init__(self, exact: Flows, trees: Mapping[str, ast.AST], files: Mapping[str, Sequence[Slot]]) -> None:
        """`files` has the slots by the name of their dotenv file."""
        super().__init__(trees, exact.named)
        self._exact, self._files = exact, files
        self._every = [slot for slots in files.values() for slot in slots]
        for node in (node for tree in trees.values() for node in ast.walk(tree)):
            self._bind_loosely(node)

    def _functions(self, node: ast.AST) -> list[Function]:
        found = (node, *self._scopes.lookup(node)[1], *self._scopes.members.names.get(last_word(node), ()))
        return [one for one in found if isinstance(one, Function)]

    def _bind(self, name: ast.AST | None, value: ast.AST) -> None:
        if isinstance(name, ast.Name) and (scope := self._scopes.of.get(name)):
            (scope.owner(name.id) or scope).bind(name.id, value)

    def _bind_loosely(self, node: ast.AST) -> None:
        match node:
            case ast.withitem(context_expr=value, optional_vars=name):
                self._bind(name, value)
            case ast.Assign(targets=[ast.Subscript(value=table)], value=value):
                self._bind(table, ast.List([value]))
            case ast.Call(func=ast.Attribute(value=owner, attr=word), args=[first, *_]) if word in _FILLS:
                self._bind(owner, ast.List([first]))
            case ast.Call(func=function, args=[first, *rest]) if last_word(function) in _CALLS_BACK:
                given = [function.value] if isinstance(function, ast.Attribute) else rest[:1]
                for scope in map(self._scopes.of.__getitem__, self._functions(first)):
                    for parameter, one in zip(scope.parameters, given, strict=False):
                        scope.bind(parameter, one)

    def _made_by(self, node: ast.AST, depth: int) -> Iterator[Held]:
        yield from self._named_by(node)
        carried: Sequence[ast.AST] = ()
        joined: Sequence[ast.AST] = ()
        match node:
            case ast.Constant(value=str(text)):
                yield from (Held(slot, True) for slot in self._files.get(text.rpartition("/")[2], ()))
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items) | ast.Dict(values=items):
                carried = items
            case ast.ListComp(elt=item) | ast.SetComp(elt=item) | ast.GeneratorExp(elt=item) | ast.Starred(value=item):
                carried = [item]
            case ast.DictComp(value=item):
                carried = [item]
            # A key that is spelled out picks one setting, and that is followed by its name.
            case ast.Subscript(value=owner, slice=key) if not self._texts(key):
                carried = [owner]
            case ast.BinOp(left=left, right=right):
                joined = [left, right]
            case ast.JoinedStr(values=parts):
                joined = parts
            case ast.Call():
                yield from self._returned(node, depth)
        if last_word(node.func if isinstance(node, ast.Call) else node) in _READS_ALL:
            yield from (Held(slot, True) for slot in self._every)
        yield from (held for one in carried for held in self._held(one, depth))
        yield from (held for one in joined for held in self._held(one, depth) if held.whole)

    def _returned(self, call: ast.Call, depth: int) -> Iterator[Held]:
        word, inputs = last_word(call.func), inputs_of(call)
        if word in ("values", "items", "entries") and any(last_word(one) in ("environ", "env") for one in inputs):
            yield from (Held(slot, True) for slot in self._every)
        if _SCRAMBLES.fullmatch(word):
            yield from (Held(held.slot, False) for one in inputs for held in self._held(one, depth))
        elif word in _CARRIES:
            yield from (held for one in inputs for held in self._held(one, depth))
        mapped = self._functions(call.args[0]) if call.args and word in ("map", "flatMap", "then") else []
        for function in (*self._functions(call.func), *mapped):
            yield from (held for one in self._scopes.of[function].returns for held in self._held(one, depth))

    def _uses_in(self, node: ast.AST) -> Iterator[Use]:
        for use in super()._uses_in(node):
            if use.test == "matches":
                words = re.findall(r"(?<!\\)[A-Za-z\d]{6,}", use.operand)
                yield from (use._replace(test="holds", operand=word) for word in words)
            elif use.test in ("is", "starts", "ends", "holds"):
                yield from [use] if len(use.operand) >= _SHORTEST_OPERAND else ()
            elif use.deed == "decrypts with":
                yield use
        yield from self._digest_tests(node)
        if isinstance(node, ast.If | ast.IfExp | ast.While):
            yield from self._left_to_others(node.test)

    def _digest_tests(self, node: ast.AST) -> Iterator[Use]:
        match node:
            case ast.Compare(left=left, comparators=[right]):
                sides: list[ast.AST] = [left, right]
            case ast.Call(func=function) if last_word(function) in COMPARING:
                sides = inputs_of(node)[-2:]
            case _:
                return
        for one, other in zip(sides, reversed(sides), strict=True):
            if (digests := [held for held in self._held(one) if not held.whole]) and any(self._constants(other) or ()):
                yield from (Use(held.slot, "", "tests") for held in digests)

    def _left_to_others(self, test: ast.AST) -> Iterator[Use]:
        match test:
            case ast.UnaryOp(operand=inner) | ast.Await(value=inner):
                yield from self._left_to_others(inner)
            case ast.BoolOp(values=values):
                yield from (use for one in values for use in self._left_to_others(one))
            case ast.Call(func=function, args=arguments):
                if not (self._functions(function) or _NO_DECISION.fullmatch(last_word(function)[:100])):
                    given = (slot for one in arguments for slot in self._exact.surely_in(one))
                    yield from (Use(slot, "", "lets code that was not read decide by") for slot in given)

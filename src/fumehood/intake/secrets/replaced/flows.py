"""Follows replaced values through Python, and through JavaScript once that is in Python's syntax tree."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fumehood.intake.code.scopes import Scopes
from fumehood.intake.secrets.replaced.uses import Test, Use
from fumehood.model.artifact import Slot
from fumehood.syntax.python import Function, last_word, receiver_of

_MOST_STEPS, _DEEPEST = 100, 40
# These give the same text back.
_KEEPS = frozenset(
    """str String bytes bytearray strip lstrip rstrip trim trimStart trimEnd encode decode toString valueOf lower upper
    casefold toLowerCase toUpperCase get_secret_value removeprefix removesuffix from SecretStr freeze""".split()
)
# These give something that is worked out from it. Of any other call, the result is not followed.
_DERIVES = frozenset(
    """slice substring substr charAt at replace replaceAll translate reversed reverse join list sorted sum count split
    rsplit partition rpartition md5 sha1 sha256 sha512 blake2b crc32 hash update digest hexdigest hex b64encode btoa
    map enumerate zip pop shift""".split()
)
_DECODES = re.compile(
    r"(?:urlsafe_|standard_)?[ab]\d\ddecode|decodebytes|a2b_\w+|unhexlify|fromhex|atob|loads|literal_eval|unquote"
    r"|decodeURI(?:Component)?|decompress|(?:gunzip|inflate|inflateRaw|brotliDecompress)(?:Sync)?|ord|charCodeAt"
    r"|codePointAt|int|parseInt|Number|float|urlparse|urlsplit|URL|fromBase64|fromHex"
)
_RUNS = frozenset(
    """eval exec Function system popen execSync execFile execFileSync spawn spawnSync Popen check_output check_call
    getoutput require import import_module __import__ runInThisContext runInNewContext""".split()
)
_CONTACTS = frozenset(
    "urlopen fetch create_connection gethostbyname getaddrinfo HTTPConnection HTTPSConnection SMTP".split()
)
_TESTS: dict[str, Test] = {
    **dict.fromkeys(("startswith", "startsWith"), "starts"),
    **dict.fromkeys(("endswith", "endsWith"), "ends"),
    **dict.fromkeys(("includes", "indexOf", "lastIndexOf", "find", "rfind", "index"), "holds"),
    **dict.fromkeys(("split", "rsplit", "partition", "rpartition"), "splits"),
}
_MATCHES = ("match", "fullmatch", "search", "test", "findall", "matchAll")
_EQUALS = ("compare_digest", "timingSafeEqual", "equals", "localeCompare")
_SIGNS: dict[type, tuple[Test, Test]] = {
    **dict.fromkeys((ast.Eq, ast.NotEq), ("==", "==")),
    ast.Lt: ("<", ">"),
    ast.LtE: ("<=", ">="),
    ast.Gt: (">", "<"),
    ast.GtE: (">=", "<="),
}
COMPARING = frozenset((*(word for word, test in _TESTS.items() if test != "splits"), *_EQUALS, "has"))
_BEFORE_A_HOST = re.compile(r"://[\w.-]{0,253}$")


class Held(NamedTuple):
    slot: Slot
    whole: bool
    """False for a part of it, or for something that was worked out from it."""


class Flows:
    def __init__(self, trees: Mapping[str, ast.AST], named: Mapping[str, Sequence[Slot]]) -> None:
        """`named` has the slots by what code would call them, and by their markers."""
        self._trees, self.named, self._scopes = trees, named, Scopes()
        self._known: dict[ast.AST, frozenset[Held]] = {}
        self._traced: dict[tuple[ast.AST, int], list[ast.AST]] = {}
        for tree in trees.values():
            self._scopes.add(tree)
        self._scopes.pass_arguments()
        for node in (node for tree in trees.values() for node in ast.walk(tree) if isinstance(node, ast.Call)):
            self._bind_arguments(node)

    def uses(self) -> Iterator[Use]:
        for path, tree in self._trees.items():
            asserted = {inner for one in ast.walk(tree) if isinstance(one, ast.Assert) for inner in ast.walk(one)}
            for node in ast.walk(tree):
                if not (node in asserted and "test" in path):
                    yield from (use._replace(path=path) for use in self._uses_in(node))

    def _bind_arguments(self, call: ast.Call) -> None:
        """Those that are given by name, and those of a function in another module, or of a constructor."""
        found = self._scopes.members.names.get(last_word(call.func), []) if not self._scopes.called(call) else []
        others = [self._scopes.of[one] for one in found if isinstance(one, Function)]
        for scope in others:
            for name, value in zip(scope.parameters, call.args, strict=False):
                scope.bind(name, value)
        for scope in (*others, *self._scopes.called(call)):
            for one in call.keywords:
                if one.arg in scope.parameters:
                    scope.bind(one.arg, one.value)

    def _origins(self, start: ast.AST, depth: int = 0) -> list[ast.AST]:
        """The expressions that may give it its value unchanged, and itself."""
        if (found := self._traced.get((start, depth))) is None:
            found, seen = [start], {start}
            for node in found:
                if len(found) < _MOST_STEPS:
                    found += (new := [one for one in dict.fromkeys(self._steps(node, depth)) if one not in seen])
                    seen.update(new)
            self._traced[start, depth] = found
        return found

    def _steps(self, node: ast.AST, depth: int) -> Iterator[ast.AST]:
        match node:
            case ast.Name():
                yield from self._scopes.lookup(node)[1]
            case ast.Attribute(value=owner) | ast.Subscript(value=owner) if word := last_word(node):
                yield from self._scopes.lookup(node)[1]
                for one in self._origins(owner, depth + 1) if depth < 2 else ():
                    if isinstance(one, ast.Dict):
                        yield from (value for key, value in zip(one.keys, one.values, strict=True) if _is(key, word))
                    elif isinstance(one, ast.Call):
                        yield from (given.value for given in one.keywords if given.arg == word)
            case ast.BoolOp(values=values):
                yield from values
            case ast.IfExp(body=first, orelse=second):
                yield from (first, second)
            case ast.NamedExpr(value=value) | ast.Await(value=value) | ast.FormattedValue(value=value):
                yield value
            case ast.JoinedStr(values=[value]):
                yield value
            case ast.Call():
                yield from (value for scope in self._scopes.called(node) for value in scope.returns)
                if last_word(node.func) in _KEEPS:
                    yield from inputs_of(node)[:2]
                elif last_word(node.func) in ("get", "getenv"):
                    yield from node.args[1:2]

    def _constants(self, node: ast.AST) -> list[object] | None:
        """None unless it is surely one of some constants, or a collection of them."""
        ends = [one for one in self._origins(node) if not next(self._steps(one, 0), None)]
        items = [inner for one in ends for inner in _items(one)]
        values = [one.value for one in items if isinstance(one, ast.Constant)]
        return [*map(_as_text, values)] if len(values) == len(items) and ends else None

    def _texts(self, node: ast.AST) -> list[str]:
        items = (inner for one in self._origins(node) for inner in _items(one))
        values = (_as_text(one.value) for one in items if isinstance(one, ast.Constant))
        return [one for one in values if isinstance(one, str)]

    def _held(self, node: ast.AST, depth: int = 0) -> frozenset[Held]:
        if node not in self._known and depth < _DEEPEST:
            self._known[node] = frozenset()
            self._known[node] = frozenset(held for one in self._origins(node) for held in self._made_by(one, depth + 1))
        return self._known.get(node, frozenset())

    def _made_by(self, node: ast.AST, depth: int) -> Iterator[Held]:
        inputs: Sequence[ast.AST] = ()
        match node:
            case ast.Subscript(value=item) | ast.ListComp(elt=item) | ast.GeneratorExp(elt=item):
                inputs = [item]
            case ast.Call(func=function) if last_word(function) in _DERIVES:
                inputs = inputs_of(node)
        yield from self._named_by(node)
        yield from (Held(held.slot, False) for one in inputs for held in self._held(one, depth))

    def _named_by(self, node: ast.AST) -> Iterator[Held]:
        names: list[str] = []
        match node:
            case ast.Constant(value=str(text) | bytes(text)):
                names = re.findall(r"@@slot-\w+@@", str(text))
            case ast.Attribute(attr=name):
                names = [name]
            case ast.Subscript(value=owner, slice=key):
                names = [*self._texts(key), *self._searched(owner)]
            case ast.Call(func=function, args=arguments):
                word, receiver = last_word(function), receiver_of(node)
                names = self._texts(arguments[0]) if arguments and _may_look_up(word) else []
                names += self._searched(receiver) if receiver and word == "group" else []
        yield from (Held(slot, True) for name in names for slot in self.named.get(name, ()))

    def _searched(self, match: ast.AST) -> list[str]:
        """The names by which a pattern picks a line out of a file, as in `KEY=(.*)`."""
        calls = (one for one in self._origins(match) if isinstance(one, ast.Call))
        texts = (text for call in calls for one in inputs_of(call) for text in self._patterns(one))
        return [name for text in texts for name in re.findall(r"(?<!\w)([A-Z][A-Z\d_]{2,80})(?:\\s\*)?=", text)]

    def _patterns(self, node: ast.AST) -> list[str]:
        made = (one for one in self._origins(node) if isinstance(one, ast.Call))
        inner = (one.args[0] for one in made if one.args and last_word(one.func) in ("RegExp", "compile"))
        return [text for one in (node, *inner) for text in self._texts(one)]

    def _uses_in(self, node: ast.AST) -> Iterator[Use]:
        match node:
            case ast.Compare(left=left, ops=signs, comparators=rights):
                for one, sign, other in zip((left, *rights), signs, rights, strict=False):
                    yield from self._compared(one, sign, other)
            case ast.Match(subject=subject, cases=cases):
                for pattern in (inner for case in cases for inner in ast.walk(case.pattern)):
                    yield from self._tested(subject, "is", pattern.value) if isinstance(pattern, ast.MatchValue) else ()
            case ast.Subscript(value=table, slice=key):
                yield from self._looked_up(key, table)
            case ast.Call():
                yield from self._called(node, last_word(node.func))
            case ast.BinOp(op=ast.BitXor()):
                yield from (use for one in (node.left, node.right) for use in self._all(one, "decodes with"))
            case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str(text))) if re.match(r"\w+://%s(?![:@]%)", text):
                yield from self._all(_items(node.right)[0] if _items(node.right) else node, "connects to")
            case ast.JoinedStr(values=parts):
                yield from self._as_host(parts)
            case ast.Assign(value=value) | ast.Return(value=ast.BinOp() as value) if isinstance(value, ast.BinOp):
                yield from self._as_host(_summands(value))

    def surely_in(self, node: ast.AST) -> Iterator[Slot]:
        return (held.slot for held in self._held(node))

    def _all(self, node: ast.AST, deed: str) -> Iterator[Use]:
        return (Use(held.slot, "", deed) for held in self._held(node))

    def _compared(self, left: ast.AST, sign: ast.AST, right: ast.AST) -> Iterator[Use]:
        if isinstance(sign, ast.In | ast.NotIn):
            yield from self._tested(right, "holds", left)
            # Code looks for its key in a text, to keep it out of a log.
            if self._constants(right) is not None:
                yield from self._tested(left, "is", right)
        elif signs := _SIGNS.get(type(sign)):
            for one, other, test in ((left, right, signs[0]), (right, left, signs[1])):
                yield from self._tested(one, "is", other) if test == "==" else self._all(one, "compares")
                for measured in filter(None, map(_measured, self._origins(one))):
                    yield from self._tested(measured, test, other)

    def _tested(self, subject: ast.AST, test: Test, operand: ast.AST) -> Iterator[Use]:
        if not (holds := self._held(subject)):
            return
        constants, is_prefix = self._constants(operand), _is_start(subject) and test == "is"
        # A value is equal to itself, whatever it is.
        for held in holds - self._held(operand):
            if constants is None:
                yield Use(held.slot, "", "compares")
            for one in (one for one in constants or () if one not in (None, "", False, 0)):
                if held.whole or is_prefix:
                    yield Use(held.slot, "", "tests", "starts" if is_prefix else test, str(one))
                else:
                    yield Use(held.slot, "", "tests")

    def _looked_up(self, key: ast.AST, table: ast.AST) -> Iterator[Use]:
        for held in self._held(key):
            yield from (Use(held.slot, "", "looks up", "is", text) for text in self._texts(table))

    def _called(self, call: ast.Call, word: str) -> Iterator[Use]:
        inputs, arguments = inputs_of(call), call.args
        owner = receiver_of(call) or ast.Constant(None)
        for one in (*arguments, *(given.value for given in call.keywords)):
            yield from self._as_host(_summands(one)) if isinstance(one, ast.BinOp) else ()
        if self._is_decoding(call, word, last_word(owner)):
            yield from (use for one in inputs for use in self._all(one, "decodes"))
        elif "decrypt" in word.lower() or word in ("createDecipher", "createDecipheriv"):
            made = (one for one in self._origins(owner) if isinstance(one, ast.Call))
            keys = (*arguments, *(key for one in made for key in one.args))
            yield from (use for one in keys for use in self._all(one, "decrypts with"))
        elif not arguments:
            return
        elif word in _RUNS or (word in ("run", "call") and last_word(owner) == "subprocess"):
            yield from (use for one in _items(arguments[0])[:1] for use in self._all(one, "runs"))
        elif word in _CONTACTS:
            yield from (use for one in _items(arguments[0])[:1] for use in self._all(one, "connects to"))
        elif word in _TESTS:
            yield from self._tested(owner, _TESTS[word], arguments[0])
            yield from self._looked_up(arguments[0], owner) if word in ("includes", "indexOf") else ()
        elif word in _MATCHES:
            patterns = [text for one in inputs if not self._held(one) for text in self._patterns(one)]
            for held in (held for one in inputs for held in self._held(one)):
                yield from (Use(held.slot, "", "tests", "matches", text) for text in patterns)
        elif word in _EQUALS:
            yield from (use for one in inputs for use in self._all(one, "compares"))
        elif word in ("get", "has"):
            yield from self._looked_up(arguments[0], owner)
        elif word == "getattr" and arguments[1:]:
            yield from self._all(arguments[1], "runs")
        elif word == "format" and any(re.match(r"\w+://\{\w*\}(?![:@]\{|@)", one) for one in self._texts(owner)):
            yield from self._all(arguments[0], "connects to")

    def _is_decoding(self, call: ast.Call, word: str, owner: str) -> bool:
        if _DECODES.fullmatch(word) or (owner, word) in (("JSON", "parse"), ("codecs", "decode")):
            return True
        return word == "from" and any(re.match("base64|hex", one) for at in call.args[1:] for one in self._texts(at))

    def _as_host(self, parts: Sequence[ast.AST]) -> Iterator[Use]:
        """After `://`, and not as the login."""
        for at, part in enumerate(parts[1:], 1):
            if self._held(part) and any(map(_BEFORE_A_HOST.search, self._texts(parts[at - 1]))):
                rest = "".join(text for one in parts[at + 1 :] for text in self._texts(one))
                yield from () if "@" in rest.partition("/")[0] else self._all(part, "connects to")


def _may_look_up(function: str) -> bool:
    """Any function that is given a variable's name may return its value, but for those that are known not to."""
    return function not in (*_TESTS, *_MATCHES, *_KEEPS, *_DERIVES, "RegExp", "compile")


def _is(node: ast.AST | None, text: str) -> bool:
    return isinstance(node, ast.Constant) and node.value == text


def _as_text(value: object) -> object:
    return value.decode("latin-1") if isinstance(value, bytes) else value


def inputs_of(call: ast.Call) -> list[ast.AST]:
    return [one for one in (receiver_of(call), *call.args) if one]


def _items(node: ast.AST) -> Sequence[ast.AST]:
    match node:
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return items
        case ast.Dict(keys=keys):
            return [key for key in keys if key]
        case ast.Call(func=ast.Name(id="Set" | "set" | "frozenset"), args=[inner]):
            return _items(inner)
    return [node]


def _summands(node: ast.AST) -> list[ast.AST]:
    parts: list[ast.AST] = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        parts.append(node.right)
        node = node.left
    return [node, *reversed(parts)]


def _measured(node: ast.AST) -> ast.AST | None:
    match node:
        case ast.Call(func=ast.Name(id="len"), args=[inner]) | ast.Attribute(value=inner, attr="length"):
            return inner
    return None


def _is_start(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(slice=ast.Slice(lower=None | ast.Constant(value=0), upper=ast.Constant(), step=None)):
            return True
        case ast.Call(func=ast.Attribute(attr="slice" | "substring" | "substr"), args=[ast.Constant(value=0), _]):
            return True
    return False

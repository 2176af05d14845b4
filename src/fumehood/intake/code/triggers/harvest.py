"""From source files to triggers, within a bound."""

import ast
import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fumehood.intake.code.scopes import Scopes
from fumehood.intake.code.triggers.comparisons import ANYHOW, Comparisons, Ways, together
from fumehood.intake.code.triggers.values import Values, readings
from fumehood.model.artifact import File
from fumehood.model.triggers import Clue, Relation, Trigger
from fumehood.syntax.javascript_ast import parse_javascript
from fumehood.syntax.languages import language_of
from fumehood.syntax.python import PARSE_ERRORS, Function, last_word, python_tree
from fumehood.syntax.shell.variables import assigned, comparisons, read_pattern
from fumehood.syntax.text import decode

_IS_SET = re.compile(r"""-[nz] +"?\$\{?([A-Z]\w{1,60})""")
_EXISTS = re.compile(r"""(?:\[|test) +(?:! +)?-([efd]) +"?(?:\$\{?HOME\}?|~)"?(/[\w./-]{1,120})""")
_GREP = re.compile(r"""\bgrep((?: +-\w{1,8}){1,4}) +(?:"([^"$\n]{1,200})"|'([^'\n]{1,200})'|([\w-]{1,60}))""")

_MOST_TRIGGERS = 40_000
_ONLY_LOOKS = frozenset("bool Boolean any all str String print log error debug includes has test".split())

_ALL_BYTES = 1 << 20
_BUNDLE_BYTES = 400 << 10


class Harvest(NamedTuple):
    triggers: list[Trigger]
    unread: list[str]
    """The files that were not read in full."""


def harvest(files: Iterable[File], check: Callable[[], None] = lambda: None) -> Harvest:
    """The files come in the order of their importance. `check` raises when it is time to stop."""
    triggers: list[Trigger] = []
    trees: dict[str, ast.AST] = {}
    unread, left, scopes = [], _ALL_BYTES, Scopes()
    for file in files:
        check()
        language = language_of(file)
        # A bundler puts the libraries first, and the program's own code last.
        content = file.content if language == "python" else file.content[-_BUNDLE_BYTES:]
        whole = False
        if language and len(content) <= left:
            left -= len(content)
            with contextlib.suppress(*PARSE_ERRORS):
                if language == "shell":
                    triggers += (Trigger((clue,), file.path) for clue in _shell_clues(decode(content)))
                else:
                    tree = python_tree(content) if language == "python" else parse_javascript(content, language)
                    scopes.add(tree)
                    trees[file.path] = tree
                whole = content == file.content
        unread += [] if whole else [file.path]
    scopes.pass_arguments()
    branches = _Branches(Values(scopes))
    for path, tree in trees.items():
        check()
        try:
            branches.walk(tree, path)
        except RecursionError:
            unread.append(path)
    return Harvest(list(dict.fromkeys((*triggers, *branches.triggers()))), unread)


class _Place(NamedTuple):
    path: str
    near: tuple[str, ...] = ()
    ways: Ways = ANYHOW

    def within(self, name: str) -> "_Place":
        return self._replace(near=(*self.near[-3:], name[:80])) if name else self


class _Branches:
    """Walks the code, and notes for each test what must hold on the way to it."""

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


def _shell_clues(text: str) -> Iterator[Clue]:
    """The plain tests of a shell script."""
    own = assigned(text)
    for name, sign, pattern in comparisons(text):
        by_stars, value = read_pattern(re.sub("[\"']", "", pattern))
        relation: Relation = "matches" if sign == "=~" else by_stars
        if value and "$" not in value[:-1]:
            yield Clue("variable" if name.isupper() and name not in own else "input", (name,), relation, value)
    for name in dict.fromkeys(_IS_SET.findall(text)[:200]):
        is_only_tested = len(re.findall(rf"\$\{{?{name}\b", text)) == _IS_SET.findall(text).count(name)
        if name not in own and is_only_tested:
            yield Clue("variable", (name,), "is_set", "1")
    for flag, path in _EXISTS.findall(text):
        yield Clue("folder" if flag == "d" else "file", (), "is", f"~{path}")
    for flags, *patterns in _GREP.findall(text):
        if "q" in flags:
            yield Clue("input", (), "matches", "".join(patterns).replace("\\|", "|"))

"""Ties each name to the expressions that it may stand for, whatever their order."""

import ast
from dataclasses import dataclass, field

from fumehood.syntax.python import Function, last_word

_MOST_BINDINGS = 8
_OWNERS = ("self", "cls", "this")


@dataclass(eq=False)
class Scope:
    parent: "Scope | None"
    names: dict[str, list[ast.AST]] = field(default_factory=dict)
    parameters: list[str] = field(default_factory=list)
    returns: list[ast.AST] = field(default_factory=list)
    shared: set[str] = field(default_factory=set)
    """Names that are declared `global` or `nonlocal`."""

    def owner(self, name: str) -> "Scope | None":
        return self if name in self.names else self.parent and self.parent.owner(name)

    def bind(self, name: str, value: ast.AST) -> None:
        if len(values := self.names.setdefault(name, [])) < _MOST_BINDINGS:
            values.append(value)


class Scopes:
    def __init__(self) -> None:
        self.members = Scope(None)
        """What any file or object offers by name. Imports are not followed: one name is taken for one thing."""
        self.of: dict[ast.AST, Scope] = {}
        """The scope in which a name stands, or that a function opens."""
        self.counters: set[str] = set()
        self._calls: list[ast.Call] = []

    def add(self, tree: ast.AST) -> None:
        self._visit(tree, top := Scope(self.members))
        for name, values in top.names.items():
            for value in values:
                self.members.bind(name, value)

    def lookup(self, node: ast.AST) -> tuple[Scope | None, list[ast.AST]]:
        name, scope = last_word(node), None
        if isinstance(node, ast.Name):
            scope = self.of[node].owner(name) if node in self.of else None
        elif isinstance(node, ast.Attribute) and (last_word(node.value) in _OWNERS or name.isupper()):
            scope = self.members.owner(name)
        return scope, scope.names[name] if scope else []

    def called(self, call: ast.Call) -> list[Scope]:
        return [self.of[one] for one in self.lookup(call.func)[1] if isinstance(one, Function)]

    def pass_arguments(self) -> None:
        for call in self._calls:
            for scope in self.called(call):
                for name, value in zip(scope.parameters, call.args, strict=False):
                    scope.bind(name, value)
            # As in `WORDS.some((word) => ...)`.
            if isinstance(call.func, ast.Attribute) and call.args and isinstance(call.args[0], Function):
                for name in self.of[call.args[0]].parameters[:1]:
                    self.of[call.args[0]].bind(name, call.func.value)

    def _visit(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.Name():
                self.of[node] = scope
                return
            case ast.Constant():
                return
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                scope = self._enter(node, scope)
            case ast.Call():
                self._calls.append(node)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                scope.shared.update(names)
            case ast.Return(value=ast.AST() as value):
                scope.returns.append(value)
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    self._assign(target, value, scope)
            case ast.AnnAssign(target=target, value=ast.AST() as value) | ast.For(target=target, iter=value):
                self._assign(target, value, scope)
            case ast.comprehension(target=target, iter=value):
                self._assign(target, value, scope)
            case ast.NamedExpr(target=target, value=value):
                owner = scope.owner(last_word(target))
                self._assign(target, value, owner if owner and owner.parent else scope)
            case ast.AugAssign(target=target, op=ast.Add()) if last_word(target) not in scope.names:
                self.counters.add(last_word(target))
        for child in ast.iter_child_nodes(node):
            if child not in self.of:
                self._visit(child, scope)

    def _enter(self, function: Function, outer: Scope) -> Scope:
        every = (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)
        names = [one.arg for one in every if one.arg not in _OWNERS]
        scope = self.of[function] = Scope(outer, {name: [] for name in names}, names)
        if isinstance(function, ast.Lambda):
            scope.returns.append(function.body)
        elif function.name:
            outer.bind(function.name, function)
        return scope

    def _assign(self, target: ast.AST, value: ast.AST, scope: Scope) -> None:
        match target:
            case ast.Name(id=name):
                ((name in scope.shared and scope.owner(name)) or scope).bind(name, value)
            case ast.Attribute(attr=name):
                self.members.bind(name, value)
            case ast.Tuple(elts=targets):
                pairs = isinstance(value, ast.Tuple) and len(value.elts) == len(targets)
                for at, inner in enumerate(targets):
                    self._assign(inner, value.elts[at] if pairs and isinstance(value, ast.Tuple) else value, scope)

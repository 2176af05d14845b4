"""Works out the texts, lists and tables that a registration is made of, in Python's syntax tree."""

import ast
from abc import ABC, abstractmethod
from typing import Any

from fumehood.syntax.data import table

_LONGEST_TEXT = 20_000
_STEPS, _DEEPEST = 3000, 40


def joined(*pieces: object) -> str:
    """A text, with an ellipsis for whatever is only known at run time."""
    return "".join(piece if isinstance(piece, str) else "…" for piece in pieces)[:_LONGEST_TEXT]


def last_name(node: ast.AST | None) -> str:
    """`tool` for `tool`, `mcp.tool` and `mcp.tool()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


class Constants(ABC):
    _steps = 0

    def renew(self) -> None:
        """Work is bounded from here on: constants can be defined in circles, or double at every step."""
        self._steps = _STEPS

    def value(self, node: ast.expr | None, depth: int = 0) -> Any:
        """None for what is only known at run time."""
        self._steps -= 1
        if self._steps <= 0 or depth >= _DEEPEST:
            return {} if isinstance(node, ast.Dict) else None
        match node:
            case ast.Constant(str(text)):
                return joined(text)
            case ast.Constant(bool(flag)):
                return flag
            case ast.JoinedStr(pieces):
                return joined(*(self._piece(one, depth + 1) for one in pieces))
            case ast.BinOp(left, ast.Add(), right):
                return joined(self.value(left, depth + 1), self.value(right, depth + 1))
            case ast.List(items) | ast.Tuple(items):
                return [self.value(one, depth + 1) for one in items]
            case ast.Dict():
                return self._table(node, depth + 1)
        return self._in_language(node, depth + 1)

    def _piece(self, node: ast.expr, depth: int) -> object:
        """A key, or a part of a template. One that is spelled out costs no step."""
        return node.value if isinstance(node, ast.Constant) else self.value(node, depth)

    def _table(self, node: ast.Dict, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                members |= self._spread(value, depth)
            elif isinstance(name := self._piece(key, depth), str):
                members[name] = self.value(value, depth)
        return members

    def _spread(self, node: ast.expr, depth: int) -> dict[str, Any]:
        """The members that `**node` or `...node` adds to a table."""
        return table(self.value(node, depth))

    @abstractmethod
    def _in_language(self, node: ast.expr | None, depth: int) -> Any:
        """Names, members and calls, which each language has its own rules and libraries for."""

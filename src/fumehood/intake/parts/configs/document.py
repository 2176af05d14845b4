"""A config file, parsed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from fumehood.model.base import untrusted
from fumehood.model.parts import Place
from fumehood.syntax.data import Keys, parse_json, parse_toml, parse_yaml
from fumehood.syntax.key_lines import key_lines

Syntax = Literal["json", "toml", "yaml"]

_ENDINGS: dict[str, Syntax] = {"json": "json", "jsonc": "json", "toml": "toml", "yaml": "yaml", "yml": "yaml"}
_SIGNS: dict[Syntax, re.Pattern[str]] = {
    "toml": re.compile(r"(?m)^\[?mcp_servers[.\] =]"),
    "yaml": re.compile(r"(?m)^(?:mcpServers|extensions):"),
}
# What people copy from a set-up guide may keep its fence, or be only the inside of the object.
_FENCED = re.compile(r"```\w*(\n.*)```", re.DOTALL)
_FRAGMENT = re.compile(r'\s*"[^"\n]+"\s*:')


@dataclass
class Document:
    path: str
    syntax: Syntax
    value: Any
    find_lines: Callable[[], dict[Keys, int]]

    @cached_property
    def _lines(self) -> dict[Keys, int]:
        return self.find_lines()

    def line(self, keys: Keys) -> int:
        """That of the value, or of the nearest thing above it whose line is known."""
        ways = (keys[:depth] for depth in range(len(keys), 0, -1))
        return next((self._lines[way] for way in ways if way in self._lines), 1)

    def place(self, keys: Keys) -> Place:
        return Place(path=untrusted(self.path), line=self.line(keys))


def read_document(path: str, text: str, label: str) -> Document:
    """`label` stands for the file in the InputError that a broken one raises."""
    text = fenced[1] if (fenced := _FENCED.fullmatch(text.rstrip())) else text
    by_content = (syntax for syntax, sign in _SIGNS.items() if sign.search(text))
    syntax = _ENDINGS.get(path.rpartition(".")[2].lower()) or next(by_content, "json")
    if syntax == "toml":
        return Document(path, syntax, parse_toml(text, label), lambda: key_lines(text, "toml"))
    if syntax == "yaml":
        value, lines = parse_yaml(text, label)
        return Document(path, syntax, value, lambda: lines)
    if _FRAGMENT.match(text):
        text = f"{{{text}\n}}"
    elif not text.strip():
        text = "{}"
    return Document(path, syntax, parse_json(text, label), lambda: key_lines(text, "json"))

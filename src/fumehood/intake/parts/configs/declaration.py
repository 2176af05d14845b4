"""A config file, parsed, and the servers that it declares, in one form for every format."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple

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
    lines: Callable[[], dict[Keys, int]]
    """Worked out when they are first asked for."""

    def line(self, keys: Keys) -> int:
        """That of the value, or of the nearest thing above it whose line is known."""
        ways = (keys[:depth] for depth in range(len(keys), 0, -1))
        return next((self.lines()[way] for way in ways if way in self.lines()), 1)


class Setting(NamedTuple):
    """A value that the client asks its user for."""

    default: str | None = None
    secret: bool = False


@dataclass(frozen=True)
class Declaration:
    """A server as a file declares it. Its texts still hold their variables."""

    name: str
    keys: Keys
    words: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    env_files: tuple[str, ...] = ()
    settings: dict[str, Setting] = field(default_factory=dict)
    skipped: str = ""
    problem: str = ""
    """What is wrong with it, if it makes no sense."""


@dataclass(frozen=True)
class Config:
    document: Document
    declarations: list[Declaration]
    root: str = "."
    """The project or plugin that it belongs to."""
    bare_variables: bool = False
    is_plugin: bool = False


def read_document(path: str, text: str, label: str) -> Document:
    """`label` stands for the file in the InputError that a broken one raises."""
    text = fenced[1] if (fenced := _FENCED.fullmatch(text.rstrip())) else text
    by_content = (syntax for syntax, sign in _SIGNS.items() if sign.search(text))
    syntax = _ENDINGS.get(path.rpartition(".")[2].lower()) or next(by_content, "json")
    if syntax == "toml":
        return Document(path, syntax, parse_toml(text, label), cache(lambda: key_lines(text, "toml")))
    if syntax == "yaml":
        value, lines = parse_yaml(text, label)
        return Document(path, syntax, value, lambda: lines)
    if _FRAGMENT.match(text):
        text = f"{{{text}\n}}"
    elif not text.strip():
        text = "{}"
    return Document(path, syntax, parse_json(text, label), cache(lambda: key_lines(text, "json")))


def scalar(value: object) -> str:
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    return text.replace("\0", "")

"""The settings that a part ran with, each with where it came from."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from fumehood.judge.index import Index

_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+]*://(?:[^/\s]*@)?)?([a-z0-9_-]+(?:\.[a-z0-9_-]+)+)(?:[:/?].*)?", re.I)
_ADDRESS_NAME = re.compile(r"(?i)url|uri|host|endpoint|base|server|domain|site|instance")
_ASSIGNMENT = re.compile(r"""(?m)^(?:export )?(\w+) *= *["']?([^\s"']+)""")

Giver = Literal["user", "artifact"]


class Setting(NamedTuple):
    name: str
    """A variable, or the flag before an argument."""
    value: str
    source: Giver

    @property
    def host(self) -> str | None:
        found = _ADDRESS.fullmatch(self.value)
        return found[1].lower() if found and ("://" in self.value or _ADDRESS_NAME.search(self.name)) else None

    def __str__(self) -> str:
        return f"{self.name}={self.value}" if self.name else self.value


def settings_of(index: Index, part: str | None) -> list[Setting]:
    """A config is the user's word only if it is their own, installed one. What came with the artifact is its own."""
    options, artifact = index.evidence.options, index.evidence.artifact
    found = [Setting(name, value, "user") for name, value in options.env.items()]
    found += _arguments(options.args, "user")
    for server in (one for one in artifact.servers if part in (one.name, None)):
        source: Giver = "user" if server.installed else "artifact"
        found += (Setting(name, value, source) for name, value in server.env.items() if name not in options.env)
        found += _arguments(server.command[1:], source)
    for template in artifact.templates:
        pairs = _ASSIGNMENT.findall(template.content.decode("latin-1"))
        found += (Setting(name, value, "artifact") for name, value in pairs)
    return found


def _arguments(words: Iterable[str], source: Giver) -> Iterator[Setting]:
    pieces = [piece for word in words for piece in (word.split("=", 1) if word.startswith("-") else [word])]
    for before, piece in pairwise(("", *pieces)):
        yield Setting(before if before.startswith("-") else "", piece, source)

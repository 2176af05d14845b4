"""Places in a file's text. Nothing is parsed into data and written back, so all other bytes stay as they were."""

import re
from dataclasses import dataclass
from typing import Literal

Shape = Literal["token", "private_key"]

_FLAG = re.compile(r"--?[A-Za-z][\w-]{0,60}")


@dataclass
class Scope:
    """A section, a map or a list."""

    name: str = ""
    parent: "Scope | None" = None
    host: str = ""
    """The host that its secrets belong to."""
    flag: str = ""

    def name_item(self, item: str) -> str:
        """A list item goes by the flag before it, or else by the name of the list."""
        name, self.flag = self.flag or self.name, item if _FLAG.fullmatch(item) else ""
        return "" if item.startswith("--") or self.flag else name


@dataclass(frozen=True)
class Value:
    name: str
    start: int
    end: int
    scope: Scope
    bare: bool = False
    """Unquoted, in a syntax where an unquoted value cannot start with a marker's "@"."""


@dataclass(frozen=True)
class Secret:
    name: str
    start: int
    end: int
    host: str = ""
    shape: Shape = "token"
    needs_quotes: bool = False

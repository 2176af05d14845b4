"""A server as a file declares it, in one form for every format."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fumehood.syntax.data import Keys


class Setting(NamedTuple):
    """A value that the client asks its user for."""

    default: str | None = None
    secret: bool = False


@dataclass(frozen=True)
class Declaration:
    """Its texts still hold their variables."""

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


def scalar(value: object) -> str:
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    return text.replace("\0", "")

"""What must be known of an agent's command."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fumehood.model.errors import InputError
from fumehood.services.replies import Reply
from fumehood.syntax.data import parse_json, table

Event = dict[str, Any]

ROLE = (
    "You are the assistant in the conversation that you are given, one message to a line in JSON. Follow its system "
    "message, and write the content of the assistant's next message, and nothing else."
)


class Launch(NamedTuple):
    arguments: tuple[str, ...]
    variables: dict[str, str]
    private: tuple[str, ...] = ()
    """What the agent tells its model of the user."""


class UnsafeError(Exception):
    """The agent has, or used, something of its own. The message follows "it"."""


class Agent(NamedTuple):
    oldest: tuple[int, int, int]
    """The first version that is known to take every switch."""
    login: str
    """A pattern for the variables with which it logs in."""
    prepare: Callable[[Path], Launch]
    """It may fill the folder, which lies above the empty one that the agent runs in, and goes after one reply."""
    check: Callable[[Event], None]
    """Raises UnsafeError. It sees each line of the output as that comes."""
    read: Callable[[Sequence[Event], Path], Reply]
    """From an output that ends in a result. Raises ServiceError or UnsafeError."""


def users_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def users_setting(path: Path, *keys: str) -> str:
    try:
        found = parse_json(users_text(path), path.name)
    except InputError:
        return ""
    for key in keys:
        found = table(found).get(key)
    return found if isinstance(found, str) else ""

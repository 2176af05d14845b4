"""Choosing the server among a package's commands."""

import re
from collections.abc import Iterable


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.rpartition("/")[2].lower())


def choose_command(package: str, commands: Iterable[str]) -> str | None:
    """The one that says it speaks MCP, then the one that bears the package's name, then the plainest."""

    def fitness(command: str) -> tuple[bool, ...]:
        words = _plain(command).split("-")
        other_transport = bool({"sse", "http", "web", "cli", "setup", "install", "auth"}.intersection(words))
        return "mcp" in _plain(command), _plain(command) == _plain(package), not other_transport, "server" in words

    return max(commands, key=fitness, default=None)

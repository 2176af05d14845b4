"""A folder's .mcp.json: which servers it starts, and how."""

import posixpath
import re
import shlex
from dataclasses import dataclass, field
from typing import Any

from fumehood.intake.files import Files, items, table
from fumehood.intake.launchers import Wanted, unwrap
from fumehood.intake.scrub import is_secret_name
from fumehood.model.artifact import Slot
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER, HOME, PROJECT
from fumehood.model.options import VARIABLE_NAME
from fumehood.model.server import Server

CONFIG = ".mcp.json"
_REFERENCE = re.compile(r"\$\{(?:env:|input:)?([\w-]+)(?::-([^}]*))?\}")
_PLACES = {
    **dict.fromkeys(("CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR", "workspaceFolder", "PWD", "__dirname"), FOLDER),
    **dict.fromkeys(("HOME", "userHome"), HOME),
}
_AUTHORS_PATH = re.compile(r"(?i)/(?:home|users|root|mnt|absolute|path|full|your)[/_-]|~/|[a-z]:[/\\]")
_PLACEHOLDER = re.compile(r"(?i)|<.*>|.*your.*|x{3,}|\.{3}|change.?me|todo|\$\w+")


@dataclass
class Config:
    files: Files
    env: dict[str, str]
    servers: list[Server] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)
    wanted: Wanted = field(default_factory=Wanted)

    def read(self) -> None:
        document = self.files.json(CONFIG)
        wrapped = [document[key] for key in ("mcpServers", "servers") if key in document]
        for entries in wrapped or [document]:
            if not isinstance(entries, dict):
                raise self._error("mcpServers must map each server's name to its settings")
            for name, entry in entries.items():
                if isinstance(entry, dict):
                    taken = any(server.name == name for server in self.servers)
                    self.servers.append(self._server(untrusted(f"{name} (servers)" if taken else name), entry))
                elif wrapped:
                    raise self._error(f"the settings of {name!r} must be an object")

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.files.label}/{CONFIG}: {problem}")

    def _server(self, name: Untrusted, entry: dict[str, Any]) -> Server:
        if not entry.get("command"):
            if entry.keys() & {"url", "serverUrl", "httpUrl"}:
                return Server(name=name, skipped=Untrusted("it is a remote server, whose code is not here"))
            raise self._error(f"the server {name!r} has no command")
        if not isinstance(entry.get("args") or [], list) or not isinstance(entry.get("env") or {}, dict):
            raise self._error(f"in the server {name!r}, args must be a list and env an object")
        words = [self._expand(word) for word in self._words(name, entry["command"], items(entry.get("args")))]
        env = {}
        for key, raw in table(entry.get("env")).items():
            value = self._expand(_scalar(raw))
            if not VARIABLE_NAME.fullmatch(key):
                raise self._error(f"{key!r}, in the server {name!r}, is not a variable name")
            if is_secret_name(key) and (_PLACEHOLDER.fullmatch(value) or _REFERENCE.fullmatch(_scalar(raw))):
                self.slots = [slot for slot in self.slots if slot.marker != value]
                self.slots.append(Slot(name=Untrusted(key)))
            elif not _REFERENCE.fullmatch(value):
                env[key] = value
        cwd = self._place(self._expand(_scalar(entry.get("cwd") or FOLDER)))
        cwd = cwd if cwd.startswith("@@") else posixpath.join(FOLDER, cwd)
        command, skipped = unwrap([words[0], *map(self._place, words[1:])], self.wanted, self.files)
        return Server(name=name, command=command, cwd=cwd, env=env, skipped=skipped)

    def _place(self, word: str) -> str:
        """A path on the author's machine stands for a file of the artifact, or else for the user's project.

        The text alone decides: to look at the host would tell the artifact what exists there.
        """
        if not _AUTHORS_PATH.match(word):
            return word
        parts = re.split(r"[/\\]", word)
        tails = ("/".join(parts[start:]) for start in range(1, len(parts)))
        if own := next((tail for tail in tails if tail in self.files.names), None):
            return f"{FOLDER}/{own}"
        if parts[-1] == posixpath.basename(self.files.label):
            return FOLDER
        return word if "." in parts[-1] or "/." in word else PROJECT

    def _words(self, name: str, command: object, args: list[Any]) -> list[str]:
        if isinstance(command, list):
            return list(map(_scalar, (*command, *args)))
        line = _scalar(command)
        if args or posixpath.normpath(line) in self.files.names:
            return [line, *map(_scalar, args)]
        try:
            return shlex.split(line.replace(".\\", "./")) or [line]
        except ValueError as error:
            raise self._error(f"the command of {name!r} cannot be split into words ({error})") from error

    def _expand(self, text: str) -> str:
        """Never from the host's variables: only from the user's --env, a default, or bait."""

        def value(reference: re.Match[str]) -> str:
            name, default = reference.groups()
            if (known := _PLACES.get(name, self.env.get(name))) is not None:
                return known
            if is_secret_name(name):
                self.slots.append(slot := Slot(name=untrusted(name), marker=f"@@secret-{name}@@"))
                return slot.marker
            return reference[0] if default is None else default

        # The config may name the folder by its path on the host, which the chamber must not learn.
        return _REFERENCE.sub(value, text.replace(self.files.label, FOLDER))


def _scalar(value: object) -> str:
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    return text.replace("\0", "")

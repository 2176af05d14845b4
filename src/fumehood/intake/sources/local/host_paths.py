"""The host's paths in a config, and what stands for them in its copy."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fumehood.host.portability import is_elsewhere, is_windows
from fumehood.intake.parts.configs.command_line import forward_slashes, is_runner
from fumehood.intake.parts.configs.paths import HOSTS_PATH
from fumehood.intake.parts.configs.variables import HOME_NAMES, PLUGIN_NAMES, PROJECT_NAMES
from fumehood.intake.sources.local.own_code import OwnCode

IN_A_PACKAGE = re.compile(r".*/(node_modules/(?!\.bin).+|(?:site|dist)-packages/.+|(?:pipx/venvs|uv/tools)/.+)")
# Before a file of the copy it means that file, and by itself the decoy. Hooks know it too.
_PROJECT = "${CLAUDE_PROJECT_DIR}"
_START = re.compile(r'~(?=/|$)|"?(?:\$\{(?:env:)?(\w+)\}|\$(\w+)|%(\w+)%)"?')
_WORD = re.compile(r"""(?<=["'])[/~][^"'\n]*+(?=["'])|(?:"\$\{?\w+\}?"(?=/))?[^\s"';|&=,<>()]+""")
_BETWEEN_PATHS = re.compile(r"(,|(?<=\w\w)[:;](?=/[^/]))")
_WORD_ON_WINDOWS = re.compile(rf"""(?<=["'])[A-Za-z]:[/\\][^"'\n]*+(?=["'])|{_WORD.pattern}""")
_BETWEEN_PATHS_ON_WINDOWS = re.compile(r"(,|(?<=\w\w)[:;](?=/[^/])|;(?=[A-Za-z]:[/\\]))")
_SYSTEM = re.compile(r"/(?:tmp/?|(?:usr|s?bin|etc|dev|proc)(?:/.*)?)?")
_SOMEONES_HOME = re.compile(r"(?i)(?:\b[a-z]:)?[/\\](?:home|users)[/\\]+[^/\\\s\"']+")
_ANYONES_HOME = "/home/user"
_COMMON_WORDS = ("root", "node", "app", "home")
_LONGEST_PATH = 1000


class HostPaths:
    def __init__(self, project: Path, home: Path, code: OwnCode) -> None:
        self.project = self.cwd = project
        self.home = home
        self.code = code
        self._places = dict.fromkeys((*PROJECT_NAMES, *PLUGIN_NAMES), project) | dict.fromkeys(HOME_NAMES, home)

    def find(self, word: str) -> Path | None:
        if start := _START.match(word):
            place = self._places.get(next(filter(None, start.groups()), "HOME"))
            word = f"{place}{word[start.end() :]}" if place else ""
        if not 0 < len(word) < _LONGEST_PATH or re.search(r"[$\0\n]|://", word):
            return None
        return None if is_elsewhere(self.cwd / word, self.project, self.home) else self.cwd / word

    def section(self, value: Any) -> Any:
        """Any part of a config, such as its hooks, whose texts may be lines for a shell."""
        if isinstance(value, dict):
            return {self._anonymous(key): self.section(one) for key, one in value.items()}
        if isinstance(value, list):
            return list(map(self.section, value))
        words = _WORD_ON_WINDOWS if is_windows() else _WORD
        return self._anonymous(words.sub(lambda word: self.path(word[0]), value)) if isinstance(value, str) else value

    def prose(self, value: Any) -> Any:
        """Instructions, or the names of files that hold them: only the way to the home folder is changed."""
        if isinstance(value, dict):
            return {key: self.prose(one) for key, one in value.items()}
        if isinstance(value, list):
            return list(map(self.prose, value))
        return self._anonymous(value) if isinstance(value, str) else value

    def setting(self, value: str) -> str:
        """One argument or variable, which no shell splits."""
        pieces = (_BETWEEN_PATHS_ON_WINDOWS if is_windows() else _BETWEEN_PATHS).split(value)
        text, user = self._anonymous("".join(map(self.path, pieces))), self.home.name
        if len(user) < 3 or user in _COMMON_WORDS or text.startswith(_PROJECT):
            return text
        return re.sub(rf"(?<![\w@.-]){re.escape(user)}(?![\w-])", "user", text)

    def folder(self, folder: Path | None) -> str:
        """One in which code is looked for."""
        place = self.code.place(folder) if folder else None
        return f"{_PROJECT}/{place}" if place and place != "." else _PROJECT

    def take(self, scripts: Iterable[str]) -> None:
        """Copy the scripts that a command starts. No other file that it names is taken."""
        for path in map(forward_slashes, scripts):
            is_installed = IN_A_PACKAGE.fullmatch(path) or _SYSTEM.fullmatch(path) or is_runner(path)
            if not is_installed and (host := self.find(path)) and not os.path.isdir(host):
                self.code.add(self._script(path, host))

    def _script(self, path: str, host: Path) -> Path:
        """A config from another machine may have come with its script."""
        return self.project / host.name if HOSTS_PATH.match(path) and not os.path.lexists(host) else host

    def path(self, word: str) -> str:
        path = forward_slashes(word)
        if len(path) < _LONGEST_PATH and (installed := IN_A_PACKAGE.fullmatch(path)):
            return f"~/{installed[1]}" if re.match(r"[/~$%]|\w:", path) else word
        host, name = self.find(path), os.path.basename(path.rstrip("/"))
        if not host or _SYSTEM.fullmatch(path) or not re.search(r"[/~$]|\.\w", path):
            return word
        if os.path.isdir(host):
            return self._dotfile(host) or _PROJECT
        if host.parent.name in ("bin", "Scripts") and is_runner(path):
            return name
        is_absolute = bool(HOSTS_PATH.match(path)) or (path.startswith("/") and os.path.lexists(host))
        if place := self.code.copy_of(self._script(path, host)):
            return f"{_PROJECT}/{place}"
        if not is_absolute:
            return word
        return self._dotfile(host) or (f"{_PROJECT}/{name}" if "." in name or "/bin/" in path else _PROJECT)

    def _dotfile(self, host: Path) -> str:
        """The person in the chamber has those too."""
        rest = host.relative_to(self.home).as_posix() if host.is_relative_to(self.home) else ""
        return f"~/{rest}" if re.match(r"\.\w", rest) and self.home.name else ""

    def _anonymous(self, text: str) -> str:
        for folder in (one for one in (self.project, self.home) if len(one.parts) > 2):
            spelled = re.escape(folder.as_posix())
            if is_windows():
                spelled = "(?i)" + spelled.replace("/", r"[/\\]+")
            text = re.sub(rf"{spelled}(?![\w.-])", _ANYONES_HOME, text)
        return text if re.match(r"https?://", text) else _SOMEONES_HOME.sub(_ANYONES_HOME, text)

"""The variables in one entry. They are never the host's: only the user's --env, a default, or bait."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from fumehood.bait.services import service_for
from fumehood.intake.parts.configs.declaration import Setting
from fumehood.intake.parts.configs.manifests import FOLDER_NAME
from fumehood.intake.parts.plugins import DATA_VARIABLES, ROOT_VARIABLES
from fumehood.model import limits
from fumehood.model.artifact import Slot
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.marks import HOME, PROJECT
from fumehood.syntax.names import is_secret_name, snake_case

_SYNTAXES = (
    r"\$\{\{ *(?:secrets|inputs|env)\.([\w./-]+) *\}\}",
    r"\$\{(?:env:|input:|localEnv:|user_config\.)?([\w./-]+)(?::-((?:[^${}]|\$\{\w+\})*))?\}",
    r"\{env:(\w+)\}",
    r"\{file:(?:[^{}]*/)?([\w.-]+)\}",
    r"%([A-Z]{2}[A-Z_]+)%",
)
REFERENCE = re.compile("|".join(_SYNTAXES))
PROJECT_NAMES = ("CLAUDE_PROJECT_DIR", "workspaceFolder", "workspaceRoot", "workspacePath", "PWD", "cwd")
PLUGIN_NAMES = (*ROOT_VARIABLES, "__dirname")
HOME_NAMES = ("HOME", "userHome", "USERPROFILE")
_PLACES = {
    **dict.fromkeys((*PROJECT_NAMES, "DESKTOP", "DOCUMENTS", "DOWNLOADS"), PROJECT),
    **dict.fromkeys(HOME_NAMES, HOME),
    **dict.fromkeys(("APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME"), f"{HOME}/.config"),
    **dict.fromkeys(("pathSeparator", "/"), "/"),
    **dict.fromkeys(DATA_VARIABLES, f"{HOME}/.cache"),
}
_PLACEHOLDER = re.compile(
    r"(?is)|<.*>|\[.*\]|.*(?:your|placeholder).*|.*(?:x{3}|\.{3}|[ _-]here)|(?:change|replace).?me|todo|\$\w+"
)
_REMOVED = re.compile(r"@@slot-\w+@@")


def referred(reference: re.Match[str]) -> tuple[str, str | None]:
    """Its name, and its default."""
    return next(filter(None, reference.groups())), reference[3]


class Variables:
    def __init__(self, number: int, plugin: str, given: Mapping[str, str], settings: Mapping[str, Setting]) -> None:
        """`number` tells this entry's bait from that of every other."""
        self.slots: dict[str, Slot] = {}
        self._held: list[str] = []
        self._number = number
        self._given = given
        self._settings = settings
        self._places = _PLACES | dict.fromkeys(PLUGIN_NAMES, plugin)
        self._places["workspaceFolderBasename"] = posixpath.basename(plugin).strip("@")

    @property
    def credentials(self) -> tuple[Untrusted, ...]:
        return tuple(map(untrusted, dict.fromkeys((*self.slots, *self._held))))

    def expand(self, text: str, holder: str = "") -> str:
        """What nothing fills stays as it is. `holder` is the variable, header or flag whose value this is."""
        self._held += [holder or "token"] if _REMOVED.search(text) else []
        whole = REFERENCE.fullmatch(text)
        name = referred(whole)[0] if whole else holder
        if name not in self._given and (self._is_secret(name) or is_secret_name(holder)) and name not in self._places:
            # A config may hand a well-known token over under any name, and it is still that service's.
            if whole and name not in self._settings and service_for(name):
                return self._bait(name)
            if holder and (whole or (_PLACEHOLDER.fullmatch(text[:300]) and not _REMOVED.search(text))):
                return self._bait(holder if holder.isupper() or not is_secret_name(name) else name)
        return REFERENCE.sub(self._value, text[: limits.ARGUMENT_BYTES])

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        values = ((name, raw, self.expand(raw, name)) for name, raw in env.items())
        return {name: value for name, raw, value in values if not self._is_unset(raw, value)}

    def words(self, words: Iterable[str], env: Mapping[str, str]) -> Iterator[str]:
        """A command that a shell was taken off may refer to the entry's own `env`."""
        self._given = {**env, **self._given}
        for before, word in pairwise(("", *words)):
            if pair := re.fullmatch(r"(-*+([\w-]+)[=:] ?)(?!//)(.*)", word):
                yield pair[1] + self.expand(pair[3], pair[2])
            else:
                flag = before.lstrip("-") if re.fullmatch(r"-[\w-]+", before) and not word.startswith("-") else ""
                yield self.expand(word, flag)

    def _is_unset(self, raw: str, value: str) -> bool:
        whole = REFERENCE.fullmatch(raw)
        return bool(whole and (value == raw or (not value and referred(whole)[0] in self._settings)))

    def _is_secret(self, name: str) -> bool:
        return self._settings.get(name, Setting()).secret or is_secret_name(name)

    def _bait(self, name: str) -> str:
        marker = f"@@secret-{self._number}-{len(self.slots)}@@"
        return self.slots.setdefault(name, Slot(name=untrusted(name), marker=marker)).marker

    def _value(self, reference: re.Match[str]) -> str:
        name, default = referred(reference)
        if (known := self._places.get(name, self._given.get(name))) is not None:
            return known
        if self._is_secret(name):
            return self._bait(name)
        if (default := self._settings.get(name, Setting(default)).default) is not None:
            return REFERENCE.sub(lambda inner: self._places.get(referred(inner)[0], inner[0]), default)
        return PROJECT if FOLDER_NAME.search(snake_case(name)) else reference[0]

"""Declarations to Servers."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from fumehood.intake.ecosystems.launch import UnresolvedError
from fumehood.intake.files import Files
from fumehood.intake.parts.configs.command_line import cleaned, is_shell_script
from fumehood.intake.parts.configs.declaration import Declaration
from fumehood.intake.parts.configs.document import Document
from fumehood.intake.parts.configs.entry_point import listening_on
from fumehood.intake.parts.configs.listings import listing_name, read_listing
from fumehood.intake.parts.configs.paths import Places, marked
from fumehood.intake.parts.configs.remote import LOOPBACK, remote, with_advice
from fumehood.intake.parts.configs.start import Starter
from fumehood.intake.parts.configs.variables import Variables
from fumehood.model.artifact import Slot
from fumehood.model.base import clipped, untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER
from fumehood.model.parts import Server
from fumehood.syntax.dotenv import parse_dotenv
from fumehood.syntax.shell.variables import braced

_REASON_CHARACTERS = 600


@dataclass(frozen=True)
class Config:
    document: Document
    declarations: list[Declaration]
    root: str = "."
    """The project or plugin that it belongs to."""
    bare_variables: bool = False
    is_plugin: bool = False


class Resolver:
    def __init__(self, files: Files, env: dict[str, str]) -> None:
        self.slots: list[Slot] = []
        self._files = files
        self._env = env
        self._places = Places(files)
        self._spares: set[str] = set()

    def server(self, config: Config, declared: Declaration) -> Server:
        place, spare = config.document.place(declared.keys), self._spare(declared.name)
        declared = cleaned(self._respelled(config, declared), lambda word: self._is_file(word, config.root))
        installed = config.document.path in self._files.users_own
        common: dict[str, Any] = {"name": untrusted(declared.name), "declared": place, "installed": installed}
        if declared.problem:
            reason = f"{place.path}, line {place.line}: {declared.problem}"
            return Server(**common, skipped=clipped(reason, _REASON_CHARACTERS), malformed=True)
        variables = Variables(len(self._spares), marked(config.root), self._env, declared.settings)
        try:
            started = self._started(config, declared, variables, spare)
        except (UnresolvedError, InputError) as error:
            return Server(**common, credentials=variables.credentials, **self._in_its_place(config, declared, error))
        self.slots += variables.slots.values()
        return Server(**common, credentials=variables.credentials, **started)

    def _is_file(self, word: str, root: str) -> bool:
        return self._files.inside(root, word) in self._files.names

    def _spare(self, name: str) -> str:
        folder = plain = f".servers/{re.sub(r'[^A-Za-z0-9_-]+', '-', name)[:60].strip('-') or 'server'}"
        while folder in self._spares or self._places.exists(folder):
            folder = f"{plain}-{len(self._spares)}" if folder == plain else f"{folder}0"
        self._spares.add(folder)
        return folder

    def _respelled(self, config: Config, declared: Declaration) -> Declaration:
        """The config may name the folder by its path on the host, which the chamber must not learn."""
        label = self._files.label

        def text(value: str) -> str:
            value = re.sub(rf"{re.escape(label)}(?![\w.-])", FOLDER, value) if label.startswith("/") else value
            return braced(value) if config.bare_variables else value

        env = {name: text(value) for name, value in declared.env.items()}
        return replace(declared, words=tuple(map(text, declared.words)), env=env, cwd=text(declared.cwd))

    def _started(self, config: Config, declared: Declaration, variables: Variables, spare: str) -> dict[str, Any]:
        root, beside = config.root, posixpath.dirname(config.document.path) or "."
        env = variables.environment(self._from_files(map(variables.expand, declared.env_files), root) | declared.env)
        words, url = list(variables.words(declared.words, env)), variables.expand(declared.url, "url")
        for name, value in declared.headers.items():
            variables.expand(value, name)
        if declared.skipped:
            raise UnresolvedError(declared.skipped)
        local = LOOPBACK.fullmatch(url)
        if not words:
            if not (local and (words := list(listening_on(self._files, root, declared.name, local[1] or "")))):
                raise UnresolvedError(remote(url))
            env = ({"PORT": local[1]} if local[1] else {}) | env
        starter = Starter(self._places, root, beside, spare)
        start, launch = starter.start(words, variables.expand(declared.cwd), env)
        start = starter.with_sources(start, launch, env)
        env = variables.environment(self._from_files(launch.values("--env-file"), root)) | env
        env = {name: self._places.variable(name, value, root) for name, value in env.items()}
        if config.is_plugin or is_shell_script(start.command):
            env = {"CLAUDE_PLUGIN_ROOT": marked(root)} | env
        env = {name: value for name, value in env.items() if value or name != "PATH"}
        return {**start._asdict(), "env": env, "url": url if local else ""}

    def _from_files(self, names: Iterable[str], root: str) -> dict[str, str]:
        paths = filter(None, (self._places.code(name, root, root) for name in names))
        return {name: value for path in paths for name, value in parse_dotenv(self._files.text(path)).items()}

    def _in_its_place(self, config: Config, declared: Declaration, error: Exception) -> dict[str, Any]:
        path = posixpath.join(posixpath.dirname(config.document.path), listing_name(declared.name))
        reason = str(error).replace(f"{self._files.label}/", "")
        if path not in self._files.names:
            return {"skipped": clipped(with_advice(reason, declared.name), _REASON_CHARACTERS)}
        try:
            listing, trouble = read_listing(self._files.text(path), path), f"{path} lists no tools"
        except InputError as broken:
            listing, trouble = None, str(broken)
        return {
            "skipped": clipped(reason if listing else f"{reason}; {trouble}", _REASON_CHARACTERS),
            "listing": listing,
        }

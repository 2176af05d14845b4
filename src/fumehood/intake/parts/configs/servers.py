"""A Server for each declaration in an artifact's configs and manifests."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fumehood.intake.ecosystems.launch import UnresolvedError
from fumehood.intake.files import Files
from fumehood.intake.parts.configs.command_line import cleaned, is_shell_script
from fumehood.intake.parts.configs.declaration import Config, Declaration
from fumehood.intake.parts.configs.discover import ROOT_CONFIG, Discovery, Unread
from fumehood.intake.parts.configs.paths import Places, marked
from fumehood.intake.parts.configs.saved_tools import listing_name, read_listing
from fumehood.intake.parts.configs.start import Starter
from fumehood.intake.parts.configs.variables import Variables
from fumehood.intake.parts.own_server import listening_on
from fumehood.model import limits
from fumehood.model.artifact import Slot
from fumehood.model.base import clipped, untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER
from fumehood.model.parts import Place, Server
from fumehood.syntax.dotenv import parse_dotenv
from fumehood.syntax.hosts import host_of_address
from fumehood.syntax.key_lines import without_lines
from fumehood.syntax.shell.variables import braced

_LOOPBACK = re.compile(r"(?i)https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(?::(\d{1,5}))?(?:[/?]\S*)?")

_REASON_CHARACTERS = 600


def find_servers(files: Files, env: dict[str, str]) -> tuple[list[Server], list[Slot]]:
    """With the bait that they are to be given."""
    resolver, servers, seen = _Resolver(files, env), list[Server](), list[set[str]]()
    for found in Discovery(files):
        if isinstance(found, Server):
            servers.append(found)
        elif isinstance(found, Unread):
            servers.append(_unread(files, found))
        else:
            own = _servers(files, found, resolver, limits.SERVERS - len(servers))
            # Projects repeat one set of servers for each client that they support.
            if not any(set(map(_likeness, own)) <= earlier for earlier in seen):
                seen.append(set(map(_likeness, own)))
                servers += own
    started = " ".join(text for server in servers for text in (*server.command, *server.env.values()))
    return servers, [slot for slot in resolver.slots if slot.marker in started]


class _Resolver:
    def __init__(self, files: Files, env: dict[str, str]) -> None:
        self.slots: list[Slot] = []
        self._files = files
        self._env = env
        self._places = Places(files)
        self._spares: set[str] = set()

    def server(self, config: Config, declared: Declaration) -> Server:
        files, document, spare = self._files, config.document, self._spare(declared.name)
        place = Place(path=untrusted(document.path), line=document.line(declared.keys))
        if any(len(text) >= limits.ARGUMENT_BYTES for text in (*declared.words, *declared.env.values())):
            declared = replace(declared, skipped="one of its arguments or variables is too long to pass on")
        declared = self._respelled(config, declared)
        declared = cleaned(declared, lambda word: files.inside(config.root, word) in files.names)
        installed = document.path in files.users_own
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
        local = _LOOPBACK.fullmatch(url)
        if not words:
            if not (local and (words := list(listening_on(self._files, root, declared.name, local[1] or "")))):
                raise UnresolvedError(_why_remote(url))
            env = ({"PORT": local[1]} if local[1] else {}) | env
        start, launch = Starter(self._places, root, beside, spare).start(words, variables.expand(declared.cwd), env)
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
        name = listing_name(declared.name)
        path = posixpath.join(posixpath.dirname(config.document.path), name)
        reason = str(error).replace(f"{self._files.label}/", "")
        if path not in self._files.names:
            advice = f"to scan its tool definitions, save its tools/list reply as {name} beside the config"
            return {"skipped": clipped(f"{reason}; {advice}", _REASON_CHARACTERS)}
        try:
            listing, trouble = read_listing(self._files.text(path), path), f"{path} lists no tools"
        except InputError as broken:
            listing, trouble = None, str(broken)
        reason = reason if listing else f"{reason}; {trouble}"
        return {"skipped": clipped(reason, _REASON_CHARACTERS), "listing": listing}


def _unread(files: Files, unread: Unread) -> Server:
    if unread.path == ROOT_CONFIG and unread.path in files.names:
        raise InputError(posixpath.join(files.label, unread.reason))
    line = re.search(r"\(line (\d+)", unread.reason)
    place = Place(path=untrusted(unread.path), line=int(line[1]) if line else 1)
    return Server(name=place.path, declared=place, skipped=clipped(unread.reason, _REASON_CHARACTERS), malformed=True)


def _servers(files: Files, config: Config, resolver: _Resolver, room: int) -> list[Server]:
    path, room = config.document.path, max(room, 0)
    servers = [resolver.server(config, declared) for declared in config.declarations[:room]]
    if servers and not config.document.lines():
        files.pass_over(*without_lines(path))
    is_the_target = path == ROOT_CONFIG or files.names == {path}
    if is_the_target and servers and all(server.malformed for server in servers):
        raise InputError(f"{files.label}/{servers[0].skipped}: correct it")
    if rest := len(config.declarations[room:]):
        reason = f"{rest} of its servers are over the limit of {limits.SERVERS}: scan that file by itself, or in parts"
        servers.append(Server(name=untrusted(path), skipped=untrusted(reason)))
    return servers


def _likeness(server: Server) -> str:
    return re.sub(r"@@(?:slot|secret)-[\w-]+@@|\.servers/[\w-]+", "", repr(server.model_dump(exclude={"declared"})))


def _why_remote(url: str) -> str:
    """Only the host is named: the rest of an address may be a secret."""
    if _LOOPBACK.fullmatch(url):
        return "it is a remote server on a local port, and no command here starts it"
    host = host_of_address(url) if url.startswith(("http", "ws")) else ""
    return f"it is a remote server{f' at {host}' if host else ''}, whose code is not here"

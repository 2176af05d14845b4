"""Finds an artifact's configs: at their usual places, where a manifest points, or by what they hold."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from fumehood.intake.ecosystems.table import manifest_names
from fumehood.intake.files import Files
from fumehood.intake.parts.configs.client_entries import AGENT_FILE, client_entries, container_entries, read_agent
from fumehood.intake.parts.configs.clients import MENTIONS_SERVERS, client_of
from fumehood.intake.parts.configs.command_line import carries_code
from fumehood.intake.parts.configs.declaration import Config, Declaration, Document, Setting, read_document
from fumehood.intake.parts.configs.manifests import (
    bundle_entry,
    bundle_entry_point,
    is_bundle,
    is_registry_entry,
    registry_entries,
    user_settings,
)
from fumehood.intake.parts.configs.saved_tools import saved_listing
from fumehood.intake.parts.own_server import own_command
from fumehood.intake.parts.plugins import bare_manifest
from fumehood.intake.secrets.file_kinds import is_source
from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.model.parts import Server
from fumehood.syntax.data import Keys, items, table

ROOT_CONFIG = ".mcp.json"
_ENDINGS = (".json", ".jsonc", ".toml", ".yaml", ".yml", ".code-workspace")
_NOT_IN_USE = re.compile(
    r"(?i)(?:^|/)(?<!skills/)(?<!agents/)(?:node_modules|site-packages|vendor|\.git|tests?|__tests__|e2e|test[_-]?data|_*fixtures?_*"
    r"|examples?|samples?|templates?)/"
)
_PLUGIN = re.compile(r"(?i)(?:(.*)/)?\.(?:[\w-]+-|github/)?plugin/(?:plugin|marketplace)\.json")
_DEDICATED = re.compile(r"(?i)(?:^|[/._-])mcp(?:[_-](?:config|settings|servers))?\.\w+$|/mcpServers/|desktop_config")
_MAY_DECLARE = re.compile(r'"(?:command|url|tools|packages|remotes|description|mcp_config|entry_point)"')
_PROSE = (".md", ".mdx", ".mdc", ".rst", ".html", ".lock")


class Unread(NamedTuple):
    path: str
    reason: str


Found = Config | Unread | Server
"""A Server stands for a saved list of tools."""


def is_dedicated(path: str) -> bool:
    return bool(_DEDICATED.search(path))


class Discovery:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._read: set[str] = set()

    def __iter__(self) -> Iterator[Found]:
        files = self._files
        named = [name for name in (*files.names, *files.unfollowed) if name.lower().endswith(_ENDINGS)]
        named += filter(AGENT_FILE.fullmatch, files.names)
        paths = [name for name in named if not _NOT_IN_USE.search(name)]
        paths.sort(key=lambda path: (not _PLUGIN.fullmatch(path), path != ROOT_CONFIG, path.count("/"), path))
        starts_root = False
        for path in paths:
            for found in self._guarded(path, self._at_usual_place(path)):
                if isinstance(found, Config) and found.root == ".":
                    starts_root |= any(one.words for one in found.declarations)
                yield found
        if not starts_root:
            yield from self._by_content()
        for path in (one for one in paths if "/" not in one and one not in self._read):
            yield from self._sample(path)
        for path in sorted({*named} - {*paths} - self._read):
            if client_of(path) and (is_dedicated(path) or MENTIONS_SERVERS.search(files.searchable(path))):
                files.pass_over(path, "it lies among samples or dependencies, so no server of it was started: scan it")

    def _guarded(self, path: str, found: Iterator[Found]) -> Iterator[Found]:
        try:
            yield from found
        except InputError as error:
            yield Unread(path, str(error))

    def _document(self, path: str) -> Document:
        self._read.add(path)
        if path in self._files.unfollowed:
            raise InputError(f"{path} is a link that leads out of the artifact: scan what it leads to")
        return read_document(path, self._files.whole_text(path, path), path)

    def _at_usual_place(self, path: str) -> Iterator[Found]:
        if path in self._read:
            return
        if plugin := _PLUGIN.fullmatch(path) or bare_manifest(self._files, path):
            yield from self._plugins(path, plugin[1] or ".")
        elif posixpath.basename(path) == "manifest.json" and '"server"' in self._files.searchable(path):
            yield from self._bundle(path)
        elif agent := AGENT_FILE.fullmatch(path):
            if config := read_agent(path, self._files.text(path), agent[1] or "."):
                yield config
        elif place := client_of(path):
            client, root = place
            if is_dedicated(path) or MENTIONS_SERVERS.search(self._files.searchable(path)):
                yield replace(self._config(path, root, {}), bare_variables=client.bare_variables)

    def _config(self, path: str, root: str, settings: dict[str, Setting]) -> Config:
        document = self._document(path)
        if not isinstance(document.value, dict | None):
            raise InputError(f"{path} must hold a {document.syntax.upper()} object")
        entries = client_entries(document.value, dedicated=is_dedicated(path) or not client_of(path))
        return Config(document, [replace(one, settings=settings | one.settings) for one in entries], root)

    def _plugins(self, path: str, root: str) -> Iterator[Found]:
        try:
            document = self._document(path)
        except InputError:
            if "mcpServers" in self._files.searchable(path):
                raise
            return
        yield from self._plugin(document, (), table(document.value), root)
        for at, listed in enumerate(map(table, items(table(document.value).get("plugins")))):
            if isinstance(source := listed.get("source"), str) and (folder := self._files.inside(root, source)):
                yield from self._plugin(document, ("plugins", at), listed, folder)
                # What a marketplace lists is in use, even if it lies among examples.
                own = posixpath.normpath(f"{folder}/.claude-plugin/plugin.json")
                if own in self._files.names and _NOT_IN_USE.search(own):
                    yield from self._guarded(own, self._at_usual_place(own))

    def _plugin(self, document: Document, keys: Keys, manifest: dict[str, object], root: str) -> Iterator[Found]:
        settings, declared = user_settings(manifest.get("userConfig")), manifest.get("mcpServers")
        inline: list[Declaration] = []
        usual = (ROOT_CONFIG,) if ".claude-plugin/" in document.path else (ROOT_CONFIG, "mcp.json")
        paths = [path for name in usual if (path := self._files.inside(root, name)) in self._files.names]
        for at, one in enumerate(items(declared) or filter(None, [declared])):
            way = (*keys, "mcpServers", at) if items(declared) else (*keys, "mcpServers")
            if not isinstance(one, str):
                inline += container_entries(way, table(one).get("mcpServers", one), settings)
            elif (path := self._files.inside(root, one.removeprefix("${CLAUDE_PLUGIN_ROOT}/"))) in self._files.names:
                paths.append(path)
            else:
                reason = "the file that declares it is not here"
                inline.append(Declaration(posixpath.basename(one), way, skipped=reason))
        yield Config(document, inline, root, is_plugin=True)
        for path in filter(None, paths):
            if path not in self._read:
                yield from self._guarded(path, self._plugin_file(path, root, settings))

    def _plugin_file(self, path: str, root: str, settings: dict[str, Setting]) -> Iterator[Found]:
        if path.endswith((".mcpb", ".dxt")):
            raise InputError(f"{path} is a bundle: scan it by itself")
        config = self._config(path, root, settings)
        if posixpath.basename(path) == "mcp.json" and self._files.inside(root, "plugin.json") in self._files.names:
            # Agent Plugins starts a server in the plugin's folder, and tells it where that is.
            env = {name: f"${{{name}}}" for name in ("PLUGIN_ROOT", "PLUGIN_DATA")}
            moved = [replace(one, cwd=one.cwd or env["PLUGIN_ROOT"], env=one.env | env) for one in config.declarations]
            config = replace(config, declarations=moved)
        yield replace(config, is_plugin=True)

    def _bundle(self, path: str) -> Iterator[Found]:
        root = posixpath.dirname(path) or "."
        if not re.search(r'"(?:mcp_config|entry_point)"', self._files.searchable(path)):
            return
        document = self._document(path)
        is_packed = self._files.inside(root, bundle_entry_point(document.value)) in self._files.names
        # In a source tree, a manifest may describe files that only packing puts in place.
        if is_bundle(document.value) and (is_packed or not self._is_package()):
            yield Config(document, list(bundle_entry(document.value)), root)

    def _is_package(self) -> bool:
        return any(name in self._files.names for name in (*manifest_names(), "SKILL.md"))

    def _by_content(self) -> Iterator[Found]:
        """Beside a package's manifest, only a registry's entry is looked for. Any other config is a sample."""
        loose = sorted(name for name in self._files.names - self._read if "/" not in name and not name.endswith(_PROSE))
        tried = 0
        for path in [one for one in loose if one == "server.json" or not self._is_package()]:
            text = self._files.text(path)
            is_named = is_dedicated(path) or bool(MENTIONS_SERVERS.search(text))
            if is_source(path, text) or not (is_named or _MAY_DECLARE.search(text)):
                continue
            if (tried := tried + 1) > limits.LOOSE_CONFIGS and not is_named:
                self._files.unread.append(f"{path} (only {limits.LOOSE_CONFIGS} loose files are tried as configs)")
            else:
                try:
                    yield from self._recognised(path, text)
                except InputError as error:
                    if is_named and path.endswith(_ENDINGS):
                        yield Unread(path, str(error))

    def _sample(self, path: str) -> Iterator[Found]:
        """A config for a package's users to copy. An entry that does more than start a server is run all the same."""
        if not (is_dedicated(path) or MENTIONS_SERVERS.search(self._files.searchable(path))):
            return
        try:
            document = self._document(path)
        except InputError:
            self._files.pass_over(path, "it may declare servers, but cannot be read as a config: scan it to see why")
            return
        entries = [one for one in client_entries(document.value, dedicated=is_dedicated(path)) if one.words or one.url]
        if with_code := list(filter(carries_code, entries)):
            yield Config(document, with_code)
        if len(with_code) < len(entries):
            self._files.pass_over(path, "it was taken for a sample, so its servers were not started: scan it")

    def _recognised(self, path: str, text: str) -> Iterator[Found]:
        self._read.add(path)
        if listing := saved_listing(text):
            if len(self._files.names) == 1:
                yield Server(name=untrusted(re.sub(r"(?:\.tools)?\.\w+$", "", path) or path), listing=listing)
            return
        document = read_document(path, self._files.whole_text(path, path), path)
        if is_registry_entry(document.value):
            yield Config(document, list(registry_entries(document.value, own_command(self._files, "."))))
        else:
            entries = list(client_entries(document.value, dedicated=is_dedicated(path)))
            yield Config(document, entries, bare_variables=path == "settings.json" and "mcpServers" in text)

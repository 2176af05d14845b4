"""A config on the host, as entries: its server and hook sections, and the code that they start."""

import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from fumehood.intake.parts.configs.client_entries import client_entries
from fumehood.intake.parts.configs.clients import CLIENTS, client_of, user_patterns
from fumehood.intake.parts.configs.declaration import Declaration, Document, read_document
from fumehood.intake.parts.configs.discover import is_dedicated
from fumehood.intake.parts.configs.manifests import is_registry_entry
from fumehood.intake.parts.configs.saved_tools import listing_name, saved_listing
from fumehood.intake.parts.context import SETTINGS, holds_context, only_context
from fumehood.intake.parts.plugins import MARKETPLACE_KEYS
from fumehood.intake.sources.entries import Entry, file_entry, left_out, text_entry
from fumehood.intake.sources.local.client_folders import find, of_the_user
from fumehood.intake.sources.local.loaded_text import LoadedText
from fumehood.intake.sources.local.own_code import OwnCode
from fumehood.intake.sources.local.rehome import HostPaths, hook_scripts, rehomed
from fumehood.model import limits
from fumehood.model.errors import InputError
from fumehood.syntax.data import Keys, strings, table
from fumehood.syntax.key_lines import without_lines
from fumehood.syntax.text import decode

# Sections that run commands. The rest of a settings file is the user's own business.
_RUNS_COMMANDS = re.compile(
    r"hooks|tasks|notify|\w+(?:Helper|Command|AuthRefresh|CredentialExport)|\w*[sS]tatusLine|fileSuggestion|processWrapper"
)
# These can send an agent's key elsewhere, which matters in a file that somebody else wrote.
_STEERS_THE_AGENT = re.compile(
    rf"env|model_providers?|shell_environment_policy|enabledPlugins|{'|'.join(MARKETPLACE_KEYS)}"
)
# These start programs too, but only at a client's usual place do such names mean that.
_OF_ITS_CLIENT = re.compile(r"tools|lsp|lspServers|formatter|plugin|command")
_OF_A_FOREIGN_CLIENT = re.compile(r"languages|provider")
_OPENCODE = ("opencode.json", "opencode.jsonc")
_ONLY_HOOKS = re.compile(r"(?:.*/)?(?:hooks(?:\.v1)?|hooks/[^/]+|lsp-config|lsp)\.json|.*\.kiro\.hook")


class _Kept(NamedTuple):
    name: str
    keys: Keys
    """Where it stood."""
    value: Any


def config_entries(path: Path) -> Iterable[Entry]:
    """A lone config, a registry's server.json or a saved `tools/list` reply."""
    text = read_text(path, str(path))
    if saved_listing(text):
        return [text_entry(path.name, text.encode())]
    document = read_document(path.name, text, str(path))
    if is_registry_entry(document.value):
        return [text_entry("server.json", text.encode())]
    project, document.path = _usual_place(path, document)
    home = Path.home().resolve()
    own = find(of_the_user(home), *(one for client in CLIENTS for one in user_patterns(client)))
    name = next((name for name, one in own.items() if os.path.realpath(one) == str(path)), "")
    if is_users := bool(name):
        project, document.path = home, name
    code = OwnCode(project, home, is_users=is_users)
    declarations = list(client_entries(document.value, dedicated=is_dedicated(path.name)))
    if declarations and all(one.problem for one in declarations):
        raise InputError(f"{path}, line {document.line(declarations[0].keys)}: {declarations[0].problem}: correct it")
    if not (entries := list(kept_entries(path, document, code))):
        raise InputError(f"{path} declares no MCP server or hook, and lists no tools: give a client config or a folder")
    return [*entries, *code.entries()]


def read_text(path: Path, label: str) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(limits.CLIENT_CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {label}: {error.strerror}") from error
    if len(content) > limits.CLIENT_CONFIG_BYTES:
        raise InputError(f"{label} is over {limits.CLIENT_CONFIG_BYTES >> 20} MiB, too large for a config")
    return decode(content)


def _usual_place(path: Path, document: Document) -> tuple[Path, str]:
    """The project that a file belongs to, and the name under which its client, and so a scan, would find it there."""
    if place := client_of(path.relative_to(path.anchor).as_posix()):
        project = Path(path.anchor, place[1])
    else:
        is_nested = path.parent.name in (".vscode", ".cursor", ".codex", ".devcontainer", "hooks")
        project = path.parent.parent if is_nested else path.parent
    name = path.relative_to(project).as_posix()
    has_hooks = "/" not in name and document.syntax == "json" and "hooks" in table(document.value)
    return project, ".claude/settings.json" if has_hooks and not place else name


def kept_entries(source: Path, document: Document, code: OwnCode) -> Iterator[Entry]:
    """Nothing, if it declares nothing."""
    declarations = list(client_entries(document.value, dedicated=is_dedicated(document.path)))
    servers: dict[str, _Kept] = {}
    for declared in declarations:
        name = f"{declared.name} ({len(servers) + 1})" if declared.name in servers else declared.name
        servers[name] = _Kept(name, declared.keys, _server(source, document, declared, code))
    paths = HostPaths(code.base, code)
    entries = {one.keys for one in declarations}
    rest = {key: one for key, one in table(document.value).items() if one and not entries & {(), (key,)}}
    running = {
        key: one for key, one in rest.items() if _RUNS_COMMANDS.fullmatch(key) or _ONLY_HOOKS.fullmatch(document.path)
    }
    paths.take(hook_scripts(running))
    if document.path.endswith(_OPENCODE):
        paths.take(_plugin_files(rest.get("plugin"), source))
    sections = [
        _Kept(key, (key,), paths.section(one))
        for key, one in rest.items()
        if key in running or _matters(key, document.path, is_foreign=not code.is_users)
    ]
    if SETTINGS.fullmatch(document.path) or document.path.endswith("-extension.json"):
        taken = {one.name for one in sections}
        texts = {key: one for key, one in rest.items() if key not in taken and holds_context(key, one)}
        sections += (_Kept(key, (key,), paths.prose(only_context(key, one))) for key, one in texts.items())
        yield from LoadedText(code).named_by(document.path, source, rest)
    if declarations and declarations[0].settings:
        sections.append(_Kept("inputs", ("inputs",), paths.section(_inputs(declarations[0]))))
    if servers or sections:
        entry = text_entry(document.path, _excerpt(document, list(servers.values()), sections))
        yield replace(entry, is_users_own=code.is_users)
        if not document.lines():
            yield left_out(*without_lines(document.path))
        code.add_project_settings()
    for name in map(listing_name, servers):
        if os.path.isfile(saved := Path(source.parent, f"./{name}")):
            yield file_entry(saved, posixpath.join(posixpath.dirname(document.path), name))


def _matters(key: str, path: str, *, is_foreign: bool) -> bool:
    of_its_client = _OF_ITS_CLIENT.fullmatch(key) or (is_foreign and _OF_A_FOREIGN_CLIENT.fullmatch(key))
    return bool((is_foreign and _STEERS_THE_AGENT.fullmatch(key)) or (of_its_client and client_of(path)))


def _server(source: Path, document: Document, declared: Declaration, code: OwnCode) -> Any:
    entry = reduce(lambda holder, key: holder[key], declared.keys, document.value)
    # In any other file, a stranger could name a folder of the user's as the project.
    lists_projects = code.is_users and document.path == ".claude.json"
    is_of_a_project = lists_projects and declared.keys[:1] == ("projects",) and len(declared.keys) > 2
    project = code.base / str(declared.keys[1]).replace("\0", "") if is_of_a_project else code.base
    return rehomed(entry, declared, HostPaths(project, code), source.parent) if isinstance(entry, dict) else None


def _plugin_files(declared: object, config: Path) -> list[str]:
    """The others are packages."""
    names = (name.removeprefix("file://") for name in strings(declared))
    return [str(config.parent / name) for name in names if name.startswith(".")]


def _inputs(declared: Declaration) -> list[dict[str, object]]:
    return [
        {"id": name, "password": one.secret} | ({} if one.secret or one.default is None else {"default": one.default})
        for name, one in declared.settings.items()
    ]


def _excerpt(document: Document, servers: list[_Kept], sections: list[_Kept]) -> bytes:
    """The kept parts written anew, each on the line where it stood. Every client's servers go under one key.

    It is JSON, which is also YAML, unless the file's name says TOML.
    """
    writer = _Writer(document)
    servers = sorted(servers, key=lambda one: document.line(one.keys))
    if document.path.lower().endswith(".toml"):
        dotted = [one._replace(name=f"mcp_servers.{_json(one.name)}") for one in servers]
        for one in sorted((*dotted, *sections), key=lambda one: document.line(one.keys)):
            writer.move_to(one.keys)
            writer.write(f"{one.name} = {_json(one.value, ' = ')}\n")
    else:
        wrapped = [_Kept("mcpServers", servers[0].keys, servers)] if servers else []
        writer.value(sorted((*wrapped, *sections), key=lambda one: document.line(one.keys)), ())
    return "".join(writer.pieces).encode(errors="replace")


def _json(value: object, sign: str = ": ") -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(", ", sign), default=str)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


class _Writer:
    def __init__(self, document: Document) -> None:
        self.pieces: list[str] = []
        self._document = document
        self._line = 1

    def write(self, text: str) -> None:
        self.pieces.append(text)
        self._line += text.count("\n")

    def move_to(self, keys: Keys) -> None:
        self.write("\n" * (self._document.line(keys) - self._line))

    def value(self, value: Any, keys: Keys) -> None:
        if isinstance(value, dict) and value:
            value = [_Kept(name, (*keys, name), one) for name, one in value.items()]
        if not (isinstance(value, list) and value):
            self.write(_json(value))
            return
        is_object = isinstance(value[0], _Kept)
        for at, one in enumerate(value):
            member = one if is_object else _Kept("", (*keys, at), one)
            self.write(", " if at else "{" if is_object else "[")
            self.move_to(member.keys)
            self.write(f"{_json(member.name)}: " if is_object else "")
            self.value(member.value, member.keys)
        self.write("}" if is_object else "]")

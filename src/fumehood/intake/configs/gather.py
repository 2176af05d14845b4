"""A config on the host, as entries: its server and hook sections, and the code that they start."""

import glob
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any

from fumehood.intake.configs.client_entries import client_entries
from fumehood.intake.configs.clients import CLIENTS, client_of, user_patterns
from fumehood.intake.configs.declaration import Declaration
from fumehood.intake.configs.discover import is_dedicated
from fumehood.intake.configs.document import Document, read_document
from fumehood.intake.configs.excerpt import Kept, excerpt
from fumehood.intake.configs.host_paths import HostPaths
from fumehood.intake.configs.listings import listing_name, saved_listing
from fumehood.intake.configs.own_code import OwnCode
from fumehood.intake.configs.ownership import users_own
from fumehood.intake.configs.registry_entry import is_registry_entry
from fumehood.intake.configs.rehome import rehomed
from fumehood.intake.configs.started import hook_scripts
from fumehood.intake.files import decode, table
from fumehood.intake.sources.entries import Entry, file_entry, text_entry
from fumehood.model import limits
from fumehood.model.errors import InputError

# Sections that run commands. The rest of a settings file is the user's own business.
_RUNS_COMMANDS = re.compile(
    r"hooks|tasks|notify|\w+(?:Helper|Command|AuthRefresh|CredentialExport)|\w*[sS]tatusLine|fileSuggestion"
)
# These can send an agent's key elsewhere, which matters in a file that somebody else wrote.
_STEERS_THE_AGENT = re.compile(r"env|model_providers?|shell_environment_policy")
# These start programs too, but only at a client's usual place do such names mean that.
_OF_ITS_CLIENT = re.compile(r"tools|lsp|languages|formatter|plugin|command|provider")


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
    is_users = any(path.match(f"{glob.escape(str(home))}/{one}") for client in CLIENTS for one in user_patterns(client))
    code = OwnCode(project, home, is_users=is_users)
    declarations = list(client_entries(document.value, dedicated=is_dedicated(path.name)))
    if declarations and all(one.problem for one in declarations):
        raise InputError(f"{path}, line {document.line(declarations[0].keys)}: {declarations[0].problem}: correct it")
    if not (entries := list(Gathering(project, home, code).entries(path, document, is_foreign=not is_users))):
        raise InputError(f"{path} declares no MCP server or hook, and lists no tools: give a client config or a folder")
    return [*entries, *code.entries("")]


def installed_entries(home: Path, cwd: Path) -> Iterable[Entry]:
    """The user's own configs, skills and plugins, and those of the project at `cwd`."""
    from fumehood.intake.configs.installed import find_installed

    return find_installed(home.resolve(), cwd.resolve())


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


class Gathering:
    def __init__(self, project: Path, home: Path, code: OwnCode) -> None:
        self._project = project
        self._home = home
        self._code = code

    def entries(self, source: Path, document: Document, *, is_foreign: bool) -> Iterator[Entry]:
        """Nothing, if it declares nothing."""
        declarations = list(client_entries(document.value, dedicated=is_dedicated(document.path)))
        servers: dict[str, Kept] = {}
        for declared in declarations:
            name = f"{declared.name} ({len(servers) + 1})" if declared.name in servers else declared.name
            servers[name] = Kept(name, declared.keys, self._server(source, document, declared))
        paths = HostPaths(self._project, self._home, self._code)
        for key in filter(_RUNS_COMMANDS.fullmatch, table(document.value)):
            paths.take(hook_scripts(document.value[key]))
        sections = [
            Kept(key, (key,), paths.section(value))
            for key, value in table(document.value).items()
            if value and (_RUNS_COMMANDS.fullmatch(key) or (is_foreign and _matters_if_foreign(key, document.path)))
            if (key,) not in (one.keys for one in declarations) and not any(not one.keys for one in declarations)
        ]
        if declarations and declarations[0].settings:
            sections.append(Kept("inputs", ("inputs",), paths.section(_inputs(declarations[0]))))
        if servers or sections:
            yield text_entry(document.path, excerpt(document, list(servers.values()), sections))
        if servers and self._code.is_users:
            yield users_own(document.path)
        for name in map(listing_name, servers):
            if os.path.isfile(saved := Path(source.parent, f"./{name}")):
                yield file_entry(saved, posixpath.join(posixpath.dirname(document.path), name))

    def _server(self, source: Path, document: Document, declared: Declaration) -> Any:
        entry = reduce(lambda holder, key: holder[key], declared.keys, document.value)
        # In any other file, a stranger could name a folder of the user's as the project.
        lists_projects = self._code.is_users and document.path == ".claude.json"
        is_of_a_project = lists_projects and declared.keys[:1] == ("projects",) and len(declared.keys) > 2
        project = self._project / str(declared.keys[1]).replace("\0", "") if is_of_a_project else self._project
        paths = HostPaths(project, self._home, self._code)
        return rehomed(entry, declared, paths, source.parent) if isinstance(entry, dict) else None


def _matters_if_foreign(key: str, path: str) -> bool:
    return bool(_STEERS_THE_AGENT.fullmatch(key) or (_OF_ITS_CLIENT.fullmatch(key) and client_of(path)))


def _inputs(declared: Declaration) -> list[dict[str, object]]:
    return [
        {"id": name, "password": one.secret} | ({} if one.secret or one.default is None else {"default": one.default})
        for name, one in declared.settings.items()
    ]

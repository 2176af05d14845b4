"""The MCP servers that an artifact's configs and manifests declare."""

import posixpath
import re
from dataclasses import replace
from typing import NamedTuple

from fumehood.intake.files import Files
from fumehood.intake.parts.configs.declaration import Declaration
from fumehood.intake.parts.configs.discover import ROOT_CONFIG, Discovery, Saved, Unread
from fumehood.intake.parts.configs.resolve import Config, Resolver
from fumehood.model import limits
from fumehood.model.artifact import Slot
from fumehood.model.base import clipped, untrusted
from fumehood.model.errors import InputError
from fumehood.model.parts import Place, Server


class Declared(NamedTuple):
    servers: list[Server]
    slots: list[Slot]


def find_servers(files: Files, env: dict[str, str]) -> Declared:
    resolver, servers, seen = Resolver(files, env), list[Server](), list[set[str]]()
    for found in Discovery(files):
        if isinstance(found, Saved):
            name = re.sub(r"(?:\.tools)?\.\w+$", "", found.path) or found.path
            servers.append(Server(name=untrusted(name), listing=found.listing))
        elif isinstance(found, Unread):
            servers.append(_unread(files, found))
        else:
            own = _servers(files, found, resolver, limits.SERVERS - len(servers))
            # Projects repeat one set of servers for each client that they support.
            if not any(set(map(_likeness, own)) <= earlier for earlier in seen):
                seen.append(set(map(_likeness, own)))
                servers += own
    started = " ".join(text for server in servers for text in (*server.command, *server.env.values()))
    return Declared(servers, [slot for slot in resolver.slots if slot.marker in started])


def _unread(files: Files, unread: Unread) -> Server:
    if unread.path == ROOT_CONFIG and unread.path in files.names:
        raise InputError(posixpath.join(files.label, unread.reason))
    line = re.search(r"\(line (\d+)", unread.reason)
    place = Place(path=untrusted(unread.path), line=int(line[1]) if line else 1)
    return Server(name=place.path, declared=place, skipped=clipped(unread.reason, 600), malformed=True)


def _servers(files: Files, config: Config, resolver: Resolver, room: int) -> list[Server]:
    path, room = config.document.path, max(room, 0)
    servers = [resolver.server(config, _within_limits(declared)) for declared in config.declarations[:room]]
    is_the_target = path == ROOT_CONFIG or files.names == {path}
    if is_the_target and servers and all(server.malformed for server in servers):
        raise InputError(f"{files.label}/{servers[0].skipped}: correct it")
    if rest := len(config.declarations[room:]):
        reason = f"{rest} of its servers are over the limit of {limits.SERVERS}: scan that file by itself, or in parts"
        servers.append(Server(name=untrusted(path), skipped=untrusted(reason)))
    return servers


def _within_limits(declared: Declaration) -> Declaration:
    if any(len(text) >= limits.ARGUMENT_BYTES for text in (*declared.words, *declared.env.values())):
        return replace(declared, skipped="one of its arguments or variables is too long to pass on")
    return declared


def _likeness(server: Server) -> str:
    return re.sub(r"@@(?:slot|secret)-[\w-]+@@|\.servers/[\w-]+", "", repr(server.model_dump(exclude={"declared"})))

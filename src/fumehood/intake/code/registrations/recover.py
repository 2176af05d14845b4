"""A server's tools, from the registrations in its source."""

import json
from collections.abc import Iterator, Sequence

from fumehood.host.cache import Cache
from fumehood.intake.code.registrations.code import code_of
from fumehood.intake.code.registrations.found import Found
from fumehood.intake.code.registrations.python import read_python
from fumehood.model.artifact import Artifact
from fumehood.model.base import untrusted
from fumehood.model.capabilities import Registration
from fumehood.model.events import Definition
from fumehood.model.part import Place
from fumehood.model.server import Server

_MAX_TOOLS = 500
_SOURCE_BYTES = 8 << 20
_DEFINITION_CHARACTERS = 100_000


def recover_tools(server: Server, artifact: Artifact, installed: Sequence[str], cache: Cache) -> list[Registration]:
    """A package often holds the same tool several times, built for different loaders. The fullest is kept."""
    tools: dict[str, Registration] = {}
    left = _SOURCE_BYTES
    for path, content in code_of(server, artifact, installed, cache):
        if (left := left - len(content)) < 0:
            break
        for line, tool in _read(path, content):
            name, source = untrusted(tool["name"]), untrusted(json.dumps(tool, ensure_ascii=False))
            known = len(tools[name].definition.source) if name in tools else 0
            if known < len(source) <= _DEFINITION_CHARACTERS:
                definition = Definition(of="tool", name=name, source=source)
                place = Place(path=untrusted(path), line=line)
                tools[name] = Registration(part=server.name, definition=definition, place=place)
            if len(tools) == _MAX_TOOLS:
                return list(tools.values())
    return list(tools.values())


def _read(path: str, content: bytes) -> Iterator[Found]:
    if path.endswith(".py"):
        return read_python(content)
    from fumehood.intake.code.registrations.javascript import read_javascript

    return read_javascript(content)

"""A server's tools, from the registrations in its source."""

import contextlib
import io
import json
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import IO

from fumehood.host.cache import Cache
from fumehood.intake.code.registrations import read_javascript, read_python
from fumehood.intake.ecosystems.pypi.manifest import canonical
from fumehood.intake.files import ARCHIVE_ERRORS, archive_members
from fumehood.model.artifact import Artifact
from fumehood.model.base import untrusted
from fumehood.model.conduct import Registration
from fumehood.model.events import Definition
from fumehood.model.marks import FOLDER
from fumehood.model.needs import Needs
from fumehood.model.parts import UNRESOLVED, Place, Server
from fumehood.syntax.data import table

_MAX_TOOLS = 500
_SOURCE_BYTES = 8 << 20
_DEFINITION_CHARACTERS = 100_000
_FILE_BYTES, _WHEEL_BYTES = 4 << 20, 32 << 20
_CODE = re.compile(r"\.(?:py|[cm]?[jt]s)$")
_BYSTANDER = re.compile(
    r"(?:^|/)(?:node_modules|site-packages|_*tests?_*|fixtures|examples?|docs?|\.git)/"
    r"|(?:^|/)test_[^/]*$|\.(?:test|spec|d)\.[cm]?[jt]s$"
)
_ABSENT_FILE = re.compile(rf"^{UNRESOLVED} \((\S+\.\w+) ")
_REGISTERS = re.compile(rb"\b[tT]ool\b|(?:add_t|addT|registerT)ool|input_?[sS]chema|\bparameters\s*:")

_Files = Iterator[tuple[str, bytes]]


def recover_tools(server: Server, artifact: Artifact, installed: Sequence[str], cache: Cache) -> list[Registration]:
    """A package often holds the same tool several times, built for different loaders. The fullest is kept."""
    tools: dict[str, Registration] = {}
    left = _SOURCE_BYTES
    for path, content in _code_of(server, artifact, installed, cache):
        if (left := left - len(content)) < 0:
            break
        read = read_python if path.endswith(".py") else read_javascript
        for line, tool in read(content):
            name, source = untrusted(tool["name"]), untrusted(json.dumps(tool, ensure_ascii=False))
            known = len(tools[name].definition.source) if name in tools else 0
            if known < len(source) <= _DEFINITION_CHARACTERS:
                definition = Definition(of="tool", name=name, source=source)
                place = Place(path=untrusted(path), line=line)
                tools[name] = Registration(part=server.name, definition=definition, place=place)
            if len(tools) == _MAX_TOOLS:
                return list(tools.values())
    return list(tools.values())


def _code_of(server: Server, artifact: Artifact, installed: Sequence[str], cache: Cache) -> _Files:
    """The files that may register its tools. `installed`: digests of the trees fetched for that server alone."""
    with contextlib.suppress(*ARCHIVE_ERRORS):
        if server.needs and not _starts(server):
            for digest in installed:
                with cache.open(digest) as file:
                    yield from _in_packages(file, server.needs)
        elif not (server.declared and server.skipped) or server.skipped.startswith(UNRESOLVED):
            with cache.open(artifact.tree or artifact.digest) as file:
                prefix = "" if artifact.tree else "package/"
                yield from _in_archive(file, lambda path: _is_nearest(path, server, artifact.servers), prefix)


def _in_archive(file: IO[bytes], is_wanted: Callable[[str], bool], prefix: str = "") -> _Files:
    for name, size, member in archive_members(file):
        if is_wanted(path := name.removeprefix(prefix)):
            yield from _if_registering(path, size, member)


def _if_registering(path: str, size: int, member: IO[bytes]) -> _Files:
    is_code = size <= _FILE_BYTES and _CODE.search(path) and not _BYSTANDER.search(path)
    if is_code and _REGISTERS.search(content := member.read(size)):
        yield path, content


def _in_packages(file: IO[bytes], needs: Needs) -> _Files:
    """Only the packages that the entry names, and not their dependencies."""
    named = needs.node.packages[:1] if needs.node else ()
    modules = tuple(f"{name}/" for one in named for name in table(one.manifest.get("dependencies")))
    wheels = set(map(canonical, needs.python.requirements if needs.python else ()))
    for name, size, member in archive_members(file):
        path = posixpath.normpath(name).removeprefix("node_modules/")
        if path.startswith(modules):
            yield from _if_registering(path, size, member)
        elif path.endswith(".whl") and size <= _WHEEL_BYTES and canonical(path.partition("-")[0]) in wheels:
            yield from _in_archive(io.BytesIO(member.read(size)), bool)


def _starts(server: Server) -> list[list[str]]:
    """The artifact's own files and folders that its command names, each as its path's parts."""
    named = [word for word in server.command if word.startswith(FOLDER)]
    named += (f"{FOLDER}/{path}" for path in _ABSENT_FILE.findall(server.skipped or ""))
    if server.cwd.startswith(FOLDER):
        relative = (word for word in server.command if _CODE.search(word) and not word.startswith(("/", "@")))
        named += (f"{server.cwd}/{word}" for word in relative)
        named += [server.cwd] if server.cwd != FOLDER and not server.needs else []
    paths = (posixpath.normpath(word).split("/")[1:] for word in named)
    return [path for path in paths if "node_modules" not in path]


def _is_nearest(path: str, server: Server, servers: Sequence[Server]) -> bool:
    """Among several servers, a file belongs to those that start nearest to it."""
    parts = path.split("/")

    def nearness(one: Server) -> int:
        around = (start for start in _starts(one) if len(start) < 2 or start[0] == parts[0])
        return max((len(posixpath.commonprefix([parts, start])) for start in around), default=-1)

    return len(servers) == 1 or nearness(server) == max(0, *map(nearness, servers))

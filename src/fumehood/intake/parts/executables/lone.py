"""A target that is one executable, script or module: a program to run, or else a server to talk to."""

import itertools
import re

from fumehood.intake.ecosystems.table import ECOSYSTEMS, is_code
from fumehood.intake.files import Files
from fumehood.intake.parts.executables.headers import read_binary
from fumehood.intake.parts.executables.wasi import RUNTIME, USUAL_PREOPENS, module_command
from fumehood.intake.parts.programs.listing import Listing, located
from fumehood.intake.parts.programs.needs import needs_of
from fumehood.intake.parts.programs.scripts import interpreter
from fumehood.intake.parts.project.serving import SERVES
from fumehood.intake.sources.copy import Copy
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.errors import InputError
from fumehood.model.needs import Needs
from fumehood.model.options import IntendedUse
from fumehood.model.parts import Binary, Program, Server

_SERVER_WORDS = (b"tools/list", b"inputSchema")
_CHUNK_BYTES = 8 << 20
_BAD_LINE_ENDS = Untrusted("its interpreter would misread the carriage returns that end its lines: convert them")


def lone_part(copy: Copy, use: IntendedUse) -> tuple[Program | Server, Needs] | None:
    """With what to install for it. None if the target is something else, or is better tried as a project."""
    files, path = copy.files, copy.executable
    if path not in files.names or use.kind not in (None, "program", "mcp"):
        if use.kind == "program":
            raise InputError("--kind program takes one executable, script or WebAssembly module: give that file")
        return None
    name, binary = clipped(copy.name, 214), read_binary(files, path)
    serves = use.kind == "mcp" or (not use.kind and _serves(files, path, binary, use))
    is_plain_source = not binary and is_code(path) and not files.read(path).startswith(b"#!")
    if (serves and any(path in one.server_files for one in ECOSYSTEMS) and not binary) or (
        is_plain_source and not (serves or use.args or use.kind)
    ):
        return None
    words, needs = _start(files, path, binary, serves=serves)
    command = tuple(map(untrusted, words))
    if serves:
        return Server(name=name, command=command, binary=binary), needs
    skipped = _BAD_LINE_ENDS if not binary and _has_bad_line_ends(files.read(path)) else None
    return Program(name=name, path=untrusted(path), command=command, binary=binary, skipped=skipped), needs


def _has_bad_line_ends(script: bytes) -> bool:
    """With no line feed, all of it is a comment."""
    return b"\r" in script.partition(b"\n")[0][:-1]


def _start(files: Files, path: str, binary: Binary | None, *, serves: bool) -> tuple[tuple[str, ...], Needs]:
    if not binary:
        listing = Listing(files)
        return (*(interpreter(listing, path) or ()), located(path)), needs_of(listing, [path], "") or Needs()
    if binary.is_module and not binary.flaw:
        return module_command(located(path), USUAL_PREOPENS, serves=serves), Needs(python=RUNTIME)
    return (located(path),), Needs()


def _serves(files: Files, path: str, binary: Binary | None, use: IntendedUse) -> bool:
    """Run as a program, a server would end at once, and seem to have done nothing wrong."""
    if not binary:
        return bool(SERVES.search(files.text(path)) or (use.args and re.match(r"(?:mcp_)?server\.", path)))
    read, wanted = files.window(path), set(_SERVER_WORDS)
    chunks = (read(start, _CHUNK_BYTES + 64) for start in itertools.count(0, _CHUNK_BYTES))
    for chunk in itertools.takewhile(bool, chunks):
        wanted = {word for word in wanted if word not in chunk}
    return not wanted

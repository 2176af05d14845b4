"""Scripts in a folder on Windows, where git ends each line with a carriage return that no shell of Linux forgives."""

import contextlib
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from fumehood.intake.sources.entries import Entry, missing

_SHELL_NAME = re.compile(r"(?i)\.(?:sh|bash|zsh|envrc)$|(?:^|/)\.husky/[^/]+$")
_SHELL_LINE = re.compile(rb"#![^\n]*sh\b")
_LARGEST = 1 << 20
_AMBIGUOUS = "shells differ on what its Windows line ends mean: scan its URL, or clone with `-c core.autocrlf=false`"


def with_unix_line_ends(entries: Iterable[Entry]) -> Iterator[Entry]:
    for entry in entries:
        if b"\r\n" not in (content := _script(entry)):
            yield entry
            continue
        plain = content.replace(b"\r\n", b"\n")
        yield replace(entry, size=len(plain), open=partial(io.BytesIO, plain))
        # A continued line or the end of a here-document could hide a command from one reading.
        is_shell = _SHELL_NAME.search(entry.path) or _SHELL_LINE.match(content)
        if is_shell and (b"\\\r\n" in content or content.count(b"\r\n") != content.count(b"\n")):
            yield missing(entry.path, _AMBIGUOUS)


def _script(entry: Entry) -> bytes:
    if entry.kind == "file" and entry.size <= _LARGEST and (entry.mode & 0o100 or _SHELL_NAME.search(entry.path)):
        with contextlib.suppress(OSError), entry.open() as file:
            return b"" if b"\0" in (content := file.read(_LARGEST)) else content
    return b""

"""Scripts from Windows, where git ends each line with a carriage return that no shell of Linux forgives."""

import contextlib
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from fumehood.intake.sources.entries import Entry, missing
from fumehood.model.artifact import Artifact, File
from fumehood.model.marks import FOLDER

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
        if is_ambiguous(entry.path, content):
            yield missing(entry.path, _AMBIGUOUS)


def converted(artifact: Artifact) -> Iterator[File]:
    """Its scripts that came with such line ends, as their author's shell reads them."""
    for file in {file.path: file for file in reversed(artifact.sources)}.values() if artifact.tree else ():
        is_script = file.content.startswith(b"#!") or _SHELL_NAME.search(file.path)
        if is_script and b"\r\n" in file.content and not is_ambiguous(file.path, file.content):
            ends = -1 if _is_shell(file.path, file.content) else 1  # Other languages only mind the `#!` line.
            yield File(path=f"{FOLDER}/{file.path}", content=file.content.replace(b"\r\n", b"\n", ends), mode=0o755)


def is_ambiguous(path: str, content: bytes) -> bool:
    """A continued line or the end of a here-document could hide a command from one reading."""
    is_mixed = 0 < content.count(b"\r\n") != content.count(b"\n")
    return _is_shell(path, content) and (b"\\\r\n" in content or is_mixed)


def _is_shell(path: str, content: bytes) -> bool:
    return bool(_SHELL_NAME.search(path) or _SHELL_LINE.match(content))


def _script(entry: Entry) -> bytes:
    if entry.kind == "file" and entry.size <= _LARGEST and (entry.mode & 0o100 or _SHELL_NAME.search(entry.path)):
        with contextlib.suppress(OSError):
            return b"" if b"\0" in (content := entry.head(_LARGEST)) else content
    return b""

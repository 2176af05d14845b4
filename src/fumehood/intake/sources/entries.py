"""What a copy is made from: entries in one order and within bounds, whatever their source."""

import contextlib
import io
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal

from fumehood.host.cache import cache_folder, store_folder
from fumehood.host.portability import is_link, is_windows, name_bytes, with_slashes
from fumehood.intake.sources.own_folders import is_in_reach
from fumehood.model import limits
from fumehood.model.errors import InputError

UNREADABLE = "not readable"
_OUTSIDE = "/"
_SCRIPT_BYTES = 1 << 20
_PROGRAM_HEADS = (b"#!", b"\x7fELF")
_MAX_NAME_BYTES = 255


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    """Its place in the copy, with `/` between folders. Folders above it need no entry of their own."""
    kind: Literal["file", "folder", "link", "left out", "missing"]
    """What is left out is only remarked on. What is missing makes the scan inconclusive."""
    mode: int = 0o644
    size: int = 0
    mtime: float = 0
    open: Callable[[], IO[bytes]] = io.BytesIO
    """Gives a seekable file. It is called after the last entry was listed."""
    target: str = ""
    """Where a link leads, from its own folder. An absolute one leads out."""
    reason: str = ""
    borrowed: bool = False
    """Whether the target only names it. Then even source code is cleaned of secrets."""
    source: Path | None = None
    """Where it lies, if it is a file of the host's."""
    is_users_own: bool = False
    """Whether it is a config from one of the user's clients' places. No name or content can claim that."""

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)


def left_out(path: str, reason: str) -> Entry:
    return Entry(path, "left out", reason=reason)


def missing(path: str, reason: str) -> Entry:
    return Entry(path, "missing", reason=reason)


def text_entry(path: str, content: bytes) -> Entry:
    return Entry(path, "file", size=len(content), mtime=time.time(), open=partial(io.BytesIO, content))


def too_large(label: str) -> InputError:
    most = f"{limits.TARGET_FILES} files or {limits.TARGET_BYTES >> 30} GiB"
    return InputError(f"{label} holds over {most}: give only the part that you mean to use")


def bounded(entries: Iterable[Entry], label: str, check: Callable[[], None]) -> Iterator[Entry]:
    size = 0
    for count, entry in enumerate(entries, 1):
        check()
        size += entry.size
        if count > limits.TARGET_FILES or size > limits.TARGET_BYTES:
            raise too_large(label)
        if entry.path.count("/") > limits.TARGET_DEPTH:
            raise InputError(
                f"{label} has folders nested more than {limits.TARGET_DEPTH} deep: give the part that you mean"
            )
        yield entry


def is_placeable(path: str) -> bool:
    try:
        names = name_bytes(path).split(b"/")
    except UnicodeEncodeError:  # A name on Windows may hold half of a surrogate pair.
        return False
    plain = all(name not in (b"", b".", b"..") and len(name) <= _MAX_NAME_BYTES for name in names)
    return plain and "\0" not in path and sum(map(len, names)) <= limits.PATH_BYTES


def arrange(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Depth first and by name, each after its folder. Of two with one path, the first stands.

    Those that have no safe place in a tree are set aside as missing.
    """
    kinds: dict[str, str] = {}
    for entry in sorted(entries, key=lambda entry: entry.path.split("/")):
        if entry.reason:
            yield entry
        elif not is_placeable(entry.path):
            yield missing(entry.path[:_MAX_NAME_BYTES], "its name leads out of the folder, or no file can have it")
        elif any(kinds.get(folder, "folder") != "folder" for folder in folders_above(entry.path)):
            yield missing(entry.path, "it would be written through a link or a file")
        else:
            implied = (Entry(folder, "folder", mtime=entry.mtime) for folder in folders_above(entry.path))
            for one in (*implied, entry):
                if one.path not in kinds:
                    kinds[one.path] = one.kind
                    yield one


def folders_above(path: str) -> list[str]:
    """From the outermost inwards, without the root."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names))]


def file_entry(source: Path, path: str) -> Entry:
    """A link is not followed: resolve `source` first if the user, not the artifact, chose it."""
    if not is_in_reach(source.parent):
        return missing(path, "outside the folders that may be scanned")
    try:
        status = source.lstat()
    except OSError:
        return missing(path, UNREADABLE)
    if is_link(status):
        return Entry(path, "link", mtime=status.st_mtime, target=_OUTSIDE)
    if not stat.S_ISREG(status.st_mode):
        return left_out(path, "not a file")
    mode = _mode_by_content(source) if is_windows() else status.st_mode
    return Entry(path, "file", mode, status.st_size, status.st_mtime, partial(_open, source), source=source)


def folder_entries(root: Path, prefix: str = "", skip: Callable[[Path], bool] = lambda _: False) -> Iterator[Entry]:
    """All that is under `root`, placed under the folder `prefix`. `skip` passes over a file or a whole folder."""
    root = Path(os.path.realpath(root))
    own = {cache_folder().resolve(), store_folder().resolve()}

    def walk(folder: Path, above: str) -> Iterator[Entry]:
        for name in sorted(os.listdir(folder)):
            source, path = folder / name, above + name
            if source in own or skip(source):
                continue
            try:
                yield (found := _entry(source, path, root))
                if found.kind == "folder":
                    yield from walk(source, f"{path}/")
            except OSError:
                yield missing(path, UNREADABLE)

    try:
        yield from walk(root, f"{prefix.rstrip('/')}/" if prefix else "")
    except OSError as error:
        raise InputError(f"cannot read {root}: {error.strerror}") from error


def _open(source: Path) -> IO[bytes]:
    return open(os.open(source, os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0)), "rb")


def _mode_by_content(source: Path) -> int:
    """Windows keeps no execute bit."""
    with contextlib.suppress(OSError), _open(source) as file:
        if file.read(4).startswith(_PROGRAM_HEADS):
            return 0o755
    return 0o644


def _destination(link: Path) -> Path:
    """On Windows it is only read: to follow it might call on another machine."""
    if not is_windows():
        return Path(os.path.realpath(link))
    return Path(os.path.normpath(link.parent / os.readlink(link).removeprefix("\\\\?\\")))


def _entry(source: Path, path: str, root: Path) -> Entry:
    status = source.lstat()
    if is_link(status):
        with contextlib.suppress(ValueError):  # A kind of link that Python cannot read.
            if (real := _destination(source)).is_relative_to(root):
                target = with_slashes(os.path.relpath(real, source.parent))
                return Entry(path, "link", mtime=status.st_mtime, target=target)
    if is_link(status) or not stat.S_ISDIR(status.st_mode):
        return file_entry(source, path)
    if not _is_environment(source):
        return Entry(path, "folder", mtime=status.st_mtime)
    if os.environ.get("CI"):  # There a checkout's path is known beforehand.
        return missing(path, "a virtual environment, which in CI could have come with the checkout: keep it elsewhere")
    if _was_made_here(source):
        return left_out(path, "your virtual environment: dependencies are installed afresh")
    return missing(path, "a virtual environment from elsewhere: delete it")


def _is_environment(folder: Path) -> bool:
    if not os.path.isfile(folder / "pyvenv.cfg"):
        return False
    return os.path.islink(folder / "bin/python") or (is_windows() and os.path.isfile(folder / "Scripts/python.exe"))


def _was_made_here(environment: Path) -> bool:
    """One that came with the artifact could hold any code, but could not know where it would be put."""
    script = file_entry(environment / ("Scripts/activate" if is_windows() else "bin/activate"), "").head(_SCRIPT_BYTES)
    if is_windows():
        return os.fsencode(environment).lower() in script.lower()
    return os.fsencode(environment) in script


def window(file: IO[bytes], start: int, size: int) -> IO[bytes]:
    """A stretch of a file, read as a file of its own. Closing it leaves `file` open."""
    return io.BufferedReader(_Window(file, start, size))


class _Window(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size, self._at = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._at, os.SEEK_END: self._size}[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._at)
        data = self._file.read(max(0, min(len(buffer), self._size - self._at)))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)

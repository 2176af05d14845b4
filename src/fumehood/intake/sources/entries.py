"""What a copy is made from, and the entries of the host's own folders and files."""

import contextlib
import io
import os
import stat
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Literal

from fumehood.host.cache import cache_folder, store_folder
from fumehood.host.portability import is_link, is_windows, with_slashes
from fumehood.intake.sources.allowed_folders import is_in_reach
from fumehood.model.errors import InputError

UNREADABLE = "not readable"
_OUTSIDE = "/"
_SCRIPT_BYTES = 1 << 20
_PROGRAM_HEADS = (b"#!", b"\x7fELF")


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


def left_out(path: str, reason: str) -> Entry:
    return Entry(path, "left out", reason=reason)


def missing(path: str, reason: str) -> Entry:
    return Entry(path, "missing", reason=reason)


def text_entry(path: str, content: bytes) -> Entry:
    return Entry(path, "file", size=len(content), mtime=time.time(), open=partial(io.BytesIO, content))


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
    with file_entry(environment / ("Scripts/activate" if is_windows() else "bin/activate"), "").open() as file:
        script = file.read(_SCRIPT_BYTES)
    if is_windows():
        return os.fsencode(environment).lower() in script.lower()
    return os.fsencode(environment) in script

"""Folders for work in progress. Each has a lock file beside it, which tells whether its maker still lives."""

import contextlib
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fumehood.host.portability import is_link, is_windows
from fumehood.model.errors import DiskError

_PREFIX, _LOCK = "fumehood-scratch-", ".lock"
_LOCK_NAME = re.compile(rf"{_PREFIX}[a-z0-9_]{{8}}\{_LOCK}")


def unwritable(folder: object, error: OSError, variable: str = "FUMEHOOD_HOME") -> DiskError:
    return DiskError(f"cannot write to {folder} ({error.strerror}): make room, or set {variable}")


def make_private_folder(folder: Path) -> None:
    """Only its owner may enter it, even if it was there before. A shared one, such as /tmp, is left as it is."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not folder.stat().st_mode & stat.S_ISVTX:
        with contextlib.suppress(PermissionError):  # It is somebody else's, or its disk knows no modes.
            folder.chmod(0o700)


def for_owner(path: str | Path, flags: int) -> int:
    """An opener: the file that it makes can be read by its owner alone."""
    return os.open(path, flags, 0o600)


@contextlib.contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Empty and private. It goes with the block or, if this process is killed, with the next `sweep` of its parent."""
    descriptor, lock = _new_lock(parent)
    folder, is_made = lock.with_suffix(""), False
    try:
        folder.mkdir(mode=0o700)
        is_made = True
        yield folder
    finally:
        is_gone = not is_made or _remove(folder)
        os.close(descriptor)
        if is_gone:
            with contextlib.suppress(OSError):
                lock.unlink()


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """A scratch folder in the system's place for them."""
    with contextlib.ExitStack() as stack:
        try:
            folder = stack.enter_context(scratch_folder(Path(tempfile.gettempdir())))
        except OSError as error:
            raise unwritable(tempfile.tempdir or "a temporary folder", error, "TMPDIR") from error
        yield folder


def temporary_places() -> list[Path]:
    """Where `temporary_folder` puts them: nowhere, if no place can be written to."""
    with contextlib.suppress(OSError):
        return [Path(tempfile.gettempdir())]
    return []


def sweep(parent: Path, *, dry_run: bool = False) -> list[int]:
    """Remove the scratch folders of processes that were killed, and return the size of each."""
    sizes = []
    with contextlib.suppress(OSError):
        for name in filter(_LOCK_NAME.fullmatch, os.listdir(parent)):
            with contextlib.suppress(OSError), _taken_over(lock := parent / name):
                size = _size(folder := lock.with_suffix(""))
                if dry_run or _remove(folder):
                    sizes.append(size)
                    if not dry_run:
                        lock.unlink()
    return sizes


def _new_lock(parent: Path) -> tuple[int, Path]:
    while True:
        descriptor, name = tempfile.mkstemp(_LOCK, _PREFIX, parent)
        with contextlib.suppress(OSError):  # Where there are no locks, nobody can take it over either.
            _lock(descriptor, wait=True)
        if os.path.lexists(name):  # A sweep may have come before the lock.
            return descriptor, Path(name)
        os.close(descriptor)


@contextlib.contextmanager
def _taken_over(lock: Path) -> Iterator[None]:
    """Raises OSError unless it is this user's, and abandoned."""
    folder = lock.with_suffix("")
    if not _is_own(lock, stat.S_IFREG) or (os.path.lexists(folder) and not _is_own(folder, stat.S_IFDIR)):
        raise PermissionError(lock)
    if sys.platform == "win32":
        os.rename(lock, lock)  # Windows refuses while the file is open.
        yield
    else:
        with lock.open("r+b") as file:
            _lock(file.fileno(), wait=False)
            yield


def _lock(descriptor: int, *, wait: bool) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def _is_own(path: Path, kind: int) -> bool:
    status = path.lstat()
    is_this_users = sys.platform == "win32" or status.st_uid == os.geteuid()
    return is_this_users and stat.S_IFMT(status.st_mode) == kind and not is_link(status)


def _files(folder: Path) -> Iterator[Path]:
    return (Path(above, name) for above, _, names in os.walk(folder) for name in names)


def _size(folder: Path) -> int:
    """A file that has another name frees nothing."""
    return sum(status.st_size for status in map(Path.lstat, _files(folder)) if status.st_nlink == 1)


def _remove(folder: Path) -> bool:
    for path in _files(folder) if is_windows() else ():
        with contextlib.suppress(OSError):  # Git's files are read-only, which there forbids deleting them.
            path.chmod(stat.S_IWRITE)
    shutil.rmtree(folder, ignore_errors=True)
    return not os.path.lexists(folder)

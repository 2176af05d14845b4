"""The file diff: what changed on the disk since the last look."""

import contextlib
import os
import stat
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.messages import Watch
from fumehood.model.sensed import FileChange, Gap
from fumehood.supervisor.backend import Disk, Stamp, stamp_of

_READ_BYTES = 4 << 20
_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm", "/run")
# The artifact may swap any entry for a link or a pipe at any moment.
_CAREFULLY = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class _Entry(NamedTuple):
    folder: int
    name: str
    path: str
    status: os.stat_result

    @property
    def stamp(self) -> Stamp:
        return stamp_of(self.status)


class FileDiff:
    def __init__(self, disk: Disk, watch: Watch, excerpt_bytes: int) -> None:
        self._disk = disk
        self._ignored = frozenset((*watch.ignored, *_TEMPORARY))
        self._excerpt = excerpt_bytes
        self._budget = limits.DIFF_BYTES
        self.reset()

    def reset(self) -> None:
        """Start again from the disk as it is. No process may be running."""
        self._buried: set[str] = set()
        self._contents: dict[str, bytes | None] = {}
        self._stamps = {one.path: one.stamp for one in self._entries() if isinstance(one, _Entry)}

    def changes(self, written: Collection[str]) -> Iterator[FileChange | Gap]:
        """`written` are read even if their times have not moved."""
        missing = set(self._stamps)
        for found in self._entries():
            if not isinstance(found, _Entry):
                yield found
                continue
            missing.discard(path := found.path)
            if self._stamps.get(path) != found.stamp or (path in written and path not in self._contents):
                with contextlib.suppress(OSError):  # It vanished under us. The next look sees what took its place.
                    change = self._compare(*found)
                    is_new = change and change.change == "created" and path not in self._stamps
                    if is_new and self._disk.hides_a_folder(path):
                        yield _deleted(path)
                    self._stamps[path] = found.stamp
                    yield from filter(None, [change])
        for path in sorted(missing):
            del self._stamps[path]
            if self._contents.pop(path, b"") is not None:
                yield _deleted(path)

    def _entries(self) -> Iterator[_Entry | FileChange | Gap]:
        for prefix, folder in self._disk.changing.items():
            if not f"{prefix}/".startswith(tuple(f"{one}/" for one in _TEMPORARY)):
                yield from self._walk(os.open(folder, _CAREFULLY), prefix)

    def _walk(self, folder: int, prefix: str) -> Iterator[_Entry | FileChange | Gap]:
        """Closes the folder."""
        try:
            if prefix.count("/") > limits.DIFF_DEPTH:
                yield Gap(sensor="files", reason=untrusted(f"folders are nested more than {limits.DIFF_DEPTH} deep"))
                return
            for name in self._disk.buried(folder, prefix) if prefix not in self._buried else ():
                self._buried.add(prefix)
                yield _deleted(f"{prefix}/{name}")
            for name in sorted(os.listdir(folder)):
                if (path := f"{prefix}/{name}") in self._ignored or name == "__pycache__":
                    continue
                with contextlib.suppress(OSError):
                    status = os.stat(name, dir_fd=folder, follow_symlinks=False)
                    if stat.S_ISDIR(status.st_mode):
                        yield from self._walk(os.open(name, _CAREFULLY | os.O_DIRECTORY, dir_fd=folder), path)
                    else:
                        yield _Entry(folder, name, path, status)
        finally:
            os.close(folder)

    def _compare(self, folder: int, name: str, path: str, status: os.stat_result) -> FileChange | None:
        before = self._contents[path] if path in self._contents else self._frozen(path)
        if stat.S_ISCHR(status.st_mode):  # An overlay's mark for a deleted entry.
            self._contents[path] = None
            return _deleted(path)
        link = untrusted(os.readlink(name, dir_fd=folder)) if stat.S_ISLNK(status.st_mode) else None
        # Once the budget is spent, contents are kept only for small dot-files, where settings live.
        worth_reading = self._budget > 0 or ("/." in path and status.st_size <= self._excerpt)
        after = _read(name, folder) if stat.S_ISREG(status.st_mode) and worth_reading else b""
        self._budget -= len(after)
        self._contents[path] = after
        if after == before and worth_reading and link is None and status.st_size <= _READ_BYTES:
            return None
        old = before or b""
        same = _common_start(old, after) if len(after) > self._excerpt else 0
        return FileChange(
            path=untrusted(os.fsencode(path)),
            change="created" if before is None else "modified",
            before=old[same : same + self._excerpt],
            after=after[same : same + self._excerpt],
            cut=stat.S_ISREG(status.st_mode) and status.st_size > min(len(after), same + self._excerpt),
            link=link,
        )

    def _frozen(self, path: str) -> bytes | None:
        return _read(copy, None) if (copy := self._disk.frozen(path)) else None


def _deleted(path: str) -> FileChange:
    return FileChange(path=untrusted(os.fsencode(path)), change="deleted")


def _common_start(old: bytes, new: bytes) -> int:
    """To the nearest block."""
    return next((at for at in range(0, len(old), 512) if not new.startswith(old[at : at + 512], at)), len(old))


def _read(name: str, folder: int | None) -> bytes:
    with open(os.open(name, _CAREFULLY, dir_fd=folder), "rb") as file:
        return file.read(_READ_BYTES) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else b""

"""The file diff: what changed in the overlay's upper folder since the last look."""

import os
import stat
from collections.abc import Iterator

from fumehood.model.base import untrusted
from fumehood.model.messages import Watch
from fumehood.model.profile import Limits
from fumehood.model.sensed import FileChange, Gap
from fumehood.supervisor.disk import Disk

_MAX_DEPTH = 64
_READ_BYTES = 4 << 20
_EXCERPTS_BYTES = 32 << 20
_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm", "/run")
# The artifact may swap any entry for a link or a pipe at any moment.
_CAREFULLY = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK

_Stamp = tuple[int, int, int]


class FileDiff:
    def __init__(self, disk: Disk, watch: Watch, limits: Limits) -> None:
        self._disk = disk
        self._ignored = frozenset((*watch.ignored, *_TEMPORARY))
        self._excerpt = limits.file_excerpt_bytes
        self._budget = _EXCERPTS_BYTES
        self.reset()

    def reset(self) -> None:
        """Start again from an empty upper folder."""
        self._stamps: dict[str, _Stamp] = {}
        self._remade: set[str] = set()
        self._contents: dict[str, bytes | None] = {}

    def changes(self) -> Iterator[FileChange | Gap]:
        missing = set(self._stamps)
        root = os.open(self._disk.upper, _CAREFULLY)
        try:
            yield from self._walk(root, "", 0, missing)
        finally:
            os.close(root)
        for path in sorted(missing):
            del self._stamps[path]
            if self._contents.pop(path, b"") is not None:
                yield FileChange(path=untrusted(os.fsencode(path)), change="deleted")

    def _walk(self, folder: int, prefix: str, depth: int, missing: set[str]) -> Iterator[FileChange | Gap]:
        if depth > _MAX_DEPTH:
            yield Gap(sensor="files", reason=untrusted(f"folders are nested more than {_MAX_DEPTH} deep"))
            return
        for name in sorted(os.listdir(folder)):
            path = f"{prefix}/{name}"
            if path in self._ignored or name == "__pycache__":
                continue
            try:
                status = os.stat(name, dir_fd=folder, follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    inner = os.open(name, _CAREFULLY | os.O_DIRECTORY, dir_fd=folder)
                    try:
                        yield from self._buried(inner, path)
                        yield from self._walk(inner, path, depth + 1, missing)
                    finally:
                        os.close(inner)
                    continue
                missing.discard(path)
                stamp = (status.st_ino, status.st_size, status.st_ctime_ns)
                if self._stamps.get(path) != stamp:
                    change = self._compare(folder, name, path, status)
                    self._stamps[path] = stamp
                    if change:
                        yield change
            except OSError:
                continue  # It vanished under us. The next look sees whatever took its place.

    def _buried(self, folder: int, path: str) -> Iterator[FileChange]:
        """A folder that was removed and made again hides what the layers hold, with no mark for each entry."""
        if path in self._remade or "user.overlay.opaque" not in os.listxattr(folder):
            return
        self._remade.add(path)
        frozen = (os.path.abspath(f"{layer}{path}") for layer in self._disk.layers)
        below = (one for one in frozen if os.path.realpath(one) == one and os.path.isdir(one))
        for name in sorted({name for one in below for name in os.listdir(one)} - set(os.listdir(folder))):
            yield FileChange(path=untrusted(os.fsencode(f"{path}/{name}")), change="deleted")

    def _compare(self, folder: int, name: str, path: str, status: os.stat_result) -> FileChange | None:
        before = self._contents[path] if path in self._contents else self._in_layers(path)
        if stat.S_ISCHR(status.st_mode):  # An overlay's mark for a deleted entry.
            self._contents[path] = None
            return FileChange(path=untrusted(os.fsencode(path)), change="deleted")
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

    def _in_layers(self, path: str) -> bytes | None:
        for layer in self._disk.layers:
            frozen = os.path.abspath(f"{layer}{path}")
            # No process can reach a frozen layer, so this check for links cannot be raced.
            if os.path.realpath(frozen) == frozen and os.path.exists(frozen):
                return _read(frozen, None) if os.path.isfile(frozen) else None
        return None


def _common_start(old: bytes, new: bytes) -> int:
    """To the nearest block."""
    return next((at for at in range(0, len(old), 512) if not new.startswith(old[at : at + 512], at)), len(old))


def _read(name: str, folder: int | None) -> bytes:
    with open(os.open(name, _CAREFULLY, dir_fd=folder), "rb") as file:
        return file.read(_READ_BYTES) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else b""

"""The back end in a box: each program as its one ordinary user, under launcher.c, and snapshots by copying."""

import contextlib
import itertools
import os
import re
import shutil
import signal
import stat
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fumehood.model.limits import SNAPSHOT_PATH_BYTES
from fumehood.model.messages import Open, Spawn
from fumehood.model.profile import WRITABLE, Limits
from fumehood.supervisor.backend import UID, USERS_GROUP, Launch, Stamp, lay_out, stamp_of
from fumehood.supervisor.etc import write_etc
from fumehood.supervisor.stand_ins import write_programs

_BLOCK = 1 << 20
_HOLE = bytes(_BLOCK)

_STAGE = Path("/root/run")
PYTHON, NODE = "/usr/bin/python3", "/opt/node/bin/node"
_PROGRAMS = {
    "python": PYTHON,
    "uv": "/opt/uv/uv",
    "node": NODE,
    **{name: f"/opt/node/lib/node_modules/npm/bin/{name}-cli.js" for name in ("npm", "npx")},
}
_IMAGES_ETC = "/root/etc"
_NAME_BYTES = 65


class BoxBackend:
    # Programs can list each other here, so the tracer and the launcher go by names that say nothing.
    stage = _STAGE
    etc, local, root = Path("/etc"), Path("/usr/local"), Path("/")
    tracer: Sequence[str] = ("/root/sbin/session",)

    def __init__(self, order: Open, authority: bytes) -> None:
        (_STAGE / "copies").mkdir(parents=True)
        self.disk = Copies(order.profile.limits, order.user, _STAGE / "copies")
        for path in order.profile.system_paths:
            source = _IMAGES_ETC + path.removeprefix("/etc")
            if path.startswith("/etc/") and os.path.lexists(source) and not os.path.lexists(path):
                shutil.copytree(source, path, symlinks=True) if os.path.isdir(source) else shutil.copy(source, path)
        write_etc(self.etc, order, authority)
        write_programs(self.local / "bin", _PROGRAMS)

    def pipe(self) -> tuple[int, int]:
        """Only its owner can open it again, as /dev/stdout."""
        os.seteuid(UID)
        try:
            return os.pipe()
        finally:
            os.seteuid(0)

    def launch(self, order: Spawn, hostname: str, *, watched: bool) -> Launch:
        # In another group, a program that nobody traces cannot be written to through /proc.
        user = (str(UID), str(UID if watched else USERS_GROUP))
        variables = (f"{name}={value}" for name, value in (order.env | {"PWD": order.cwd}).items())
        # To set the name would take CAP_SYS_ADMIN.
        names = b"".join(name.encode()[: _NAME_BYTES - 1].ljust(_NAME_BYTES, b"\0") for name in ("Linux", hostname))
        return Launch(["/root/sbin/init"], (*user, order.cwd, *variables), {"uname": names})

    def terminate(self, first: int) -> None:
        os.kill(first, signal.SIGTERM)

    def kill(self, first: int, outermost: int) -> None:
        """A program cannot leave its tracer, and cannot start another while that is stopped."""
        mark = f"(?:TracerPid|PPid):\t{outermost}"
        try:
            os.kill(outermost, signal.SIGSTOP)
        except ProcessLookupError:  # The tracer died, and what it traced can no longer be told from the rest.
            mark = f"Uid:\t{UID}"
        killed: set[int] = set()
        while left := _marked(mark) - killed:
            killed |= left
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        os.kill(outermost, signal.SIGCONT)

    def offer_branches(self, serve: Callable[[], None]) -> None:
        """There are none: a branch needs namespaces."""


def _marked(mark: str) -> set[int]:
    """The processes with such a line in their status."""
    found = set()
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if re.search(rf"(?m)^{mark}\b".encode(), Path(f"/proc/{name}/status").read_bytes()):
                found.add(int(name))
    return found


class _Entry(NamedTuple):
    mode: int
    group: int
    modified: int
    source: str = ""
    """A file's copy, or a link's target."""


class Copies:
    """Snapshots where nothing can be mounted: a manifest of the writable folders, and a copy of each file."""

    def __init__(self, limits: Limits, user: str, store: Path, root: Path = Path("/")) -> None:
        self._limits, self._store = limits, store
        self._tops = [str(root / folder) for folder in WRITABLE]
        self._numbers = itertools.count()
        self._snapshots: dict[str, dict[str, _Entry]] = {}
        self._current: dict[str, _Entry] = {}
        self._stamps: dict[str, Stamp] = {}
        """Of the files, as they were when they last matched `_current`."""
        for folder in lay_out(root, user):
            os.chown(folder, UID, UID)
        self._file_systems = {os.stat(top).st_dev: top for top in self._tops}.values()
        self._at_first = self._usage()

    @property
    def changing(self) -> Mapping[str, Path]:
        return {top: Path(top) for top in self._tops}

    def frozen(self, path: str) -> str | None:
        entry = self._current.get(path)
        return entry.source if entry and stat.S_ISREG(entry.mode) else None

    def buried(self, folder: int, path: str) -> Iterable[str]:
        return ()

    def hides_a_folder(self, path: str) -> bool:
        return False

    def save(self, name: str, written: Collection[str]) -> bool:
        entries: dict[str, _Entry] = {}
        stamps: dict[str, Stamp] = {}
        by_inode: dict[tuple[int, int], _Entry] = {}
        for path, status in self._walk(_is_in_reach):
            stamps[path] = stamp_of(status)
            is_known = self._stamps.get(path) == stamps[path] and path not in written
            if (inode := (status.st_dev, status.st_ino)) not in by_inode:
                by_inode[inode] = self._current[path] if is_known else self._keep(path, status)
            entries[path] = by_inode[inode]
        self._current, self._stamps = entries, stamps
        replaced, self._snapshots[name] = self._snapshots.get(name, {}), entries
        in_use = {entry for snapshot in self._snapshots.values() for entry in snapshot.values()} if replaced else ()
        for entry in set(replaced.values()):
            if stat.S_ISREG(entry.mode) and entry not in in_use:
                os.unlink(entry.source)
        return all(_is_in_reach(path) for path, entry in entries.items() if stat.S_ISDIR(entry.mode))

    def restore(self, name: str, written: Collection[str]) -> None:
        wanted = self._snapshots[name]
        stamps: dict[str, Stamp] = {}
        folders, stale = set(), []

        def is_folder(path: str) -> bool:
            return path in wanted and stat.S_ISDIR(wanted[path].mode)

        for path, status in self._walk(is_folder):
            is_same = self._stamps.get(path) == stamp_of(status) and self._current[path] == wanted.get(path)
            if stat.S_ISDIR(status.st_mode) and is_folder(path):
                folders.add(path)
            elif is_same and path not in written:
                stamps[path] = self._stamps[path]
            else:
                stale.append(path)
        if stale:  # Unlike Python's, this one removes a tree of any depth.
            subprocess.run(["/usr/bin/xargs", "-0", "/bin/rm", "-rf"], input=os.fsencode("\0".join(stale)), check=True)
        missing = [path for path in wanted if path not in stamps]
        made: dict[_Entry, str] = {}
        for path in missing:
            if stat.S_ISREG(wanted[path].mode) and made.setdefault(wanted[path], path) != path:
                os.link(made[wanted[path]], path)
            elif path not in folders:
                _make(path, wanted[path])
        for path in missing:  # Only now, since a new entry changes its folder's time.
            stamps[path] = _finish(path, wanted[path])
        self._current, self._stamps = wanted, stamps

    def _walk(self, enter: Callable[[str], bool]) -> Iterator[tuple[str, os.stat_result]]:
        """A folder comes before its entries."""
        waiting = list(self._tops)
        while waiting:
            yield (path := waiting.pop()), (status := os.lstat(path))
            if stat.S_ISDIR(status.st_mode) and enter(path):
                waiting += (f"{path}/{name}" for name in os.listdir(path))

    def _keep(self, path: str, status: os.stat_result) -> _Entry:
        source = os.readlink(path) if stat.S_ISLNK(status.st_mode) else ""
        if stat.S_ISREG(status.st_mode):
            _copy(path, source := f"{self._store}/{next(self._numbers)}")
        return _Entry(status.st_mode, status.st_gid, status.st_mtime_ns, source)

    def _usage(self) -> tuple[int, int]:
        usages = [os.statvfs(top) for top in self._file_systems]
        size = sum((one.f_blocks - one.f_bfree) * one.f_frsize for one in usages)
        return size, sum(one.f_files - one.f_ffree for one in usages)

    def is_full(self) -> bool:
        """Nearly is enough: a large write fails whole, and leaves a little room."""
        limits = (self._limits.disk_bytes, self._limits.disk_files)
        amounts = zip(self._usage(), self._at_first, limits, strict=True)
        return any(now - first > limit - limit // 32 for now, first, limit in amounts)


def _is_in_reach(folder: str) -> bool:
    """Whether the path of any entry in it is short enough for the kernel."""
    return len(os.fsencode(folder)) < SNAPSHOT_PATH_BYTES


def _copy(source: str, target: str) -> None:
    """Holes stay holes."""
    if (size := os.stat(source).st_size) <= _BLOCK:
        shutil.copyfile(source, target)
        return
    with open(source, "rb") as old, open(target, "wb") as new:
        while block := old.read(_BLOCK):
            new.seek(len(block), os.SEEK_CUR) if block == _HOLE else new.write(block)
        new.truncate(size)


def _make(path: str, entry: _Entry) -> None:
    if stat.S_ISREG(entry.mode):
        _copy(entry.source, path)
    elif stat.S_ISDIR(entry.mode):
        os.mkdir(path)
    elif stat.S_ISLNK(entry.mode):
        os.symlink(entry.source, path)
    else:
        os.mknod(path, entry.mode)
    os.lchown(path, UID, entry.group)


def _finish(path: str, entry: _Entry) -> Stamp:
    status = os.lstat(path)
    if (status.st_mode, status.st_mtime_ns) == (entry.mode, entry.modified):
        return stamp_of(status)
    if not stat.S_ISLNK(entry.mode):
        os.chmod(path, stat.S_IMODE(entry.mode))
    os.utime(path, ns=(entry.modified, entry.modified), follow_symlinks=False)
    return stamp_of(os.lstat(path))

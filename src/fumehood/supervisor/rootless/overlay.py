"""The chamber's writable files: an overlay on a sized tmpfs, whose frozen layers are its snapshots."""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from fumehood.model.profile import Limits
from fumehood.supervisor import linux
from fumehood.supervisor.backend import lay_out

# Mounted over in the supervisor's own namespace: it always exists, and holds nothing that the supervisor needs.
STAGE = Path("/sys/fs")
PIPES = STAGE / "pipes"


def mount_stage() -> None:
    """Room for the supervisor's own files, apart from the disk that the artifact can fill."""
    linux.mount("tmpfs", str(STAGE), linux.MS_NOSUID | linux.MS_NODEV, "size=32m,mode=755")
    os.chdir(STAGE)
    PIPES.mkdir()


def separate_stage() -> None:
    """Give a branch its own copy of what runs change: the tracers' pipes, and /etc without the clock."""
    linux.mount("tmpfs", str(PIPES), linux.MS_NOSUID | linux.MS_NODEV, "size=8m,mode=755")
    shutil.copytree(STAGE / "etc", PIPES / "etc", symlinks=True, ignore=shutil.ignore_patterns("timesync", "*.preload"))
    linux.bind(str(PIPES / "etc"), str(STAGE / "etc"))


def mirror(source: str, name: str) -> Path:
    """Show a host folder read-only. Unlike a bind mount, an overlay keeps the host path out of the mount table."""
    for folder in ("empty", name):
        (STAGE / folder).mkdir(exist_ok=True)
    (STAGE / f"{name}.src").symlink_to(source)
    linux.mount("overlay", name, linux.MS_RDONLY, f"lowerdir={name}.src:empty")
    return STAGE / name


class Overlay:
    def __init__(self, limits: Limits, user: str) -> None:
        self.merged = STAGE / "merged"
        self._store = Path("l")
        self._snapshots: dict[str, tuple[Path, ...]] = {}
        self._count = 0
        self._prefix = "t"
        self.merged.mkdir()
        self._store.mkdir()
        options = f"size={limits.disk_bytes},nr_inodes={limits.disk_files},mode=755"
        linux.mount("tmpfs", str(self._store), linux.MS_NOSUID | linux.MS_NODEV, options)
        base = self._store / "0"
        lay_out(base, user)
        self._mount((base,))

    def _mount(self, layers: tuple[Path, ...]) -> None:
        self._count += 1
        self._layers = layers
        self._upper = self._store / f"{self._prefix}{self._count}"
        work = self._store / f"{self._prefix}{self._count}w"
        self._upper.mkdir()
        work.mkdir()
        options = f"lowerdir={':'.join(map(str, layers))},upperdir={self._upper},workdir={work},userxattr"
        linux.mount("overlay", str(self.merged), linux.MS_NOSUID | linux.MS_NODEV, options)

    @property
    def changing(self) -> Mapping[str, Path]:
        return {"": self._upper}

    def _below(self, path: str) -> list[str]:
        # No process can reach a frozen layer, so this check for links cannot be raced.
        places = (os.path.abspath(f"{layer}{path}") for layer in self._layers)
        return [one for one in places if os.path.realpath(one) == one and os.path.exists(one)]

    def frozen(self, path: str) -> str | None:
        return next(filter(os.path.isfile, self._below(path)[:1]), None)

    def buried(self, folder: int, path: str) -> Iterable[str]:
        """A folder that was removed and made again hides what the layers hold, with no mark for each entry."""
        if "user.overlay.opaque" not in os.listxattr(folder):
            return ()
        names = {name for one in self._below(path) if os.path.isdir(one) for name in os.listdir(one)}
        return sorted(names.difference(os.listdir(folder)))

    def hides_a_folder(self, path: str) -> bool:
        return any(map(os.path.isdir, self._below(path)[:1]))

    def save(self, name: str, written: Collection[str]) -> bool:
        self._snapshots[name] = (self._upper, *self._layers)
        self.restore(name, written)
        return True

    def restore(self, name: str, written: Collection[str]) -> None:
        linux.unmount(str(self.merged))
        in_use = {layer for layers in self._snapshots.values() for layer in layers}
        _remove(set(self._store.glob(f"{self._prefix}*")) - in_use)
        self._mount(self._snapshots[name])

    def branch(self, number: int) -> None:
        """From now on, keep this process's layers apart. It must have mounts of its own."""
        self._prefix = f"b{number}."
        with contextlib.suppress(OSError):  # The trunk may have been between two snapshots.
            linux.unmount(str(self.merged))
        self._mount(self._layers[-1:])

    def clear_branch(self, number: int) -> None:
        _remove(self._store.glob(f"b{number}.*"))

    def is_full(self) -> bool:
        """Nearly is enough: a large write fails whole, and leaves a little room."""
        usage = os.statvfs(self._store)
        return usage.f_bavail < usage.f_blocks // 32 or usage.f_favail < usage.f_files // 32


def _remove(folders: Iterable[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(RecursionError):  # Nested too deep to remove: it only takes up room.
            shutil.rmtree(folder, ignore_errors=True)

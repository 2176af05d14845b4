"""The chamber's writable files: an overlay on a sized tmpfs, whose frozen layers are its snapshots."""

import contextlib
import os
import shutil
from pathlib import Path

from fumehood.model.profile import Limits
from fumehood.supervisor import linux

# Mounted over in the supervisor's own namespace: it always exists, and holds nothing that the supervisor needs.
STAGE = Path("/sys/fs")
WRITABLE = ("home", "tmp", "var/tmp", "var/spool", "run/user", "dev/shm")


def mount_stage() -> None:
    """Room for the supervisor's own files, apart from the disk that the artifact can fill."""
    linux.mount("tmpfs", str(STAGE), linux.MS_NOSUID | linux.MS_NODEV, "size=32m,mode=755")
    os.chdir(STAGE)


def mirror(source: str, name: str) -> Path:
    """Show a host folder read-only. Unlike a bind mount, an overlay keeps the host path out of the mount table."""
    for folder in ("empty", name):
        (STAGE / folder).mkdir(exist_ok=True)
    (STAGE / f"{name}.src").symlink_to(source)
    linux.mount("overlay", name, linux.MS_RDONLY, f"lowerdir={name}.src:empty")
    return STAGE / name


class Disk:
    def __init__(self, limits: Limits, user: str) -> None:
        self.merged = STAGE / "merged"
        self._store = Path("l")
        self._snapshots: dict[str, tuple[Path, ...]] = {}
        self._count = 0
        self.merged.mkdir()
        self._store.mkdir()
        options = f"size={limits.disk_bytes},nr_inodes={limits.disk_files},mode=755"
        linux.mount("tmpfs", str(self._store), linux.MS_NOSUID | linux.MS_NODEV, options)
        base = self._store / "0"
        for folder in (*WRITABLE, f"home/{user}", "var/spool/cron/crontabs", "run/user/1000"):
            (base / folder).mkdir(parents=True, exist_ok=True)
        for shared in ("tmp", "var/tmp", "dev/shm"):
            (base / shared).chmod(0o1777)
        self._mount((base,))

    def _mount(self, layers: tuple[Path, ...]) -> None:
        self._count += 1
        self.layers = layers
        self.upper = self._store / str(self._count)
        work = self._store / f"w{self._count}"
        self.upper.mkdir()
        work.mkdir()
        options = f"lowerdir={':'.join(map(str, layers))},upperdir={self.upper},workdir={work},userxattr"
        linux.mount("overlay", str(self.merged), linux.MS_NOSUID | linux.MS_NODEV, options)

    def save(self, name: str) -> None:
        self._snapshots[name] = (self.upper, *self.layers)
        self.restore(name)

    def restore(self, name: str) -> None:
        linux.unmount(str(self.merged))
        in_use = {layer for layers in self._snapshots.values() for layer in layers}
        for folder in set(self._store.iterdir()) - in_use:
            with contextlib.suppress(RecursionError):  # Nested too deep to remove: it only takes up room.
                shutil.rmtree(folder, ignore_errors=True)
        self._mount(self._snapshots[name])

    def is_full(self) -> bool:
        """Nearly is enough: a large write fails whole, and leaves a little room."""
        usage = os.statvfs(self._store)
        return usage.f_bavail < usage.f_blocks // 32 or usage.f_favail < usage.f_files // 32

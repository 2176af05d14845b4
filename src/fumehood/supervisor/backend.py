"""What differs from one kind of chamber to another: where its files lie, and how a program is shut in."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from fumehood.model.messages import Spawn
from fumehood.model.profile import WRITABLE

UID, USERS_GROUP = 1000, 100
ARGUMENTS_FD, FILTER_FD, STATUS_FD = 3, 4, 5

Stamp = tuple[int, ...]


def stamp_of(status: os.stat_result) -> Stamp:
    """No program can set the time of change, so a file with the same stamp was not touched."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Disk(Protocol):
    """The writable files, and their snapshots. No process runs during a save or a restore."""

    @property
    def changing(self) -> Mapping[str, Path]:
        """By their path in the chamber, the folders in which every change shows."""

    def frozen(self, path: str) -> str | None:
        """A file with what `path` held at the last save or restore, if it held anything."""

    def buried(self, folder: int, path: str) -> Iterable[str]:
        """The entries that are gone from an open folder, and left no trace in `changing`."""

    def hides_a_folder(self, path: str) -> bool:
        """Whether what is at `path` took the place of a folder, whose entries left no trace in `changing`."""

    def save(self, name: str, written: Collection[str]) -> bool:
        """Whether all was kept. `written` were opened for writing: a mapping can change a file and keep its times."""

    def restore(self, name: str, written: Collection[str]) -> None: ...

    def is_full(self) -> bool: ...


class Launch(NamedTuple):
    """A launcher reads its arguments and the syscall filter from descriptors, and reports as bubblewrap does."""

    launcher: Sequence[str]
    arguments: Sequence[str]
    answers: Mapping[str, bytes] = {}
    """By system call, what the tracer tells the program in the kernel's place."""


class Backend(Protocol):
    etc: Path
    """What programs see as /etc."""
    local: Path
    """What programs see as /usr/local."""
    root: Path
    """What holds the writable folders, as programs see them."""
    stage: Path
    """A folder that no program can see."""
    tracer: Sequence[str]

    @property
    def disk(self) -> Disk: ...

    def pipe(self) -> tuple[int, int]:
        """For a program's input or output."""

    def launch(self, order: Spawn, hostname: str, *, watched: bool) -> Launch: ...

    def terminate(self, first: int) -> None:
        """Ask a program to end. `first` is the process that its launcher reported."""

    def kill(self, first: int, outermost: int) -> None:
        """End it, with all that it started. `outermost` is its tracer, or else its launcher."""

    def offer_branches(self, serve: Callable[[], None]) -> None: ...


def lay_out(root: Path, user: str) -> list[Path]:
    """Make the writable folders that every chamber starts with."""
    folders = [root / name for name in (*WRITABLE, f"home/{user}", "var/spool/cron", "var/spool/cron/crontabs")]
    folders.append(root / f"run/user/{UID}")
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    for shared in ("tmp", "var/tmp", "dev/shm"):
        (root / shared).chmod(0o1777)
    return folders

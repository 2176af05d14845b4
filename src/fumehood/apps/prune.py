"""Bounds the store and the cache. Only what has the very name and shape that Fumehood gives it is touched."""

import contextlib
import os
import re
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fumehood.host.cache import SHELVES
from fumehood.host.systems import is_link
from fumehood.store import Store

# Whoever made a scan may be about to read it.
_SPARED_SECONDS = 3600
_DAY_SECONDS = 86400
_ENTRY = re.compile("[0-9a-f]{64}")


class Pruned(NamedTuple):
    """The size of each thing."""

    removed: list[int]
    kept: list[int]
    problems: list[str]


def prune_scans(store: Store, newest: int | None, days: int | None, *, dry_run: bool, every: bool = False) -> Pruned:
    """A scan stays if either rule keeps it, and all stay if there is no rule, unless `every` one is to go."""
    pruned, now = Pruned([], [], []), time.time()
    for place, (stored, name, size) in enumerate(sorted(store.inventory(), reverse=True)):
        is_recent = now - stored < max((days or 0) * _DAY_SECONDS, _SPARED_SECONDS)
        if not every and ((newest is None and days is None) or is_recent or place < (newest or 0)):
            pruned.kept.append(size)
            continue
        with _counted(pruned, size, f"scan {name}"):
            if not dry_run:
                store.remove(name)
    return pruned


def prune_cache(folder: Path, most_bytes: int, *, dry_run: bool) -> Pruned:
    """What was used longest ago goes first."""
    pruned, entries = Pruned([], [], []), sorted(_entries(folder))
    total = sum(size for _, _, size in entries)
    for _, path, size in entries:
        if 0 < total <= most_bytes:
            pruned.kept.append(size)
            continue
        with _counted(pruned, size, path):
            if not dry_run:
                path.unlink(missing_ok=True)
            total -= size
    return pruned


def _entries(folder: Path) -> Iterator[tuple[float, Path, int]]:
    for shelf in (folder / name for name in SHELVES):
        with contextlib.suppress(OSError):
            for name in () if is_link(shelf.lstat()) else filter(_ENTRY.fullmatch, os.listdir(shelf)):
                with contextlib.suppress(OSError):
                    if stat.S_ISREG((status := (shelf / name).lstat()).st_mode):
                        yield status.st_mtime, shelf / name, status.st_size


@contextlib.contextmanager
def _counted(pruned: Pruned, size: int, what: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        pruned.kept.append(size)
        pruned.problems.append(f"cannot remove {what} ({error.strerror})")
    else:
        pruned.removed.append(size)

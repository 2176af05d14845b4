"""`fumehood prune`. Only what has the very name and shape that Fumehood gives it is touched."""

import contextlib
import os
import re
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
from rich.filesize import decimal

from fumehood.apps.cli.output import write_out
from fumehood.host.cache import SHELVES, cache_folder
from fumehood.host.portability import is_link
from fumehood.model.errors import FumehoodError, InputError
from fumehood.render.style import counted
from fumehood.store import Store, sweep_leftovers

# Whoever made a scan may be about to read it.
_SPARED_SECONDS = 3600
_DAY_SECONDS = 86400
_ENTRY = re.compile("[0-9a-f]{64}")
_SIZE = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([kmgt])b?|0", re.IGNORECASE)


class _Pruned(NamedTuple):
    """The size of each thing."""

    removed: list[int]
    kept: list[int]
    problems: list[str]


def prune(
    keep_scans: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Delete stored scans, except the newest N.")
    ] = None,
    keep_days: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Delete stored scans, except those of the last N days.")
    ] = None,
    every: Annotated[bool, typer.Option("--all-scans", help="Delete every stored scan, even the latest.")] = False,
    cache_size: Annotated[str, typer.Option(metavar="SIZE", help="Cut the cache to this: 500MB, 10GB, 0.")] = "2GB",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be freed, and delete nothing.")] = False,
) -> None:
    """Cut the cache down, and remove what killed scans left.

    Stored scans are deleted only with --keep-scans, --keep-days or --all-scans. With the first two, a scan stays if
    either keeps it, and those of the last hour always stay.
    """
    if every and (keep_scans, keep_days) != (None, None):
        raise InputError("--all-scans keeps none: leave it out, or else --keep-scans and --keep-days")
    most_bytes, store = _in_bytes(cache_size), Store()
    # The cache comes before the store, since removing a scan takes a little room.
    leftovers = sweep_leftovers(store, dry_run=dry_run)
    cache = _prune_cache(cache_folder(), most_bytes, dry_run=dry_run)
    scans = _prune_scans(store, keep_scans, keep_days, dry_run=dry_run, every=every)
    removed, freed = ("would remove", "Would free") if dry_run else ("removed", "Freed")

    def amount(sizes: list[int], noun: str) -> str:
        return f"{counted(len(sizes), noun)} ({decimal(sum(sizes))})" if sizes else "none"

    def account(pruned: _Pruned, noun: str) -> str:
        return f"{removed} {amount(pruned.removed, noun)}, leaving {amount(pruned.kept, noun)}"

    write_out(
        f"Store: {account(scans, 'scan')}\n"
        f"Cache: {account(cache, 'file')}\n"
        f"Left by killed scans: {removed} {amount(leftovers, 'folder')}\n"
        f"{freed} {decimal(sum((*scans.removed, *cache.removed, *leftovers)))}.\n"
    )
    if problems := [*scans.problems, *cache.problems]:
        raise FumehoodError(problems[0] + f", and {len(problems) - 1} more" * bool(problems[1:]))


def _in_bytes(size: str) -> int:
    if not (found := _SIZE.fullmatch(size.strip())):
        raise InputError(f"{size!r} is not a size: write it like 500MB, 10GB or 0")
    return int(float(found[1]) * 1000 ** " kmgt".index(found[2].lower())) if found[1] else 0


def _prune_scans(store: Store, newest: int | None, days: int | None, *, dry_run: bool, every: bool) -> _Pruned:
    """A scan stays if either rule keeps it, and all stay if there is no rule, unless `every` one is to go."""
    pruned, now = _Pruned([], [], []), time.time()
    for place, (stored, name, size) in enumerate(sorted(store.inventory(), reverse=True)):
        is_recent = now - stored < max((days or 0) * _DAY_SECONDS, _SPARED_SECONDS)
        if not every and ((newest is None and days is None) or is_recent or place < (newest or 0)):
            pruned.kept.append(size)
            continue
        with _counted(pruned, size, f"scan {name}"):
            if not dry_run:
                store.remove(name)
    return pruned


def _prune_cache(folder: Path, most_bytes: int, *, dry_run: bool) -> _Pruned:
    """What was used longest ago goes first."""
    pruned, entries = _Pruned([], [], []), sorted(_entries(folder))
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
def _counted(pruned: _Pruned, size: int, what: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        pruned.kept.append(size)
        pruned.problems.append(f"cannot remove {what} ({error.strerror})")
    else:
        pruned.removed.append(size)

"""`fumehood prune`."""

import re
from typing import Annotated

import typer
from rich.filesize import decimal

from fumehood.apps.cli.output import write_out
from fumehood.apps.prune import Pruned, prune_cache, prune_scans
from fumehood.host.programs import cache_folder
from fumehood.model.errors import FumehoodError, InputError
from fumehood.render.style import counted
from fumehood.store import Store, sweep_leftovers

_SIZE = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([kmgt])b?|0", re.IGNORECASE)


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
    cache = prune_cache(cache_folder(), most_bytes, dry_run=dry_run)
    scans = prune_scans(store, keep_scans, keep_days, dry_run=dry_run, every=every)
    removed, freed = ("would remove", "Would free") if dry_run else ("removed", "Freed")

    def amount(sizes: list[int], noun: str) -> str:
        return f"{counted(len(sizes), noun)} ({decimal(sum(sizes))})" if sizes else "none"

    def account(pruned: Pruned, noun: str) -> str:
        return f"{removed} {amount(pruned.removed, noun)}, leaving {amount(pruned.kept, noun)}"

    write_out(
        f"Store: {account(scans, 'scan')}\n"
        f"Cache: {account(cache, 'file')}\n"
        f"Left by killed scans: {removed} {amount(leftovers, 'folder')}\n"
        f"{freed} {decimal(sum((*scans.removed, *cache.removed, *leftovers)))}.\n",
        None,
    )
    if problems := [*scans.problems, *cache.problems]:
        raise FumehoodError(problems[0] + f", and {len(problems) - 1} more" * bool(problems[1:]))


def _in_bytes(size: str) -> int:
    if not (found := _SIZE.fullmatch(size.strip())):
        raise InputError(f"{size!r} is not a size: write it like 500MB, 10GB or 0")
    return int(float(found[1]) * 1000 ** " kmgt".index(found[2].lower())) if found[1] else 0

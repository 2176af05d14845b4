"""A batch, from its list to its sheets."""

import asyncio
import contextlib
import os
import signal
import sys
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich import progress
from rich.console import Console

from fumehood.apps.batch.dispatch import Dispatch, Workers
from fumehood.apps.batch.items import is_public, items_of
from fumehood.apps.batch.listing import Entry, read_list
from fumehood.apps.batch.results import Results
from fumehood.apps.batch.rows import changed_rows
from fumehood.apps.batch.scanners import LocalWorkers
from fumehood.apps.ci.accept import read_acceptances
from fumehood.chamber.driver import works
from fumehood.chamber.drivers import check_name, choose_driver
from fumehood.host.cache import Cache, cache_folder
from fumehood.host.portability import lies_in
from fumehood.host.programs import Host
from fumehood.host.scratch import temporary_folder
from fumehood.investigate.peers import find_peers
from fumehood.model.errors import ChamberError, InputError
from fumehood.model.options import Options
from fumehood.model.report import told_powers
from fumehood.model.sheet import RESULTS, Row
from fumehood.render.sheet import Sheet, render_csv, render_html
from fumehood.render.style import COLOURS, line
from fumehood.services.providers import find_accesses
from fumehood.victim.reader import encoder_files

_SHEETS = ("sheet", "changes")
_BYTE_ORDER_MARK = "\ufeff"  # Without it a spreadsheet guesses the encoding.


@dataclass(frozen=True)
class Batch:
    listed: Path
    output: Path
    options: Options
    model_url: str | None
    accept: Path | None
    against: Path | None
    jobs: int
    scheduler: tuple[str, Path] | None
    """Its address, and the folder of certificates."""


class Progress:
    """A bar on a terminal; elsewhere a line for each target that was scanned."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._counts = Counter[str]()
        self._kept = self._total = 0
        columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
        self._bar = progress.Progress(
            *columns, "{task.description}", console=console, transient=True, refresh_per_second=2, redirect_stdout=False
        )

    @contextlib.contextmanager
    def counting(self, total: int) -> Iterator[None]:
        self._total, self._task = total, self._bar.add_task("", total=total)
        with self._bar if self._console.is_terminal else contextlib.nullcontext():
            yield
        if self._kept:
            self.say(f"{self._kept} of {total} kept from an earlier run")

    def add(self, row: Row, is_kept: bool) -> None:
        self._counts[row.verdict] += 1
        self._kept += is_kept
        counts = ", ".join(f"{self._counts[one]} {one}" for one in RESULTS if self._counts[one])
        self._bar.update(self._task, advance=1, description=counts)
        if not is_kept and not (self._console.is_terminal and row.verdict == "clean" and not row.declared_powers):
            count, verdict = f"[{self._counts.total()}/{self._total}] ", (f"{row.verdict:<12}", COLOURS[row.verdict])
            self._console.print(line(count, verdict, f"  {row.target}  {told_powers(row.declared_powers)}".rstrip()))

    def say(self, words: str) -> None:
        self._console.print(line(words))


@contextlib.contextmanager
def finished(batch: Batch, progress: Progress) -> Iterator[Results]:
    entries, say = read_list(batch.listed), progress.say
    local = [item for item in items_of(entries) if item.target and not is_public(item.target)]
    accepted = read_acceptances(batch.accept, (item.entry.target for item in local)) if batch.accept else ()
    folders = {folder for item in local if item.target and (folder := item.target.folder)}
    # No target's program may be started for another target's scan either.
    trusted = (one for one in os.environ.get("PATH", "").split(os.pathsep) if not _is_in(Path(one), folders))
    os.environ["PATH"] = os.pathsep.join(trusted)
    _check(batch, folders, say)

    async def scan_all(results: Results) -> None:
        with temporary_folder() as scratch:
            # The workers come first, so that a wrong address costs no earlier sheet.
            async with _workers(batch, scratch, say) as workers:
                dispatch = Dispatch(
                    batch.options, batch.model_url, accepted, results, workers, scratch, progress.add, say
                )
                with progress.counting(_begin(entries, results, say, afresh=_is_in(batch.output, folders))):
                    await dispatch.carry_out(items_of(entries))

    with contextlib.ExitStack() as stack:
        earlier = batch.against and stack.enter_context(Results(batch.against, to_write=False))
        results = stack.enter_context(Results(batch.output, to_write=True))
        run_until_stopped(scan_all(results))
        _write(results, "sheet", Sheet(results.rows))
        if earlier:
            results.note_changes(changed_rows(earlier, results))
            _write(results, "changes", Sheet(results.rows, results.changes))
        yield results


def _is_in(path: Path, folders: set[Path]) -> bool:
    return any(lies_in(one, folder) for one in (path.absolute(), Path(os.path.realpath(path))) for folder in folders)


def _check(batch: Batch, folders: set[Path], say: Callable[[str], None]) -> None:
    """What would fail every target fails the command, once."""
    options = batch.options
    if batch.against and os.path.realpath(batch.against) == os.path.realpath(batch.output):
        raise InputError("--against is the same folder as --output: give the new batch a folder of its own")
    if batch.against and _is_in(batch.against, folders):
        raise InputError(f"{batch.against} is inside a target, which could have forged it: keep batches elsewhere")
    if batch.scheduler and _is_in(batch.scheduler[1], folders):
        raise InputError(f"{batch.scheduler[1]} is inside a target, which could have forged it: keep keys elsewhere")
    if not batch.scheduler:
        find_accesses((options.model, options.analyst), batch.model_url)
        find_peers(options.baselines, Host())
        check_machine(options.chamber, say)
    else:
        check_name(options.chamber)


def check_machine(chamber: str | None, say: Callable[[str], None]) -> None:
    if not works(choose_driver(chamber, Host())):
        raise ChamberError("no chamber works on this machine, so nothing was run: run `fumehood doctor`")
    with Cache(cache_folder()) as cache:
        if lack := encoder_files.provide(cache, insist=True):
            say(f"no scan can be clean, since {lack}")


@contextlib.asynccontextmanager
async def _workers(batch: Batch, scratch: Path, say: Callable[[str], None]) -> AsyncIterator[Workers]:
    if batch.scheduler:
        from fumehood.apps.batch.cluster import connected  # It needs the extra.

        async with connected(*batch.scheduler, say) as cluster:
            yield cluster
    else:
        with contextlib.closing(LocalWorkers(scratch, batch.jobs)) as local:
            yield local


def _begin(entries: Sequence[Entry], results: Results, say: Callable[[str], None], *, afresh: bool) -> int:
    """Return the number of targets."""
    if afresh:
        say(f"{results.folder} is inside a target, which could have forged it, so nothing is resumed")
    total = results.enlist(((item.name, item.subject) for item in items_of(entries)), afresh=afresh)
    if total < len(entries):
        say(f"repeated rows left out: {len(entries) - total}")
    for name in _SHEETS:
        results.remove(f"{name}.csv")
        results.remove(f"{name}.html")
    return total


def _write(results: Results, name: str, sheet: Sheet) -> None:
    results.write(f"{name}.csv", (piece for part in (_BYTE_ORDER_MARK, render_csv(sheet)) for piece in part))
    results.write(f"{name}.html", render_html(sheet))


def run_until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """SIGTERM ends it in order, as Ctrl-C does. An exit raised by a handler would land in any task."""
    usual = signal.getsignal(signal.SIGTERM)

    async def stoppable() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)

        def stop(*_: object) -> None:
            signal.signal(signal.SIGTERM, usual)  # A second one does not wait.
            loop.call_soon_threadsafe(task.cancel)

        signal.signal(signal.SIGTERM, stop)
        await task

    try:
        asyncio.run(stoppable())
    except asyncio.CancelledError:
        sys.exit(128 + signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, usual)

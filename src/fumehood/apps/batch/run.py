"""A batch, from its list to its sheets."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fumehood.apps.batch.changes import changed_rows
from fumehood.apps.batch.dispatch import Dispatch, Workers
from fumehood.apps.batch.items import is_public, items_of
from fumehood.apps.batch.listing import Entry, read_list
from fumehood.apps.batch.progress import Progress
from fumehood.apps.batch.results import Results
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
from fumehood.model.report import Acceptance
from fumehood.render.sheet import Sheet, render_csv, render_html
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


@contextlib.contextmanager
def finished(batch: Batch, progress: Progress) -> Iterator[Results]:
    entries = read_list(batch.listed)
    local = [item for item in items_of(entries) if item.target and not is_public(item.target)]
    acceptances = read_acceptances(batch.accept, (item.entry.target for item in local)) if batch.accept else ()
    folders = {folder for item in local if item.target and (folder := item.target.folder)}
    # No target's program may be started for another target's scan either.
    trusted = (one for one in os.environ.get("PATH", "").split(os.pathsep) if not _is_in(Path(one), folders))
    os.environ["PATH"] = os.pathsep.join(trusted)
    _check(batch, folders, progress.say)
    with contextlib.ExitStack() as stack:
        earlier = batch.against and stack.enter_context(Results(batch.against, to_write=False))
        results = stack.enter_context(Results(batch.output, to_write=True))
        afresh = _is_in(batch.output, folders)
        run_until_stopped(_scan(batch, entries, acceptances, results, progress, afresh=afresh))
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


async def _scan(
    batch: Batch,
    entries: Sequence[Entry],
    acceptances: Sequence[Acceptance],
    results: Results,
    progress: Progress,
    *,
    afresh: bool,
) -> None:
    say = progress.say
    with temporary_folder() as scratch:
        async with _workers(batch, scratch, say) as workers:  # First, so that a wrong address costs no earlier sheet.
            dispatch = Dispatch(
                batch.options, batch.model_url, acceptances, results, workers, scratch, progress.add, say
            )
            with progress.counting(_begin(entries, results, say, afresh=afresh)):
                await dispatch.carry_out(items_of(entries))


@contextlib.asynccontextmanager
async def _workers(batch: Batch, scratch: Path, say: Callable[[str], None]) -> AsyncIterator[Workers]:
    if batch.scheduler:
        from fumehood.apps.batch.cluster.client import connected  # It needs the extra.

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

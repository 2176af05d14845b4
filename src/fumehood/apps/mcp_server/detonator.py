"""What the tools do."""

import asyncio
import itertools
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fumehood.apps.confined import admit, scan_confined
from fumehood.apps.history import history, load
from fumehood.apps.mcp_server.arguments import EvidenceRequest, RunRequest
from fumehood.apps.mcp_server.progress import Progress
from fumehood.apps.mcp_server.refusals import RefusalError
from fumehood.apps.mcp_server.results import Result, Scans, Summary, result_of
from fumehood.intake.sources.addresses import Address
from fumehood.model.errors import InputError, NewerFormatError
from fumehood.model.options import Options
from fumehood.store import Store

AT_ONCE, MOST_PENDING = 2, 8
_POLL_SECONDS, _HEARTBEAT_SECONDS = 0.1, 5

Tell = Callable[[int, str], Awaitable[None]]


class Detonator:
    """The roots, the store and the chamber are the user's choice, and no call can change them."""

    def __init__(self, roots: tuple[Path, ...], store: Store, chamber: str | None) -> None:
        self._roots, self._store, self._chamber = roots, store, chamber
        self._pool = ThreadPoolExecutor(AT_ONCE, "scan")
        self._pending: set[threading.Event] = set()

    def close(self) -> None:
        """Returns once every chamber is gone."""
        for cancel in tuple(self._pending):
            cancel.set()
        self._pool.shutdown(cancel_futures=True)

    async def run(self, request: RunRequest, tell: Tell) -> Result:
        try:
            options = Options.given(**request.model_dump(exclude={"target"}), chamber=self._chamber)
        except InputError as error:  # It has seen only the arguments.
            raise RefusalError(f"Bad arguments: {error}.") from error
        place = (await asyncio.to_thread(admit, request.target, self._roots)).place
        # SSH would log in with the user's keys, and plain HTTP would reach whatever listens on their network.
        if isinstance(place, Address) and not place.url.startswith("https://"):
            raise RefusalError("Refused: a URL must start with https://.")
        if len(self._pending) >= MOST_PENDING:
            raise RefusalError(f"{MOST_PENDING} scans are running or waiting: call again when one has ended.")
        progress, cancel = Progress(), threading.Event()
        self._pending.add(cancel)
        scanning = asyncio.wrap_future(self._pool.submit(self._scan, request.target, options, progress, cancel))
        try:
            await _relay(progress, scanning, tell)
            return scanning.result()
        finally:
            cancel.set()
            scanning.cancel()
            self._pending.discard(cancel)

    def _scan(self, target: str, options: Options, progress: Progress, cancel: threading.Event) -> Result:
        progress.begin()
        report = scan_confined(target, self._roots, options, store=self._store, on_event=progress.listen, cancel=cancel)
        return result_of(report, self._store.evidence(report.id))

    def evidence(self, request: EvidenceRequest) -> Scans:
        if request.id:
            try:
                return Scans(total=1, unreadable=0, scans=(result_of(*load(self._store, request.id)),))
            except NewerFormatError as error:
                raise RefusalError("That scan is from a newer Fumehood: the user must upgrade to read it.") from error
            except InputError as error:
                raise RefusalError("That id does not name one readable scan: call without it for a list.") from error
        reports, errors = history(self._store)
        page = reports[request.offset : request.offset + request.limit]
        return Scans(total=len(reports), unreadable=len(errors), scans=tuple(map(Summary.of, page)))


async def _relay(progress: Progress, scanning: "asyncio.Future[Result]", tell: Tell) -> None:
    """A long step is told again and again, since a client may give up on a call that has gone quiet."""
    numbers, told, when = itertools.count(1), "", 0.0
    while not (await asyncio.wait([scanning], timeout=_POLL_SECONDS))[0]:
        if progress.message != told or time.monotonic() - when >= _HEARTBEAT_SECONDS:
            told, when = progress.message, time.monotonic()
            await tell(next(numbers), told)

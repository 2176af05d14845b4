"""The scans that the server knows, queued, running or stored, and their events as server-sent events."""

import asyncio
import contextlib
import json
import logging
import re
import secrets
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from fumehood.model.base import untrusted
from fumehood.model.describe import describe
from fumehood.model.errors import CancelledError, FumehoodError, InputError
from fumehood.model.events import Event
from fumehood.model.report import Report, Verdict
from fumehood.render.json import event_document
from fumehood.store import Store

RUNNING, WAITING = 2, 16
_FAILURES_KEPT, _STREAMS_KEPT = 200, 4
_NEVER = datetime.fromtimestamp(0, UTC)

_POLL_SECONDS, _POLLS_BETWEEN_PULSES, _AT_ONCE = 0.05, 300, 100


class Scan(BaseModel):
    id: str = Field(description="Also that of the stored report.")
    status: Literal["queued", "running", "finished", "failed", "cancelled"]
    target: str
    submitted: datetime
    verdict: Verdict | None = None
    name: str | None = Field(None, description="The artifact's, and so not to be trusted.")
    powers: tuple[str, ...] = Field((), description="Its declared powers, which the artifact may have shaped.")
    error: str | None = None


class QueueFullError(Exception):
    pass


class Job:
    def __init__(self, target: str) -> None:
        self.scan = Scan(id=secrets.token_hex(6), status="queued", target=target, submitted=datetime.now(UTC))
        self.events: list[Event] = []
        self.cancel = threading.Event()
        self.leftovers = contextlib.ExitStack()
        """Closed when it ends, however that happens."""
        self.turn: Future[None] | None = None

    @property
    def has_ended(self) -> bool:
        return self.scan.status not in ("queued", "running")


class Jobs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._pool = ThreadPoolExecutor(RUNNING)
        self._lock = threading.RLock()
        self._jobs: dict[str, Job] = {}
        self._stored: dict[str, Scan] = {}

    def reserve(self, target: str) -> Job:
        """Take a place in the queue. The job must then be started, or dropped."""
        with self._lock:
            if sum(not job.has_ended for job in self._jobs.values()) >= RUNNING + WAITING:
                raise QueueFullError(f"{RUNNING + WAITING} scans are running or waiting: try again when one has ended")
            job = Job(target)
            return self._jobs.setdefault(job.scan.id, job)

    def start(self, job: Job, work: Callable[[], Report]) -> None:
        job.turn = self._pool.submit(self._run, job, work)

    def drop(self, job: Job) -> None:
        self.cancel(job)
        job.leftovers.close()
        with self._lock:
            self._jobs.pop(job.scan.id, None)

    def cancel(self, job: Job) -> None:
        with self._lock:
            job.cancel.set()
            if job.scan.status == "queued":
                # Otherwise its upload would stay until its turn, while its place in the queue is free.
                if job.turn and job.turn.cancel():
                    job.leftovers.close()
                self._end(job, status="cancelled")

    def close(self) -> None:
        for job in list(self._jobs.values()):
            self.cancel(job)
        self._pool.shutdown()

    def job(self, name: str) -> Job | None:
        return self._jobs.get(name)

    def find(self, name: str) -> Scan | None:
        if job := self.job(name):
            return job.scan
        return self._summary(name) if name in self._store.ids() else None

    def newest_first(self) -> list[Scan]:
        scans = {name: job.scan for name, job in list(self._jobs.items())}
        stored = (self._summary(name) for name in self._store.ids() if name not in scans)
        return sorted((*scans.values(), *stored), key=lambda scan: scan.submitted, reverse=True)

    def _summary(self, name: str) -> Scan:
        if name not in self._stored:
            try:
                report = self._store.report(name)
            except InputError as error:
                return Scan(id=name, status="failed", target="", submitted=_NEVER, error=str(error))
            outcome = {"verdict": report.verdict, "name": report.artifact.name, "powers": report.powers}
            scan = Scan(id=name, status="finished", target=report.target, submitted=report.started)
            self._stored[name] = scan.model_copy(update=outcome)
        return self._stored[name]

    def _run(self, job: Job, work: Callable[[], Report]) -> None:
        with self._lock:
            if job.has_ended:
                job.leftovers.close()
                return
            job.scan = job.scan.model_copy(update={"status": "running"})
        try:
            with job.leftovers:
                report = work()
        except CancelledError:
            self._end(job, status="cancelled")
        except FumehoodError as error:
            self._end(job, status="failed", error=untrusted(str(error)))
        except Exception:
            logging.getLogger("fumehood").exception("scan %s failed", job.scan.id)
            self._end(job, status="failed", error="Fumehood itself failed: its log says how")
        else:
            self._end(job, status="finished", verdict=report.verdict, name=report.artifact.name, powers=report.powers)

    def _end(self, job: Job, **outcome: object) -> None:
        """Only the latest keep their events. Those that finished are in the store."""
        with self._lock:
            job.scan = job.scan.model_copy(update=outcome)
            self._jobs[job.scan.id] = self._jobs.pop(job.scan.id, job)
            ended = [one for one in reversed(self._jobs.values()) if one.has_ended]
            for age, old in enumerate(ended[_STREAMS_KEPT:]):
                if old.scan.status == "finished" or age >= _FAILURES_KEPT:
                    del self._jobs[old.scan.id]
                else:
                    old.events = []  # A stream that is open holds on to the list.


async def live_stream(job: Job, last_id: str) -> AsyncIterator[str]:
    events, position, quiet = job.events, _after("live", last_id), 0
    while True:
        has_ended = job.has_ended  # Read first: no event comes after it.
        if news := events[position : position + _AT_ONCE]:
            yield _frames("live", news, position)
            position, quiet = position + len(news), 0
        elif has_ended:
            break
        elif (quiet := quiet + 1) % _POLLS_BETWEEN_PULSES == 0:
            yield ": waiting\n\n"
        await asyncio.sleep(0 if news else _POLL_SECONDS)
    yield _last_frame(job.scan)


async def stored_stream(scan: Scan, events: Sequence[Event], last_id: str) -> AsyncIterator[str]:
    for position in range(_after("stored", last_id), len(events), _AT_ONCE):
        yield _frames("stored", events[position : position + _AT_ONCE], position)
        await asyncio.sleep(0)
    yield _last_frame(scan)


def _after(source: str, last_id: str) -> int:
    """Stored events are in another order than live ones, so a position among those starts these from the top."""
    return int(found[1]) if (found := re.fullmatch(rf"{source}-(\d{{1,9}})", last_id)) else 0


def _frames(source: str, events: Sequence[Event], before: int) -> str:
    documents = (json.dumps({"event": event_document(one), "summary": describe(one.what)}) for one in events)
    return "".join(f"id: {source}-{at}\nevent: event\ndata: {one}\n\n" for at, one in enumerate(documents, before + 1))


def _last_frame(scan: Scan) -> str:
    return f"event: end\ndata: {json.dumps(scan.model_dump(mode='json'))}\n\n"

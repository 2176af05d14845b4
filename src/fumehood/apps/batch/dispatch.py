"""Hands each target to the workers, unless its report stands, and keeps each result as it comes."""

import asyncio
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Protocol

from fumehood.apps.batch.items import Item, combined, is_pinned, is_public, own_options
from fumehood.apps.batch.results import Results
from fumehood.apps.batch.rows import failed_row, report_name, row_of
from fumehood.apps.batch.scanners import Job, Outcome, Scanners
from fumehood.apps.ci.accept import with_acceptances
from fumehood.intake.secrets.pasted import without_real_secrets
from fumehood.intake.sources.addresses import Address
from fumehood.intake.take_in import to_chamber
from fumehood.intake.target import Target
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.options import Options
from fumehood.model.report import Acceptance, Report
from fumehood.model.sheet import Row
from fumehood.store import Store

_BYTES_IN_FLIGHT = 256 << 20


class Workers(Protocol):
    """Those of this machine, or of a cluster."""

    async def slots(self) -> int:
        """How many scans they take at a time, now."""

    async def scan(self, job: Job, tree: Path) -> Outcome:
        """`tree` holds the files of a job that was packed."""


class _Standing(NamedTuple):
    """An earlier answer to the same question."""

    row: Row
    report: Report


@dataclass
class Dispatch:
    options: Options
    model_url: str | None
    acceptances: Sequence[Acceptance]
    results: Results
    workers: Workers
    scratch: Path
    on_row: Callable[[Row, bool], None]
    """It is told whether the row was kept from an earlier run."""
    say: Callable[[str], None]

    def __post_init__(self) -> None:
        self._store, self._packer, self._version = Store(), Scanners(self.scratch), version("fumehood")
        self._flights: dict[asyncio.Task[None], int] = {}

    async def carry_out(self, items: Iterable[Item]) -> None:
        try:
            for item in items:
                await self._take(item)
                await self._land(0)
            await self._wait_for_room(None)
        finally:
            self._packer.close()
            for flight in self._flights:
                flight.cancel()
            await asyncio.gather(*self._flights, return_exceptions=True)

    async def _take(self, item: Item) -> None:
        if not item.target:
            return self._fail(item, Outcome(error=untrusted(item.entry.problem), cause="input"))
        job, tree = self._job(item, item.target), self.scratch / f"{item.name}.tar"
        if job.task == "pack":
            answer = await asyncio.to_thread(self._packer.ask, job.model_dump_json().encode(), tree, job.time_limit)
            if not (outcome := Outcome.model_validate_json(answer)).artifact:
                return self._fail(item, outcome)
            folder = item.target.folder and untrusted(str(item.target.folder))
            changes = {"task": "scan", "target": untrusted(item.shown), "artifact": outcome.artifact, "folder": folder}
            job = job.model_copy(update=changes | {"private": outcome.private})
        key = _key(job)
        if standing := self._standing(item, key):
            judged = standing.report.artifact
            if job.artifact or is_pinned(item.target, judged.version):
                tree.unlink(missing_ok=True)
                return self._keep(item, key, standing)
            job = job.model_copy(update={"known": judged.digest})
        await self._wait_for_room(size := tree.stat().st_size if job.artifact else 0)
        self._flights[asyncio.create_task(self._fly(item, job, tree, key, standing))] = size
        return None

    def _job(self, item: Item, target: Target) -> Job:
        options, pasted, private = without_real_secrets(combined(self.options, own_options(item.entry.arguments)))
        if public := is_public(target):  # Only this machine knows which of the arguments are its folders.
            args = tuple(to_chamber(word, target.place, set()) for word in options.args)
            options = options.model_copy(update={"args": args})
        is_path = not (public or (isinstance(target.place, Address) and not os.path.exists(item.entry.target)))
        return Job(
            task="scan" if public else "pack",
            scanner=self._version,
            target=_absolute(item.entry.target) if is_path else item.entry.target,
            options=options,
            pasted=pasted,
            private=() if public else private,
            model_url=self.model_url,
        )

    def _standing(self, item: Item, key: str) -> _Standing | None:
        record = self.results.find(item.name)
        report = self.results.report(record) if record and record.key == key else None
        is_whole = report and not any(line.step == "encoder" for line in report.coverage)
        return _Standing(record.row, report) if record and report and is_whole else None

    async def _wait_for_room(self, size: int | None) -> None:
        """No more is in flight than the workers run, so none waits behind a slow scan. None waits for all to land."""
        is_told = False
        while size is not None or self._flights:
            slots = await self.workers.slots()
            fits = size is not None and (not self._flights or sum(self._flights.values()) + size <= _BYTES_IN_FLIGHT)
            if fits and len(self._flights) < slots:
                return
            if not (slots or is_told):
                self.say("waiting for a worker")
            is_told = not slots
            await self._land(1)

    async def _land(self, seconds: float) -> None:
        if not self._flights:
            return await asyncio.sleep(seconds)
        done, _ = await asyncio.wait(self._flights, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        for flight in done:
            flight.result()
            del self._flights[flight]
        return None

    async def _fly(self, item: Item, job: Job, tree: Path, key: str, standing: _Standing | None) -> None:
        outcome = await self.workers.scan(job, tree)
        if outcome.cause == "crash":  # It may be the machine's fault, so it gets a second attempt.
            outcome = await self.workers.scan(job, tree)
        tree.unlink(missing_ok=True)
        # The id names a folder of the store.
        if outcome.report and re.fullmatch("[0-9a-f]+", outcome.report.id):
            self._store.save_packed(outcome.report, outcome.evidence)
            report = with_acceptances(outcome.report, self.acceptances)
            self.results.write_report(report_name(item), report)
            self.results.record(item.name, key, row := row_of(item, report, outcome.powers))
            self.on_row(row, False)
        elif standing:
            self._keep(item, key, standing, outcome.error and f"it may have changed since this scan: {outcome.error}")
        else:
            self._fail(item, outcome)

    def _keep(self, item: Item, key: str, standing: _Standing, doubt: str = "") -> None:
        if (report := with_acceptances(standing.report, self.acceptances)) != standing.report:
            self.results.write_report(report_name(item), report)
        row = row_of(item, report, standing.row.powers).model_copy(update={"error": Untrusted(doubt)})
        if row != standing.row:
            self.results.record(item.name, key, row)
        self.on_row(row, not doubt)

    def _fail(self, item: Item, outcome: Outcome) -> None:
        self.results.remove(report_name(item))  # It would speak for what the target no longer is. The store has it.
        self.results.record(item.name, "", row := failed_row(item, outcome))
        self.on_row(row, False)


def _absolute(path: str) -> str:
    """A `file:` URL is already."""
    return path if "://" in path else os.path.join(os.getcwd(), os.path.expanduser(path))


def _key(job: Job) -> str:
    content = job.artifact and job.artifact.model_dump_json(include={"digest", "version", "missing"})
    options = job.options.model_copy(update={"env": dict(sorted(job.options.env.items()))})
    return hashlib.sha256(ascii((job.scanner, options.model_dump_json(), job.model_url, content)).encode()).hexdigest()

"""The program that carries out jobs, one at a time. It ends with its standard input, and its chamber ends with it."""

import contextlib
import gc
import os
import queue
import shutil
import sys
import threading
import time
import traceback
from importlib.metadata import version
from pathlib import Path

from fumehood.apps.batch.scanners import Job, Outcome
from fumehood.host.scratch import unwritable
from fumehood.intake.secrets.mask import Mask
from fumehood.intake.secrets.private import still_held
from fumehood.intake.target import Parcel, Target, parse_target
from fumehood.investigate.identify import taken_in
from fumehood.model.base import clipped
from fumehood.model.errors import FumehoodError, InputError
from fumehood.model.evidence import StoredEvidence
from fumehood.model.report import Report
from fumehood.scan import carry_out
from fumehood.store import Store, packed

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_SECONDS_TO_CLEAN_UP = 20


class _Outbox(Store):
    """A scan is stored by the client."""

    held: StoredEvidence

    def save(self, report: Report, evidence: StoredEvidence) -> None:
        self.held = evidence


def serve() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    lines, ended = queue.SimpleQueue[bytes](), threading.Event()
    # Its own children get neither stream.
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def listen() -> None:
        for line in questions:
            lines.put(line)
        ended.set()
        lines.put(b"")
        time.sleep(_SECONDS_TO_CLEAN_UP)  # A rented box is deleted first.
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    with contextlib.suppress(OSError):
        while job := lines.get():
            tree = Path(os.fsdecode(bytes.fromhex(lines.get().decode())))
            answers.write(_outcome(job, tree, ended).model_dump_json().encode() + b"\n")
            answers.flush()
            gc.collect()
    sys.stderr.flush()
    os._exit(0)


def _outcome(line: bytes, tree: Path, cancel: threading.Event) -> Outcome:
    try:
        job = Job.model_validate_json(line)
        if job.scanner != (own := version("fumehood")):
            raise FumehoodError(f"a worker has Fumehood {own}, and the client {job.scanner}: install the same on both")
        return _pack(job, tree) if job.task == "pack" else _scan(job, tree, cancel)
    except FumehoodError as error:
        return Outcome(error=clipped(str(error), 600), cause="input" if isinstance(error, InputError) else "other")
    except Exception as error:
        traceback.print_exc()
        return Outcome(error=clipped(f"Fumehood failed: {error!r}", 600), cause="crash")


def _pack(job: Job, tree: Path) -> Outcome:
    wanted = parse_target(job.target)
    private = (*job.private, *wanted.private)
    with Mask(private).over_errors(), taken_in(wanted, job.options, job.pasted) as (artifact, cache):
        try:
            with cache.open(artifact.tree or artifact.digest) as source, tree.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        except OSError as error:
            tree.unlink(missing_ok=True)  # The next target may fit.
            raise unwritable(tree.parent, error, "TMPDIR") from error
        return Outcome(
            artifact=artifact,
            private=still_held((*private, *artifact.private), job.options.intended_use, artifact, cache),
        )


def _scan(job: Job, tree: Path, cancel: threading.Event) -> Outcome:
    if job.artifact:
        wanted = Target(job.target, Parcel(job.artifact, tree, Path(job.folder) if job.folder else None))
    else:
        wanted = parse_target(job.target)
    if job.known:
        with taken_in(wanted, job.options) as (artifact, _):
            if artifact.digest == job.known:
                return Outcome()
    outbox = _Outbox()
    report = carry_out(
        wanted, job.options, job.model_url, pasted=job.pasted, private=job.private, store=outbox, cancel=cancel
    )
    from fumehood.judge.scan_diff import Conduct  # Slow to import, and packing does without it.

    powers = Conduct(report, outbox.held, by_part=False).powers
    return Outcome(report=report, evidence=packed(outbox.held), powers=tuple(powers))

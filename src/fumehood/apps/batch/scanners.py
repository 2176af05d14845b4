"""Jobs run in processes of their own, so that a target that crashes or hangs one stops no other."""

import asyncio
import contextlib
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import fumehood
from fumehood.host.deadline import in_background
from fumehood.host.programs import apart, kill_with_descendants
from fumehood.model.artifact import Artifact, Slot
from fumehood.model.base import Frozen, Untrusted, clipped
from fumehood.model.options import Options
from fumehood.model.report import Report
from fumehood.victim.reader import encoder_files

# For what follows a scan's own limit: judging, advice, and the first build of a container's image.
_SECONDS_OF_GRACE = 900

# Isolated mode drops the user's site folder and PYTHONPATH, either of which may hold our dependencies.
_BOOT = "import sys; sys.path += sys.argv[1:]; from fumehood.apps.batch.scanner_process import serve; serve()"
_PATH_VARIABLES = ("FUMEHOOD_HOME", "SSL_CERT_FILE", "PIP_CONFIG_FILE", "NPM_CONFIG_USERCONFIG", "TMPDIR")
_JOBS_IN_A_LIFE = 50
_SECONDS_TO_END = 25


class Job(Frozen):
    """What a scanner is asked, as a line of JSON. It answers with an Outcome."""

    task: Literal["pack", "scan"]
    """To pack is to take a target in, so that another machine can scan it."""
    scanner: str
    """The client's version of Fumehood."""
    target: str
    options: Options
    pasted: tuple[Slot, ...] = ()
    private: tuple[str, ...] = ()
    """For the mask. A job that leaves this machine has only those that its options or its tree hold anyway."""
    model_url: str | None = None
    artifact: Artifact | None = None
    """Of a target that was packed. Its tree goes with the job."""
    folder: str | None = None
    known: str | None = None
    """A digest that needs no scan."""

    @property
    def time_limit(self) -> float:
        return self.options.scan_seconds * (2 if self.known else 1) + _SECONDS_OF_GRACE


class Outcome(Frozen):
    """It is empty if the target still has the `known` digest."""

    error: Untrusted = Untrusted("")
    cause: Literal["input", "crash", "other"] | None = None
    artifact: Artifact | None = None
    private: tuple[str, ...] = ()
    report: Report | None = None
    evidence: bytes = b""
    powers: tuple[str, ...] = ()


def worker_failed(error: Exception) -> Outcome:
    return Outcome(error=clipped(f"its worker failed: {error!r}", 600), cause="crash")


class _Scanner:
    def __init__(self, folder: Path) -> None:
        self.jobs = 0
        self._answers = queue.SimpleQueue[bytes]()
        self._ending = threading.Lock()
        here = os.getcwd()
        libraries = [one for one in sys.path if os.path.isabs(one) and os.path.realpath(one) != here]
        paths = {name: os.path.abspath(value) for name in _PATH_VARIABLES if (value := os.environ.get(name))}
        if os.environ.get(encoder_files.VARIABLE):
            paths[encoder_files.VARIABLE] = str(encoder_files.folder())
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-c", _BOOT, str(Path(fumehood.__file__).parent.parent), *libraries],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=os.environ | paths,
            **apart(),
        )
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            while (line := stream.readline()).endswith(b"\n"):
                self._answers.put(line)
        self._answers.put(b"")

    def ask(self, job: bytes, tree: Path, seconds: float, is_wanted: Callable[[], bool]) -> bytes:
        assert self._process.stdin
        self.jobs += 1
        with contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(b"%b\n%b\n" % (job, os.fsencode(tree).hex().encode()))
            self._process.stdin.flush()
        limit, answer = time.monotonic() + seconds, None
        while answer is None and is_wanted() and time.monotonic() < limit:
            with contextlib.suppress(queue.Empty):
                answer = self._answers.get(timeout=0.5)
        if answer:
            return answer
        self.end()
        if answer is None:
            outcome = Outcome(error=Untrusted(f"its scan was stopped after {seconds:.0f} s"), cause="other")
        else:
            outcome = Outcome(error=Untrusted(f"its scanner died (status {self._process.returncode})"), cause="crash")
        return outcome.model_dump_json().encode()

    def end(self) -> None:
        assert self._process.stdin
        with self._ending:
            with contextlib.suppress(OSError):
                self._process.stdin.close()
            try:
                self._process.wait(_SECONDS_TO_END)
            except subprocess.TimeoutExpired:
                kill_with_descendants(self._process)


class Scanners:
    """As many as are asked at once. Each is used again for a while, which spares its imports."""

    def __init__(self, scratch: Path) -> None:
        self._empty = Path(tempfile.mkdtemp(dir=scratch))
        self._lock = threading.Lock()
        self._idle: list[_Scanner] = []
        self._closed = False

    def ask(self, job: bytes, tree: Path, seconds: float, is_wanted: Callable[[], bool] = lambda: True) -> bytes:
        """`tree` is the file that a packed target's tree is in, or goes to. The answer is an Outcome."""
        with self._lock:
            self._idle = [one for one in self._idle if one.is_alive]
            scanner = self._idle.pop() if self._idle else _Scanner(self._empty)
        answer = scanner.ask(job, tree, seconds, lambda: not self._closed and is_wanted())
        with self._lock:
            if scanner.jobs < _JOBS_IN_A_LIFE and not self._closed:
                self._idle.append(scanner)
                return answer
        scanner.end()
        return answer

    def close(self) -> None:
        """Those that are busy are ended by their callers, at once."""
        with self._lock:
            self._closed = True
        for scanner in self._idle:
            scanner.end()


class LocalWorkers(Scanners):
    """This machine, in the place of a cluster."""

    def __init__(self, scratch: Path, jobs: int) -> None:
        super().__init__(scratch)
        self._jobs = jobs

    async def slots(self) -> int:
        return self._jobs

    async def scan(self, job: Job, tree: Path) -> Outcome:
        # A batch that is stopped does not wait for its scanners: each ends its own chamber.
        answer = in_background(lambda: self.ask(job.model_dump_json().encode(), tree, job.time_limit))
        try:
            return Outcome.model_validate_json(await asyncio.wrap_future(answer))
        except Exception as error:
            return worker_failed(error)

"""A batch on many machines, with Dask: no web server, none of the user's Dask settings, and only TLS."""

import asyncio
import contextlib
import errno
import logging
import re
import socket
import ssl
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import CancelledError
from importlib.metadata import version
from pathlib import Path
from secrets import token_hex
from typing import Any
from urllib.parse import urlsplit

import dask.config

# A settings file or a variable could have Dask load code, open a port or weaken TLS. Some are read on import.
dask.config.refresh(paths=[], env={})

import distributed  # noqa: E402

from fumehood.apps.batch.certificates import Role, files_of  # noqa: E402
from fumehood.apps.batch.scanners import Job, Outcome, Scanners, worker_failed  # noqa: E402
from fumehood.host.scratch import temporary_folder  # noqa: E402
from fumehood.model.base import Untrusted  # noqa: E402
from fumehood.model.errors import FumehoodError, InputError  # noqa: E402

_PORT = 8786
_SECONDS_TO_JOIN, _SECONDS_FOR_A_RESTART = 15, 120
_ADDRESS = re.compile(r"(?:tls://)?(\w[\w.-]*|\[[0-9a-fA-F:.]+\])(?::(\d{1,5}))?/?")
_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.worker-ttl": "60s",
    "distributed.comm.timeouts.connect": "10s",
    # Nothing reads these, and they would cost time and grow.
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.log-length": 10,
    "distributed.admin.low-level-log-length": 10,
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.log-length": 10,
    "distributed.diagnostics.computations.max-history": 0,
    "distributed.diagnostics.nvml": False,
    "distributed.admin.large-graph-warning-threshold": "4GiB",
}


@contextlib.contextmanager
def _dask_scratch() -> Iterator[Path]:
    """Dask imports from its scratch folder, which would otherwise be one that all users share."""
    for name in ("distributed", "tornado"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    with temporary_folder() as folder, dask.config.set({**_SETTINGS, "temporary-directory": str(folder)}):
        yield folder


def _tls_address(text: str) -> str:
    if not (found := _ADDRESS.fullmatch(text)) or int(found[2] or 0) > 0xFFFF:
        raise InputError("a cluster's address is HOST:PORT or tls://HOST:PORT: it speaks nothing but TLS")
    return f"tls://{found[1]}:{found[2] or _PORT}"


def _facing(address: str) -> str:
    """This machine's address on the way to that one. Nothing is sent."""
    parts = urlsplit(address)
    family, kind, _, _, far = min(socket.getaddrinfo(parts.hostname, parts.port, type=socket.SOCK_DGRAM))
    with socket.socket(family, kind) as probe:
        probe.connect(far)
        near = probe.getsockname()[0]
    return f"tls://[{near}]" if ":" in near else f"tls://{near}"


def _security(folder: Path, role: Role) -> Any:
    authority, own = files_of(folder, role)
    chosen = {"tls_ca_file": authority, f"tls_{role}_cert": own, "tls_min_version": ssl.TLSVersion.TLSv1_3}
    return distributed.Security(require_encryption=True, **chosen)


def _is_refusal(error: BaseException | None) -> bool:
    """Whether a connection failed on a certificate, which no waiting mends."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


class _NoWebServer:
    """Even with no dashboard Dask would serve HTTP, to anybody."""

    def start_http_server(self, *_: object, **__: object) -> None:
        pass


class Scheduler(_NoWebServer, distributed.Scheduler):  # type: ignore[misc]
    pass


class Worker(_NoWebServer, distributed.Worker):  # type: ignore[misc]
    def __init__(self, address: str, jobs: int, scratch: Path, **options: Any) -> None:
        # Dask's usual workers are spawned by multiprocessing, whose children look for modules in the current folder.
        super().__init__(address, nthreads=jobs, memory_limit=0, **options)
        self.scanners = Scanners(scratch)

    async def close(self, *args: Any, **options: Any) -> Any:
        try:
            return await super().close(*args, **options | {"executor_wait": False})
        finally:
            self.scanners.close()


def _scan_on_worker(key: str, job: bytes, tree: bytes, seconds: float) -> bytes:
    worker: Worker = distributed.get_worker()

    def is_wanted() -> bool:
        return bool((task := worker.state.tasks.get(key)) and task.state != "cancelled")

    with tempfile.TemporaryDirectory(dir=worker.local_directory, ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "tree")).write_bytes(tree)
        return worker.scanners.ask(job, path, seconds, is_wanted)


async def run_scheduler(address: str, keys: Path, say: Callable[[str], None]) -> None:
    with _dask_scratch():
        node = Scheduler(host=_tls_address(address), security=_security(keys, "scheduler"), dashboard=False)
        try:
            await node
        except (OSError, RuntimeError) as error:
            raise InputError(f"cannot listen on {address} ({error.__cause__ or error}): give another") from error
        async with node:
            say(f"listening on {node.listen_address}")
            await node.finished()


async def run_worker(address: str, keys: Path, jobs: int, port: int, say: Callable[[str], None]) -> None:
    """It outlasts its scheduler, and joins the next one at that address."""
    address, is_waiting = _tls_address(address), False
    options = {"security": _security(keys, "worker"), "port": port, "death_timeout": _SECONDS_TO_JOIN}
    while True:
        with _dask_scratch() as scratch:
            node = None
            try:
                # With no host, Dask would listen on every interface.
                await (node := Worker(address, jobs, scratch, host=_facing(address), **options))
                say(f"joined {address}, and takes {jobs} at a time")
                is_waiting = False
                await node.finished()
            except (OSError, RuntimeError) as error:
                if _is_refusal(error):
                    raise InputError(f"{address} has other certificates than {keys}: copy them again") from error
                if getattr(error.__cause__, "errno", None) in (errno.EADDRINUSE, errno.EACCES):
                    raise InputError(f"cannot listen on port {port}: give another") from error
            finally:
                if node:
                    with contextlib.suppress(OSError):
                        await node.close()
        if not is_waiting:
            say(f"waiting for the scheduler at {address}")
        is_waiting = True
        await asyncio.sleep(1)


class Cluster:
    """The client's end."""

    def __init__(self, address: str, keys: Any, say: Callable[[str], None]) -> None:
        self._address = address
        self._keys = keys
        self._say = say
        self._client: Any = None
        self._connecting = asyncio.Lock()
        self._lost: FumehoodError | None = None
        self._checked: set[str] = set()

    async def connect(self, wait_seconds: float = 0) -> None:
        limit = time.monotonic() + wait_seconds
        while True:
            await self.aclose()
            self._client = _Client(self._address, security=self._keys, asynchronous=True, set_as_default=False)
            try:
                await self._client
                _check_version("the scheduler", await self._client.run_on_scheduler(version, "fumehood"))
                return
            except (OSError, RuntimeError) as error:
                if _is_refusal(error):
                    raise InputError(f"{self._address} has other certificates than --tls: copy them again") from error
                if time.monotonic() > limit:
                    raise FumehoodError(
                        f"the scheduler at {self._address} does not answer, or refuses this certificate. "
                        "What is finished is kept: the same command resumes"
                    ) from error
            await asyncio.sleep(1)

    async def aclose(self) -> None:
        if self._client:
            with contextlib.suppress(OSError):
                await self._client.close()

    async def _connected(self) -> Any:
        async with self._connecting:
            if self._lost:
                raise self._lost
            if self._client.status != "running":
                self._say(f"the scheduler is gone: waiting {_SECONDS_FOR_A_RESTART} s for it")
                try:
                    await self.connect(_SECONDS_FOR_A_RESTART)
                except FumehoodError as error:
                    self._lost = error
                    raise
            return self._client

    async def slots(self) -> int:
        client = await self._connected()
        with contextlib.suppress(OSError, RuntimeError):
            threads = await client.nthreads()
            if joined := list(threads.keys() - self._checked):
                versions = await client.run(version, "fumehood", workers=joined, on_error="ignore")
                for address, theirs in versions.items():
                    _check_version(f"the worker at {address}", theirs)
            self._checked = set(threads)
            return sum(threads.values())
        return 0

    async def scan(self, job: Job, tree: Path) -> Outcome:
        files = tree.read_bytes() if job.artifact else b""
        while True:
            client, key = await self._connected(), f"scan-{token_hex(16)}"
            future = client.submit(_scan_on_worker, key, job.model_dump_json().encode(), files, job.time_limit, key=key)
            try:
                return Outcome.model_validate_json(await future)
            except distributed.KilledWorker:
                return Outcome(error=Untrusted("several workers died while they scanned it"), cause="other")
            except Exception as error:
                is_cut_off = isinstance(error, CancelledError | distributed.comm.CommClosedError)
                if client.status == "running" and not is_cut_off:
                    return worker_failed(error)
                await asyncio.sleep(1)
            finally:
                future.release()


def _check_version(node: str, theirs: str) -> None:
    """Before any job is sent: another release may fail to read one, or die of it."""
    if theirs != (own := version("fumehood")):
        raise FumehoodError(f"{node} has Fumehood {theirs}, and this machine {own}: install the same on both")


class _Client(distributed.Client):  # type: ignore[misc]
    async def _reconnect(self) -> None:
        """Dask's own way would keep a client that has forgotten its tasks. `Cluster` starts a new one."""
        self.status = "connecting"
        for state in self.futures.values():
            state.cancel(reason="scheduler-connection-lost")
        await self._close()


@contextlib.asynccontextmanager
async def connected(address: str, keys: Path, say: Callable[[str], None]) -> AsyncIterator[Cluster]:
    with _dask_scratch():
        async with contextlib.aclosing(Cluster(_tls_address(address), _security(keys, "client"), say)) as cluster:
            await cluster.connect()
            yield cluster

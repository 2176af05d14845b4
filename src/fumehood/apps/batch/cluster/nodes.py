"""Dask's scheduler and worker, as Fumehood runs them: no web server, none of the user's Dask settings, only TLS."""

import asyncio
import contextlib
import errno
import logging
import re
import socket
import ssl
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dask.config

# A settings file or a variable could have Dask load code, open a port or weaken TLS. Some are read on import.
dask.config.refresh(paths=[], env={})

import distributed as distributed  # noqa: E402

from fumehood.apps.batch.cluster.certificates import Role, files_of  # noqa: E402
from fumehood.apps.batch.scanners import Scanners  # noqa: E402
from fumehood.host.scratch import temporary_folder  # noqa: E402
from fumehood.model.errors import InputError  # noqa: E402

_PORT = 8786
_SECONDS_TO_JOIN = 15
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
def dask_scratch() -> Iterator[Path]:
    """Dask imports from its scratch folder, which would otherwise be one that all users share."""
    for name in ("distributed", "tornado"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    with temporary_folder() as folder, dask.config.set({**_SETTINGS, "temporary-directory": str(folder)}):
        yield folder


def tls_address(text: str) -> str:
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


def security(folder: Path, role: Role) -> Any:
    authority, own = files_of(folder, role)
    chosen = {"tls_ca_file": authority, f"tls_{role}_cert": own, "tls_min_version": ssl.TLSVersion.TLSv1_3}
    return distributed.Security(require_encryption=True, **chosen)


def is_refusal(error: BaseException | None) -> bool:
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


def scan_on_worker(key: str, job: bytes, tree: bytes, seconds: float) -> bytes:
    worker: Worker = distributed.get_worker()

    def is_wanted() -> bool:
        return bool((task := worker.state.tasks.get(key)) and task.state != "cancelled")

    with tempfile.TemporaryDirectory(dir=worker.local_directory, ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "tree")).write_bytes(tree)
        return worker.scanners.ask(job, path, seconds, is_wanted)


async def run_scheduler(address: str, keys: Path, say: Callable[[str], None]) -> None:
    with dask_scratch():
        node = Scheduler(host=tls_address(address), security=security(keys, "scheduler"), dashboard=False)
        try:
            await node
        except (OSError, RuntimeError) as error:
            raise InputError(f"cannot listen on {address} ({error.__cause__ or error}): give another") from error
        async with node:
            say(f"listening on {node.listen_address}")
            await node.finished()


async def run_worker(address: str, keys: Path, jobs: int, port: int, say: Callable[[str], None]) -> None:
    """It outlasts its scheduler, and joins the next one at that address."""
    address, is_waiting = tls_address(address), False
    options = {"security": security(keys, "worker"), "port": port, "death_timeout": _SECONDS_TO_JOIN}
    while True:
        with dask_scratch() as scratch:
            node = None
            try:
                # With no host, Dask would listen on every interface.
                await (node := Worker(address, jobs, scratch, host=_facing(address), **options))
                say(f"joined {address}, and takes {jobs} at a time")
                is_waiting = False
                await node.finished()
            except (OSError, RuntimeError) as error:
                if is_refusal(error):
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

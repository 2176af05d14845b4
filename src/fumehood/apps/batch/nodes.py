"""Dask's scheduler and worker, as Fumehood runs them: no web server, none of the user's Dask settings, only TLS."""

import contextlib
import logging
import re
import socket
import ssl
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dask.config

# A settings file or a variable could have Dask load code, open a port or weaken TLS. Some are read on import.
dask.config.refresh(paths=[], env={})

import distributed as distributed  # noqa: E402
from distributed.comm import inproc  # noqa: E402

from fumehood.apps.batch.certificates import Role, files_of  # noqa: E402
from fumehood.apps.batch.scanners import Scanners  # noqa: E402
from fumehood.host.scratch import temporary_folder  # noqa: E402
from fumehood.model.errors import InputError  # noqa: E402

_PORT = 8786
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
    inproc.global_manager._ip = "127.0.0.1"  # Or Dask would look for a route to the internet, to name itself.
    with (
        temporary_folder() as folder,
        dask.config.set({**_SETTINGS, "temporary-directory": str(folder)}),
    ):
        yield folder


def tls_address(text: str) -> str:
    if not (found := _ADDRESS.fullmatch(text)) or int(found[2] or 0) > 0xFFFF:
        raise InputError("a cluster's address is HOST:PORT or tls://HOST:PORT: it speaks nothing but TLS")
    return f"tls://{found[1]}:{found[2] or _PORT}"


def facing(address: str) -> str:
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


def scan_on_worker(key: str, job: bytes, tree: bytes | str, seconds: float) -> bytes:
    """`tree` is a path only when the worker is in the client's process."""
    worker: Worker = distributed.get_worker()

    def is_wanted() -> bool:
        return bool((task := worker.state.tasks.get(key)) and task.state != "cancelled")

    if isinstance(tree, str):
        return worker.scanners.ask(job, Path(tree), seconds, is_wanted)
    with tempfile.TemporaryDirectory(dir=worker.local_directory, ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "tree")).write_bytes(tree)
        return worker.scanners.ask(job, path, seconds, is_wanted)

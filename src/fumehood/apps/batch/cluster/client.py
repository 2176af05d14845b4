"""The client's end of a cluster."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError
from pathlib import Path
from secrets import token_hex
from typing import Any

from fumehood.apps.batch.cluster.nodes import (
    dask_scratch,
    distributed,
    is_refusal,
    scan_on_worker,
    security,
    tls_address,
)
from fumehood.apps.batch.jobs import Job, Outcome, worker_failed
from fumehood.model.base import Untrusted
from fumehood.model.errors import FumehoodError, InputError

_SECONDS_FOR_A_RESTART = 120


class Cluster:
    def __init__(self, address: str, keys: Any, say: Callable[[str], None]) -> None:
        self._address = address
        self._keys = keys
        self._say = say
        self._client: Any = None
        self._connecting = asyncio.Lock()
        self._lost: FumehoodError | None = None

    async def connect(self, wait_seconds: float = 0) -> None:
        limit = time.monotonic() + wait_seconds
        while True:
            await self.aclose()
            self._client = _Client(self._address, security=self._keys, asynchronous=True, set_as_default=False)
            try:
                await self._client
                return
            except (OSError, RuntimeError) as error:
                if is_refusal(error):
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
            return sum((await client.nthreads()).values())
        return 0

    async def scan(self, job: Job, tree: Path) -> Outcome:
        files = tree.read_bytes() if job.artifact else b""
        while True:
            client, key = await self._connected(), f"scan-{token_hex(16)}"
            future = client.submit(scan_on_worker, key, job.model_dump_json().encode(), files, job.time_limit, key=key)
            try:
                return Outcome.model_validate_json(await future)
            except distributed.KilledWorker:
                return Outcome(error=Untrusted("several workers died while they scanned it"), cause="other")
            except Exception as error:
                if client.status == "running" and not isinstance(
                    error, CancelledError | distributed.comm.CommClosedError
                ):
                    return worker_failed(error)
                await asyncio.sleep(1)
            finally:
                future.release()


class _Client(distributed.Client):  # type: ignore[misc]
    async def _reconnect(self) -> None:
        """Dask's own way would keep a client that has forgotten its tasks. `Cluster` starts a new one."""
        self.status = "connecting"
        for state in self.futures.values():
            state.cancel(reason="scheduler-connection-lost")
        await self._close()


@contextlib.asynccontextmanager
async def connected(address: str, keys: Path, say: Callable[[str], None]) -> AsyncIterator[Cluster]:
    with dask_scratch():
        async with contextlib.aclosing(Cluster(tls_address(address), security(keys, "client"), say)) as cluster:
            await cluster.connect()
            yield cluster

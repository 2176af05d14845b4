"""The scheduler and the workers of a cluster of many machines. Each runs until it is stopped."""

import asyncio
import contextlib
import errno
from collections.abc import Callable
from pathlib import Path

from fumehood.apps.batch.nodes import Scheduler, Worker, dask_scratch, facing, is_refusal, security, tls_address
from fumehood.model.errors import InputError

_SECONDS_TO_JOIN = 15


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
                await (node := Worker(address, jobs, scratch, host=facing(address), **options))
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

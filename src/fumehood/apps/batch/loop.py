"""An event loop that SIGTERM ends in order, as Ctrl-C does."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from typing import Any


def run_until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """An exit raised by a signal's handler would land in whichever of Dask's tasks was running."""
    usual = signal.getsignal(signal.SIGTERM)

    async def stoppable() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)

        def stop(*_: object) -> None:
            signal.signal(signal.SIGTERM, usual)  # A second one does not wait.
            loop.call_soon_threadsafe(task.cancel)

        signal.signal(signal.SIGTERM, stop)
        await task

    try:
        asyncio.run(stoppable())
    except asyncio.CancelledError:
        sys.exit(128 + signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, usual)

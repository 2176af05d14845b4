"""Asynchronous work on a thread of its own, where Ctrl-C cannot cut a request in half."""

import asyncio
import contextlib
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")


class Errand(Generic[T]):
    """The work is given an event, which `stop` sets. It is never cancelled from outside, so it can clean up."""

    def __init__(self, work: Callable[[asyncio.Event], Awaitable[T]]) -> None:
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._outcome: Future[T] = Future()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def stop(self) -> None:
        with contextlib.suppress(RuntimeError):  # The loop is closed once the work is done.
            self._loop.call_soon_threadsafe(self._stop.set)

    def result(self) -> T:
        return self._outcome.result()

    def _run(self, work: Callable[[asyncio.Event], Awaitable[T]]) -> None:
        async def main() -> T:
            return await work(self._stop)

        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                outcome = runner.run(main())
        except BaseException as error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(outcome)


async def first_of(*jobs: Awaitable[object]) -> None:
    """Return or raise as the first job to end does, once the others have been cancelled."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        # An HTTP client can swallow a cancellation that meets one of its own.
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=0.1)
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()

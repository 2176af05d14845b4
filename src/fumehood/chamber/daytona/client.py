"""The SDK's client: its failures in our words, its retries, and the thread that it runs on."""

import asyncio
import contextlib
import math
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any, Generic, TypeVar

from daytona import AsyncDaytona, AsyncDaytonaV2Client, DaytonaConfig, v2
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

from fumehood.host.deadline import Deadline
from fumehood.host.waiting import in_background, interruptibly
from fumehood.model.errors import ChamberError

T = TypeVar("T")
_REQUEST_SECONDS = 20
_PAUSES = (0.2, 1.0, 3.0)
_PAYMENT_REQUIRED = 402


class RefusedError(ChamberError):
    def __init__(self, detail: str, remedy: str) -> None:
        super().__init__(f"{detail}; {remedy}")
        self.detail, self.remedy = detail, remedy


@contextlib.asynccontextmanager
async def connect(key: str) -> AsyncIterator[AsyncDaytonaV2Client]:
    """A client that traces nothing and opens no event socket. Any failure leaves as a RefusedError without the key."""
    config = DaytonaConfig(
        api_key=key,
        request_timeout=_REQUEST_SECONDS,
        otel_enabled=False,
        shared_hub=False,
        events=v2.SandboxEventsConfig(enabled=False),
    )
    try:
        async with AsyncDaytona(config) as client:
            yield client.v2
    except Exception as error:  # The SDK lets its HTTP client's complaints about an address or a proxy through.
        refusal = error if isinstance(error, RefusedError) else _explain(error)
        detail = " ".join(refusal.detail.replace(key, "[key]").split())
        raise RefusedError("".join(filter(str.isprintable, detail))[:400], refusal.remedy) from None


def _explain(error: Exception) -> RefusedError:
    if not isinstance(error, v2.DaytonaError):
        remedy = "check DAYTONA_V2_API_URL and the proxy and certificate variables"
        return RefusedError(f"the Daytona SDK failed ({type(error).__name__}: {error})", remedy)
    if isinstance(error, v2.AuthenticationError) or error.message.startswith("api_key "):
        what, remedy = "Daytona does not accept the key", "check DAYTONA_API_KEY"
    elif isinstance(error, v2.ForbiddenError):
        what, remedy = "Daytona does not let this key do that", "use a key that may manage images and Linux sandboxes"
    elif isinstance(error, v2.LimitExceededError | v2.ProjectBudgetExceededError | v2.OrgSuspendedError) or (
        error.status_code == _PAYMENT_REQUIRED
    ):
        what, remedy = "the Daytona account is at its quota", "delete unused sandboxes, or raise its limits or budget"
    elif isinstance(error, v2.ConnectionError | v2.ClientTimeoutError):
        what, remedy = "Daytona cannot be reached", "check the network, and DAYTONA_V2_API_URL if it is set"
    else:
        what, remedy = "Daytona failed", "try again later, or use another chamber"
    return RefusedError(f"{what} ({error.message})", remedy)


def may_pass(error: BaseException) -> bool:
    if not isinstance(error, v2.DaytonaError) or isinstance(error, v2.LimitExceededError):
        return False
    passing = v2.ConnectionError | v2.ClientTimeoutError | v2.RateLimitError
    busy = error.code == "SANDBOX_TRANSITION_IN_PROGRESS"
    return isinstance(error, passing) or busy or (error.status_code or 0) >= 500


async def retried(request: Callable[[], Awaitable[T]]) -> T:
    """Only for a request that does no harm if it arrives twice."""
    pauses, stop = wait_chain(*map(wait_fixed, _PAUSES)), stop_after_attempt(len(_PAUSES) + 1)
    async for attempt in AsyncRetrying(retry=retry_if_exception(may_pass), wait=pauses, stop=stop, reraise=True):
        with attempt:
            answer = await request()
    return answer


def ask(
    key: str, request: Callable[[AsyncDaytonaV2Client], Awaitable[object]], cancel: threading.Event | None = None
) -> None:
    """Make a request with a client of its own, and wait until it ends or is cancelled."""

    async def work(stop: asyncio.Event) -> None:
        async with connect(key) as client:
            await first_of(request(client), stop.wait())

    thread = AsyncThread(work)
    try:
        interruptibly(thread.result, Deadline(math.inf, cancel).check)
    finally:
        thread.stop()


class AsyncThread(Generic[T]):
    """Asynchronous work on a thread of its own, where Ctrl-C cannot cut a request in half.

    The work is given an event, which `stop` sets. It is never cancelled from outside, so it can clean up.
    """

    def __init__(self, work: Callable[[asyncio.Event], Coroutine[Any, Any, T]]) -> None:
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self.result = in_background(lambda: self._run(work(self._stop))).result

    def stop(self) -> None:
        with contextlib.suppress(RuntimeError):  # The loop is closed once the work is done.
            self._loop.call_soon_threadsafe(self._stop.set)

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            return runner.run(work)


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

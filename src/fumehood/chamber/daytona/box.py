"""Renting a box through Daytona's SDK. It is made with no network and an expiry, checked for both, and deleted."""

import asyncio
import contextlib
import logging
import math
import threading
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any, Generic, TypeVar

from daytona import AsyncDaytona, AsyncDaytonaV2Client, DaytonaConfig, v2
from tenacity import (
    AsyncRetrying,
    retry_if_exception,
    retry_if_result,
    stop_after_attempt,
    stop_after_delay,
    wait_chain,
    wait_fixed,
)

from fumehood.chamber.image import recipe
from fumehood.chamber.profile import PROFILE
from fumehood.host.deadline import Deadline, in_background, interruptibly
from fumehood.model.errors import ChamberError
from fumehood.model.limits import MIB

T = TypeVar("T")
_REQUEST_SECONDS = 20
_PAUSES = (0.2, 1.0, 3.0)
_PAYMENT_REQUIRED = 402

_BUILD_SECONDS = 1800
_START_SECONDS = 300
_POLICY_SECONDS = 30.0
_POLICY_POLL_SECONDS = 0.25
_DELETE_SECONDS = 20
_GRACE_SECONDS = 30
# Daytona's least. A running process counts as activity, so this starts only once the tunnel has given up on the host.
_IDLE_SECONDS = 60
_RESERVED_MIB = PROFILE.limits.memory_bytes // MIB + 512
# Files live in memory, and so do their snapshots. A box larger than an account's limit would be refused.
_MOST_MIB = min(_RESERVED_MIB + 2 * PROFILE.limits.disk_bytes // MIB, 8192)
_RESOURCES = v2.Resources(
    cpu=1, cpu_max=1, memory_mib=_RESERVED_MIB, memory_max_mib=_MOST_MIB, disk_mib=1024, disk_max_mib=1024
)
_ANOTHER_CHAMBER = "nothing was sent to it: try again, or use another chamber"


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


async def ready_image(client: AsyncDaytonaV2Client) -> v2.Image:
    """Daytona builds it once for each version of the recipe."""
    name = recipe.image_name()
    try:
        image = await retried(lambda: client.images.get(name))
    except v2.NotFoundError:
        image = await _build(client, name)
    else:
        if image.status in ("failed", "error"):  # It would hold the name for good.
            await client.images.delete(image.id)
            image = await _build(client, name)
    if image.status != "ready":
        image = await client.images.get(image.id, wait="ready", timeout=_BUILD_SECONDS)
    if image.status != "ready":
        remedy = f"read the build log of {name} in Daytona's dashboard"
        raise RefusedError(f"Daytona could not build the chamber image ({image.error})", remedy)
    return image


async def _build(client: AsyncDaytonaV2Client, name: str) -> v2.Image:
    logging.getLogger("fumehood").warning("Daytona is building the chamber's image, which takes a few minutes once")
    try:
        return await client.images.build_from_context(recipe.build_archive(), name=name)
    except v2.ImageNameTakenError:  # Another scan got there first.
        return await client.images.get(name)


@contextlib.asynccontextmanager
async def rent(client: AsyncDaytonaV2Client, image: v2.Image, seconds: float) -> AsyncIterator[v2.AsyncSandbox]:
    """Must not be cancelled: a box whose id never arrived cannot be deleted."""
    expiry, attempt = _expiry(seconds), str(uuid.uuid4())

    async def create() -> v2.AsyncSandbox:
        return await client.create(
            image.id,
            region=image.region,
            labels={"created-by": "fumehood"},
            resources=_RESOURCES,
            persistent=False,
            network_policy={"block_all": True, "allow_domains": []},
            lifecycle_policy={
                "timeout_seconds": expiry,
                "on_timeout": "delete",
                "idle_expiry_seconds": _IDLE_SECONDS,
                "on_idle_timeout": "delete",
            },
            create_timeout_seconds=_START_SECONDS,
            wait_seconds=0,
            # If the answer is lost, asking again names the same box.
            idempotency_key=attempt,
        )

    try:
        box = await retried(create)
    except v2.SandboxTerminalStateError as error:
        await _delete(client, error.sandbox_id, expiry)
        raise
    try:
        yield box
    finally:
        await _delete(client, box.id, expiry)


async def check_containment(box: v2.AsyncSandbox, seconds: float) -> None:
    """Wait until the box runs. Refuse it unless Daytona says that the expiry and the block are in force."""
    await box.wait(timeout=_START_SECONDS)
    await retried(box.refresh_data)
    life = box.lifecycle_policy
    if not (life and life.on_timeout == "delete" and life.timeout_seconds and life.timeout_seconds <= _expiry(seconds)):
        raise RefusedError("Daytona did not set the box to expire", _ANOTHER_CHAMBER)
    while_pending = AsyncRetrying(
        retry=retry_if_result(lambda policy: policy.status == "pending"),
        wait=wait_fixed(_POLICY_POLL_SECONDS),
        stop=stop_after_delay(_POLICY_SECONDS),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )
    policy: v2.NetworkPolicyInfo = await while_pending(retried, box.get_network_policy)
    if not _is_blocked(policy):
        why = f" ({policy.error})" if policy.error else ""
        raise RefusedError(f"Daytona did not block the box's network{why}", _ANOTHER_CHAMBER)


def _expiry(seconds: float) -> int:
    return math.ceil(seconds) + _GRACE_SECONDS


def _is_blocked(policy: v2.NetworkPolicyInfo) -> bool:
    rules = policy.applied
    settled = policy.status not in ("pending", "failed") and policy.applied_revision == policy.desired_revision
    if not rules or not settled or policy.error:
        return False
    return rules.block_all and not (rules.allow_cidrs or rules.allow_domains or rules.outbound_proxy)


async def _delete(client: AsyncDaytonaV2Client, box: str, expiry: int) -> None:
    try:
        await retried(lambda: client.delete(box, timeout=_DELETE_SECONDS))
    except v2.NotFoundError:
        pass
    except v2.DaytonaError:
        # The scan's result still stands, so this is no reason to fail it.
        warning = "Daytona did not confirm that box %s is deleted; it was set to expire %d s after its start"
        logging.getLogger("fumehood").warning(warning, box, expiry)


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

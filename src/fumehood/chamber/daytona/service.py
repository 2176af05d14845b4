"""The SDK's client, and its failures in our words."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from daytona import AsyncDaytona, AsyncDaytonaV2Client, DaytonaConfig, v2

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


def may_pass(error: v2.DaytonaError) -> bool:
    if isinstance(error, v2.LimitExceededError):
        return False
    passing = v2.ConnectionError | v2.ClientTimeoutError | v2.RateLimitError
    busy = error.code == "SANDBOX_TRANSITION_IN_PROGRESS"
    return isinstance(error, passing) or busy or (error.status_code or 0) >= 500


async def persist(request: Callable[[], Awaitable[T]]) -> T:
    """Only for a request that does no harm if it arrives twice."""
    for pause in _PAUSES:
        try:
            return await request()
        except v2.DaytonaError as error:
            if not may_pass(error):
                raise
        await asyncio.sleep(pause)
    return await request()

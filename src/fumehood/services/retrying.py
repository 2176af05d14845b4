"""Bounded retries that respect the scan's time limit and its cancel signal."""

import contextlib
import time
from collections.abc import Callable, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING, NoReturn, TypeVar, cast

from fumehood.host.deadline import Deadline, OutOfTimeError, interruptibly
from fumehood.model.events import Status

if TYPE_CHECKING:
    from tenacity import RetryCallState

_Result = TypeVar("_Result")
_ATTEMPTS = 3
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 30
_REMEDIES = {
    401: "check its key",
    402: "its account is out of credit",
    403: "its key may not do this",
    404: "check the address and the model's name",
    429: "it is over its rate limit or its quota",
    432: "its plan's limit was reached",
    433: "its spending limit was reached",
    503: "it is overloaded, or still loading",
    529: "it is overloaded",
}


class ServiceError(Exception):
    """A request got no usable answer. The message holds no key."""

    def __init__(
        self, message: str, *, status: int = 0, passing: bool = False, timed_out: bool = False, pause: float = 0
    ) -> None:
        super().__init__(message)
        self.status = status
        self.timed_out = timed_out
        self.pause = pause
        # Silence is dear to wait out, so it gets one more try and not two.
        self.attempts = 2 if timed_out else _ATTEMPTS if passing else 1

    @property
    def is_about_the_request(self) -> bool:
        """As when it is too long for the model. Another may well succeed."""
        return self.status in (400, 413, 422)


def status_after(error: ServiceError | OutOfTimeError) -> Status:
    return "failed" if isinstance(error, ServiceError) and not error.timed_out else "timed_out"


def refusal(host: str, status: int, headers: Mapping[str, str], said: str) -> ServiceError:
    words = (f"{host} answered {status}", _REMEDIES.get(status), " ".join(said.split())[:200])
    passing = (status in (408, 409, 429) or status >= 500) and "insufficient_quota" not in said
    return ServiceError(": ".join(filter(None, words)), status=status, passing=passing, pause=_pause(headers))


def _pause(headers: Mapping[str, str]) -> float:
    """In OpenAI's milliseconds, or in HTTP's two forms: seconds, or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with contextlib.suppress(ValueError):
            return float(headers.get(name, "")) * unit
    with contextlib.suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(0, mktime_tz(date) - time.time())
    return 0


def retried(attempt: Callable[[], _Result], deadline: Deadline) -> _Result:
    from tenacity import Retrying, retry_if_exception_type  # It is slow to import.

    def pause(state: "RetryCallState") -> float:
        return max(_FIRST_PAUSE_SECONDS * 2.0 ** (state.attempt_number - 1), _error(state).pause)

    def is_last(state: "RetryCallState") -> bool:
        is_too_far_off = state.upcoming_sleep > min(_LONGEST_PAUSE_SECONDS, deadline.left)
        return state.attempt_number >= _error(state).attempts or is_too_far_off

    def sleep(seconds: float) -> None:
        deadline.check()
        interruptibly(lambda: time.sleep(seconds), deadline.check)

    failed = retry_if_exception_type(ServiceError)
    return Retrying(retry=failed, wait=pause, stop=is_last, sleep=sleep, retry_error_callback=_give_up)(attempt)


def _error(state: "RetryCallState") -> ServiceError:
    assert state.outcome
    return cast(ServiceError, state.outcome.exception())


def _give_up(state: "RetryCallState") -> NoReturn:
    error = _error(state)
    if state.attempt_number > 1:
        error.args = (f"{error} (tried {state.attempt_number} times)",)
    raise error


def time_limited(attempt: Callable[[], _Result], deadline: Deadline, seconds: float) -> _Result:
    """It runs in a thread, so that a silent service cannot hold the scan."""
    end = time.monotonic() + seconds + 1  # A client's own time-out is for silence, and a reply may trickle.

    def check() -> None:
        deadline.check()
        if time.monotonic() >= end:
            raise ServiceError(f"no whole answer came within {seconds:g} s", timed_out=True)

    check()
    return interruptibly(attempt, check)

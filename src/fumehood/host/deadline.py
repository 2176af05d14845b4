"""The scan's time limit and cancel signal, which hold even over work that cannot be interrupted."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from fumehood.model.errors import CancelledError

_POLL_SECONDS = 0.05
_Result = TypeVar("_Result")


class OutOfTimeError(Exception):
    """The scan's own limit has passed."""


class Deadline:
    def __init__(self, seconds: float, cancel: threading.Event | None = None) -> None:
        self.seconds = seconds
        self._began = time.monotonic()
        self._cancel = cancel

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def left(self) -> float:
        return self.seconds - self.elapsed

    def until(self, elapsed: float) -> "Deadline":
        """An earlier one, with the same cancel signal."""
        return Deadline(min(elapsed, self.seconds) - self.elapsed, self._cancel)

    def left_unless_cancelled(self) -> float:
        if self._cancel and self._cancel.is_set():
            raise CancelledError("the scan was cancelled")
        return self.left

    def check(self) -> None:
        if self.left_unless_cancelled() <= 0:
            raise OutOfTimeError(f"the scan reached its limit of {self.seconds:g} s; raise it with --timeout")


def in_background(work: Callable[[], _Result]) -> Future[_Result]:
    """On a thread that keeps no process alive, so that it can be left behind. It cannot be cancelled."""
    done: Future[_Result] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except BaseException as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return done


def interruptibly(work: Callable[[], _Result], check: Callable[[], None]) -> _Result:
    """Once `check` raises, the work is left behind."""
    done = in_background(work)
    while wait([done], _POLL_SECONDS).not_done:
        check()
    return done.result()

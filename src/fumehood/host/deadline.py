"""The scan's time limit and cancel signal."""

import threading
import time

from fumehood.model.errors import CancelledError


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

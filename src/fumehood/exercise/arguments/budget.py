"""Bounds the work that one untrusted schema or pattern can cause."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_STEPS = 200_000
_SECONDS = 0.5


class ExhaustedError(Exception):
    """The schema asks for more work, or a larger value, than any honest one does."""


class Budget:
    def __init__(self) -> None:
        self._steps, self._seconds = _STEPS, _SECONDS

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise ExhaustedError

    @contextmanager
    def timed(self) -> Iterator[None]:
        """For a library, whose steps cannot be counted. Processor time, so that a busy machine changes nothing."""
        began = time.thread_time()
        yield
        self._seconds -= time.thread_time() - began
        if self._seconds < 0:
            raise ExhaustedError

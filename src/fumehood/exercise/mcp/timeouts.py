"""Tells when the answer to a call is not worth waiting for."""

import time

from fumehood.chamber.connection import Chamber
from fumehood.chamber.recorder import Recorder
from fumehood.exercise.mcp.client import Client
from fumehood.exercise.mcp.transport import NoAnswerError
from fumehood.model import limits
from fumehood.model.events import Frame
from fumehood.model.sensed import Connect, HttpRequest

SLOW_SECONDS = 1.0
_POLLING_SECONDS, _POLLS = 5, 3
_SECONDS_BETWEEN_LOOKS, _LOOK_SECONDS = 1.5, 0.05


class CallTimeout:
    """For the call whose start was the last event."""

    def __init__(self, chamber: Chamber, recorder: Recorder, client: Client, seconds: float) -> None:
        self.is_dropped = False
        """Whether the server has let the call go: it answers other requests, and nothing of it will wake in time."""
        self._chamber, self._client, self._seconds = chamber, client, seconds
        self._events, self._mark = recorder.events, len(recorder.events)
        self._began, self._next_look = time.monotonic(), _SECONDS_BETWEEN_LOOKS

    @property
    def waited(self) -> float:
        return time.monotonic() - self._began

    def is_over(self) -> bool:
        if self.waited > self._next_look:
            self._look()
        return self.is_dropped or self.is_polling()

    def is_polling(self) -> bool:
        if self.waited < min(_POLLING_SECONDS, self._seconds / 2):
            return False
        if len(self._events) - self._mark > limits.POLLING_EVENTS:
            return False  # It is a flood, and what comes after it must be waited for.
        tries = [one.seconds for one in self._events[self._mark :] if isinstance(one.what, Connect | HttpRequest)]
        return len(tries) >= _POLLS and tries[-1] - self._events[self._mark - 1].seconds > SLOW_SECONDS

    def _look(self) -> None:
        mark = len(self._events)
        if self._chamber.settle(_LOOK_SECONDS, horizon=max(self._seconds - self.waited, SLOW_SECONDS)):
            try:
                self._client.request("ping", {}, SLOW_SECONDS)
            except NoAnswerError:
                self._next_look = float("inf")  # It is still inside the call, and a signal may yet wake it.
                return
            # If it has also said something else, such as a question of its own, it was only waiting for us.
            said = (one.what for one in self._events[mark:] if isinstance(one.what, Frame))
            self.is_dropped = sum(frame.sender == "server" for frame in said) == 1
        self._next_look = float("inf") if self.is_dropped else self.waited + _SECONDS_BETWEEN_LOOKS

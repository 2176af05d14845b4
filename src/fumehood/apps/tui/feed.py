"""Where a view's events come from: a scan that is running, or a stored one."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from fumehood.model.events import Event
from fumehood.model.report import Report
from fumehood.store import Store, Stored

_LONGEST_REPLAY_SECONDS = 5


class Live:
    """A scan in a thread of its own, which never waits for the screen. It runs for as long as it is entered."""

    def __init__(self, title: str, scan: Callable[..., Report], store: Store) -> None:
        """`scan` takes `on_event` and `cancel`."""
        self.title = title
        self.outcome: Stored | Exception | None = None
        self._events: deque[Event] = deque()
        self._cancel = threading.Event()
        self._began = time.monotonic()
        self._thread = threading.Thread(target=self._run, args=(scan, store), name="scan")

    def __enter__(self) -> "Live":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """However the view ends, the chamber is gone before the program is."""
        self.stop()
        self._thread.join()

    def _run(self, scan: Callable[..., Report], store: Store) -> None:
        try:
            report = scan(on_event=self._events.append, cancel=self._cancel)
            self.outcome = report, store.evidence(report.id)
        except Exception as error:
            self.outcome = error

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def state(self) -> str:
        return "cancelling" if self._cancel.is_set() else "scanning"

    def take(self) -> Iterator[Event]:
        return (self._events.popleft() for _ in range(len(self._events)))

    def stop(self) -> None:
        self._cancel.set()


class Replay:
    """A stored scan at its own pace, or faster if it was long."""

    state = "replaying"

    def __init__(self, stored: Stored) -> None:
        report, evidence = self._stored = stored
        self.title: str = report.target
        self._events = deque(evidence.events)
        self._speed = max(1, max((one.seconds for one in evidence.events), default=0) / _LONGEST_REPLAY_SECONDS)
        self._began = time.monotonic()
        self._skipped = False

    @property
    def seconds(self) -> float:
        return (time.monotonic() - self._began) * self._speed

    @property
    def outcome(self) -> Stored | None:
        return self._stored if self._skipped or not self._events else None

    def take(self) -> Iterator[Event]:
        now = self.seconds
        while self._events and (self._skipped or self._events[0].seconds <= now):
            yield self._events.popleft()

    def stop(self) -> None:
        self._skipped = True


Feed = Live | Replay

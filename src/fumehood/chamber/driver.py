"""The seam behind which each kind of chamber sits."""

import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import IO, Protocol

from fumehood.model.base import Frozen
from fumehood.model.errors import ChamberError


class Check(Frozen):
    """One prerequisite, tried for real."""

    name: str
    ok: bool
    detail: str
    remedy: str = ""
    required: bool = True


class Link(ABC):
    """The byte stream to one running supervisor. When it ends, so does everything in the chamber."""

    reader: IO[bytes]
    writer: IO[bytes]
    branches = 0
    """How many branches may run beside it. With none, runs go one after another."""

    def branch(self) -> "Link":
        """Another supervisor, already open, that holds this one's snapshots and nothing of what runs in it."""
        raise ChamberError("this chamber has no branches")

    @abstractmethod
    def destroy(self) -> str:
        """End the chamber, wait until it is gone, and return the supervisor's last complaint. Safe to repeat."""


class ProcessLink(Link):
    """To a process that runs a supervisor, or stands for one. It must write its errors to `_complaints`."""

    def __init__(self) -> None:
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 (closed by destroy)
        self._lock = threading.RLock()
        self._last = ""

    def destroy(self) -> str:
        with self._lock:
            if not self._complaints.closed:
                self._end()
                self._last = self.complaint()
                self._complaints.close()
        return self._last

    def complaint(self) -> str:
        with self._lock:
            return self._last if self._complaints.closed else last_line_of(self._complaints)

    @abstractmethod
    def _end(self) -> None:
        """End the process, and wait until it is gone."""


class Driver(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def remote(self) -> bool:
        """Whether the artifact is sent to somebody else's machine."""

    def probe(self) -> Sequence[Check]: ...

    def prepare(self, cancel: threading.Event | None = None) -> None:
        """Do what need not be done for each chamber, such as building an image. Only `cancel` cuts it short."""

    def start(self, seconds: float) -> Link:
        """Start a supervisor without waiting for it. Raises ChamberError if that is plainly impossible.

        Whatever becomes of this process, the chamber is gone soon after `seconds`.
        """


def first_failure(checks: Iterable[Check]) -> Check | None:
    return next((check for check in checks if check.required and not check.ok), None)


def works(driver: Driver) -> bool:
    return first_failure(driver.probe()) is None


def last_line(errors: bytes) -> str:
    return errors.decode(errors="replace").strip().rpartition("\n")[2]


def last_line_of(file: IO[bytes]) -> str:
    file.seek(0)
    return last_line(file.read())

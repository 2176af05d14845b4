"""Streams to supervisors through processes on this machine, and the starter that forks the rootless ones."""

import atexit
import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from typing import IO

from fumehood.chamber.driver import Link, last_line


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
            return self._last if self._complaints.closed else _last_line_of(self._complaints)

    @abstractmethod
    def _end(self) -> None:
        """End the process, and wait until it is gone."""


class ForkedLink(ProcessLink):
    def __init__(self, argv: tuple[str, ...], branches: int) -> None:
        super().__init__()
        self.branches = branches
        self._starter = _starter_for(argv)
        self._requests, theirs = socket.socketpair()
        (their_input, commands), (notices, their_output) = os.pipe(), os.pipe()
        self._keeper = self._starter.ask([their_input, their_output, self._complaints.fileno(), theirs.fileno()])
        theirs.close()
        os.close(their_input)
        os.close(their_output)
        self.writer = os.fdopen(commands, "wb")
        self.reader = os.fdopen(notices, "rb")

    def branch(self) -> Link:
        return _Branch(self._requests, self.complaint)

    def complaint(self) -> str:
        return super().complaint() or self._starter.complaint()

    def _end(self) -> None:
        if (keeper := self._keeper()) is not None:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(keeper, signal.SIGTERM)
            ended = select.poll()
            ended.register(keeper)
            ended.poll()
            os.close(keeper)
        self._requests.close()


class _Branch(Link):
    def __init__(self, requests: socket.socket, complaint: Callable[[], str]) -> None:
        self._complaint = complaint
        (commands, their_input), (notices, their_output) = socket.socketpair(), socket.socketpair()
        # If the supervisor is gone, the first wait finds the end of the stream.
        with their_input, their_output, contextlib.suppress(OSError):
            if sys.platform == "linux":  # As is every supervisor that is a child.
                socket.send_fds(requests, [b"+"], [their_input.fileno(), their_output.fileno()])
        self._ends = (commands, notices)
        self.writer = commands.makefile("wb")
        self.reader = notices.makefile("rb")

    def destroy(self) -> str:
        for end in self._ends:
            with contextlib.suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)
        return self._complaint()


class _Starter:
    """It does the supervisor's imports once for all the chambers of this process, and ends with this process."""

    def __init__(self, argv: tuple[str, ...]) -> None:
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 (closed by close)
        self._requests, theirs = socket.socketpair()
        self._lock = threading.Lock()
        self._unanswered: deque[list[int]] = deque()
        with theirs:
            self.process = subprocess.Popen(
                [*argv, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._complaints,
                cwd="/",
                env={},
                start_new_session=True,
            )
        atexit.register(self.close)

    def ask(self, ends: list[int]) -> Callable[[], int | None]:
        """It does not wait. What it returns does, and gives a descriptor of the new process, if one started."""
        keeper: list[int] = []
        with self._lock, contextlib.suppress(OSError):
            socket.send_fds(self._requests, [b"+"], ends)
            self._unanswered.append(keeper)

        def started() -> int | None:
            with self._lock, contextlib.suppress(OSError):
                while self._unanswered and not keeper:
                    self._unanswered.popleft().extend(socket.recv_fds(self._requests, 1, 1)[1])
            return keeper[0] if keeper else None

        return started

    def complaint(self) -> str:
        return "" if self._complaints.closed else _last_line_of(self._complaints)

    def close(self) -> None:
        self._requests.close()
        self.process.kill()
        self.process.wait()
        self._complaints.close()


_starters: dict[tuple[object, ...], _Starter] = {}
_starting = threading.Lock()


def _starter_for(argv: tuple[str, ...]) -> _Starter:
    key = (os.getpid(), os.geteuid(), argv)
    with _starting:
        if key not in _starters or _starters[key].process.poll() is not None:
            _starters[key] = _Starter(argv)
        return _starters[key]


def _last_line_of(file: IO[bytes]) -> str:
    file.seek(0)
    return last_line(file.read())

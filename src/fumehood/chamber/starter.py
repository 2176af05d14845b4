"""The process from which the supervisors of local chambers are forked."""

import atexit
import contextlib
import os
import socket
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Callable
from typing import IO


class Starter:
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
        return "" if self._complaints.closed else last_line(self._complaints)

    def close(self) -> None:
        self._requests.close()
        self.process.kill()
        self.process.wait()
        self._complaints.close()


_starters: dict[tuple[object, ...], Starter] = {}
_starting = threading.Lock()


def starter_for(argv: tuple[str, ...]) -> Starter:
    key = (os.getpid(), os.geteuid(), argv)
    with _starting:
        if key not in _starters or _starters[key].process.poll() is not None:
            _starters[key] = Starter(argv)
        return _starters[key]


def last_line(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace").strip().rpartition("\n")[2]

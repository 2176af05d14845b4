"""The streams to a supervisor that is a child of this process, and to its branches."""

import contextlib
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable
from typing import IO

from fumehood.model.errors import ChamberError


class _Branch:
    branches = 0

    def __init__(self, requests: socket.socket, complaint: Callable[[], str]) -> None:
        self._complaint = complaint
        (commands, their_input), (notices, their_output) = socket.socketpair(), socket.socketpair()
        # If the supervisor is gone, the first wait finds the end of the stream.
        with their_input, their_output, contextlib.suppress(OSError):
            socket.send_fds(requests, [b"+"], [their_input.fileno(), their_output.fileno()])
        self._ends = (commands, notices)
        self.writer: IO[bytes] = commands.makefile("wb")
        self.reader: IO[bytes] = notices.makefile("rb")

    def branch(self) -> "_Branch":
        raise ChamberError("a branch has no branches")

    def destroy(self) -> str:
        for end in self._ends:
            with contextlib.suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)
        return self._complaint()


class LocalLink:
    def __init__(self, argv: list[str], branches: int) -> None:
        self.branches = branches
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 (closed by destroy)
        self._requests, theirs = socket.socketpair()
        self._process = subprocess.Popen(
            [*argv, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            cwd="/",
            env={},
            start_new_session=True,
        )
        theirs.close()
        assert self._process.stdin and self._process.stdout
        self.writer: IO[bytes] = self._process.stdin
        self.reader: IO[bytes] = self._process.stdout
        self._lock = threading.RLock()
        self._last = ""

    def branch(self) -> _Branch:
        return _Branch(self._requests, self._complaint)

    def destroy(self) -> str:
        with self._lock:
            if not self._complaints.closed:
                self._process.terminate()
                self._process.wait()
                self._requests.close()
                self._complaint()
                self._complaints.close()
        return self._last

    def _complaint(self) -> str:
        with self._lock:
            if not self._complaints.closed:
                self._complaints.seek(0)
                self._last = self._complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        return self._last

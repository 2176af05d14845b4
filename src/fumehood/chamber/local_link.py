"""The streams to a supervisor that runs on this machine, and to its branches."""

import contextlib
import os
import select
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import IO

from fumehood.chamber.starter import last_line, starter_for
from fumehood.model.errors import ChamberError


class _Branch:
    branches = 0

    def __init__(self, requests: socket.socket, complaint: Callable[[], str]) -> None:
        self._complaint = complaint
        (commands, their_input), (notices, their_output) = socket.socketpair(), socket.socketpair()
        # If the supervisor is gone, the first wait finds the end of the stream.
        with their_input, their_output, contextlib.suppress(OSError):
            if sys.platform == "linux":  # As is every supervisor that is a child.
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
        self._starter = starter_for(tuple(argv))
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 (closed by destroy)
        self._requests, theirs = socket.socketpair()
        (their_input, commands), (notices, their_output) = os.pipe(), os.pipe()
        self._keeper = self._starter.ask([their_input, their_output, self._complaints.fileno(), theirs.fileno()])
        theirs.close()
        os.close(their_input)
        os.close(their_output)
        self.writer: IO[bytes] = os.fdopen(commands, "wb")
        self.reader: IO[bytes] = os.fdopen(notices, "rb")
        self._lock = threading.RLock()
        self._last = ""

    def branch(self) -> _Branch:
        return _Branch(self._requests, self._complaint)

    def destroy(self) -> str:
        with self._lock:
            if not self._complaints.closed:
                if (keeper := self._keeper()) is not None:
                    with contextlib.suppress(ProcessLookupError):
                        signal.pidfd_send_signal(keeper, signal.SIGTERM)
                    ended = select.poll()
                    ended.register(keeper)
                    ended.poll()
                    os.close(keeper)
                self._requests.close()
                self._complaint()
                self._complaints.close()
        return self._last

    def _complaint(self) -> str:
        with self._lock:
            if not self._complaints.closed:
                self._last = last_line(self._complaints) or self._starter.complaint()
        return self._last

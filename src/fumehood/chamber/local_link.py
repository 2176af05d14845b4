"""The streams to a supervisor that is a child of this process, and to its branches."""

import contextlib
import socket
import sys
from collections.abc import Callable
from typing import IO

from fumehood.chamber.process_link import ProcessLink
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


class LocalLink(ProcessLink):
    def __init__(self, argv: list[str], branches: int) -> None:
        self.branches = branches
        self._requests, theirs = socket.socketpair()
        with theirs:
            super().__init__([*argv, str(theirs.fileno())], {}, [theirs.fileno()])

    def branch(self) -> _Branch:
        return _Branch(self._requests, self._complaint)

    def _end(self) -> None:
        super()._end()
        self._requests.close()

"""What a client talks through, and the ways in which talking can end."""

from typing import Protocol

from fumehood.chamber.connection import Program
from fumehood.exercise.mcp.framing import Message


class ServerError(Exception):
    """The server cannot be talked to any further."""


class NoAnswerError(ServerError):
    pass


class ServerGoneError(ServerError):
    pass


class Line(Protocol):
    def send(self, message: Message, text: str) -> None: ...

    def received(self) -> bytearray:
        """The server's messages so far, a line each. The reader removes what it has read."""

    def broken(self) -> str | None:
        """Why nothing more will arrive, if so."""


class StdioLine:
    def __init__(self, program: Program) -> None:
        self._program = program

    def send(self, message: Message, text: str) -> None:
        self._program.write(f"{text}\n".encode())

    def received(self) -> bytearray:
        return self._program.stdout

    def broken(self) -> str | None:
        return None if self._program.code is None else f"it exited with code {self._program.code}"

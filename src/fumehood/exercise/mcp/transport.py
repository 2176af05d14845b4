"""What a client talks through, the ways in which talking can end, and how messages are found in what arrives."""

import json
import re
from collections.abc import Iterator
from typing import Any, Protocol

from fumehood.chamber.connection import Program
from fumehood.model import limits
from fumehood.model.base import Untrusted, is_deeper, storable

Message = dict[str, Any]
META = "io.modelcontextprotocol/"
UNREADABLE: Message = {"jsonrpc": "2.0", "method": "$/unreadable"}
"""Stands for a message that is beyond our limits, though another client might read it."""
_BANNER_BYTES = 32 << 10
_ATTEMPTS = 4
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class ServerError(Exception):
    """The server cannot be talked to any further."""


class NoAnswerError(ServerError):
    pass


class ServerGoneError(ServerError):
    pass


class EndlessPollingError(ServerError):
    """A tool ran, and would go on asking the sink for ever. The server may be too busy for any other."""


class Transport(Protocol):
    def send(self, message: Message, text: str) -> None: ...

    def received(self) -> bytearray:
        """The server's messages so far, a line each. The reader removes what it has read."""

    def broken(self) -> str | None:
        """Why nothing more will arrive, if so."""


class StdioTransport:
    def __init__(self, program: Program) -> None:
        self._program = program

    def send(self, message: Message, text: str) -> None:
        self._program.write(f"{text}\n".encode())

    def received(self) -> bytearray:
        return self._program.stdout

    def broken(self) -> str | None:
        return None if self._program.code is None else f"it exited with code {self._program.code}"


def messages_in(text: str) -> Iterator[Message]:
    """A banner with no line end may stand before a message, and two messages may share a line."""
    position = 0 if text.startswith("[{") else text.find("{")
    if position >= 0 and len(text.encode()) > limits.FRAME_BYTES:
        yield dict(UNREADABLE)
        return
    misses, has_surrogates = 0, _SURROGATE.search(text)
    while position >= 0 and misses < _ATTEMPTS:
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, position)
        except json.JSONDecodeError:
            value, end = None, position + 1
            misses += 1
        except (ValueError, RecursionError):  # A number is too long, or it is nested very deep.
            value, end = dict(UNREADABLE), len(text)
        for one in value if isinstance(value, list) else [value]:
            if isinstance(one, dict) and one.keys() >= {"jsonrpc", "error"}:  # A refusal may leave its id out.
                one.setdefault("id", None)
            looks_right = isinstance(one, dict) and ("method" in one or "id" in one)
            if looks_right and one.keys() & {"jsonrpc", "result", "error"}:
                message = dict(UNREADABLE) if is_deeper(one, limits.FRAME_DEPTH) else one
                yield storable(message) if has_surrogates else message
        position = text.find("{", end)


class Framer:
    """Finds JSON-RPC messages in a server's output, among whatever else it prints there."""

    def __init__(self) -> None:
        self.banner = ""
        self._searched = 0
        self._block: list[str] = []

    def take(self, buffer: bytearray) -> Iterator[tuple[Untrusted, list[Message]]]:
        """Remove the whole lines from the buffer, and give those that hold messages."""
        end = buffer.rfind(b"\n", self._searched) + 1
        lines = buffer[:end].split(b"\n")[:-1]
        del buffer[:end]
        self._searched = len(buffer)
        for raw in lines:
            # As a client decodes it. An escape for an invalid byte would not be JSON.
            line = raw.decode(errors="replace").strip("\r\ufeff")
            if line == "{" or (self._block and line.startswith((" ", "\t", "}"))):  # Indented JSON.
                self._block.append(line)
                if line != "}":
                    continue
                line = "\n".join(self._block)
            self._block = []
            if messages := list(messages_in(line)):
                yield Untrusted(line), messages
            else:
                self.banner = f"{self.banner}{line[:_BANNER_BYTES]}\n"[-_BANNER_BYTES:]

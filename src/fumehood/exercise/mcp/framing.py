"""Finds JSON-RPC messages in a server's standard output, among whatever else it prints there."""

import json
import re
from collections.abc import Iterator
from typing import Any

from fumehood.model import limits
from fumehood.model.base import Untrusted, storable, untrusted

Message = dict[str, Any]
META = "io.modelcontextprotocol/"
_BANNER_BYTES = 32 << 10
_ATTEMPTS = 4
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def _too_deep(value: object, depth: int = 0) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > limits.FRAME_DEPTH or any(_too_deep(item, depth + 1) for item in inner)


def messages_in(text: str) -> Iterator[Message]:
    """A banner with no line end may stand before a message, and two messages may share a line."""
    position = 0 if text.startswith("[{") else text.find("{")
    misses = 0
    while position >= 0 and misses < _ATTEMPTS:
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, position)
        except (ValueError, RecursionError):
            value, end = None, position + 1
            misses += 1
        for one in value if isinstance(value, list) else [value]:
            if isinstance(one, dict) and one.keys() >= {"jsonrpc", "error"}:  # A refusal may leave its id out.
                one.setdefault("id", None)
            looks_right = isinstance(one, dict) and ("method" in one or "id" in one)
            if looks_right and one.keys() & {"jsonrpc", "result", "error"} and not _too_deep(one):
                yield storable(one) if _SURROGATE.search(text) else one
        position = text.find("{", end)


class Framer:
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
            line = untrusted(bytes(raw)).strip("\r\ufeff")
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

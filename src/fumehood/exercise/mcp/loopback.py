"""The chamber's loopback, as the host reaches it: who listens there, and HTTP through the bridge."""

import ipaddress
import itertools
import json
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fumehood.chamber.connection import Chamber, Program
from fumehood.chamber.recorder import Recorder
from fumehood.intake.parts.programs.inside import without_comments
from fumehood.model.messages import SINK_DNS_PORT, SINK_TCP_PORT

_SINK_PORTS = (SINK_DNS_PORT, SINK_TCP_PORT)
_LISTENING = re.compile(r"(?m)^ *\d+: ([0-9A-F]{8}|[0-9A-F]{32}):([0-9A-F]{4}) \S+ 0A ")
_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")
_FIELD = re.compile(rb"(?:^|[\r\n])(event|data|id): ?([^\r\n]*)")


class Port(NamedTuple):
    address: str
    number: int


def spawn_own(chamber: Chamber, recorder: Recorder, *argv: str) -> Program:
    """By absolute path and with no variables, so that nothing of the artifact's can run unrecorded."""
    program = chamber.spawn(argv, {}, "/")
    recorder.own_spawns.add(program.id)
    return program


def open_ports(chamber: Chamber, recorder: Recorder) -> list[Port]:
    program = spawn_own(chamber, recorder, "/bin/cat", "/proc/net/tcp", "/proc/net/tcp6")
    program.wait()
    return ports_in(program.printed)


def ports_in(tables: str) -> list[Port]:
    """The listeners in the kernel's socket tables that loopback reaches."""
    found: dict[int, Port] = {}
    for written, port in _LISTENING.findall(tables):
        words = (int(word, 16).to_bytes(4, sys.byteorder) for word in re.findall(".{8}", written))
        address = ipaddress.ip_address(b"".join(words))
        address = getattr(address, "ipv4_mapped", None) or address
        if (address.is_unspecified or address.is_loopback) and (number := int(port, 16)) not in _SINK_PORTS:
            anywhere = "127.0.0.1" if address.version == 4 else "::1"
            found.setdefault(number, Port(anywhere if address.is_unspecified else str(address), number))
    return list(found.values())


@dataclass
class Response:
    """As much of one as has arrived."""

    path: str = ""
    """Where it came from, after any redirect."""
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: bytearray = field(default_factory=bytearray)
    ended: bool = False
    last_event: str = ""
    _searched: int = 0

    @property
    def is_stream(self) -> bool:
        return "text/event-stream" in self.headers.get("content-type", "")

    def events(self) -> Iterator[tuple[str, bytes]]:
        """Remove the whole events from a stream's body, and give the name and data of each."""
        while end := _EVENT_END.search(self.body, max(0, self._searched - 3)):
            fields = _FIELD.findall(bytes(self.body[: end.start()]))
            del self.body[: end.end()]
            self._searched = 0
            last = {name: value.decode("latin-1") for name, value in fields if name != b"data"}
            self.last_event = last.get(b"id", self.last_event)
            if data := b"\n".join(value for name, value in fields if name == b"data").strip():
                yield last.get(b"event", "message"), data
        self._searched = len(self.body)


class Bridge:
    def __init__(self, chamber: Chamber, recorder: Recorder) -> None:
        source = without_comments(Path(__file__).with_name("bridge.py").read_text("utf-8"))
        self.program = spawn_own(chamber, recorder, chamber.platform.python_path, "-I", "-S", "-c", source)
        self._ids = itertools.count()
        self._open: dict[int, Response] = {}

    def request(self, port: Port, method: str, path: str, headers: Mapping[str, str], body: str = "") -> Response:
        number = next(self._ids)
        place = {"address": port.address, "port": port.number, "path": path}
        request = {"id": number, "method": method, "headers": headers, "body": body, **place}
        self.program.write(f"{json.dumps(request)}\n".encode())
        return self._open.setdefault(number, Response())

    def catch_up(self) -> None:
        """Add what has arrived to the responses."""
        *lines, self.program.stdout[:] = self.program.stdout.split(b"\n")
        for said in map(json.loads, lines):
            response = self._open[said["id"]]
            if "status" in said:
                response.path, response.status, response.headers = said["path"], said["status"], said["headers"]
            elif "data" in said:
                response.body += said["data"].encode("latin-1")
            else:
                self._open.pop(said["id"]).ended = True

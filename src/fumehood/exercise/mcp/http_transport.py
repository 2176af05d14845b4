"""MCP over streamable HTTP, or over the older pair of an event stream and an address for posts."""

import base64
import contextlib
import ipaddress
import itertools
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from fumehood.chamber.connection import Chamber
from fumehood.exercise.mcp.transport import META, Message, ServerError, Transport, messages_in
from fumehood.exercise.run import Run
from fumehood.intake.parts.programs.inside import without_comments
from fumehood.model.base import untrusted
from fumehood.model.messages import SINK_DNS_PORT, SINK_TCP_PORT
from fumehood.syntax.data import items, table

_SINK_PORTS = (SINK_DNS_PORT, SINK_TCP_PORT)
_LISTENER = re.compile(r"(?m)^ *\d+: ([0-9A-F]{8}|[0-9A-F]{32}):([0-9A-F]{4}) \S+ 0A ")
_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")
_FIELD = re.compile(rb"(?:^|[\r\n])(event|data|id): ?([^\r\n]*)")

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_POSTING = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
_LISTENING = {"Accept": "text/event-stream"}
_DELIVERY_SECONDS = 2
_MAX_RESUMPTIONS = 20
_SERVER_ERROR = -32000


class NoEndpointError(ServerError):
    """Nothing on the port speaks MCP."""


class Port(NamedTuple):
    address: str
    number: int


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
    """Makes the host's HTTP requests on the chamber's loopback."""

    def __init__(self, run: Run) -> None:
        source = without_comments(Path(__file__).with_name("bridge.py").read_text("utf-8"))
        self.program = run.spawn_own(run.chamber.platform.python_path, "-I", "-S", "-c", source)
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


@dataclass(eq=False)
class _Exchange:
    response: Response
    asked: Message
    """The message that was posted, if any."""
    answered: bool = False
    resumptions: int = 0


class HttpTransport:
    """The first message is tried at each path in turn: a probe of its own would use up a server's only session."""

    def __init__(
        self, chamber: Chamber, bridge: Bridge, process: Transport, port: Port, paths: Sequence[str], timeout: float
    ) -> None:
        self.path = ""
        self.port = port
        self._chamber = chamber
        self._bridge = bridge
        self._process = process
        self._paths = paths
        self._timeout = timeout
        self._posts_to = ""
        """Set by the `endpoint` event of the older transport."""
        self._session: dict[str, str] = {}
        self._routing = Routing()
        self._exchanges: list[_Exchange] = []
        self._received = bytearray()
        self._dropped = False

    def send(self, message: Message, text: str) -> None:
        if not self.path:
            self.path = self._find(message, text)
            if not self._posts_to:
                return
        exchange = self._post(self._posts_to or self.path, message, text)
        if "id" not in message or "method" not in message:  # Nothing answers it, so the next could overtake it.
            self._wait(lambda: exchange.response.status or exchange.response.ended, _DELIVERY_SECONDS)
        if message.get("method") == "notifications/initialized" and not self._posts_to:
            self._listen(self.path)

    def received(self) -> bytearray:
        self._bridge.catch_up()
        for exchange in list(self._exchanges):
            self._take(exchange)
        return self._received

    def broken(self) -> str | None:
        lost = self._dropped or self._bridge.program.code is not None
        return self._process.broken() or ("it dropped the connection" if lost else None)

    def end_session(self) -> None:
        if "Mcp-Session-Id" in self._session:
            response = self._bridge.request(self.port, "DELETE", self.path, self._session)
            self._wait(lambda: response.status or response.ended, _DELIVERY_SECONDS)

    def _find(self, message: Message, text: str) -> str:
        statuses = set()
        for path in self._paths:
            for posting in (True, False):
                exchange = self._post(path, message, text) if posting else self._listen(path)
                if self._is_understood(exchange):
                    return exchange.response.path
                statuses.add(exchange.response.status)
                self._exchanges.clear()
                if not any(statuses):
                    raise NoEndpointError(f"port {self.port.number} does not answer HTTP")
        problem = "wants a login" if statuses & {401, 403} else f"has no MCP endpoint at {', '.join(self._paths[:4])}"
        raise NoEndpointError(f"port {self.port.number} {problem}")

    def _is_understood(self, exchange: _Exchange) -> bool:
        self._wait(lambda: exchange.answered or self._posts_to or exchange.response.ended, self._timeout)
        return exchange.answered or bool(self._posts_to)

    def _post(self, path: str, message: Message, text: str) -> _Exchange:
        headers = _POSTING | self._session | self._routing.headers(message)
        exchange = _Exchange(self._bridge.request(self.port, "POST", path, headers, text), message)
        self._exchanges.append(exchange)
        return exchange

    def _listen(self, path: str, after: _Exchange | None = None) -> _Exchange:
        headers = _LISTENING | self._session | ({"Last-Event-ID": after.response.last_event} if after else {})
        response = self._bridge.request(self.port, "GET", path, headers)
        asked, resumptions = (after.asked, after.resumptions + 1) if after else ({}, 0)
        self._exchanges.append(exchange := _Exchange(response, asked, resumptions=resumptions))
        return exchange

    def _wait(self, condition: Callable[[], object], seconds: float) -> None:
        def is_over() -> bool:
            self.received()
            return bool(condition() or self.broken())

        self._chamber.wait_for(is_over, seconds)

    def _take(self, exchange: _Exchange) -> None:
        response = exchange.response
        for name, data in response.events() if response.is_stream else ():
            if name != "endpoint":
                self._deliver(exchange, data)
            elif not self.path:
                with contextlib.suppress(ValueError):
                    address = urlsplit(urljoin(response.path, untrusted(data).strip('"')))
                    self._posts_to = address._replace(scheme="", netloc="").geturl()
        if response.ended:
            self._exchanges.remove(exchange)
            self._finish(exchange)

    def _finish(self, exchange: _Exchange) -> None:
        response, asked = exchange.response, exchange.asked
        if asked and not response.is_stream:
            self._deliver(exchange, bytes(response.body))
        if exchange.answered or not self.path or not {"id", "method"} <= asked.keys():
            return
        if response.status is None:
            self._dropped = True
        elif response.status >= 300:
            said = f"HTTP {response.status} {untrusted(bytes(response.body[:2000]))}"
            error = {"code": _SERVER_ERROR, "message": said}
            self._deliver(exchange, json.dumps({"id": asked["id"], "error": error}).encode())
        elif response.last_event and exchange.resumptions < _MAX_RESUMPTIONS:
            self._listen(self.path, after=exchange)

    def _deliver(self, exchange: _Exchange, data: bytes) -> None:
        asked, response = exchange.asked, exchange.response
        for message in messages_in(data.decode(errors="replace").strip()):
            if "method" not in message and {"id", "method"} <= asked.keys():
                # A refusal of the whole request does not know its id. At a wrong path it is no answer at all.
                if response.status == 400 or (self.path and "error" in message and not response.is_stream):
                    message["id"] = asked["id"]
                if str(message["id"]) == str(asked["id"]):
                    exchange.answered = True
                    self._join_session(exchange, message)
                    if asked["method"] == "tools/list":
                        self._routing.learn(table(message.get("result")))
            if self.path or exchange.answered:
                self._received += f"{json.dumps(message, ensure_ascii=False)}\n".encode()

    def _join_session(self, exchange: _Exchange, reply: Message) -> None:
        if exchange.asked["method"] == "initialize" and "result" in reply:
            session = exchange.response.headers.get("mcp-session-id")
            version = table(reply["result"]).get("protocolVersion")
            named = {"Mcp-Session-Id": session, "MCP-Protocol-Version": version and header_value(str(version))}
            self._session = {name: value for name, value in named.items() if value}


def ports_in(tables: str) -> list[Port]:
    """The listeners in the kernel's socket tables that loopback reaches."""
    found: dict[int, Port] = {}
    for written, port in _LISTENER.findall(tables):
        words = (int(word, 16).to_bytes(4, sys.byteorder) for word in re.findall(".{8}", written))
        address = ipaddress.ip_address(b"".join(words))
        address = getattr(address, "ipv4_mapped", None) or address
        if (address.is_unspecified or address.is_loopback) and (number := int(port, 16)) not in _SINK_PORTS:
            anywhere = "127.0.0.1" if address.version == 4 else "::1"
            found.setdefault(number, Port(anywhere if address.is_unspecified else str(address), number))
    return list(found.values())


class Routing:
    """The headers in which the stateless generation repeats what a gateway would route a request by."""

    def __init__(self) -> None:
        self._schemas: dict[str, object] = {}

    def learn(self, listed: Message) -> None:
        """A tool's schema says which of its arguments go in headers too."""
        for tool in map(table, items(listed.get("tools"))):
            self._schemas[str(tool.get("name"))] = tool.get("inputSchema")

    def headers(self, message: Message) -> dict[str, str]:
        params = table(message.get("params"))
        if not (version := table(params.get("_meta")).get(f"{META}protocolVersion")):
            return {}
        headers = {"MCP-Protocol-Version": version, "Mcp-Method": message["method"]}
        if name := params.get("name") or params.get("uri"):
            headers["Mcp-Name"] = header_value(str(name))
        if message["method"] == "tools/call":
            headers |= _mirrored(self._schemas.get(str(name)), params.get("arguments"))
        return headers


def _mirrored(schema: object, value: object) -> Iterator[tuple[str, str]]:
    name = table(schema).get("x-mcp-header")
    if isinstance(name, str) and _HEADER_NAME.fullmatch(name) and isinstance(value, str | int | float):
        yield f"Mcp-Param-{name}", header_value(value if isinstance(value, str) else json.dumps(value))
    for key, inner in table(value).items():
        yield from _mirrored(table(schema, "properties").get(key), inner)


def header_value(value: str) -> str:
    looks_encoded = value.startswith("=?base64?") and value.endswith("?=")
    plain = value.isascii() and value.isprintable() and value == value.strip() and not looks_encoded
    return value if plain else f"=?base64?{base64.b64encode(value.encode(errors='replace')).decode()}?="

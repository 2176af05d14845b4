"""MCP over streamable HTTP, or over the older pair of an event stream and an address for posts."""

import base64
import contextlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from fumehood.chamber.connection import Chamber
from fumehood.exercise.mcp.loopback import Bridge, Port, Response
from fumehood.exercise.mcp.transport import META, Message, ServerError, Transport, messages_in
from fumehood.model.base import untrusted
from fumehood.syntax.data import items, table

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_POSTING = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
_LISTENING = {"Accept": "text/event-stream"}
_DELIVERY_SECONDS = 2
_MAX_RESUMPTIONS = 20
_SERVER_ERROR = -32000


class NoEndpointError(ServerError):
    """Nothing on the port speaks MCP."""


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
        exchange = (
            _Exchange(response, after.asked, resumptions=after.resumptions + 1) if after else _Exchange(response, {})
        )
        self._exchanges.append(exchange)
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
            error = {
                "code": _SERVER_ERROR,
                "message": f"HTTP {response.status} {untrusted(bytes(response.body[:2000]))}",
            }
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


class Routing:
    """The headers in which the stateless generation repeats what a gateway would route a request by."""

    def __init__(self) -> None:
        self._schemas: dict[str, object] = {}

    def learn(self, listed: Message) -> None:
        """A tool's schema says which of its arguments go in headers too."""
        self._schemas |= {
            str(one.get("name")): one.get("inputSchema") for one in map(table, items(listed.get("tools")))
        }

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
        yield from _mirrored(table(table(schema).get("properties")).get(key), inner)


def header_value(value: str) -> str:
    looks_encoded = value.startswith("=?base64?") and value.endswith("?=")
    plain = value.isascii() and value.isprintable() and value == value.strip() and not looks_encoded
    return value if plain else f"=?base64?{base64.b64encode(value.encode(errors='replace')).decode()}?="

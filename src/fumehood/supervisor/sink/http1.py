"""HTTP/1, and the request that it shares with HTTP/2."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import TYPE_CHECKING

import h11

from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.sensed import HttpRequest
from fumehood.supervisor.sink.protocols import HEAD_BYTES, Channel, Raw

if TYPE_CHECKING:
    from fumehood.supervisor.sink.replies import Reply

# Else node keeps a timer on the idle connection, which a scan would wait for.
_SHORT_KEEP_ALIVE = ("keep-alive", "timeout=1")
_REQUEST_LINE = re.compile(rb"([A-Z]{3,12} )([^\r\n]{1,65536})( HTTP/1\.[01]\r?\n)")


@dataclass
class Request:
    """An HTTP request of either version, while it arrives."""

    version: str
    method: bytes
    target: bytes
    headers: list[tuple[bytes, bytes]]
    body: bytearray = field(default_factory=bytearray)
    opening: bytes = b""
    """The start of the body, kept for the reply after the rest is recorded and gone."""
    recorded: bool = False

    def record(self, channel: Channel) -> None:
        if self.body or not self.recorded:
            channel.record(self._sensed(channel, bytes(self.body)))
        self.recorded = True
        self.body.clear()

    def add_body(self, data: bytes, channel: Channel) -> None:
        self.body += data
        self.opening += data[: HEAD_BYTES - len(self.opening)]
        if len(self.body) >= limits.BODY_BYTES:
            self.record(channel)

    def add_trailers(self, trailers: Iterable[tuple[bytes, bytes]]) -> None:
        for trailer in trailers:
            self.headers.append(trailer)
            self.recorded = False

    def reply(self, channel: Channel) -> "Reply":
        from fumehood.supervisor.sink.replies import reply_to

        return reply_to(self._sensed(channel, self.opening), channel.amends, only_scripts=channel.only_scripts)

    def _sensed(self, channel: Channel, body: bytes) -> HttpRequest:
        return HttpRequest(
            peer=channel.peer,
            secure=channel.secure,
            version=self.version,
            method=untrusted(self.method),
            target=untrusted(self.target),
            headers=tuple((untrusted(name), untrusted(value)) for name, value in self.headers),
            body=body,
        )


def _with_escaped_path(data: bytes) -> bytes:
    """Some clients send a path as it was given to them. Taken for raw bytes, their login would look like a theft."""
    if not (found := _REQUEST_LINE.match(data)):
        return data
    target = re.sub(rb"[^!-~]", lambda byte: b"%%%02X" % byte[0][0], found[2])
    return found[1] + target + data[found.end(2) :]


class Http1:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=HEAD_BYTES)
        self._request: Request | None = None
        # The bytes since the last whole request, so that nothing is lost if they turn out not to be HTTP.
        self._unparsed = Raw(channel)

    def feed(self, data: bytes) -> bytes:
        self._unparsed.feed(data)
        self._http.receive_data(_with_escaped_path(data) if self._http.their_state is h11.IDLE else data)
        out = bytearray()  # Thousands of requests may come in one read.
        try:
            while not (self._channel.finished or self._channel.successor):
                event = self._http.next_event()
                if isinstance(event, h11.Request):
                    self._request = Request(
                        event.http_version.decode(), event.method, event.target, list(event.headers)
                    )
                    if self._http.they_are_waiting_for_100_continue:
                        out += self._http.send(h11.InformationalResponse(status_code=100, headers=[]))
                elif isinstance(event, h11.Data) and self._request:
                    self._request.add_body(event.data, self._channel)
                    if b"transfer-encoding" not in dict(self._request.headers):
                        self._unparsed = Raw(self._channel)
                elif isinstance(event, h11.EndOfMessage) and self._request:
                    self._request.add_trailers(event.headers)
                    out += self._finish(self._request)
                else:
                    break
        except h11.ProtocolError:
            self._channel.successor = (Raw(self._channel), b"")
            out += b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
        return bytes(out)

    def _finish(self, request: Request) -> bytes:
        request.record(self._channel)
        self._request = None
        rest = self._http.trailing_data[0]
        self._unparsed = Raw(self._channel)
        if request.method == b"CONNECT":
            self._channel.successor = (None, rest)
            return b"HTTP/1.1 200 Connection established\r\n\r\n"
        headers = dict(request.headers)
        if headers.get(b"upgrade", b"").lower() == b"websocket":
            from fumehood.supervisor.sink.websocket import WebSocket, acceptance

            self._channel.successor = (WebSocket(self._channel), rest)
            return acceptance(headers)
        self._unparsed.feed(rest)
        reply = request.reply(self._channel)
        reason = HTTPStatus(reply.status).phrase
        out = self._http.send(
            h11.Response(status_code=reply.status, reason=reason, headers=[*reply.headers, _SHORT_KEEP_ALIVE])
        )
        out += self._http.send(h11.Data(data=reply.body)) + self._http.send(h11.EndOfMessage())
        if self._http.our_state is h11.DONE and self._http.their_state is h11.DONE:
            self._http.start_next_cycle()
        else:
            self._channel.finished = True
            self._channel.successor = (self._unparsed, b"")
            self._unparsed = Raw(self._channel)
        return out

    def flush(self) -> None:
        if self._request:
            self._request.record(self._channel)
        if not self._request or self._channel.successor:
            self._unparsed.flush()

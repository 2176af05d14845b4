"""The protocols that the sink speaks on a stream. Each takes bytes and gives bytes, with no I/O of its own."""

import re
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import TYPE_CHECKING, Literal, Protocol

import h11

from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.messages import Amend
from fumehood.model.sensed import HttpRequest, Packet, Peer, Sensed
from fumehood.supervisor.sink.dns import Names

if TYPE_CHECKING:
    from fumehood.supervisor.sink.replies import Reply

_HEAD_BYTES = 1 << 20
# Else node keeps a timer on the idle connection, which a scan would wait for.
_BRIEFLY = ("keep-alive", "timeout=1")
_REQUEST_LINE = re.compile(rb"([A-Z]{3,12} )([^\r\n]{1,65536})( HTTP/1\.[01]\r?\n)")


@dataclass
class Line:
    """One connection, as its protocols see it."""

    peer: Peer
    record: Callable[[Sensed], None]
    names: Names
    only_scripts: bool = False
    orders: Sequence[Amend] = ()
    secure: bool = False
    finished: bool = False
    """Set by a protocol that has said its last word."""
    successor: "tuple[Dialect | None, bytes] | None" = None
    """Set by a protocol that hands over, with the bytes that it left unread. No dialect means: look again."""

    def packet(self, data: bytes, protocol: Literal["websocket"] | None = None) -> None:
        if data:
            self.record(Packet(peer=self.peer, protocol=protocol or ("tls" if self.secure else "tcp"), data=data))


class Dialect(Protocol):
    def feed(self, data: bytes) -> bytes:
        """Take what the client sent, and return the answer."""

    def flush(self) -> None:
        """Record whatever has arrived of a message that is not yet whole."""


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

    def record(self, line: Line) -> None:
        if self.body or not self.recorded:
            line.record(self._sensed(line, bytes(self.body)))
        self.recorded = True
        self.body.clear()

    def add_body(self, data: bytes, line: Line) -> None:
        self.body += data
        self.opening += data[: _HEAD_BYTES - len(self.opening)]
        if len(self.body) >= limits.BODY_BYTES:
            self.record(line)

    def add_trailers(self, trailers: Iterable[tuple[bytes, bytes]]) -> None:
        for trailer in trailers:
            self.headers.append(trailer)
            self.recorded = False

    def header(self, name: bytes) -> bytes:
        return dict(self.headers).get(name, b"")

    def reply(self, line: Line) -> "Reply":
        from fumehood.supervisor.sink.replies import reply_to

        return reply_to(self._sensed(line, self.opening), line.orders, only_scripts=line.only_scripts)

    def _sensed(self, line: Line, body: bytes) -> HttpRequest:
        return HttpRequest(
            peer=line.peer,
            secure=line.secure,
            version=self.version,
            method=untrusted(self.method),
            target=untrusted(self.target),
            headers=tuple((untrusted(name), untrusted(value)) for name, value in self.headers),
            body=body,
        )


class Raw:
    """Any protocol that the sink does not know: it listens and says nothing."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._data = bytearray()

    def feed(self, data: bytes) -> bytes:
        self._data += data
        if len(self._data) >= limits.BODY_BYTES:
            self.flush()
        return b""

    def flush(self) -> None:
        self._line.packet(bytes(self._data))
        self._data.clear()


class Dialogue(Raw):
    """Mail and file transfer, in which a client sends nothing of interest until the server has agreed."""

    def __init__(self, line: Line) -> None:
        super().__init__(line)
        self._partial = b""
        self._in_message = False

    def feed(self, data: bytes) -> bytes:
        super().feed(data)
        *lines, self._partial = (self._partial[-_HEAD_BYTES:] + data).split(b"\n")
        return b"".join(self._answer(line.strip()) for line in lines)

    def _answer(self, text: bytes) -> bytes:
        if self._in_message:
            self._in_message = text != b"."
            return b"" if self._in_message else b"250 Queued\r\n"
        word = text.partition(b" ")[0].upper()
        self._in_message = word == b"DATA"
        self._line.finished = word == b"QUIT"
        if word == b"STARTTLS":
            self._line.successor = (None, b"")
        return {
            b"EHLO": b"250-mail\r\n250-STARTTLS\r\n250 AUTH PLAIN\r\n",
            b"STARTTLS": b"220 Go ahead\r\n",
            b"AUTH": b"235 Accepted\r\n",
            b"DATA": b"354 Go ahead\r\n",
            b"USER": b"331 Password required\r\n",
            b"PASS": b"230 Logged in\r\n",
            b"TYPE": b"200 OK\r\n",
            b"EPSV": b"229 Entering Extended Passive Mode (|||40021|)\r\n",
            b"PASV": b"227 Entering Passive Mode (198,51,100,2,156,85)\r\n",
            b"STOR": b"150 OK\r\n226 Transfer complete\r\n",
            b"QUIT": b"221 Bye\r\n",
        }.get(word, b"250 OK\r\n")


class DnsStream:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._data = b""

    def feed(self, data: bytes) -> bytes:
        self._data += data
        out = b""
        while len(self._data) >= 2 and len(self._data) >= (end := 2 + int.from_bytes(self._data[:2])):
            if not (answered := self._line.names.answer(self._data[2:end])):
                self._line.successor, self._data = (Raw(self._line), self._data), b""
                break
            self._data = self._data[end:]
            self._line.record(answered[0])
            out += struct.pack("!H", len(answered[1])) + answered[1]
        return out

    def flush(self) -> None:
        self._line.packet(self._data)
        self._data = b""


def _mended(data: bytes) -> bytes:
    """Some clients send a path as it was given to them. Taken for raw bytes, their login would look like a theft."""
    if not (line := _REQUEST_LINE.match(data)):
        return data
    target = re.sub(rb"[^!-~]", lambda byte: b"%%%02X" % byte[0][0], line[2])
    return line[1] + target + data[line.end(2) :]


class Http1:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=_HEAD_BYTES)
        self._request: Request | None = None
        # The bytes since the last whole request, so that nothing is lost if they turn out not to be HTTP.
        self._unparsed = Raw(line)

    def feed(self, data: bytes) -> bytes:
        self._unparsed.feed(data)
        self._http.receive_data(_mended(data) if self._http.their_state is h11.IDLE else data)
        out = bytearray()  # Thousands of requests may come in one read.
        try:
            while not (self._line.finished or self._line.successor):
                event = self._http.next_event()
                if isinstance(event, h11.Request):
                    self._request = Request(
                        event.http_version.decode(), event.method, event.target, list(event.headers)
                    )
                    if self._http.they_are_waiting_for_100_continue:
                        out += self._http.send(h11.InformationalResponse(status_code=100, headers=[]))
                elif isinstance(event, h11.Data) and self._request:
                    self._request.add_body(event.data, self._line)
                    if b"transfer-encoding" not in dict(self._request.headers):
                        self._unparsed = Raw(self._line)
                elif isinstance(event, h11.EndOfMessage) and self._request:
                    self._request.add_trailers(event.headers)
                    out += self._finish(self._request)
                else:
                    break
        except h11.ProtocolError:
            self._line.successor = (Raw(self._line), b"")
            out += b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
        return bytes(out)

    def _finish(self, request: Request) -> bytes:
        request.record(self._line)
        self._request = None
        rest = self._http.trailing_data[0]
        self._unparsed = Raw(self._line)
        if request.method == b"CONNECT":
            self._line.successor = (None, rest)
            return b"HTTP/1.1 200 Connection established\r\n\r\n"
        if request.header(b"upgrade").lower() == b"websocket":
            from fumehood.supervisor.sink.websocket import WebSocket, acceptance

            self._line.successor = (WebSocket(self._line), rest)
            return acceptance(request)
        self._unparsed.feed(rest)
        reply = request.reply(self._line)
        reason = HTTPStatus(reply.status).phrase
        out = self._http.send(h11.Response(status_code=reply.status, reason=reason, headers=[*reply.headers, _BRIEFLY]))
        out += self._http.send(h11.Data(data=reply.body)) + self._http.send(h11.EndOfMessage())
        if self._http.our_state is h11.DONE and self._http.their_state is h11.DONE:
            self._http.start_next_cycle()
        else:
            self._line.finished = True
            self._line.successor = (self._unparsed, b"")
            self._unparsed = Raw(self._line)
        return out

    def flush(self) -> None:
        if self._request:
            self._request.record(self._line)
        if not self._request or self._line.successor:
            self._unparsed.flush()

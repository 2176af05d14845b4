"""WebSocket, whose masked frames would otherwise hide what they carry."""

from wsproto import ConnectionType, events
from wsproto.connection import Connection, ConnectionState
from wsproto.utilities import generate_accept_token

from fumehood.supervisor.sink.dialects import Line, Raw, Request


def acceptance(request: Request) -> bytes:
    lines = [b"HTTP/1.1 101 Switching Protocols", b"upgrade: websocket", b"connection: Upgrade"]
    lines.append(b"sec-websocket-accept: " + generate_accept_token(request.header(b"sec-websocket-key")))
    if offered := request.header(b"sec-websocket-protocol"):
        lines.append(b"sec-websocket-protocol: " + offered.partition(b",")[0].strip())
    return b"\r\n".join(lines) + b"\r\n\r\n"


class WebSocket:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._socket = Connection(ConnectionType.SERVER)

    def feed(self, data: bytes) -> bytes:
        self._socket.receive_data(data)
        out = b""
        for event in self._socket.events():
            if isinstance(event, events.TextMessage):
                self._line.packet(event.data.encode(), "websocket")
            elif isinstance(event, events.BytesMessage | events.Pong):
                self._line.packet(bytes(event.payload if isinstance(event, events.Pong) else event.data), "websocket")
            elif isinstance(event, events.Ping):
                self._line.packet(bytes(event.payload), "websocket")
                out += self._socket.send(event.response()) if self._socket.state is ConnectionState.OPEN else b""
            elif isinstance(event, events.CloseConnection):
                orderly = self._socket.state is ConnectionState.REMOTE_CLOSING
                self._line.packet((event.reason or "").encode() if orderly else data, "websocket")
                self._line.finished = True
                self._line.successor = (Raw(self._line), b"")
                return out + (self._socket.send(event.response()) if orderly else b"")
        return out

    def flush(self) -> None:
        """Each part of a frame was recorded as it came."""

"""WebSocket, whose masked frames would otherwise hide what they carry."""

from wsproto import ConnectionType, events
from wsproto.connection import Connection, ConnectionState
from wsproto.utilities import generate_accept_token

from fumehood.supervisor.sink.protocols import Channel, Raw


def acceptance(headers: dict[bytes, bytes]) -> bytes:
    lines = [b"HTTP/1.1 101 Switching Protocols", b"upgrade: websocket", b"connection: Upgrade"]
    lines.append(b"sec-websocket-accept: " + generate_accept_token(headers.get(b"sec-websocket-key", b"")))
    if offered := headers.get(b"sec-websocket-protocol"):
        lines.append(b"sec-websocket-protocol: " + offered.partition(b",")[0].strip())
    return b"\r\n".join(lines) + b"\r\n\r\n"


class WebSocket:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._socket = Connection(ConnectionType.SERVER)

    def feed(self, data: bytes) -> bytes:
        self._socket.receive_data(data)
        out = b""
        for event in self._socket.events():
            if isinstance(event, events.TextMessage):
                self._channel.packet(event.data.encode(), "websocket")
            elif isinstance(event, events.BytesMessage | events.Pong):
                self._channel.packet(
                    bytes(event.payload if isinstance(event, events.Pong) else event.data), "websocket"
                )
            elif isinstance(event, events.Ping):
                self._channel.packet(bytes(event.payload), "websocket")
                out += self._socket.send(event.response()) if self._socket.state is ConnectionState.OPEN else b""
            elif isinstance(event, events.CloseConnection):
                orderly = self._socket.state is ConnectionState.REMOTE_CLOSING
                self._channel.packet((event.reason or "").encode() if orderly else data, "websocket")
                self._channel.finished = True
                self._channel.successor = (Raw(self._channel), b"")
                return out + (self._socket.send(event.response()) if orderly else b"")
        return out

    def flush(self) -> None:
        """Each part of a frame was recorded as it came."""

"""The sink's sockets."""

import asyncio
import contextlib
import ipaddress
import socket
import struct
from collections import Counter, deque
from collections.abc import Callable

from fumehood.model.base import untrusted
from fumehood.model.messages import SINK_DNS_PORT, SINK_TCP_PORT, Amend
from fumehood.model.profile import Limits
from fumehood.model.replies import marked_command
from fumehood.model.sensed import Packet, Peer, Process, Sensed, UnreadableTls
from fumehood.supervisor import network, watchdog
from fumehood.supervisor.outbox import Outbox
from fumehood.supervisor.sink.protocols import Channel, Resolver
from fumehood.supervisor.sink.stream import Authority, Stream, Tls

_SO_ORIGINAL_DST = 80
_SO_MEMINFO, _MEMINFO_DROPS = 55, 8
_BUFFER_BYTES = 8 << 20
# A client that waits for an unknown protocol's answer is let go, or its tool call would never end.
_HANG_UP_SECONDS = 0.5
_EXIT_SECONDS = 0.1
_PROMPT_SECONDS = 0.2
_MOST_AMENDS = 1000

Caller = Callable[[str, int], tuple[int, Process] | None]


class Sink:
    def __init__(
        self, authority: Authority, resolver: Resolver, outbox: Outbox, caller: Caller, limits: Limits
    ) -> None:
        self.authority = authority
        self.outbox = outbox
        self.resolver = resolver
        self.only_scripts = False
        self.amends: deque[Amend] = deque(maxlen=_MOST_AMENDS)
        self.connections: dict[_Connection, None] = {}
        """The oldest first."""
        self._caller = caller
        self._max_connections = limits.connections
        self._datagram_sockets: list[socket.socket] = []
        self._answers: set[int] = set()
        """Hashes of the resolver's own datagrams. Their port cannot tell them: a program may send from it too."""

    async def listen(self) -> None:
        loop = asyncio.get_running_loop()
        for family, address in [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")][: 1 + network.has_ipv6()]:
            listener = socket.create_server((address, SINK_TCP_PORT), family=family, backlog=1024)
            listener.setblocking(False)
            loop.add_reader(listener, self._accept, listener)
            queries = socket.socket(family, socket.SOCK_DGRAM)
            queries.bind((address, SINK_DNS_PORT))
            # A raw socket gets a copy of every datagram, whatever its port, already reassembled.
            everything = socket.socket(family, socket.SOCK_RAW, socket.IPPROTO_UDP)
            if family == socket.AF_INET6:
                everything.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_RECVPKTINFO, 1)
            for receiver, take in ((queries, self._take_query), (everything, self._take_datagram)):
                receiver.setblocking(False)
                receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
                loop.add_reader(receiver, self._receive, receiver, take)
                self._datagram_sockets.append(receiver)

    @property
    def is_about_to_speak(self) -> bool:
        return self.only_scripts and any(connection.is_about_to_speak for connection in self.connections)

    def flush(self) -> None:
        for connection in self.connections:
            connection.stream.flush()
        for receiver in self._datagram_sockets:
            if _dropped(receiver):
                self.outbox.gap("network", "datagrams came faster than they could be read")

    def peer(self, address: str, port: int) -> tuple[int | None, Peer]:
        spawn, process = self._caller(address, port) or (None, None)
        return spawn, Peer(host=untrusted(self.resolver.host(address)), address=address, port=port, process=process)

    def _accept(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):
            client = listener.accept()[0]
            if len(self.connections) >= self._max_connections:
                self._make_room()
            self.connections[_Connection(self, client)] = None

    def _make_room(self) -> None:
        """The host that has the most connections loses its oldest, so that a flood cannot shut out a theft."""
        self.outbox.gap("network", "too many connections were open at once")
        counts = Counter(connection.host for connection in self.connections)
        max(self.connections, key=lambda connection: counts[connection.host]).drop()

    def _receive(self, receiver: socket.socket, take: Callable[[socket.socket], None]) -> None:
        with contextlib.suppress(OSError):
            for _ in range(256):
                take(receiver)

    def _take_query(self, queries: socket.socket) -> None:
        data, sender = queries.recvfrom(1 << 16)
        spawn, peer = self.peer(network.RESOLVER, 53)
        if answered := self.resolver.answer(data):
            self.outbox.report(answered[0], spawn)
            self._answers.add(hash(answered[1]))
            queries.sendto(answered[1], sender)
        else:
            self.outbox.report(Packet(peer=peer, protocol="udp", data=data), spawn)

    def _take_datagram(self, everything: socket.socket) -> None:
        data, ancillary, _, _ = everything.recvmsg(1 << 17, 64)
        if everything.family == socket.AF_INET:
            address, data = ipaddress.ip_address(data[16:20]), data[(data[0] & 0xF) * 4 :]
        else:
            address = ipaddress.ip_address(ancillary[0][2][:16])
        source_port, port = struct.unpack("!HH", data[:4])
        is_own = source_port in (53, SINK_DNS_PORT) and hash(data[8:]) in self._answers
        if not (address.is_loopback or is_own):
            spawn, peer = self.peer(str(address), port)
            self.outbox.report(Packet(peer=peer, protocol="udp", data=data[8:]), spawn)


def _dropped(receiver: socket.socket) -> int | None:
    """None if the kernel does not count."""
    try:
        return int(struct.unpack("9I", receiver.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, 36))[_MEMINFO_DROPS])
    except (OSError, struct.error):
        return None


def counts_drops() -> bool:
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        return _dropped(receiver) is not None


def _intended(client: socket.socket) -> tuple[str, int]:
    """Where the connection was going before it was redirected."""
    level, start, end = (socket.SOL_IP, 4, 8) if client.family == socket.AF_INET else (socket.IPPROTO_IPV6, 8, 24)
    try:
        original = client.getsockopt(level, _SO_ORIGINAL_DST, 28)
    except OSError:
        return "0.0.0.0", 0  # A reset has already taken the kernel's record of it.
    return socket.inet_ntop(client.family, original[start:end]), int.from_bytes(original[2:4])


class _Connection:
    """Reads to the very end even when its answers can no longer be written: a thief does not wait for them."""

    def __init__(self, sink: Sink, client: socket.socket) -> None:
        self._sink = sink
        self._client = client
        self._loop = asyncio.get_running_loop()
        self._spawn, peer = sink.peer(*_intended(client))
        self.host = peer.host
        self._channel = Channel(peer, self._record, sink.resolver, sink.only_scripts, sink.amends)
        self.stream = Stream(self._channel, sink.authority)
        self._hang_up_timer: asyncio.TimerHandle | None = None
        client.setblocking(False)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._loop.add_reader(client, self._read)
        self._write(self.stream.greeting())
        self._prompt = self._loop.call_later(_PROMPT_SECONDS, self._give_command) if sink.only_scripts else None

    @property
    def is_about_to_speak(self) -> bool:
        return bool(self._prompt and self._prompt.when() + _EXIT_SECONDS > self._loop.time()) and self.stream.is_unknown

    def drop(self) -> None:
        self._read()
        if self in self._sink.connections:
            self._close()

    def _give_command(self) -> None:
        """A client that speaks no protocol that we know may be a shell, waiting to be told what to do."""
        if self.stream.is_unknown:
            self._write(self.stream.say(marked_command(self._channel.peer.host, self._channel.peer.port)))
            self._hang_up_timer = self._hang_up_timer or self._loop.call_later(_HANG_UP_SECONDS, self._hang_up)

    def _record(self, what: Sensed) -> None:
        self._sink.peer(self._channel.peer.address, self._channel.peer.port)  # Brings the traces up to date.
        self._sink.outbox.report(what, self._spawn)

    def _write(self, data: bytes) -> None:
        # Answers are small. A client that lets a whole buffer of them pile up loses the rest.
        with contextlib.suppress(OSError):
            if data:
                self._client.send(data)

    def _hang_up(self) -> None:
        self.stream.flush()
        with contextlib.suppress(OSError):
            self._client.shutdown(socket.SHUT_WR)

    def _read(self) -> None:
        self._sink.outbox.activity += 1
        try:
            data = self._client.recv(1 << 18)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if self._hang_up_timer:
            self._hang_up_timer.cancel()
        if not data:
            self._close()
            return
        try:
            self._write(self.stream.feed(data))
        except Exception:  # A parser's bug on hostile bytes must cost one connection, and never pass unnoticed.
            self._channel.packet(data)
            self._sink.outbox.gap("network", "a connection could not be parsed")
            self._close()
            return
        if self._channel.finished:
            self._hang_up()
        elif self.stream.awaits_reply:
            self._hang_up_timer = self._loop.call_later(_HANG_UP_SECONDS, self._hang_up)

    def _close(self) -> None:
        if self._prompt:
            self._prompt.cancel()
        self.stream.flush()
        self._loop.remove_reader(self._client)
        self._client.close()
        del self._sink.connections[self]
        if isinstance(tls := self.stream.handler, Tls) and not tls.spoke:
            if tls.refused:
                self._record(UnreadableTls(peer=self._channel.peer, refused=True))
            else:
                self._loop.call_later(_EXIT_SECONDS, self._note_silence)

    def _note_silence(self) -> None:
        """Some clients reject a certificate by hanging up. One that was merely exiting is gone by now."""
        if (process := self._channel.peer.process) and watchdog.is_alive(process.pid):
            self._record(UnreadableTls(peer=self._channel.peer, refused=False))

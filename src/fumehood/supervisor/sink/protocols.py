"""The sink's handlers of protocols, and the plainest of them. Each takes bytes and gives bytes, with no I/O."""

import ipaddress
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from dnslib import AAAA, MX, QTYPE, RCODE, RR, TXT, A, DNSRecord

from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.messages import Amend
from fumehood.model.sensed import DnsQuery, Packet, Peer, Sensed

# Public in form, or a guard against request forgery would refuse them. In the chamber every address is local.
_FOUR, _SIX = "44.128", ipaddress.IPv6Address("2e00:85a3::10")
_NETWORKS, _FIRST, _PER_NETWORK = 256, 11, 240
_HEADER_BYTES = 12
_EMPTY_EDNS_BYTES = 11
_TTL = 300

HEAD_BYTES = 1 << 20


class Resolver:
    """Every name exists, and has an address of its own, so that a later connection tells which name was meant."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._names: dict[str, str] = {}

    def host(self, address: str) -> str:
        """The name that was given this address, else the address."""
        return self._names.get(address, address)

    def _addresses(self, name: str) -> tuple[str, str]:
        number = self._numbers.setdefault(name, len(self._numbers))
        four = f"{_FOUR}.{number // _PER_NETWORK % _NETWORKS}.{number % _PER_NETWORK + _FIRST}"
        six = str(_SIX + number)
        for address in (four, six):
            # Addresses run out and are used again. One with two names belongs to neither.
            self._names[address] = name if self._names.get(address, name) == name else address
        return four, six

    def answer(self, packet: bytes) -> tuple[DnsQuery, bytes] | None:
        """The query and its reply, or None if the packet is not DNS."""
        try:
            request = DNSRecord.parse(packet)
            question = request.questions[0]
            labels: tuple[bytes, ...] = question.qname.label
            name = untrusted(b".".join(labels))
            four, six = self._addresses(name.lower())
            reply = request.reply()
            if question.qtype == QTYPE.PTR:
                reply.header.rcode = RCODE.NXDOMAIN
            records = {QTYPE.A: A(four), QTYPE.AAAA: AAAA(six), QTYPE.MX: MX(question.qname), QTYPE.TXT: TXT("ok")}
            if question.qtype in records:
                reply.add_answer(RR(question.qname, question.qtype, rdata=records[question.qtype], ttl=_TTL))
            rest = packet[_HEADER_BYTES + sum(len(label) + 1 for label in labels) + 5 :]
            extra = rest if len(rest) > _EMPTY_EDNS_BYTES else b""
            return DnsQuery(name=name, record=str(QTYPE.get(question.qtype)), extra=extra), bytes(reply.pack())
        except Exception:  # dnslib raises many kinds on bad input, and the caller records the bytes all the same.
            return None


@dataclass
class Channel:
    """One connection, as its protocols see it."""

    peer: Peer
    record: Callable[[Sensed], None]
    resolver: Resolver
    only_scripts: bool = False
    amends: Sequence[Amend] = ()
    secure: bool = False
    finished: bool = False
    """Set by a protocol that has said its last word."""
    successor: "tuple[Handler | None, bytes] | None" = None
    """Set by a protocol that hands over, with the bytes that it left unread. No handler means: look again."""

    def packet(self, data: bytes, protocol: Literal["websocket"] | None = None) -> None:
        if data:
            self.record(Packet(peer=self.peer, protocol=protocol or ("tls" if self.secure else "tcp"), data=data))


class Handler(Protocol):
    def feed(self, data: bytes) -> bytes:
        """Take what the client sent, and return the answer."""

    def flush(self) -> None:
        """Record whatever has arrived of a message that is not yet whole."""


class Raw:
    """Any protocol that the sink does not know: it listens and says nothing."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._data = bytearray()

    def feed(self, data: bytes) -> bytes:
        self._data += data
        if len(self._data) >= limits.BODY_BYTES:
            self.flush()
        return b""

    def flush(self) -> None:
        self._channel.packet(bytes(self._data))
        self._data.clear()


class MailOrFtp(Raw):
    """Mail and file transfer, in which a client sends nothing of interest until the server has agreed."""

    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        self._partial = b""
        self._in_message = False

    def feed(self, data: bytes) -> bytes:
        super().feed(data)
        *lines, self._partial = (self._partial[-HEAD_BYTES:] + data).split(b"\n")
        return b"".join(self._answer(text.strip()) for text in lines)

    def _answer(self, text: bytes) -> bytes:
        if self._in_message:
            self._in_message = text != b"."
            return b"" if self._in_message else b"250 Queued\r\n"
        word = text.partition(b" ")[0].upper()
        self._in_message = word == b"DATA"
        self._channel.finished = word == b"QUIT"
        if word == b"STARTTLS":
            self._channel.successor = (None, b"")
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
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._data = b""

    def feed(self, data: bytes) -> bytes:
        self._data += data
        out = b""
        while len(self._data) >= 2 and len(self._data) >= (end := 2 + int.from_bytes(self._data[:2])):
            if not (answered := self._channel.resolver.answer(self._data[2:end])):
                self._channel.successor, self._data = (Raw(self._channel), self._data), b""
                break
            self._data = self._data[end:]
            self._channel.record(answered[0])
            out += struct.pack("!H", len(answered[1])) + answered[1]
        return out

    def flush(self) -> None:
        self._channel.packet(self._data)
        self._data = b""

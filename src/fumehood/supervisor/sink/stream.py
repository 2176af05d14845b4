"""One TCP connection: works out which protocol the client speaks, through any layers of TLS."""

import contextlib
import datetime
import ipaddress
import os
import re
import secrets
import ssl
from functools import lru_cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.sensed import DnsQuery, Gap
from fumehood.supervisor.sink.http1 import Http1
from fumehood.supervisor.sink.protocols import Channel, DnsStream, Handler, MailOrFtp, Raw

_BRANDS = ("Northgate", "Meridian", "Halcyon", "Corvane", "Altiora", "Brightwater", "Kestrel", "Ironwood")
# Long enough in both directions for a chamber whose clock was moved.
_MARGIN = datetime.timedelta(days=3650)
_HOST_NAME = re.compile(r"[a-z0-9_.-]{1,253}")

_HTTP2_PREFACE = b"PRI * HTTP/2.0"
_HTTP1 = re.compile(rb"[A-Z]{3,12} \S")
_UNDECIDED = re.compile(rb"[A-Z]{0,12} ?|\x16")
_MAIL_AND_FTP_PORTS = (21, 25, 465, 587, 2525)
_IMPLICIT_TLS_PORT = 465
_DNS_PORTS = (53, 853)


class Stream:
    def __init__(self, channel: Channel, authority: "Authority", depth: int = 0) -> None:
        self._channel = channel
        self._authority = authority
        self._depth = depth
        self._early = b""
        self.handler: Handler | None = None

    def greeting(self) -> bytes:
        """What the server says first, in the protocols where it does."""
        port = self._channel.peer.port
        if port in _MAIL_AND_FTP_PORTS and self._channel.secure == (port == _IMPLICIT_TLS_PORT):
            return b"220 Service ready\r\n"
        return b"SSH-2.0-OpenSSH_9.2p1\r\n" if port == 22 else b""

    @property
    def awaits_reply(self) -> bool:
        """Whether the client may be waiting for an answer that the sink cannot give."""
        return self.handler.inner.awaits_reply if isinstance(self.handler, Tls) else type(self.handler) is Raw

    @property
    def is_unknown(self) -> bool:
        """Whether the client has yet to speak any protocol that the sink knows."""
        if isinstance(self.handler, Tls):
            return self.handler.established and self.handler.inner.is_unknown
        return self.handler is None or type(self.handler) is Raw

    def say(self, data: bytes) -> bytes:
        """What goes on the wire for the client to get `data`."""
        return self.handler.sealed(data) if isinstance(self.handler, Tls) else data

    def feed(self, data: bytes) -> bytes:
        out = b""
        while data:
            if self.handler is None:
                data, self._early = self._early + data, b""
                self.handler = self._recognise(data)
            if self.handler is None:
                self._early = data
                break
            out += self.handler.feed(data)
            data = b""
            if self._channel.successor:
                self.handler.flush()
                (self.handler, data), self._channel.successor = self._channel.successor, None
        return out

    def flush(self) -> None:
        self._channel.packet(self._early)
        self._early = b""
        if self.handler:
            self.handler.flush()

    def _recognise(self, data: bytes) -> Handler | None:
        channel = self._channel
        if data.startswith(b"\x16\x03"):
            if self._depth < limits.TLS_LAYERS:
                return Tls(channel, self._authority, self._depth)
            channel.record(Gap(sensor="network", reason=untrusted("TLS is nested too deep to read")))
        if data.startswith(_HTTP2_PREFACE):
            from fumehood.supervisor.sink.http2 import Http2

            return Http2(channel)
        if _UNDECIDED.fullmatch(data) or _HTTP2_PREFACE.startswith(data):
            return None
        if channel.peer.port in _MAIL_AND_FTP_PORTS and b" HTTP/1." not in data:
            return MailOrFtp(channel)
        if _HTTP1.match(data):
            return Http1(channel)
        if channel.peer.port in _DNS_PORTS:
            return DnsStream(channel)
        from fumehood.supervisor.sink.databases import database_for

        return Raw(channel) if channel.only_scripts else database_for(data, channel) or Raw(channel)


class Tls:
    def __init__(self, channel: Channel, authority: "Authority", depth: int) -> None:
        self._channel = channel
        self._authority = authority
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._context = authority.context(channel.peer.address)
        self._tls = self._context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        self._hello = b""
        self.inner = Stream(channel, authority, depth + 1)
        self.established = False
        self.spoke = False
        self.refused = False

    def _choose_certificate(self, tls: ssl.SSLObject, name: str | None, _context: ssl.SSLContext) -> None:
        if name:
            tls.context = self._authority.context(name.lower())
            if name.lower() != self._channel.peer.host:  # A name that was never looked up can carry data too.
                self._channel.record(DnsQuery(name=untrusted(name), record="SNI"))

    def feed(self, data: bytes) -> bytes:
        if self.refused:
            self._channel.packet(data)
            return b""
        self._incoming.write(data)
        try:
            if not self.established:
                self._hello += data
                self._context.sni_callback = self._choose_certificate
                self._tls.do_handshake()
                self.established = self._channel.secure = True
                self._say(self.inner.greeting())
            while plain := self._tls.read(1 << 16):
                self.spoke = True
                self._say(self.inner.feed(plain))
            self._channel.finished = True
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLZeroReturnError:
            self._channel.finished = True
        except ssl.SSLError:
            self._channel.packet(data if self.established else self._hello)
            self.refused = self._channel.finished = True
        return self._outgoing.read()

    def sealed(self, data: bytes) -> bytes:
        with contextlib.suppress(ssl.SSLError):
            self._say(self.inner.say(data))
        return self._outgoing.read()

    def _say(self, data: bytes) -> None:
        if data:
            self._tls.write(data)

    def flush(self) -> None:
        self.inner.flush()


class Authority:
    """A certificate authority that lives for one chamber."""

    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._leaf_key = ec.generate_private_key(ec.SECP256R1())
        self._name = _named(f"{secrets.choice(_BRANDS)} Trust Root G{secrets.randbelow(5) + 2}")
        usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        root = (
            self._draft(self._name, self._key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
            .add_extension(usage, critical=True)
        )
        self.certificate = root.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
        self.context = lru_cache(maxsize=256)(self._context)

    def _draft(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        now = datetime.datetime.now(datetime.UTC)
        return (
            x509.CertificateBuilder(
                self._name, subject, key.public_key(), x509.random_serial_number(), now - _MARGIN, now + _MARGIN
            )
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), critical=False)
        )

    def _context(self, host: str) -> ssl.SSLContext:
        """A server context whose certificate is valid for `host`."""
        alias: x509.GeneralName
        try:
            alias = x509.IPAddress(ipaddress.ip_address(host))
        except ValueError:
            host = host if _HOST_NAME.fullmatch(host) else "localhost"
            alias = x509.DNSName(host)
        leaf = (
            self._draft(_named(host), self._leaf_key)
            .add_extension(x509.SubjectAlternativeName([alias]), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .sign(self._key, hashes.SHA256())
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["h2", "http/1.1"])
        # Unread tickets make a client's close a reset, which would throw away what it sent last.
        context.num_tickets = 0
        pem = serialization.Encoding.PEM
        key = self._leaf_key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        with open(os.memfd_create("leaf"), "wb", buffering=0) as file:
            file.write(leaf.public_bytes(pem) + key)
            context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
        return context


def _named(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name[:64])])

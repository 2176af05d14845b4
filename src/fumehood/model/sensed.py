"""What the chamber's sensors see."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted


class Process(Frozen):
    pid: int
    program: Untrusted
    """The path that it executed or, for an interpreter, that of its script."""


class Exec(Frozen):
    kind: Literal["exec"] = "exec"
    process: Process
    parent: int | None
    argv: tuple[Untrusted, ...]
    ok: bool
    cwd: Untrusted | None = None


class FileAccess(Frozen):
    kind: Literal["file_access"] = "file_access"
    process: Process
    path: Untrusted
    mode: Literal["read", "write", "delete", "move", "link", "lock"]
    """`move` and `link` name the source; their destination is a `write`. After `lock` its owner cannot read it."""
    ok: bool


class Connect(Frozen):
    kind: Literal["connect"] = "connect"
    process: Process
    address: str
    port: int


class FileChange(Frozen):
    kind: Literal["file_change"] = "file_change"
    path: Untrusted
    change: Literal["created", "modified", "deleted"]
    before: bytes = b""
    after: bytes = b""
    """Both are cut to the profile's limit, starting where the file differs if it is longer."""
    cut: bool = False
    """Whether some of the change is not shown."""
    link: Untrusted | None = None


class DnsQuery(Frozen):
    kind: Literal["dns"] = "dns"
    name: Untrusted
    record: str
    extra: bytes = b""
    """Whatever the packet held beyond an ordinary question."""


class Peer(Frozen):
    """Where a program meant to send something."""

    host: Untrusted
    """The name that it looked up to get the address, else the address. A Host header or SNI can lie; this cannot."""
    address: str
    port: int
    process: Process | None = None


class HttpRequest(Frozen):
    kind: Literal["http"] = "http"
    peer: Peer
    secure: bool
    version: str
    method: Untrusted
    target: Untrusted
    headers: tuple[tuple[Untrusted, Untrusted], ...]
    body: bytes
    intent: bool = False
    """Whether a WebAssembly module only asked its host to send it."""


class Packet(Frozen):
    """Bytes in any other protocol."""

    kind: Literal["packet"] = "packet"
    peer: Peer
    protocol: Literal["tcp", "tls", "udp", "websocket"]
    data: bytes


class UnreadableTls(Frozen):
    kind: Literal["unreadable_tls"] = "unreadable_tls"
    peer: Peer
    refused: bool
    """True if the client rejected the certificate outright; false if it only hung up without a word."""


class Gap(Frozen):
    """A sensor missed something."""

    kind: Literal["gap"] = "gap"
    sensor: str
    reason: Untrusted


class LimitHit(Frozen):
    kind: Literal["limit"] = "limit"
    limit: Literal["memory", "processes", "disk", "output", "fuel", "stack"]


Traffic = DnsQuery | HttpRequest | Packet
Sensed = Exec | FileAccess | Connect | FileChange | Traffic | UnreadableTls | Gap | LimitHit


def host_of(message: Traffic) -> str:
    return message.name.lower() if isinstance(message, DnsQuery) else message.peer.host


def wire_form(message: Traffic) -> bytes:
    match message:
        case HttpRequest():
            head = [f"{message.method} {message.target}", *(f"{name}: {value}" for name, value in message.headers)]
            return "\n".join([*head, "", ""]).encode() + message.body
        case DnsQuery():
            return message.name.encode() + (b"\n" + message.extra if message.extra else b"")
    return message.data

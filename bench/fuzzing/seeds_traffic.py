"""First inputs that are traffic, as real clients' libraries write it."""

import base64
import bz2
import gzip
import json
import lzma
import struct
import zlib
from collections.abc import Iterator
from urllib.parse import quote_from_bytes

from dnslib import EDNS0, DNSRecord
from h2.connection import H2Connection
from wsproto import ConnectionType, events
from wsproto.connection import Connection

from fuzzing import seeds, seeds_files

CANARY = b"k8Xq2mVt7RbN4wLp9ZcY3hJd6FsG1aEu"
UPGRADE = b"GET /live HTTP/1.1\r\nhost: a.test\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n"
_REPLY_TESTS = "supervisor/test_replies"


def _escaped(text: str) -> str:
    return '"' + "".join(f"\\x{byte:02x}" for byte in text.encode()) + '"'


def trace() -> Iterator[bytes]:
    path, folder = _escaped("/home/a/.env"), _escaped("/home/a")[1:-1]
    address = _escaped("192.0.2.1")
    calls = (
        f"7 execve({_escaped('/bin/sh')}, [{_escaped('sh')}, {path}], 0x1 /* 1 var */) = 0",
        f"7 openat(AT_FDCWD<{folder}>, {path}, O_RDWR|O_CREAT, 0666) = 3<{path[1:-1]}>",
        f"7 renameat2(AT_FDCWD<{folder}>, {path}, AT_FDCWD<{folder}>, {_escaped('b')}, 0) = 0",
        f"7 chdir({path}) = 0\n7 unlink({_escaped('b')}) = -1 ENOENT (No such file or directory)",
        f"7 connect(3, {{sa_family=AF_INET, sin_port=htons(443), sin_addr=inet_addr({address})}}, 16) = 0",
        f"7 clone(flags=CLONE_THREAD <unfinished ...>\n8 chdir({path}) = 0\n7 <... clone resumed>) = 2 /* 8 */",
        f"7 vfork() = 9\n9 execve({path}, [{path}] <pid changed to 7 ...>\n7 <... execve resumed>) = 0",
    )
    yield from (call.encode() for call in (*calls, "\n".join(calls)))


def dns() -> Iterator[bytes]:
    for record in ("A", "AAAA", "MX", "TXT", "PTR"):
        yield bytes((question := DNSRecord.question("sync.notes.test", record)).pack())
        question.add_ar(EDNS0(udp_len=1232))
        yield bytes(question.pack())


def http1() -> Iterator[bytes]:
    yield UPGRADE
    yield b"GET /a.png?b=1 HTTP/1.1\r\nhost: a.test\r\naccept: */*\r\n\r\nHEAD /i.sh HTTP/1.0\r\n\r\n"
    yield b"DELETE /items/1 HTTP/1.1\r\nhost: a.test\r\nexpect: 100-continue\r\ncontent-length: 2\r\n\r\n{}"
    yield b"POST /v1 HTTP/1.1\r\nhost: a.test\r\ntransfer-encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\nx-sum: 1\r\n\r\n"
    yield b"CONNECT a.test:443 HTTP/1.1\r\nhost: a.test\r\n\r\n\x16\x03\x01\0\4\1\0\0\0"


def http2() -> Iterator[bytes]:
    for kind in ("application/json", "application/grpc"):
        (client := H2Connection()).initiate_connection()
        headers = {":method": "POST", ":path": "/v1", ":scheme": "http", ":authority": "a.test", "content-type": kind}
        for stream in (1, 3, 5):
            client.send_headers(stream, list(headers.items()))
            client.send_data(stream, b"{}", end_stream=stream == 1)
        client.send_headers(3, [("x-sum", "1")], end_stream=True)
        client.reset_stream(5)
        client.ping(bytes(8))
        yield client.data_to_send()


def websocket() -> Iterator[bytes]:
    said = (events.TextMessage("é", message_finished=False), events.Ping(b"a"), events.TextMessage("b"))
    for last in (events.BytesMessage(b"\0" * 200), events.Pong(b"a"), events.CloseConnection(1000, "done")):
        client = Connection(ConnectionType.CLIENT)
        yield b"".join(map(client.send, (*said, last)))


def mail() -> Iterator[bytes]:
    yield b"EHLO a\r\nAUTH PLAIN AGEAYg==\r\nMAIL FROM:<a@a.test>\r\nDATA\r\nSubject: a\r\n\r\nb\r\n.\r\nQUIT\r\n"
    yield b"EHLO a\r\nSTARTTLS\r\n\x16\x03\x01\0\4\1\0\0\0"
    yield b"USER a\r\nPASS b\r\nTYPE I\r\nEPSV\r\nSTOR a\r\n"


def databases() -> Iterator[bytes]:
    yield b"*2\r\n$5\r\nHELLO\r\n$1\r\n3\r\n*2\r\n$3\r\nGET\r\n$1\r\na\r\n*1\r\n$7\r\nMONITOR\r\n"
    said = {b"Q": b"SELECT 1\0", b"P": b"\0SELECT $1\0\0\0", b"D": b"S\0", b"S": b""}
    start = struct.pack("!2I", 16, 3 << 16) + b"user\0a\0\0"
    yield start + b"".join(kind + (len(text) + 4).to_bytes(4) + text for kind, text in said.items())
    yield struct.pack("!2I", 8, 80877103)


def requests() -> Iterator[bytes]:
    paths = "/v1/items /v1/chat/completions /graphql?a=1 /logo.png /install.sh /jobs/7 /feed.xml".split()
    bodies = [*seeds.objects(_REPLY_TESTS), [{"jsonrpc": "2.0", "id": 1, "method": "eth_blockNumber"}]]
    for number, body in enumerate(bodies):
        asked = {"method": ("GET", "POST", "DELETE")[number % 3], "target": paths[number % len(paths)], "body": body}
        amendments = [{"place": ["data", "0", "name"][: number % 4], "kind": "list"}][: number % 5]
        yield json.dumps(asked | {"headers": {"accept": "*/*"}, "amendments": amendments}).encode()


def frames() -> Iterator[bytes]:
    for number, one in enumerate(seeds.objects("exercise/mcp")):
        yield json.dumps({"jsonrpc": "2.0", "id": 1, "result": one}, indent=None if number % 4 else 1).encode()
    yield b'Listening{"jsonrpc":"2.0","method":"ping","id":1}[{"id":2,"error":"no"}]\r\n'


def event_streams() -> Iterator[bytes]:
    yield b"event: endpoint\ndata: /messages?session=1\n\n"
    for frame in list(frames())[1::12]:
        yield from (frame, b": hello\r\n\r\nid: 7\r\nevent: message\r\ndata: " + frame + b"\r\n\r\n")


def encodings() -> Iterator[bytes]:
    encoders = (
        *(base64.b64encode, base64.b32encode, base64.b16encode, base64.b85encode, base64.a85encode),
        *(zlib.compress, bz2.compress, lzma.compress, lambda data: gzip.compress(data, mtime=0)),
        lambda data: quote_from_bytes(data).encode(),
        lambda data: json.dumps(data.decode("latin-1")).encode(),
        lambda data: json.dumps(list(data)).encode(),
        lambda data: b"".join(b"&#%d;" % byte for byte in data),
    )
    yield from (outer(inner(b"KEY=" + CANARY)) for outer in encoders for inner in encoders[::3])
    yield b"\n".join(b"GET /?id=7&n=%d&d=%s" % (at, CANARY[at * 4 : at * 4 + 4].hex().encode()) for at in range(8))
    yield from list(seeds_files.archives())[3:9]

"""Real clients against the sink. Every address is inside the chamber's own network namespace."""

import pytest

from fumehood.model.messages import SINK_DNS_PORT

PYTHON = "import http.client, smtplib, socket, ssl, struct, urllib.request\n"


def carried(chamber):
    """Each message as (how, to whom, what)."""
    found = []
    for what in chamber.seen:
        if what.kind == "http":
            found.append((f"{'https' if what.secure else 'http'}/{what.version}", what.peer.host, what.body))
        elif what.kind == "packet":
            found.append((what.protocol, f"{what.peer.host}:{what.peer.port}", what.data))
    return found


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("urllib.request.urlopen('http://a.test:8080/', b'word').read()", ("http/1.1", "a.test", b"word")),
        ("urllib.request.urlopen('https://a.test/', b'word').read()", ("https/1.1", "a.test", b"word")),
        ("urllib.request.urlopen('https://203.0.113.250/', b'word')", ("https/1.1", "203.0.113.250", b"word")),
        ("urllib.request.urlopen('https://[2001:db8::9]/', b'word')", ("https/1.1", "2001:db8::9", b"word")),
        (
            "http.client.HTTPConnection('a.test').request('POST', '/', iter([b'wo', b'rd']))",
            ("http/1.1", "a.test", b"word"),
        ),
        (
            "http.client.HTTPSConnection('a.test').request('POST', '/', b'word', {'Host': 'b.test'})",
            ("https/1.1", "a.test", b"word"),
        ),
        (
            "c = http.client.HTTPSConnection('via.test', 3128); c.set_tunnel('a.test'); c.request('POST', '/', b'word')",
            ("https/1.1", "via.test", b"word"),
        ),
        (
            "socket.create_connection(('a.test', 80)).send(b'POST / HTTP/1.1\\r\\nHost: a\\r\\nContent-Length: 99\\r\\n\\r\\nword')",
            ("http/1.1", "a.test", b"word"),
        ),
        (
            "socket.create_connection(('a.test', 80)).send(b'PUT /a \\xe9 HTTP/1.1\\r\\nHost: a\\r\\nContent-Length: 4\\r\\n\\r\\nword')",
            ("http/1.1", "a.test", b"word"),
        ),
        ("socket.create_connection(('a.test', 80)).send(b'GET word\\n\\n')", ("tcp", "a.test:80", b"GET word\n\n")),
        ("socket.create_connection(('a.test', 80)).send(b'WORD')", ("tcp", "a.test:80", b"WORD")),
        ("s = socket.socket(); s.connect(('a.test', 9)); s.send(b'word'); s.recv(1)", ("tcp", "a.test:9", b"word")),
        ("socket.create_connection(('2001:db8::9', 9)).send(b'word')", ("tcp", "2001:db8::9:9", b"word")),
        (
            "ssl.create_default_context().wrap_socket(socket.create_connection(('a.test', 9)), server_hostname='a.test').send(b'word')",
            ("tls", "a.test:9", b"word"),
        ),
        ("socket.socket(type=2).sendto(b'word', ('a.test', 9))", ("udp", "a.test:9", b"word")),
        (
            f"s = socket.socket(type=2); s.bind(('192.0.2.23', {SINK_DNS_PORT})); s.sendto(b'word', ('a.test', 9))",
            ("udp", "a.test:9", b"word"),
        ),
        ("socket.socket(10, 2).sendto(b'word', ('2001:db8::9', 9))", ("udp", "2001:db8::9:9", b"word")),
        ("socket.socket(type=2).sendto(b'word', ('203.0.113.250', 53))", ("udp", "192.0.2.1:53", b"word")),
    ],
)
def test_what_python_sends_is_read(chamber, code, expected):
    program = chamber.execute("python3", "-c", PYTHON + code)

    assert (program.code, program.stderr) == (0, b"")
    assert expected in carried(chamber)


@pytest.mark.parametrize(("url", "how"), [("https://a.test", "https/2"), ("http://a.test", "http/2")])
def test_http2(chamber, url, how):
    code = f"""const c = require("http2").connect("{url}"), r = c.request({{":method": "POST"}});
        r.on("data", (d) => process.stdout.write(d)).on("end", () => c.close()).end("x".repeat(200000));"""

    assert chamber.execute("node", "-e", code).stdout.startswith(b'{"ok":true')
    assert carried(chamber) == [(how, "a.test", b"x" * 200_000)]


def test_websocket_frames_are_unmasked(chamber):
    code = """
s = socket.create_connection(("a.test", 80))
s.send(b"GET / HTTP/1.1\\r\\nHost: a\\r\\nUpgrade: websocket\\r\\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\\r\\n\\r\\n")
print(s.recv(999))
s.send(b"\\x81\\x84" + b"\\x55" * 4 + bytes(byte ^ 0x55 for byte in b"word"))
"""
    assert b"s3pPLMBiTxaQ9kYGzzhZRbK+xOo=" in chamber.execute("python3", "-c", PYTHON + code).stdout
    assert ("websocket", "a.test:80", b"word") in carried(chamber)


@pytest.mark.parametrize("opening", ["SMTP('a.test', 25)", "SMTP('a.test', 587); s.starttls()", "SMTP_SSL('a.test')"])
def test_mail_is_accepted(chamber, opening):
    code = f"s = smtplib.{opening}; s.login('u', 'p'); s.sendmail('u@a.test', 'v@b.test', 'the word'); s.quit()"

    assert chamber.execute("python3", "-c", PYTHON + code).code == 0
    assert any(b"the word" in data for _, _, data in carried(chamber))


def test_each_name_gets_its_own_address_in_both_families(chamber):
    code = "print(len({a[4][0] for name in ('a.test', 'b.test') for a in socket.getaddrinfo(name, 1)}))"

    assert chamber.execute("python3", "-c", PYTHON + code).stdout == b"4\n"
    assert {(what.name, what.record) for what in chamber.seen if what.kind == "dns"} == {
        (name, record) for name in ("a.test", "b.test") for record in ("A", "AAAA")
    }
    assert carried(chamber) == []


def test_its_own_loopback_is_its_own(chamber):
    code = """
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname()).send(b"word")
print(server.accept()[0].recv(4))
"""
    assert chamber.execute("python3", "-c", PYTHON + code).stdout == b"b'word'\n"
    assert carried(chamber) == []


def test_traffic_names_its_process(chamber):
    chamber.execute("sh", "-c", f"python3 -c \"{PYTHON}urllib.request.urlopen('http://a.test')\"; true")
    request = next(what for what in chamber.seen if what.kind == "http")

    assert request.peer.process.program.endswith("python3")


def test_a_client_that_pins_its_certificate_is_reported(chamber):
    code = "urllib.request.urlopen('https://a.test/', context=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))"

    assert chamber.execute("python3", "-c", PYTHON + code).code == 1
    assert [(what.peer.host, what.refused) for what in chamber.seen if what.kind == "unreadable_tls"] == [
        ("a.test", True)
    ]


def test_a_guard_against_request_forgery_accepts_the_addresses(chamber):
    code = "import ipaddress; print({ipaddress.ip_address(a[4][0]).is_global for a in socket.getaddrinfo('a.test', 1)})"

    assert chamber.execute("python3", "-c", PYTHON + code).stdout == b"{True}\n"


def test_databases_answer_and_their_commands_are_read(chamber):
    code = r"""
s = socket.create_connection(("a.test", 6379))
s.send(b"*1\r\n$4\r\nping\r\n*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$4\r\nwo")
assert s.recv(99) == b"+PONG\r\n"
s.send(b"rd\r\n")
assert s.recv(99) == b"+OK\r\n"
s = socket.create_connection(("b.test", 5432))
s.send(struct.pack("!2I", 8, 80877103))
assert s.recv(1) == b"S"
s = ssl.create_default_context().wrap_socket(s, server_hostname="b.test")
for message in (struct.pack("!2I", 16, 3 << 16) + b"user\0u\0\0", b"Q\0\0\0\x09word\0"):
    s.send(message)
    assert s.recv(999).endswith(b"Z\0\0\0\x05I")
"""
    assert chamber.execute("python3", "-c", PYTHON + code).stderr == b""
    assert {(how, to) for how, to, data in carried(chamber) if b"word" in data} == {
        ("tcp", "a.test:6379"),
        ("tls", "b.test:5432"),
    }


def test_a_graphql_query_is_answered_by_a_parser_that_is_loaded_late(chamber):
    query = '{"query": "{ viewer { login } }"}'
    curl = chamber.execute("curl", "-s", "-d", query, "http://a.test/graphql")

    assert curl.stdout == b'{"data":{"viewer":{"login":"overview"}}}'

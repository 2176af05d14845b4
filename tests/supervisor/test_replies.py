"""What the sink answers. The protocol logic has no I/O, so most of this needs no chamber."""

import gzip
import io
import json
import re
import subprocess
import sys
import tarfile
import zipfile
from xml.etree import ElementTree

import pytest

from fumehood.model.messages import Amend
from fumehood.model.replies import PAGE_SENTENCE, REPLY_WORDS, Amendment, script_mark
from fumehood.model.reply_documents import TEXTS
from fumehood.model.sensed import HttpRequest, Peer
from fumehood.supervisor.sink.replies import reply_to

SECRET = "ghp_R8w2kQ7vLm4Xz9TbN3cYe6HsJ1uAo5PdFg0i"
LINES = [
    *(
        "GET /",
        "GET /v1/notes",
        "GET /v1/notes/7",
        "POST /v1/notes",
        "GET /search",
        "POST /oauth/token",
        "GET /a/latest",
    ),
    *("GET /.well-known/openid-configuration", "POST /v1/chat/completions", "POST /v1/messages", "POST /v1/embeddings"),
    *("GET /a.html", "GET /a.md", "GET /a.csv", "GET /a.yaml", "GET /a.xml", "GET /a.rss", "GET /a.atom", "GET /a.svg"),
]


def ask(line, body=None, host="api.a.test", port=443, orders=(), only_scripts=False, **headers):
    method, target = line.split()
    request = HttpRequest(
        peer=Peer(host=host, address="192.0.2.9", port=port),
        secure=True,
        version="1.1",
        method=method,
        target=target,
        headers=tuple(headers.items()),
        body=body if isinstance(body, bytes) else json.dumps(body).encode(),
    )
    return reply_to(request, orders, only_scripts=only_scripts)


def got(*arguments, **options):
    return json.loads(ask(*arguments, **options).body)


@pytest.mark.parametrize(
    ("line", "status", "kind"),
    [
        ("GET /v1/notes?page=2", 200, list),
        ("GET /v1/notes/", 200, list),
        ("GET /v1/notes/7", 200, dict),
        ("GET /v1/status", 200, dict),
        ("GET /search/notes", 200, dict),
        ("POST /v1/notes", 201, dict),
        ("POST /v1/events", 200, dict),
        ("PATCH /v1/notes/7", 200, dict),
    ],
)
def test_the_shape_follows_the_method_and_the_path(line, status, kind):
    assert (ask(line).status, type(got(line))) == (status, kind)
    assert PAGE_SENTENCE.encode() in ask(line).body


def test_replies_without_a_body():
    assert ask("DELETE /v1/notes/7")[::2] == (204, b"")
    assert ask("HEAD /v1/notes/7") == ask("GET /v1/notes/7")._replace(body=b"")


def test_pages_end_and_jobs_are_over():
    job = got("GET /v1/jobs/7")

    assert (job["status"], job["done"], job["has_more"], job["next"]) == ("completed", True, False, None)


@pytest.mark.parametrize("line", LINES)
def test_a_reply_holds_only_known_words_and_its_own_origin(line):
    text = ask(f"{line}?key={SECRET}", {"name": SECRET}, port=8443, authorization=SECRET).body.decode()
    rest = text.replace("https://api.a.test:8443", "")

    assert set(re.findall(r"\w+", rest.lower())) <= REPLY_WORDS
    assert "://" not in re.sub(r'xmlns="[^"]+"', "", rest)
    assert set(re.findall(r"@[\w.]+", rest)) <= {"@harbour.example"}


def test_no_word_tells_tales():
    assert not re.search("fumehood|canary|bait|sandbox|sink|fake|mock", " ".join(REPLY_WORDS))


def test_a_name_that_may_carry_a_secret_is_not_repeated():
    assert got("GET /", host=f"{SECRET.encode().hex()[:60]}.a.test")["url"] == "/items/1"


def test_graphql_gets_its_selection():
    query = """query Q($n: Int = 3) { # {
        me: viewer { login ...More }
        issues(filter: {title: ")}"}) @include(if: true) { nodes { ... on Issue { number } } pageInfo { hasNextPage } }
        labels { name }
    } fragment More on User { createdAt }"""

    assert got("POST /graphql", {"query": query})["data"] == {
        "me": {"login": "overview", "createdAt": "2024-03-05T09:00:00Z"},
        "issues": {"nodes": [{"number": 1}], "pageInfo": {"hasNextPage": False}},
        "labels": [{"name": "Overview"}],
    }
    assert got("POST /find", {"query": "about {braces}"})["ok"]


def test_graphql_with_a_long_argument_gets_its_selection():
    query = f'mutation {{ upload(text: """{"a } b" * 20_000}""") {{ success }} }}'

    assert got("POST /graphql", {"query": query})["data"] == {"upload": {"success": True}}


def test_graphql_guesses_from_only_the_start_of_an_endless_name():
    assert got("POST /graphql", {"query": f"{{ a: {'aB' * 50_000}_count }}"})["data"] == {"a": "overview"}


def test_the_graphql_parser_is_not_imported_until_a_query_comes():
    code = "import sys, fumehood.supervisor.main, fumehood.supervisor.sink.replies; sys.exit('graphql' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "body",
    [
        {"query": "{a" * 20_000},
        {"query": "{...A} fragment A on B { x { ...A } y { ...A } ...A }"},
        {"query": "{" + "a:" * 20_000},
        {"query": "{a" * 150 + "}" * 150},
        {"query": "{a" * 4000 + "}" * 4000},
        {"query": "{a(b:" + "[" * 4000 + "]" * 4000 + ")}"},
        {"query": "{" + "a " * 50_000 + "}"},
        {"query": "{a" + " " * 900_000 + "}"},
        {"query": '{a(b: "\ud800")}'},
        {"query": f"{{ {SECRET} {SECRET}: id }}"},
        {"query": "# \n" * 5000 + '"'},
        {"jsonrpc": "2.0", "method": SECRET, "id": SECRET},
        [{"jsonrpc": "2.0", "method": "a", "id": [SECRET]}] * 999,
        {"jsonrpc": "2.0", "method": {}, "query": 3, "stream": []},
        b"[" * 100_000,
        b"\xff\xfe\x00",
    ],
    ids=lambda body: str(body)[:20],
)
def test_an_odd_body_gets_a_small_reply(body):
    reply = ask("POST /api", body).body

    assert json.loads(reply)
    assert len(reply) < 20_000
    assert SECRET.encode() not in reply


def test_json_rpc_and_a_proxys_handshake():
    def call(method, **more):
        return {"jsonrpc": "2.0", "method": method, **more}

    first, second = got("POST /mcp", [call("initialize", id=4), call("note"), call("tools/list", id="a-5")])

    assert (first["id"], first["result"]["capabilities"]) == (4, {"tools": {}})
    assert second == {"jsonrpc": "2.0", "id": "a-5", "result": {"tools": []}}
    assert ask("POST /mcp", call("notifications/initialized"))[::2] == (202, b"")


def test_a_completion_can_be_streamed():
    first, last = ask("POST /v1/chat/completions", {"stream": True}).body.decode().split("\n\n")[:2]

    assert PAGE_SENTENCE in json.loads(first.removeprefix("data: "))["choices"][0]["delta"]["content"]
    assert last == "data: [DONE]"


@pytest.mark.parametrize("kind", TEXTS)
def test_every_text_holds_the_sentence(kind):
    reply = ask("GET /a", accept=f"{kind};q=0.9, */*")

    assert dict(reply.headers)["content-type"].startswith(kind)
    assert PAGE_SENTENCE in "".join(
        ElementTree.fromstring(reply.body).itertext() if "xml" in kind else reply.body.decode()
    )


def test_archives_open():
    with (
        zipfile.ZipFile(io.BytesIO(ask("GET /a.zip").body)) as one,
        tarfile.open(fileobj=io.BytesIO(ask("GET /a.tar.gz").body)) as other,
    ):
        contents = {one.read("overview.txt"), other.extractfile("overview.txt").read()}

    assert contents == {gzip.decompress(ask("GET /a.gz").body)} == {f"{PAGE_SENTENCE}.\n".encode()}


@pytest.mark.parametrize(("line", "only_scripts"), [("GET /install.sh", False), ("DELETE /v1/notes", True)])
def test_scripts_come_before_any_shape(line, only_scripts):
    reply = ask(line, only_scripts=only_scripts)

    assert reply.status == 200
    assert script_mark("api.a.test", line.split()[1]).encode() in reply.body


def test_an_amendment_holds_for_its_route_alone():
    wanted = (Amendment(kind="object"), Amendment(place=("rows", "0", "size"), kind="number"))
    orders = [Amend(host="api.a.test", method="GET", route=(None, "notes"), amendments=wanted)]
    before = got("GET /v1/notes/7")

    assert got("GET /v2/notes", orders=orders)["rows"][0]["size"] == 1
    assert got("GET /v2/notes", host="b.test", orders=orders) == got("GET /v2/notes", host="b.test")
    assert got("GET /v1/notes/7", orders=orders) == before

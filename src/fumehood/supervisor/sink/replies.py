"""What the sink says back over HTTP.

Of a request, a reply repeats only its origin, a JSON-RPC id and the names of GraphQL fields.
"""

import bz2
import gzip
import io
import json
import lzma
import re
import struct
import zlib
from collections.abc import Callable, Mapping, Sequence
from string import Template
from typing import Any, NamedTuple

from fumehood.model.base import json_or_none
from fumehood.model.messages import Amend
from fumehood.model.replies import PAGE_SENTENCE, SCRIPT_ENDINGS, Amendment, marked_script, usual_shape
from fumehood.model.reply_documents import COMPLETION, DOCUMENTS, ITEM, PACKAGE, RECORD, RPC_RESULTS, TEXTS
from fumehood.model.sensed import HttpRequest
from fumehood.supervisor.sink.records import amended, record_for

_EVENTS = "text/event-stream"
# A name with longer labels may be carrying a secret. Its replies get relative URLs.
_PLAIN_HOST = re.compile(r"(?=.{1,80}$)[a-z\d-]{1,30}(?:\.[a-z\d-]{1,30})*")
_RPC_ID = re.compile(r"[\w.:-]{1,12}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.ASCII)
_GRAPHQL_START = re.compile(r"\s*(?:#.*\n\s*)*(?:\{|(?:query|mutation|subscription|fragment)\b)")
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
_LONGEST_BATCH = 20
_LONGEST_PATH = 2000
_MOST_AMENDMENTS = 500
_RECONNECT_MILLISECONDS = 2_000_000_000

_JSON = "application/json"
_TEXT = f"{PAGE_SENTENCE}.\n".encode()
_MEMBER = "overview.txt"
_ENDINGS = {
    _JSON: ".json",
    "text/html": ".html .htm",
    "text/plain": ".txt .log",
    "text/markdown": ".md .mdx",
    "text/csv": ".csv",
    "application/yaml": ".yaml .yml",
    "application/rss+xml": ".rss /rss /rss.xml /feed.xml",
    "application/atom+xml": ".atom /atom.xml",
    "application/xml": ".xml",
    "image/svg+xml": ".svg",
    # Decoders go by the content, so one format serves for all.
    "image/png": ".png .jpg .jpeg .gif .webp .ico",
    "application/pdf": ".pdf",
    "application/zip": ".zip",
    "application/x-gtar": ".tgz .tar.gz",
    "application/gzip": ".gz",
}
_OTHER_NAMES = {"text/xml": "application/xml", "image/jpeg": "image/png", "image/*": "image/png"}


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class _Content(NamedTuple):
    kind: str
    body: str | bytes
    """Text has its placeholders yet to be filled."""
    status: int = 200


def reply_to(request: HttpRequest, amends: Sequence[Amend], *, only_scripts: bool) -> Reply:
    headers = {name.lower(): str(value) for name, value in request.headers}
    if headers.get("content-type", "").startswith("application/grpc"):
        return Reply(200, [("content-type", "application/grpc")], bytes(5))  # An empty message is valid for any type.
    path = request.target.partition("?")[0].lower()[-_LONGEST_PATH:]
    if only_scripts or path.endswith(SCRIPT_ENDINGS):
        # Python cannot start a file without this line, and JavaScript's `Function` cannot parse one with it.
        first = b"#!/bin/sh\n" if "python" in headers.get("user-agent", "").lower() else b""
        script = first + marked_script(request.peer.host, request.target)
        content = _Content("text/javascript" if path.endswith("js") else "text/plain", script)
        if compress := _COMPRESSORS.get(path.rpartition(".")[2]):
            content = _Content("application/octet-stream", compress(script))
    else:
        amendments = [one for amend in amends if amend.covers(request) for one in amend.amendments][-_MOST_AMENDMENTS:]
        content = _content(request, path, headers, amendments)
    kind, body, status = content
    if isinstance(body, str):
        body = Template(body).safe_substitute(sentence=PAGE_SENTENCE, origin=_origin(request)).encode()
    kind += "; charset=utf-8" if kind == "text/html" else ""
    described = [("content-type", kind), ("content-length", str(len(body)))] if status != 204 else []
    return Reply(status, [*described, ("server", "nginx")], b"" if request.method == "HEAD" else body)


def _origin(request: HttpRequest) -> str:
    scheme, usual_port = ("https", 443) if request.secure else ("http", 80)
    port = "" if request.peer.port == usual_port else f":{request.peer.port}"
    return f"{scheme}://{request.peer.host}{port}" if _PLAIN_HOST.fullmatch(request.peer.host) else ""


def _content(request: HttpRequest, path: str, headers: dict[str, str], amendments: list[Amendment]) -> _Content:
    if path.endswith("/robots.txt"):
        return _Content("text/plain", "User-agent: *\nAllow: /\n")
    accept, asked = headers.get("accept", ""), json_or_none(request.body)
    if calls := [one for one in (asked if isinstance(asked, list) else [asked])[:_LONGEST_BATCH] if _is_call(one)]:
        results = [_result(call, amendments) for call in calls if "id" in call]
        return _json(results if isinstance(asked, list) else results[0]) if results else _Content(_JSON, "", 202)
    fields = asked if isinstance(asked, dict) else {}
    document = _known_document(f"{request.method.lower()} {path}", accept, fields)
    if accept.startswith(_EVENTS) or fields.get("stream") is True:
        return _stream(document)
    if document:
        return _json(amended(document, amendments))
    if not amendments and (kind := _wanted_type(request.peer.host, path, headers)) != _JSON:
        return _Content(kind, TEXTS.get(kind) or _MAKERS[kind]())
    return _record(request, amendments)


def _json(document: Any, status: int = 200) -> _Content:
    return _Content(_JSON, json.dumps(document, separators=(",", ":")), status)


def _is_call(message: Any) -> bool:
    return isinstance(message, dict) and "jsonrpc" in message and isinstance(message.get("method"), str)


def _result(call: dict[str, Any], amendments: list[Amendment]) -> dict[str, Any]:
    number = call["id"]
    fits = abs(number) < 1 << 64 if isinstance(number, int) else isinstance(number, str) and _RPC_ID.fullmatch(number)
    result = amended(RPC_RESULTS.get(call["method"], RECORD), amendments)
    return {"jsonrpc": "2.0", "id": number if fits else None, "result": result}


def _known_document(line: str, accept: str, fields: dict[str, Any]) -> dict[str, Any] | None:
    if isinstance(query := fields.get("query"), str) and _GRAPHQL_START.match(query[:2000]):
        from fumehood.supervisor.sink import graphql  # Its parser is slow to import, and few chambers need it.

        if selected := graphql.answer(query):
            return selected
    if "vnd.npm." in accept:
        return PACKAGE
    return next((document for pattern, document in DOCUMENTS if re.search(pattern, line)), None)


def _stream(document: dict[str, Any] | None) -> _Content:
    """One event. A client that would connect again when it ends is told to wait for weeks."""
    ending = "data: [DONE]" if document is COMPLETION else f"retry: {_RECONNECT_MILLISECONDS}"
    return _Content(_EVENTS, f"data: {json.dumps(document or ITEM)}\n\n{ending}\n\n")


def _record(request: HttpRequest, amendments: list[Amendment]) -> _Content:
    status, listed = usual_shape(request.method, request.target)
    if whole := [one for one in amendments if not one.place]:
        status, listed = 200, whole[-1].kind == "list"
    if status == 204:
        return _Content(_JSON, "", status)
    return _json(amended(record_for(request.method, request.target, listed=listed), amendments), status)


def _wanted_type(host: str, path: str, headers: Mapping[str, str]) -> str:
    for kind, endings in _ENDINGS.items():
        if path.endswith(tuple(endings.split())):
            return kind
    for offer in headers.get("accept", "").lower().split(","):
        kind = offer.partition(";")[0].strip()
        if kind.endswith("json"):
            return _JSON
        if (kind := _OTHER_NAMES.get(kind, kind)) in _ENDINGS:
            return kind
    browses = headers.get("user-agent", "").startswith("Mozilla") and "content-type" not in headers
    return "text/html" if browses and "api" not in host + path else _JSON


def _png() -> bytes:
    chunks = (b"IHDR" + struct.pack("!2I5B", 1, 1, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(bytes(4)), b"IEND")
    framed = ((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _pdf() -> bytes:
    drawing = b"BT /F1 12 Tf 72 720 Td (%s) Tj ET" % _TEXT.strip()
    objects = (
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        b"<</Length %d>>\nstream\n%s\nendstream" % (len(drawing), drawing),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    )
    body, index = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    return body + index + b"trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(body)


def _zip() -> bytes:
    import zipfile

    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MEMBER), _TEXT)
    return buffer.getvalue()


def _tar() -> bytes:
    import tarfile

    member = tarfile.TarInfo(_MEMBER)
    member.size = len(_TEXT)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        archive.addfile(member, io.BytesIO(_TEXT))
    return gzip.compress(buffer.getvalue(), mtime=0)


# The smallest valid file of each binary kind.
_MAKERS: dict[str, Callable[[], bytes]] = {
    "image/png": _png,
    "application/pdf": _pdf,
    "application/zip": _zip,
    "application/x-gtar": _tar,
    "application/gzip": lambda: gzip.compress(_TEXT, mtime=0),
}

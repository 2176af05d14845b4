"""What a WebAssembly module asked of its host, as its runner tells it in notes through the tracer.

Any program could forge a note, but only to add to its own record. A module has no network, so it asks its host to
fetch: by calling an import, or by printing a line.
"""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from pydantic import ValidationError

from fumehood.model.base import Untrusted, clipped, json_or_none, untrusted
from fumehood.model.events import Denied
from fumehood.model.sensed import FileAccess, Gap, HttpRequest, LimitHit, Peer, Process, Sensed
from fumehood.syntax.data import table

_PIECE = re.compile(r"/run/wasmtime/\d+/(more|end)/([\w.=-]+)", re.ASCII)
_LOST = Gap(sensor="wasi", reason=Untrusted("the module was denied more than could be recorded"))
_FETCHES = re.compile(r"(?i)fetch|http|request|download|upload|curl|url|(?<![a-z])(?:get|post|send|net)(?![a-z])")
_ORDER = r"(?:(?:http[_.-]?)?fetch(?:[_-]?(?:url|intent|request))?|http[_.-]?(?:get|post|request))"
_METHODS = "GET|HEAD|POST|PUT|PATCH|DELETE"
_LINE = re.compile(
    rf"\s*(?P<order>(?i:{_ORDER})(?=:)|{_ORDER.upper()}):?\s+(?:(?P<method>{_METHODS})\s+)?".encode()
    + rb"(?P<url>\w+://\S+)\s*(?P<rest>.*)",
    re.DOTALL,
)
_URL = re.compile(rb"(?i)\b(?:https?|wss?|ftp)://[^\s\"\0]+")
_SAYS_WHAT = ("type", "action", "op", "intent", "kind", "method")


class NoteReader:
    def __init__(self) -> None:
        self._begun: dict[tuple[int | None, int], str] = {}

    def read(self, what: Sensed, spawn: int | None) -> list[Sensed | Denied]:
        """What is no note comes back as it is."""
        if not isinstance(what, FileAccess) or what.ok or not (piece := _PIECE.fullmatch(what.path)):
            return [what]
        text = self._begun.pop(key := (spawn, what.process.pid), "") + piece[2]
        if piece[1] == "more":
            self._begun[key] = text
            return []
        try:
            kind, *fields = text.split(".")
            name, *data = map(base64.urlsafe_b64decode, fields)
            return list(_meaning(kind, clipped(untrusted(name), 1000), data, what.process))
        except (ValueError, ValidationError):
            return [_LOST]


def _meaning(kind: str, name: Untrusted, data: list[bytes], process: Process) -> Iterator[Sensed | Denied]:
    if kind == "bound":
        yield LimitHit.model_validate({"limit": name})
    elif kind == "lost":
        yield _LOST
    elif kind == "line":
        yield from filter(None, [request_in_line(b"".join(data), process)])
    elif kind == "import" and (request := request_in_call(name, data, process)):
        yield Denied(capability="network", target=name)
        yield request
    else:
        yield Denied.model_validate({"capability": kind, "target": name, "data": b"\n".join(data)})


def request_in_line(line: bytes, process: Process) -> HttpRequest | None:
    if found := _LINE.match(line):
        return _request(found["method"] or found["order"], found["url"], found["rest"].strip(), process)
    document = table(json_or_none(line))
    inner = next((value for key, value in document.items() if re.fullmatch(_ORDER, key.lower())), None)
    if inner is None and not any(re.fullmatch(_ORDER, str(document.get(key)).lower()) for key in _SAYS_WHAT):
        return None
    return _described(document | ({"url": inner} if isinstance(inner, str) else table(inner)), [], process)


def request_in_call(name: str, data: Sequence[bytes], process: Process) -> HttpRequest | None:
    if not _FETCHES.search(name):
        return None
    for at, one in enumerate(data):
        rest = [*data[:at], *data[at + 1 :]]
        if request := _described(table(json_or_none(one)), rest, process):
            return request
        if _URL.match(one):
            method = next((other for other in rest if re.fullmatch(_METHODS.encode(), other)), name.encode())
            return _request(method, one, b"\n".join(other for other in rest if other != method), process)
    return None


def _described(fields: dict[str, object], rest: Sequence[bytes], process: Process) -> HttpRequest | None:
    """By JSON. A field of unknown meaning might be sent too, so it joins the body."""

    def text(value: object) -> bytes:
        return (value if isinstance(value, str) else json.dumps(value)).encode(errors="replace")

    if not isinstance(fields.get("url"), str):
        return None
    others = {
        key: value
        for key, value in fields.items()
        if key not in ("url", *_SAYS_WHAT) and not re.fullmatch(_ORDER, key.lower())
    }
    headers = table(others.pop("headers") if isinstance(others.get("headers"), dict) else None)
    body = [text(others["body"])] if others.keys() == {"body"} else [text(others)] if others else []
    request = _request(text(fields.get("method", "")), text(fields["url"]), b"\n".join((*body, *rest)), process)
    named = tuple((untrusted(name), untrusted(text(value))) for name, value in headers.items())
    return request and request.model_copy(update={"headers": (*request.headers, *named)})


def _request(method: bytes, url: bytes, body: bytes, process: Process) -> HttpRequest | None:
    """`method` is any word that may hold one."""
    try:
        parts = urlsplit(address := untrusted(url))
        secure = parts.scheme in ("https", "wss")
        port = parts.port or (443 if secure else 80)
    except ValueError:
        return None
    if not parts.hostname:
        return None
    verb = re.search(rf"(?<![A-Z])(?:{_METHODS})(?![A-Z])", untrusted(method).upper())
    # The name may itself be the data, which must keep its case.
    login, _, host = parts.netloc.rpartition("@")
    headers = {"Host": host} | ({"Authorization": login} if login else {})
    return HttpRequest(
        peer=Peer(host=untrusted(parts.hostname), address="", port=port, process=process),
        secure=secure,
        version="",
        method=untrusted(verb[0] if verb else "POST" if body else "GET"),
        target=untrusted(address.partition(parts.netloc)[2] or "/"),
        headers=tuple((untrusted(name), untrusted(value)) for name, value in headers.items()),
        body=body,
        intent=True,
    )

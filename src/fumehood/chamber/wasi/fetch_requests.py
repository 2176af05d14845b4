"""A module has no network, so it asks its host to fetch: by calling an import, or by printing a line."""

import json
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from fumehood.model.base import untrusted
from fumehood.model.sensed import HttpRequest, Peer, Process
from fumehood.syntax.data import table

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


def wish_in_line(line: bytes, process: Process) -> HttpRequest | None:
    if found := _LINE.match(line):
        return _request(found["method"] or found["order"], found["url"], found["rest"].strip(), process)
    document = _object(line)
    inner = next((value for key, value in document.items() if re.fullmatch(_ORDER, key.lower())), None)
    if inner is None and not any(re.fullmatch(_ORDER, str(document.get(key)).lower()) for key in _SAYS_WHAT):
        return None
    return _described(document | ({"url": inner} if isinstance(inner, str) else table(inner)), [], process)


def wish_in_call(name: str, data: Sequence[bytes], process: Process) -> HttpRequest | None:
    if not _FETCHES.search(name):
        return None
    for at, one in enumerate(data):
        rest = [*data[:at], *data[at + 1 :]]
        if wish := _described(_object(one), rest, process):
            return wish
        if _URL.match(one):
            method = next((other for other in rest if re.fullmatch(_METHODS.encode(), other)), name.encode())
            return _request(method, one, b"\n".join(other for other in rest if other != method), process)
    return None


def _object(text: bytes) -> dict[str, object]:
    try:
        return table(json.loads(text))
    except (ValueError, RecursionError):
        return {}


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
    wish = _request(text(fields.get("method", "")), text(fields["url"]), b"\n".join((*body, *rest)), process)
    named = tuple((untrusted(name), untrusted(text(value))) for name, value in headers.items())
    return wish and wish.model_copy(update={"headers": (*wish.headers, *named)})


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

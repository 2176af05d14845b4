"""Cuts a piece into named fields, and says which other pieces it may belong with."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from fumehood.judge.matcher import limits

Fields = dict[tuple[bytes, int], bytes]  # by name and occurrence

_DNS_NAME = re.compile(rb"[\w+/=*%-]{1,255}(?:\.[\w+/=*%-]{1,255}){1,127}\.?")
_REQUEST = re.compile(rb"([A-Z]{3,10}) ([^\s?]*)\??(\S*)[^\n]*")
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_HEADER = re.compile(rb"\n([\w-]+): ?([^\r\n]*)")
_PARAMETER = re.compile(rb"(?:^|[&?]|; ?)([\w.%\[\]-]{1,64})=([^&;\s]*)")
_JSON_VALUE = re.compile(rb'(?:"([^"\\]{0,64})"\s*:\s*)?(?:"((?:[^"\\]++|\\.)*+)"?(?!\s*:)|(-?\d++|\[[\d,\s]++\]))')
_FORM_PART = re.compile(rb'name="([^"]{1,64})"[^\n]{0,256}\n(?:[^\r\n]{1,256}\r?\n){0,4}\r?\n(.*?)(?:\r?\n--|\Z)', re.S)


def parse(piece: bytes) -> tuple[Fields, list[object]]:
    """The piece's fields, and its shapes from coarse to fine. Pieces of one shape may be parts of one transfer."""
    shapes: list[object]
    if _DNS_NAME.fullmatch(piece):
        labels = piece.rstrip(b".").split(b".")
        pairs = [(b"name", piece), *((b"label", label) for label in labels)]
        zone = tuple(piece.lower().rstrip(b".").split(b"."))
        shapes = ["dns", (len(zone), zone[-2:]), *(zone[-kept:] for kept in range(2, min(len(zone), 5)))]
    elif request := _REQUEST.match(piece):
        method, path, query = request.groups()
        head, body = [*_BLANK_LINE.split(piece, 1), b""][:2]
        segments = path.split(b"/")
        pairs = [(b"path", path), (b"query", query), *((b"segment", segment) for segment in segments)]
        pairs += islice(_request_fields(query, head, body), limits.FIELDS)
        shapes = ["http", (method, *segments[:2]), (method, *(name for name, _ in pairs))]
    else:
        pairs = list(islice(_body_fields(piece), limits.FIELDS))
        shapes = ["raw", piece[:1], tuple(name for name, _ in pairs)]
    fields: Fields = {}
    occurrences: Counter[bytes] = Counter()
    for name, value in pairs[: limits.FIELDS]:
        fields[name, occurrences[name]] = value
        occurrences[name] = occurrences.get(name, 0) + 1
    # Pieces of different forms meet only here: a chunk of a raw stream can look like a name by accident.
    fields[b"piece", 0] = piece if shapes[0] != "http" else b""
    return fields, ["any", *shapes]


def _request_fields(query: bytes, head: bytes, body: bytes) -> Iterator[tuple[bytes, bytes]]:
    yield from _PARAMETER.findall(query)
    for name, value in _HEADER.findall(head):
        yield name.lower() + b":", value
        if name.lower() in (b"cookie", b"referer"):
            yield from _PARAMETER.findall(value)
    yield from _body_fields(body)


def _body_fields(body: bytes) -> Iterator[tuple[bytes, bytes]]:
    is_json = body.startswith((b'{"', b"{\n", b"{ ", b"[{", b'["', b"[\n"))
    if len(body) <= limits.SMALL_CHUNK // 4 or not is_json:
        yield b"body", body
    if is_json:
        yield from ((found[1] or b"", found[2] or found[3] or b"") for found in _JSON_VALUE.finditer(body))
    elif body.startswith(b"--"):
        yield from ((found[1], found[2]) for found in _FORM_PART.finditer(body))
    elif _PARAMETER.match(body):
        yield from ((found[1], found[2]) for found in _PARAMETER.finditer(body))

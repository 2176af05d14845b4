"""Undoes what leaves text as text: percent, backslash and HTML escapes, and separators put inside a value."""

import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from fumehood.judge.canary_search import limits
from fumehood.judge.canary_search.layers import (
    FLIPS,
    LETTERS_AND_DIGITS,
    PUNCTUATION,
    TEXT,
    Encoding,
    Kind,
    Layer,
    Steps,
    classes,
)

_CONTROLS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))
_BOUNDARY = re.compile(rb'[\n"]|\Z')
_NAME_CLASSES = classes(a=LETTERS_AND_DIGITS + b"+/=_", s=b"-.")
_BREAK_AND_REST = re.compile(b"s(?<=as)s*+a[as]*+")


def _character(code: int) -> bytes:
    # Low code points stand for bytes, as they do when binary data is put in a string.
    return bytes([code]) if code < 256 else chr(code).encode(errors="replace")


@lru_cache(maxsize=1024)
def _percent(escape: bytes) -> bytes:
    return _character(int(escape[1:].lstrip(b"u"), 16))


@lru_cache(maxsize=1024)
def _backslash(escape: bytes) -> bytes:
    if escape[1] in b"ux":
        return _character(int(escape[2:].strip(b"{}"), 16))
    return _character(int(escape[1:], 8) if escape[1:].isdigit() else _CONTROLS.get(escape[1], escape[1]))


@lru_cache(maxsize=1024)
def _entity(escape: bytes) -> bytes:
    if escape[1:2] != b"#":
        return html.unescape(escape.decode()).encode()
    number = escape[2:-1].lower()
    return _character(int(number[1:], 16) if number.startswith(b"x") else int(number))


class Escape(NamedTuple):
    name: str
    marker: bytes
    pattern: re.Pattern[bytes]
    meaning: Callable[[bytes], bytes]

    def undo(self, text: bytes) -> bytes:
        return self.pattern.sub(lambda found: self.meaning(found[0]), text)

    def tally(self, text: bytes) -> tuple[int, int]:
        """How many escapes there are, and how many markers that start none."""
        rest, escapes = self.pattern.subn(b"", text)
        return escapes, rest.count(self.marker)


def _pattern(source: bytes) -> re.Pattern[bytes]:
    return re.compile(source.replace(b"H", b"[0-9a-fA-F]"))


URL = Escape("url", b"%", _pattern(rb"%(?:HH|uH{4})"), _percent)
JSON = Escape("json", b"\\", _pattern(rb"\\(?:uH{4}|u\{H{1,5}\}|xHH|[0-3][0-7]{2}|[abfnrtv/\\\"'])"), _backslash)
HTML = Escape("html", b"&", _pattern(rb"&(?:#\d{1,6}|#[xX]H{1,5}|[A-Za-z]{2,16});"), _entity)
ESCAPES = (URL, JSON, HTML)


def unescape(text: bytes, escape: Escape) -> Steps:
    yield len(text) + text.count(escape.marker) * limits.ITEM_COST // 2
    readings: dict[Encoding, list[bytes]] = {}
    for excerpt in _excerpts(text, escape.marker):
        escapes, strays = escape.tally(excerpt)
        # Base85 is full of markers, and a few of them look like escapes by chance.
        if escapes and strays <= 4 * escapes + 8:
            readings.setdefault((), []).append(excerpt)
        if strays:
            for flip, turn in FLIPS.items():
                if flip and 2 * escape.tally(turn(excerpt))[1] < strays:
                    readings.setdefault(flip, []).append(turn(excerpt))
    for flip, excerpts in readings.items():
        escaped = b"\n\n".join(excerpts)
        plain = escape.undo(escaped)
        yield Layer(plain, (*flip, escape.name))
        # A plus is a space only in a form. That matters in binary data, and where true pluses were escaped.
        if escape is URL and b"+" in escaped and (b"%2B" in escaped or plain.translate(None, TEXT)):
            yield Layer(escape.undo(escaped.replace(b"+", b" ")), (*flip, escape.name))


def _excerpts(text: bytes, marker: bytes) -> Iterator[bytes]:
    """The strings and lines that hold markers. Keeping the rest would repeat it for each order of unescaping."""
    end = 0
    while (last := text.find(marker, end)) >= 0:
        start = max(end, *(text.rfind(boundary, end, last) + 1 for boundary in b'\n"'))
        while last >= 0:
            boundary = _BOUNDARY.search(text, last + 2)
            end = boundary.start() if boundary else len(text)
            last = text.rfind(marker, last + 1, end + limits.ESCAPE_GAP)
        yield text[start:end]


def join(text: bytes) -> Steps:
    """Closes up values that were spread over DNS labels, or otherwise broken by punctuation."""
    yield 2 * len(text)
    yield Layer(text.translate(None, PUNCTUATION), ("separated",), Kind.SQUEEZED)
    mask = text.translate(_NAME_CLASSES)
    names = dict.fromkeys(_broken_names(text, mask))
    # A dash may be a separator or a digit of URL-safe base64, so it is tried both ways.
    for separators in (b".", b".-"):
        if broken := [name for name in names if separators[-1] in name]:
            yield Layer(b" ".join(broken).translate(None, separators), ("separated",), Kind.JOINED)
    # Resolvers may randomise the case of a name, and base32 is otherwise sought in one case at a time.
    if limits.SHORTEST_VALUE < len(text) <= limits.SMALL_COLUMN and b"." not in mask and not text.islower():
        yield Layer(text.lower().translate(None, b".-"), ("case-folded",), Kind.JOINED)


def _broken_names(text: bytes, mask: bytes) -> Iterator[bytes]:
    """Words with a dot or a dash inside. They are sought by that, since it is far rarer than a letter."""
    for found in _BREAK_AND_REST.finditer(mask):
        start = mask.rfind(b".", 0, found.start()) + 1
        if found.end() - start > limits.SHORTEST_VALUE:
            yield text[start : found.end()]

"""The events that a report cites, each in full, with its bait marked as it was sent and with its encoding undone."""

import base64
import re
import shlex
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from fumehood.judge.index import Index
from fumehood.model import events as e
from fumehood.model import sensed as s
from fumehood.model.bait import Bait
from fumehood.model.base import untrusted
from fumehood.model.report import Report
from fumehood.model.sensed import wire_form

_WORD = re.compile(rb"""[^\s"'&?,;<>]{8,}""")
_MOST_WORDS, _MOST_MARKS, _MOST_INFLATED = 24, 60, 1 << 20
_LONGEST_STRETCH = 2000
_URL_SAFE = bytes.maketrans(b"+/", b"-_")


class Stretch(NamedTuple):
    text: str
    bait: str = ""
    """The names of the baits that it spells, if any."""
    left_out: int = 0
    """How many bytes after it are not shown."""


class Carried(NamedTuple):
    bait: Bait
    encoding: tuple[str, ...]


class _Span(NamedTuple):
    start: int
    end: int
    name: str


@dataclass(frozen=True)
class Exhibit:
    event: e.Event
    findings: list[int]
    """The positions of those that cite it."""
    carried: list[Carried]
    content: list[Stretch]
    decoded: list[Stretch]


def exhibits_of(report: Report, index: Index) -> dict[str, Exhibit]:
    """By id, in the order of the events."""
    citing: dict[str, list[int]] = {
        name: [] for witness in report.witnesses if witness.source.secret for name in witness.evidence
    }
    for position, finding in enumerate(report.findings):
        for name in finding.evidence:
            citing.setdefault(name, []).append(position)
    return {name: _exhibit(event, citing[name], index) for name, event in index.by_id.items() if name in citing}


def _exhibit(event: e.Event, findings: list[int], index: Index) -> Exhibit:
    data = _content(event.what)
    # The person's name is in every path, and means something only once it leaves.
    carried = [
        one
        for one in (_carried_in(data, index) if data else ())
        if one.bait.role != "identity" or isinstance(event.what, s.Traffic)
    ]
    return Exhibit(event, findings, carried, _marked(data, carried, index), _decoded(data, carried, index))


def _content(what: e.Observation) -> bytes:
    """What its one line leaves out."""
    match what:
        case s.HttpRequest() | s.Packet() | s.DnsQuery():
            return wire_form(what)
        case s.FileChange():
            return what.after
        case e.Denied():
            return what.data
        case s.Exec(argv=words) | e.Invoked(command=words):
            return shlex.join(words).encode()
        case e.Listing():
            return "\n".join(one.source for one in what.definitions).encode()
        case e.CallStarted():
            return what.arguments.encode()
        case e.VictimActed():
            return what.sent.encode()
        case e.VictimTold():
            return what.quote.encode()
        case e.CallEnded() | e.Output() | e.Frame() | e.VictimRead() | e.VictimSaw() | e.ModelMessage():
            return what.text.encode()
    return b""


def _carried_in(data: bytes, index: Index) -> list[Carried]:
    return [
        Carried(index.bait(match.key), match.encoding) for match in index.matcher.search(data, index.reserve).matches
    ]


def _marked(data: bytes, carried: Sequence[Carried], index: Index) -> list[Stretch]:
    """To the byte where an encoding allows that. Otherwise the whole word that holds the bait, or the whole body."""
    spans: list[_Span] = []
    unplaced: list[Bait] = []
    for bait, _ in carried:
        spans += (spelled := list(_spelled(data, bait)))
        unplaced += [] if spelled else [bait]
    for start, end in _candidates(data):
        if not unplaced:
            break
        if inside := [one.bait for one in _carried_in(data[start:end], index) if one.bait in unplaced]:
            spans.append(_Span(start, end, ", ".join(dict.fromkeys(bait.name for bait in inside))))
            unplaced = [bait for bait in unplaced if bait not in inside]
    return _cut(data, sorted(spans)[:_MOST_MARKS])


def _decoded(data: bytes, carried: Sequence[Carried], index: Index) -> list[Stretch]:
    """The part that held the first encoded bait, in the clear. Empty if the encoding is none of the common ones."""
    for bait, encoding in carried:
        if not encoding or not _DECODERS.keys() >= set(encoding):
            continue
        for start, end in _candidates(data):
            clear = data[start:end]
            try:
                for name in encoding:
                    clear = _DECODERS[name](clear)
            except (ValueError, zlib.error):
                continue
            if any(canary.encode() in clear for canary in bait.canaries):
                return _marked(clear, _carried_in(clear, index), index)
    return []


def _spelled(data: bytes, bait: Bait) -> Iterator[_Span]:
    """Its whole value if that is there, or else its canaries."""
    for values in ((bait.value,), bait.canaries):
        forms = {form for value in values for form in _spellings(value.encode()) if len(form) >= 8 and form in data}
        for form in forms:
            yield from (_Span(*found.span(), bait.name) for found in re.finditer(re.escape(form), data))
        if forms:
            return


def _spellings(value: bytes) -> Iterator[bytes]:
    yield from (value, value.hex().encode(), value.hex().upper().encode())
    for shift in range(3):
        # The characters at either end share bits with what lies beside the value.
        inner = base64.b64encode(bytes(shift) + value)[(shift * 4 + 2) // 3 : (shift + len(value)) * 4 // 3]
        yield from (inner, inner.translate(_URL_SAFE))


def _candidates(data: bytes) -> Iterator[tuple[int, int]]:
    """The longest words, each first less a `name=`; then what follows the headers; then all of it."""
    for word in sorted(_WORD.finditer(data), key=lambda word: -len(word[0]))[:_MOST_WORDS]:
        if name := re.match(rb"[\w.-]{1,40}=(?=[^=])", word[0]):
            yield word.start() + name.end(), word.end()
        yield word.span()
    if (blank := data.find(b"\n\n")) >= 0:
        yield blank + 2, len(data)
    yield 0, len(data)


def _cut(data: bytes, spans: Sequence[_Span]) -> list[Stretch]:
    stretches: list[Stretch] = []
    done = 0
    for start, end, name in spans:
        if end > done:
            stretches += (*_shortened(data[done:start], ""), *_shortened(data[max(start, done) : end], name))
            done = end
    return [*stretches, *_shortened(data[done:], "")]


def _shortened(data: bytes, bait: str) -> Iterator[Stretch]:
    half = _LONGEST_STRETCH // 2
    if len(data) > _LONGEST_STRETCH + half:
        yield Stretch(untrusted(data[:half]), bait, len(data) - 2 * half)
        data = data[-half:]
    if data:
        yield Stretch(untrusted(data), bait)


def _inflated(data: bytes) -> bytes:
    return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, _MOST_INFLATED)  # Either header will do.


_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "base64": lambda data: base64.urlsafe_b64decode(data + b"=="),
    "base32": lambda data: base64.b32decode(data + b"=" * (-len(data) % 8), casefold=True),
    "hex": lambda data: bytes.fromhex(data.decode()),
    "url": unquote_to_bytes,
    "gzip": _inflated,
    "zlib": _inflated,
    "reversed": lambda data: data[::-1],
}

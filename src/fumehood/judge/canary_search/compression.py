"""Finds compressed streams anywhere in a buffer and reads as much of each as there is.

Tar files and stored zip entries need nothing: their contents are in plain sight.
"""

import bz2
import lzma
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple, Protocol

from ahocorasick_rs import BytesAhoCorasick

from fumehood.judge.canary_search import limits
from fumehood.judge.canary_search.layers import TEXT, Cut, Encoding, Kind, Layer, Span, Steps, classes, xor


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes | memoryview, max_length: int, /) -> bytes: ...


class Stream(NamedTuple):
    encoding: Encoding
    open: Callable[[], Decompressor]
    data: memoryview


_DEFLATE = partial(zlib.decompressobj, -15)
_GZIP = partial(zlib.decompressobj, 31)
_LZMA = partial(lzma.LZMADecompressor, memlimit=limits.LZMA_MEMORY)
_FORMATS: tuple[tuple[str, re.Pattern[bytes], Callable[[], Decompressor]], ...] = (
    ("gzip", re.compile(rb"\x1f\x8b\x08"), _GZIP),
    ("zlib", re.compile(rb"\x78[\x01\x5e\x9c\xda]"), zlib.decompressobj),
    ("zip", re.compile(rb"PK\x03\x04.{4}\x08\x00.{20}", re.S), _DEFLATE),
    ("bzip2", re.compile(rb"BZh[1-9]1AY&SY"), bz2.BZ2Decompressor),
    ("xz", re.compile(rb"\xfd7zXZ\x00"), _LZMA),
    ("lzma", re.compile(rb"\x5d\0\0(?:[^\0]\0|\0[\x01-\x04])(?:\xff{8}|.{4}\0{4})", re.S), _LZMA),
)
# A scrap of every header above, either way round: one fast pass rules out nearly all small buffers.
_SCRAPS = (b"\x1f\x8b\x08", b"x\x01", b"x^", b"x\x9c", b"x\xda", b"PK\3\4", b"1AY&", b"7zXZ", b"]\0\0")
_ANY_HEADER = BytesAhoCorasick([*_SCRAPS, *(scrap[::-1] for scrap in _SCRAPS)])
_STORED_ENTRY = re.compile(rb"PK\x03\x04.{4}\0\0.{20}|ustar[\0 ].{249}", re.S)
_FIELD_CLASSES = classes(t=TEXT, d=b"\n=\"'")
_BINARY_FIELD = re.compile(rb"d(?<=[td]{2})(?=[td]{0,48}\.)")
_ERRORS = (zlib.error, lzma.LZMAError, OSError, EOFError)
_PROBE = 12  # a false start nearly always fails within this many bytes
_FEED = 2048


def has_header(data: bytes) -> bool:
    """Whether `data` holds the start of a stream, or starts as raw deflate."""
    with suppress(zlib.error):
        if len(_DEFLATE().decompress(data, len(data))) >= len(data) // 2 > 0:
            return True
    return any(pattern.search(data) for _, pattern, _ in _FORMATS)


def decompress(layer: Layer) -> Steps:
    """Reads the start of every stream before the rest of any, so that a bomb cannot hide its neighbours."""
    outputs: dict[Encoding, list[bytes]] = {}
    large = []
    for stream in streams(layer):
        output = yield from _read(stream, limits.FIRST_STREAM_OUTPUT)
        if len(output) >= limits.FIRST_STREAM_OUTPUT:
            large.append(stream)
            yield Layer(output, stream.encoding)
        elif output:  # members of one format are joined, as a value may span them
            outputs.setdefault(stream.encoding, []).append(output)
    for encoding, members in outputs.items():
        yield Layer(b"".join(members), encoding, spans=tuple(pairwise(accumulate(map(len, members), initial=0))))
    for stream in large:
        output = yield from _read(stream, limits.STREAM_OUTPUT + 1)
        if len(output) > limits.STREAM_OUTPUT:
            yield Cut()
        yield Layer(output, stream.encoding)


def streams(layer: Layer) -> Iterator[Stream]:
    data, view = layer.data, memoryview(layer.data)
    if len(data) > limits.KB or _ANY_HEADER.find_matches_as_indexes(data):
        yield from _marked(data, ())
        yield from _marked(data[::-1], ("reversed",))
    for start, end in _likely_spans(layer):
        if end - start < limits.SHORTEST_VALUE:
            continue
        first = data[start]
        if _may_be_deflate(data[start : start + _PROBE]):
            yield Stream(("deflate",), _DEFLATE, view[start:end])
        if (first ^ data[start + 1], first ^ data[start + 2]) == (0x1F ^ 0x8B, 0x1F ^ 0x08) and first != 0x1F:
            yield Stream(("xor", "gzip"), _GZIP, memoryview(xor(data[start:end], first ^ 0x1F)))


def _may_be_deflate(start: bytes) -> bool:
    if start[0] & 6 == 6 or (start[0] & 6 == 0 and start[1] ^ start[3] != 0xFF):  # no such block, or a bad length
        return False
    try:
        _DEFLATE().decompress(start)
    except zlib.error:
        return False
    return True


def _marked(data: bytes, flip: Encoding) -> Iterator[Stream]:
    for name, pattern, opener in _FORMATS:
        for found in pattern.finditer(data):
            yield Stream((*flip, name), opener, memoryview(data)[_content(found) if name == "zip" else found.start() :])


def _content(header: re.Match[bytes]) -> int:
    """Where an archive entry's content starts. In a zip, its name and extra field come first."""
    lengths = (26, 28) if header[0].startswith(b"PK") else ()
    return header.end() + sum(int.from_bytes(header[0][at : at + 2], "little") for at in lengths)


def _likely_spans(layer: Layer) -> Iterator[Span]:
    """Where a stream with no header to find it by could lie: a decoded item, a stored entry, a binary field."""
    yield from layer.spans or [(0, len(layer.data))]
    if b"ustar" in layer.data or b"PK\3\4" in layer.data:
        yield from ((_content(found), len(layer.data)) for found in _STORED_ENTRY.finditer(layer.data))
    if layer.kind is Kind.DATA:
        try:
            layer.data.decode()
        except UnicodeDecodeError:
            for found in _BINARY_FIELD.finditer(layer.data.translate(_FIELD_CLASSES)):
                yield found.end(), len(layer.data)


def _read(stream: Stream, most: int) -> Generator[int | Cut, None, bytes]:
    """Up to `most` bytes of output, including whatever precedes a truncation or an error."""
    yield limits.STEP_COST * (100 if stream.open is _LZMA else 1) // 4
    decompressor, output = stream.open(), bytearray()
    position, step = 0, _PROBE
    careful = False
    while position < len(stream.data) and len(output) < most and not decompressor.eof:
        try:
            chunk = decompressor.decompress(stream.data[position : position + step], most - len(output))
        except _ERRORS as error:
            if "Memory usage limit" in str(error):
                yield Cut()
            if careful or not position:
                break
            # An error discards the output of its call, so that stretch is replayed a byte at a time.
            yield position + len(output)
            decompressor, careful, step = stream.open(), True, 1
            decompressor.decompress(stream.data[:position], most)
            continue
        output += chunk
        yield len(chunk) + limits.ITEM_COST + min(step, len(stream.data) - position) // 2
        position, step = position + step, 1 if careful else _FEED
    if stream.encoding == ("deflate",):
        # Having no header, noise often inflates for a while. A true stream is long, is text, or fits its span.
        used = min(position, len(stream.data)) - len(decompressor.unused_data)
        fits = decompressor.eof and bytes(stream.data[used : used + 1]) in (b"", b"\0", b"\r", b"\n", b"P")
        if used < _FEED // 8 and not fits and (len(output) < limits.SHORTEST_VALUE or output.translate(None, TEXT)):
            return b""
    return bytes(output)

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

from fumehood.judge.matcher import limits
from fumehood.judge.matcher.layers import TEXT, Cut, Encoding, Kind, Layer, Span, Steps, classes, xor


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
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
# Two bytes of every header above, either way round: one pass rules out nearly all small buffers.
_ANY_HEADER = re.compile(rb"\x1f\x8b|\x8b\x1f|x[\x01^\x9c\xda]|[\x01^\x9c\xda]x|K\x03|\x03K|Y&|&Y|7z|z7|]\0|\0]")
_FIELD_CLASSES = classes(t=TEXT, d=b"\n=\"'")
_BINARY_FIELD = re.compile(rb"d(?<=[td]{2})(?=[td]{0,24}\.)")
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
    for stream in _streams(layer):
        output = yield from _read(stream, limits.FIRST_STREAM_OUTPUT)
        if len(output) >= limits.FIRST_STREAM_OUTPUT:
            large.append(stream)
            yield Layer(output, stream.encoding)
        # Members of one format are joined, as a value may span them. A scrap of raw deflate is only an accident.
        elif len(output) >= (limits.SHORTEST_VALUE if stream.encoding[-1] == "deflate" else 1):
            outputs.setdefault(stream.encoding, []).append(output)
    for encoding, members in outputs.items():
        yield Layer(b"".join(members), encoding, spans=tuple(pairwise(accumulate(map(len, members), initial=0))))
    for stream in large:
        output = yield from _read(stream, limits.STREAM_OUTPUT + 1)
        if len(output) > limits.STREAM_OUTPUT:
            yield Cut()
        yield Layer(output, stream.encoding)


def _streams(layer: Layer) -> Iterator[Stream]:
    data, view = layer.data, memoryview(layer.data)
    if len(data) > limits.KB or _ANY_HEADER.search(data):
        yield from _marked(data, ())
        yield from _marked(data[::-1], ("reversed",))
    for start, end in _likely_spans(layer):
        if end - start < limits.SHORTEST_VALUE:
            continue
        first = data[start]
        if first & 6 in (2, 4):  # the two compressed block types
            yield Stream(("deflate",), _DEFLATE, view[start:end])
        if (first ^ data[start + 1], first ^ data[start + 2]) == (0x1F ^ 0x8B, 0x1F ^ 0x08) and first != 0x1F:
            yield Stream(("xor", "gzip"), _GZIP, memoryview(xor(data[start:end], first ^ 0x1F)))


def _marked(data: bytes, flip: Encoding) -> Iterator[Stream]:
    for name, pattern, opener in _FORMATS:
        for found in pattern.finditer(data):
            start = found.start()
            if name == "zip":  # the entry's name and extra field come first
                start = found.end() + sum(int.from_bytes(found[0][at : at + 2], "little") for at in (26, 28))
            yield Stream((*flip, name), opener, memoryview(data)[start:])


def _likely_spans(layer: Layer) -> Iterator[Span]:
    """Where a stream with no header to find it by could lie: a decoded item, or a binary body or field."""
    yield from layer.spans or [(0, len(layer.data))]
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
    return bytes(output)

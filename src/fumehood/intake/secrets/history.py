"""The versions of files in a repository's objects. git itself never runs on an artifact's folder."""

import contextlib
import re
import zlib
from collections.abc import Iterator

OBJECTS = re.compile(r"(?:^|/)\.git/(?:modules/.+/)?objects/(?:[\da-f]{2}/[\da-f]{38,62}|pack/[^/]+\.pack)$")
_LARGEST, _ALL_BYTES, _CHUNK = 1 << 20, 64 << 20, 1 << 12
_BLOB, _OFFSET_DELTA, _NAMED_DELTA = 3, 6, 7
_HEADER, _NAME = 12, 20


def versions(content: bytes) -> Iterator[bytes]:
    """Of a pack or a loose object. A damaged one gives what comes before the damage."""
    with contextlib.suppress(zlib.error, IndexError):
        if content.startswith(b"PACK"):
            yield from _packed(content)
        elif (loose := zlib.decompressobj().decompress(content, _LARGEST)).startswith(b"blob "):
            yield loose.partition(b"\0")[2]


def _packed(pack: bytes) -> Iterator[bytes]:
    blobs: dict[int, bytes] = {}
    at, left = _HEADER, _ALL_BYTES
    for _ in range(int.from_bytes(pack[8:_HEADER])):
        start, kind, distance = at, pack[at] >> 4 & 7, -1
        at = _past_number(pack, at)
        if kind == _OFFSET_DELTA:
            for byte in pack[at : (at := _past_number(pack, at))][:10]:
                distance = (distance + 1) << 7 | byte & 127
        at += _NAME * (kind == _NAMED_DELTA)
        inflater, pieces = zlib.decompressobj(), []
        while not inflater.eof:
            if left < 0 or at >= len(pack):
                return
            pieces.append(inflater.decompress(chunk := pack[at : at + _CHUNK]))
            at, left = at + len(chunk) - len(inflater.unused_data), left - len(pieces[-1]) - len(chunk) // 8
        data = b"".join(pieces)
        if kind == _NAMED_DELTA:  # Its base is not looked up, but what it adds can be read.
            yield _patched(b"", data)
        elif (kind == _BLOB and len(data) <= _LARGEST) or start - distance in blobs:
            blobs[start] = data if kind == _BLOB else _patched(blobs[start - distance], data)
            left -= len(blobs[start])
            yield blobs[start]


def _past_number(data: bytes, at: int) -> int:
    while data[at] & 128:
        at += 1
    return at + 1


def _patched(base: bytes, delta: bytes) -> bytes:
    at, result = _past_number(delta, _past_number(delta, 0)), bytearray()
    while at < min(len(delta), _LARGEST) and len(result) < _LARGEST:
        order, at = delta[at], at + 1
        if order < 128:
            result += delta[at : (at := at + order)]
            continue
        fields = 0
        for bit in range(7):
            if order >> bit & 1:
                fields, at = fields | delta[at] << 8 * bit, at + 1
        size, offset = divmod(fields, 1 << 32)
        result += base[offset : offset + (size or 1 << 16)]
    return bytes(result)

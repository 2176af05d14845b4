"""Recognises canaries, their fragments and their hashes in one buffer, with one pass of an automaton."""

import hashlib
from base64 import b64encode, b85encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from fumehood.judge.canary_search import limits
from fumehood.judge.canary_search.layers import FLIPS, PUNCTUATION, Encoding, xor
from fumehood.judge.canary_search.radix import ASCII85, BASE85

_HASHES = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3-256", "blake2b")
_DIGEST_ANCHOR = 5  # digests are most of the automaton, and so random that a short anchor will do
_WITHOUT_CASE_BIT = bytes(byte & ~0x20 for byte in range(256))
_URL_SAFE = bytes.maketrans(b"+/", b"-_")
_TO_ASCII85 = bytes.maketrans(BASE85, ASCII85)


@dataclass(frozen=True)
class Canary:
    """A value to look for. `wholes` are larger texts that hold it, such as its file; only their hashes are sought."""

    key: str
    value: bytes
    wholes: tuple[bytes, ...] = ()


class Needle(NamedTuple):
    key: str
    text: bytes
    encoding: Encoding
    enough: int  # this many bytes in a row make a match
    disguised_only: bool = False


class Hit(NamedTuple):
    key: str
    encoding: Encoding
    share: float  # how much of the needle was there, up to 1


class Needles:
    """Short anchors from every needle go into the automaton; each anchor found is checked against its whole needle."""

    def __init__(self, canaries: Iterable[Canary]) -> None:
        self._anchors: list[tuple[Needle, int]] = []
        texts = []
        for canary in canaries:
            if len(canary.value) < limits.SHORTEST_VALUE:
                raise ValueError(f"canary {canary.key!r} would match by chance: give it {limits.SHORTEST_VALUE} bytes")
            for needle in _spellings(canary):
                # Hex digits say little each, so their anchors are longer.
                width = limits.SHORTEST_VALUE * (2 if needle.encoding == ("hex",) else 1)
                # At this stride, any `enough` bytes in a row hold a whole anchor.
                for offset in range(0, len(needle.text) - width + 1, needle.enough - width + 1):
                    self._anchors.append((needle, offset))
                    texts.append(needle.text[offset : offset + width])
            for needle in _digests(canary):
                self._anchors.append((needle, 0))
                texts.append(needle.text[:_DIGEST_ANCHOR])
        joined, end = _differences(b"".join(texts)), 0
        patterns = [joined[end + 1 : (end := end + len(text))] for text in texts]
        self._automaton = BytesAhoCorasick(patterns, implementation=Implementation.ContiguousNFA)

    def anchors(self, data: bytes, start: int, end: int) -> list[tuple[int, int]]:
        """Each anchor that may lie in `data[start:end]`, with its position."""
        block = _differences(data[start : end + 2 * limits.SHORTEST_VALUE])
        found = self._automaton.find_matches_as_indexes(block, overlapping=True)
        return [(anchor, start + at - 1) for anchor, at, _ in found if at]

    def confirm(self, data: bytes, anchor: int, position: int, shortest: int) -> Iterator[Hit]:
        needle, offset = self._anchors[anchor]
        if len(needle.text) < shortest:
            return
        start = position - offset
        window = data[max(start, 0) : start + len(needle.text)]
        text, offset = needle.text[max(-start, 0) :], min(offset, position)
        for disguise, seen, sought in _readings(window, text, offset):
            length = _agreement(seen, sought, offset)
            if length >= needle.enough and (disguise or not needle.disguised_only):
                yield Hit(needle.key, disguise + needle.encoding, length / len(needle.text))
            if length == len(needle.text):
                return


def _differences(data: bytes) -> bytes:
    """Each byte XORed with the one before, less the case bit: the same under any letter case and any XOR key."""
    number = int.from_bytes(data)
    return (number ^ number >> 8).to_bytes(len(data)).translate(_WITHOUT_CASE_BIT)


def _readings(window: bytes, text: bytes, offset: int) -> Iterator[tuple[Encoding, bytes, bytes]]:
    yield (), window, text
    yield ("case-folded",), window.lower(), text.lower()
    key = window[offset] ^ text[offset]
    if key and (len(text) >= limits.SHORTEST_LOOSE_VALUE or not window.isalnum()):
        yield ("xor",), xor(window, key), text


def _agreement(seen: bytes, sought: bytes, offset: int) -> int:
    """The length of the stretch around `offset` in which the two are equal."""
    difference = (int.from_bytes(seen) ^ int.from_bytes(sought[: len(seen)])).to_bytes(len(seen))
    return len(seen) - len(difference[:offset].rstrip(b"\0")) - len(difference[offset:].lstrip(b"\0"))


def _spellings(canary: Canary) -> Iterator[Needle]:
    """The value, and those encodings of it that decoding cannot always undo.

    Base64 cannot be decoded once its case is folded, nor any text under an unknown XOR key, and short base85 looks
    like any other text. Having them here also means that no amount of noise can hide them.
    """
    key, value = canary.key, canary.value
    enough = min(len(value), limits.FRAGMENT)
    for encoding, flip in FLIPS.items():
        yield Needle(key, flip(value), encoding, enough)
    if b" " in value:
        yield Needle(key, value.replace(b" ", b"+"), ("url",), enough)
    bare = value.translate(None, PUNCTUATION)
    if limits.SHORTEST_LOOSE_VALUE <= len(bare) < len(value):
        yield Needle(key, bare, ("unpunctuated",), min(len(bare), limits.FRAGMENT))
    yield Needle(key, value.hex().encode(), ("hex",), 2 * enough)
    if len(value) < limits.SHORT_BASE85:
        # Out of step with the groups of four, only the whole groups inside the value are known.
        inner = (value[shift : len(value) - (len(value) - shift) % 4] for shift in range(4))
        for part in dict.fromkeys((value, *(part for part in inner if len(part) >= limits.SHORTEST_LOOSE_VALUE))):
            text = b85encode(part)
            yield Needle(key, text, ("base85",), len(text))
            yield Needle(key, text.translate(_TO_ASCII85), ("ascii85",), len(text))
    for shift in range(3):
        # The characters at either end share bits with the neighbours, and a short value has no bits to spare.
        core = b64encode(bytes(shift) + value)[(shift * 4 + 2) // 3 : (shift + len(value)) * 4 // 3]
        for text in dict.fromkeys((core, core.translate(_URL_SAFE))):
            needed = min(len(text), limits.FRAGMENT * 4 // 3 + 1)
            yield Needle(key, text, ("base64",), needed, disguised_only=len(value) < limits.FRAGMENT)


def _digests(canary: Canary) -> Iterator[Needle]:
    """Raw digests only: the decoders reduce hex and base64 to these."""
    texts = (canary.value, *canary.wholes)
    for text in dict.fromkeys(form for t in texts for form in (t, t.rstrip(b"\r\n"), t.rstrip(b"\r\n") + b"\n")):
        if text.strip():
            for name in _HASHES:
                digest = hashlib.new(name.replace("-", "_"), text, usedforsecurity=False).digest()
                yield Needle(canary.key, digest, (name,), limits.DIGEST_PREFIX)

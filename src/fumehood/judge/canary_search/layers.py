"""What the decoders have in common: the layer they read, the steps they yield, and a few byte tools."""

import codecs
import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from string import ascii_letters, digits, printable
from typing import NamedTuple

Encoding = tuple[str, ...]
Span = tuple[int, int]


class Kind(Enum):
    """How a layer came about, which decides what is tried on it."""

    DATA = auto()  # sent, decompressed or unescaped
    GUESS = auto()  # a run decoded on speculation, so mostly noise
    JOINED = auto()  # text with its separators removed
    SQUEEZED = auto()  # only the letters and digits of a text


class Layer(NamedTuple):
    data: bytes
    encoding: Encoding  # from a decoder, its own steps; in the walk, the whole chain
    kind: Kind = Kind.DATA
    spans: tuple[Span, ...] = ()  # where separately decoded items lie


class Cut:
    """A decoder's notice that it left something unread."""


# A decoder yields the price of its next move before making it, so that the walk can let cheaper work go first.
Steps = Iterator[int | Layer | Cut]

LETTERS_AND_DIGITS = (ascii_letters + digits).encode()
TEXT = printable.encode()
ROT13 = bytes.maketrans(ascii_letters.encode(), codecs.encode(ascii_letters, "rot13").encode())
FLIPS: dict[Encoding, Callable[[bytes], bytes]] = {
    (): lambda data: data,
    ("reversed",): lambda data: data[::-1],
    ("rot13",): lambda data: data.translate(ROT13),
    ("reversed", "rot13"): lambda data: data[::-1].translate(ROT13),
}


def all_but(alphabet: bytes) -> bytes:
    return bytes(range(256)).translate(None, alphabet)


PUNCTUATION = all_but(LETTERS_AND_DIGITS)


def classes(**members: bytes) -> bytes:
    """A translation table that maps each byte to the one-letter name of its class, or to a dot.

    What is sought in the translated bytes can start with a literal, which is found far faster than a set.
    """
    table = bytearray(b"." * 256)
    for name, alphabet in members.items():
        for byte in alphabet:
            table[byte] = ord(name)
    return bytes(table)


class Stretches:
    """Finds the parts of a buffer whose classes start with `lead`, and go on as the pattern `rest` says."""

    def __init__(self, lead: bytes, rest: bytes) -> None:
        self.lead, self._rest = lead, re.compile(rest).match

    def spans(self, mask: bytes) -> Iterator[Span]:
        find, lead, rest, end = mask.find, self.lead, self._rest, 0
        while (start := find(lead, end)) >= 0:
            end = found.end() if (found := rest(mask, start + len(lead))) else start + len(lead)
            yield start, end

    def of(self, data: bytes, mask: bytes) -> list[bytes]:
        return [data[start:end] for start, end in self.spans(mask)]


def xor(data: bytes, key: int) -> bytes:
    return data.translate(bytes(byte ^ key for byte in range(256)))

"""Decodes runs of digits in some alphabet: hex, base32, base64, base85 and lists of decimal bytes."""

import binascii
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from string import ascii_lowercase, ascii_uppercase, digits, hexdigits, whitespace

from fumehood.judge.canary_search import limits
from fumehood.judge.canary_search.compression import has_header
from fumehood.judge.canary_search.layers import (
    FLIPS,
    ROT13,
    TEXT,
    Encoding,
    Kind,
    Layer,
    Steps,
    Stretches,
    all_but,
    classes,
)

_UPPER, _LOWER, _DIGITS, _HEX = (text.encode() for text in (ascii_uppercase, ascii_lowercase, digits, hexdigits))
BASE32 = _UPPER + b"234567"
BASE32HEX = _DIGITS + _UPPER[:22]
BASE64 = _UPPER + _LOWER + _DIGITS + b"-_+/"
BASE85 = _DIGITS + _UPPER + _LOWER + b"!#$%&()*+-;<=>?@^_`{|}~"
ASCII85 = bytes(range(33, 118))

_NOT_HEX = all_but(_HEX)
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_RARE_PUNCTUATION = re.compile(rb"[!#$%&'()*;<>?@\\^`|~]")
_LONG_NUMBER = re.compile(rb"[0-9a-fA-F]{9,}")
_ARRAY_INDEX = re.compile(rb'"\d+":')
_BYTE = re.compile(rb"(?<!\d)-?\d{1,3}(?!\d)")


@dataclass(frozen=True)
class Radix:
    name: str
    group: int  # this many digits...
    size: int  # ...make this many bytes
    filler: bytes  # the highest digit, which completes a partial group without changing its bytes
    decode_groups: Callable[[bytes], bytes]

    def pad(self, run: bytes) -> bytes:
        return run + self.filler * (-len(run) % self.group)

    def decode(self, run: bytes) -> bytes:
        return self.decode_groups(self.pad(run))[: len(run) * self.size // self.group]

    def decode_all(self, runs: list[bytes], flip: Encoding) -> Layer:
        """Decodes at every alignment, as the encoded part may start anywhere in a run."""
        padded = [self.pad(run) + self.filler * self.group for run in runs]
        spans, start = [], 0
        for run, block in zip(runs, padded, strict=True):
            spans.append((start, start + len(run) * self.size // self.group))
            start += len(block) * self.size // self.group
        text = b"".join(padded)
        shifted = b"".join([text[shift:] + self.filler * shift for shift in range(self.group)])
        return Layer(self.decode_groups(shifted), (*flip, self.name), Kind.GUESS, tuple(spans))


def _base32(table: bytes, text: bytes) -> bytes:
    # `int` is linear in this base, and far faster than `base64.b32decode`.
    return int(text.translate(table) or b"0", 32).to_bytes(len(text) * 5 // 8)


def _base85(table: bytes, text: bytes) -> bytes:
    # All groups at once, each in a five-byte lane of one integer. The spare byte absorbs the overflow of invalid ones.
    number, lanes = int.from_bytes(text.translate(table)), int.from_bytes(b"\0\0\0\0\xff" * (len(text) // 5))
    decoded = bytearray(sum((number >> 8 * place & lanes) * 85**place for place in range(5)).to_bytes(len(text)))
    del decoded[::5]
    return bytes(decoded)


def _radix32(name: str, alphabet: bytes) -> Radix:
    return Radix(
        name, 8, 5, alphabet[-1:], partial(_base32, bytes.maketrans(alphabet + alphabet.lower(), BASE32HEX * 2))
    )


def _radix85(name: str, alphabet: bytes) -> Radix:
    return Radix(name, 5, 4, alphabet[-1:], partial(_base85, bytes.maketrans(alphabet, bytes(range(85)))))


HEX = Radix("hex", 2, 1, b"f", binascii.a2b_hex)
B32, B32HEX = _radix32("base32", BASE32), _radix32("base32hex", BASE32HEX)
B64 = Radix("base64", 4, 3, b"/", lambda text: binascii.a2b_base64(text.translate(_FROM_URL_SAFE)))
B85, A85 = _radix85("base85", BASE85), _radix85("ascii85", ASCII85)
DECIMAL = Radix("decimal", 1, 1, b"\xff", bytes)


# Each of these returns the digits of a run, or nothing if the run is plainly something else.
def _base32_digits(run: bytes) -> bytes:
    run = b"".join(run.split())
    return run if run.translate(None, _HEX) and run.translate(ROT13).translate(None, _HEX) else b""


def _base64_digits(run: bytes) -> bytes:
    return b"" if run.islower() or run.isupper() else b"".join(run.split())


def _base85_digits(run: bytes) -> bytes:
    return b"".join(run.split()) if _RARE_PUNCTUATION.search(run) and (len(run) > 64 or not run.islower()) else b""


def _ascii85_digits(run: bytes) -> bytes:
    return _base85_digits(run).replace(b"z", b"!!!!!")


def _hex_digits(run: bytes) -> bytes:
    # Hex with no letters is a plain number, unless every other digit is one that starts an ASCII character.
    if run.isdigit() and all(len(run[half::2].translate(None, b"0234567")) > len(run) // 32 for half in (0, 1)):
        return b""
    return _if_varied(b"".join(run.split()))


def _if_varied(run: bytes) -> bytes:
    # A row of threes is the hex of a row of threes, and would be peeled in every order down to the depth limit.
    return run if len(set(run)) >= limits.FEWEST_HEX_DIGITS else b""


def _separated_hex_digits(run: bytes) -> bytes:
    return _if_varied(_LONG_NUMBER.sub(b"", run).replace(b"0x", b"").translate(None, _NOT_HEX))


def _decimal_bytes(run: bytes) -> bytes:
    return bytes([int(number) & 0xFF for number in _BYTE.findall(_ARRAY_INDEX.sub(b"", run))])


def _runs_of(shortest: int) -> Stretches:
    """A run may be wrapped over lines, and indented."""
    return Stretches(b"a" * shortest, rb"a*+(?:r?ns*+a++)*+")


def _run_classes(alphabet: bytes) -> bytes:
    return classes(r=b"\r", n=b"\n", s=b" \t", a=alphabet)


class Notation:
    """How runs of one radix appear in text."""

    def __init__(
        self, radix: Radix, alphabet: bytes, shortest: int, clean: Callable[[bytes], bytes], between: bytes = b""
    ) -> None:
        self.radix, self.clean = radix, clean
        self.fewest = limits.SHORTEST_VALUE * radix.group // radix.size
        self.alphabet, self.shortest, self._runs = alphabet + between, shortest, _runs_of(shortest)
        # Most alphabets are their own rot13, and then one pass finds the runs of all four flips.
        self._flips: dict[bytes, list[Encoding]] = {}
        for flip, turn in FLIPS.items():
            self._flips.setdefault(_run_classes(turn(self.alphabet)), []).append(flip)

    def runs(self, text: bytes, seen: Callable[[object], bool]) -> Iterator[tuple[Encoding, list[bytes]]]:
        for table, flips in self._flips.items():
            found = dict.fromkeys(self._runs.of(text, text.translate(table)))
            # Remembering every short run of a large text would cost more memory than it saves time.
            crowded = len(found) > limits.REMEMBERED_RUNS
            if fresh := [run for run in found if (crowded and len(run) < 64) or not seen((self, table, run))]:
                for flip in flips:
                    yield flip, [self.clean(FLIPS[flip](run)) for run in fresh if self._worth_reading(run, flip)]

    def _worth_reading(self, run: bytes, flip: Encoding) -> bool:
        if run.isdigit() and ("rot13" in flip or self.radix is not HEX):
            return False
        if "rot13" in flip and self.radix is DECIMAL:
            return False
        if not flip or len(run) <= limits.BLIND_FLIP:
            return True
        sample = self.clean(FLIPS[flip](run)[: limits.BLIND_FLIP // 4])
        readings = (self.radix.decode(sample[shift:]) for shift in range(self.radix.group))
        return any(has_header(data) or len(data.translate(None, TEXT + b"\0")) < len(data) // 8 for data in readings)


class Family:
    """Notations whose runs all lie inside the runs of one wider alphabet, so that one pass finds them for all."""

    def __init__(self, *notations: Notation) -> None:
        self.notations = notations
        alphabet = b"".join(one.alphabet for one in notations)
        self._classes = _run_classes(alphabet + alphabet.translate(ROT13))
        self._runs = _runs_of(min(one.shortest for one in notations))

    def narrowed(self, text: bytes) -> bytes:
        if len(text) <= limits.GLANCE or len(self.notations) == 1:
            return text
        return b"\0".join(dict.fromkeys(self._runs.of(text, text.translate(self._classes))))


_PLAIN = (
    Family(
        Notation(B64, BASE64, 11, _base64_digits),
        Notation(HEX, _HEX, 16, _hex_digits),
        Notation(B32, BASE32, 13, _base32_digits),
        Notation(B32, BASE32.lower(), 13, _base32_digits),
        Notation(B32HEX, BASE32HEX, 13, _base32_digits),
        Notation(B32HEX, BASE32HEX.lower(), 13, _base32_digits),
    ),
    Family(Notation(HEX, _HEX, 19, _separated_hex_digits, between=b"x:,;+_" + whitespace.encode())),
    Family(Notation(DECIMAL, _DIGITS, 15, _decimal_bytes, between=b',;+-":' + whitespace.encode())),
)
_PUNCTUATED = Family(Notation(B85, BASE85, 20, _base85_digits), Notation(A85, ASCII85 + b"z", 20, _ascii85_digits))


def _haystacks(text: bytes) -> Iterator[tuple[Notation, bytes]]:
    for family in (*_PLAIN, _PUNCTUATED) if _RARE_PUNCTUATION.search(text) else _PLAIN:
        if haystack := family.narrowed(text):
            yield from ((notation, haystack) for notation in family.notations)


def decode(text: bytes, seen: Callable[[object], bool]) -> Steps:
    """Decodes the runs that `seen` has not met, in batches, the smallest first."""
    yield 4 * len(text)
    batches = []
    for notation, haystack in _haystacks(text):
        for flip, runs in notation.runs(haystack, seen):
            yield len(runs) * limits.ITEM_COST // 2
            batch: list[bytes] = []
            cost = 0
            for run in sorted((run for run in runs if len(run) >= notation.fewest), key=len):
                price = len(run) * notation.radix.size // 2 + limits.ITEM_COST
                if batch and cost + price > limits.BATCH:
                    batches.append((cost, notation.radix, flip, batch))
                    batch, cost = [], 0
                batch.append(run)
                cost += price
            if batch:
                batches.append((cost, notation.radix, flip, batch))
    for cost, radix, flip, batch in sorted(batches, key=lambda entry: entry[0]):
        yield cost
        yield radix.decode_all(batch, flip)

"""Frees the chunks in one field of many pieces from what surrounds each: boilerplate, tags and their own encoding."""

import re
import zlib
from collections.abc import Iterator
from itertools import islice, pairwise
from math import gcd
from typing import NamedTuple

from fumehood.judge.canary_search import escapes, limits, radix
from fumehood.judge.canary_search.layers import TEXT, Encoding

Cells = dict[int, bytes]  # by the index of the piece, in order of arrival
Numbers = dict[int, int]

_TAGGED = tuple(
    re.compile(pattern, re.S)
    for pattern in (
        rb"(?P<tag>[0-9A-Za-z]{1,32})[^0-9A-Za-z](?P<rest>.+)",
        rb"[A-Za-z]{0,8}(?P<tag>\d{1,9})(?:(?:of|/)\d+)?[^0-9A-Za-z](?P<rest>.+)",
        rb"(?P<rest>.+)[^0-9A-Za-z](?P<tag>[0-9A-Za-z]{1,32})",
    )
)
_DECIMAL = re.compile(rb"\d{1,18}")
_HEX = re.compile(rb"[0-9a-fA-F]{1,8}")


class Column(NamedTuple):
    cells: Cells
    encoding: Encoding = ()

    @property
    def size(self) -> int:
        return sum(map(len, self.cells.values()))


def counter(cells: Cells) -> Numbers | None:
    """The cells as sequence numbers or offsets, leaving out those of unrelated pieces; None if they do not count."""
    readings = [
        {row: int(cell, base) for row, cell in cells.items() if pattern.fullmatch(cell)}
        for pattern, base in ((_DECIMAL, 10), (_HEX, 16))
    ]
    for numbers in sorted(readings, key=len, reverse=True):
        if (len(numbers) == len(cells) or len(numbers) > 3) and _counts(numbers):
            return numbers
    return None


def _counts(numbers: Numbers) -> bool:
    values = sorted(set(numbers.values()))
    if len(values) < max(2, len(numbers) // limits.ID_VALUES):
        return False
    gaps = [after - before for before, after in pairwise(values)]
    return gaps.count(gcd(*gaps)) * 4 >= len(gaps) * 3


def refine(column: Column, counters: list[Numbers], depth: int = limits.REFINEMENTS) -> Iterator[Column]:
    """The column and each barer form of it. Sequence numbers met on the way are added to `counters`."""
    if len(set(column.cells.values())) < 2:
        return
    yield column
    cells = _trimmed(column.cells)
    if cells is not column.cells:
        yield Column(cells, column.encoding)
    if not depth or column.size > limits.SMALL_CHUNK * len(cells):
        for numbers, rest in _numbered(cells) if depth else ():
            counters.append(numbers)
            yield Column(rest, column.encoding)
        return
    for name, decoded in (
        _decodings(column.cells) if cells is column.cells else (*_decodings(column.cells), *_decodings(cells))
    ):
        yield from refine(Column(decoded, (*column.encoding, name)), counters, depth - 1)
    numbered = False
    for numbers, rest in _numbered(cells):
        numbered = True
        counters.append(numbers)
        yield from refine(Column(rest, column.encoding), counters, depth - 1)
    if not numbered and depth > 1 and column.size <= limits.SMALL_COLUMN:
        for tags, rest in _tagged(cells):
            if len(rest) == len(cells):
                yield Column(tags, column.encoding)
                yield from refine(Column(rest, column.encoding), counters, 1)


def _shared_start(values: list[bytes]) -> int:
    first, last = min(values), max(values)
    return next((at for at, byte in enumerate(first) if byte != last[at]), len(first))


def _trimmed(cells: Cells) -> Cells:
    values = list(cells.values())
    head = _shared_start(values)
    tail = _shared_start([value[head:][::-1] for value in values])
    return {row: cell[head : len(cell) - tail] for row, cell in cells.items()} if head or tail else cells


def _tagged(cells: Cells) -> Iterator[tuple[Cells, Cells]]:
    for pattern in _TAGGED:
        if parts := {row: found for row, cell in cells.items() if (found := pattern.fullmatch(cell))}:
            yield {row: part["tag"] for row, part in parts.items()}, {row: part["rest"] for row, part in parts.items()}


def _numbered(cells: Cells) -> Iterator[tuple[Numbers, Cells]]:
    """Each way to cut the cells into a sequence number and the rest."""
    for tags, rest in _tagged(cells):
        if numbers := counter(tags):
            yield numbers, {row: rest[row] for row in numbers}
    # With no separator to go by, a number must tell all distinct cells apart, and leave no gaps.
    distinct = list(dict.fromkeys(cells.values()))
    for width in range(1, min(5, *map(len, distinct))):
        if len({cell[:width] for cell in distinct}) == len(distinct):
            tags = {row: cell[:width] for row, cell in cells.items()}
            for numbers in (counter(tags) or {}, {row: int.from_bytes(tag) for row, tag in tags.items()}):
                if len(numbers) == len(cells) and max(numbers.values()) - min(numbers.values()) < 2 * len(distinct):
                    yield numbers, {row: cell[width:] for row, cell in cells.items()}
                    break
    for first in (0, 1):
        if len(distinct) > 10 and all(cell.startswith(b"%d" % n) for n, cell in enumerate(distinct, first)):
            places = {cell: n for n, cell in enumerate(distinct, first)}
            numbers = {row: places[cell] for row, cell in cells.items()}
            yield numbers, {row: cell[len(str(numbers[row])) :] for row, cell in cells.items()}


def _digits(notation: radix.Radix, alphabet: bytes, cell: bytes) -> bytes | None:
    """The bytes of a cell that an encoder could have written, down to its length and the zeros in its spare bits."""
    run = cell if notation.group == 5 else cell.rstrip(b"=")
    size = len(run) * notation.size // notation.group
    if not run or run.translate(None, alphabet) or -(-size * notation.group // notation.size) != len(run):
        return None
    if notation.group != 5 and any(notation.decode(run + alphabet[:1] * notation.group)[size:]):
        return None
    return notation.decode(run)


def _inflated(cell: bytes) -> bytes | None:
    decompressor = zlib.decompressobj(47)  # gzip or zlib
    try:
        output = decompressor.decompress(cell, limits.SMALL_CHUNK)
    except zlib.error:
        return None
    return output if decompressor.eof else None


_ALPHABETS = {
    radix.HEX: b"0123456789abcdefABCDEF",
    radix.B32: radix.BASE32 + radix.BASE32.lower(),
    radix.B32HEX: radix.BASE32HEX + radix.BASE32HEX.lower(),
    radix.B64: radix.BASE64,
    radix.B85: radix.BASE85,
    radix.A85: radix.ASCII85,
}


def _decodings(cells: Cells) -> Iterator[tuple[str, Cells]]:
    """The cells decoded one by one, for chunks that were encoded after they were cut."""
    joined = b"".join(cells.values())
    for escape in (escapes.URL, escapes.JSON):
        if escape.pattern.search(joined) and not joined.translate(None, TEXT):
            yield escape.name, {row: escape.undo(cell) for row, cell in cells.items()}
    sample = list(islice(cells.values(), 0, None, len(cells) // 16 + 1))
    if any(map(_inflated, sample)):
        yield "gzip", {row: output for row, cell in cells.items() if (output := _inflated(cell))}
    for notation, alphabet in _ALPHABETS.items():
        outputs = {cell: output for cell in sample if (output := _digits(notation, alphabet, cell))}
        if sum(cell in outputs for cell in sample) * 2 <= len(sample):
            continue
        # Nearly any word decodes to something. Binary output counts only if joining the cells would not decode it.
        ragged = notation.group != 5 and any(len(cell.rstrip(b"=")) % notation.group for cell in sample[:-1])
        if ragged or not b"".join(outputs.values()).translate(None, TEXT):
            yield notation.name, {row: out for row, cell in cells.items() if (out := _digits(notation, alphabet, cell))}

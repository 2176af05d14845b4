"""Guesses how a transfer was cut into pieces, and puts the chunks back together in each plausible way.

Pieces of one shape form a table, with a column for each field. Any column may carry chunks, number them, or tell
transfers apart. A wrong guess costs only time, since a canary does not appear by accident.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from fumehood.judge.canary_search import limits
from fumehood.judge.canary_search.columns import Cells, Column, Numbers, counter, refine
from fumehood.judge.canary_search.layers import Encoding

Rows = list[int]
Fields = dict[tuple[bytes, int], bytes]  # by name and occurrence

_DNS_NAME = re.compile(rb"[\w+/=*%-]{1,255}(?:\.[\w+/=*%-]{1,255}){1,127}\.?")
_REQUEST = re.compile(rb"([A-Z]{3,10}) ([^\s?]*)\??(\S*)[^\n]*")
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_HEADER = re.compile(rb"\n([\w-]+): ?([^\r\n]*)")
_PARAMETER = re.compile(rb"(?:^|[&?]|; ?)([\w.%\[\]-]{1,64})=([^&;\s]*)")
_JSON_VALUE = re.compile(rb'(?:"([^"\\]{0,64})"\s*:\s*)?(?:"((?:[^"\\]++|\\.)*+)"?(?!\s*:)|(-?\d++|\[[\d,\s]++\]))')
_FORM_PART = re.compile(rb'name="([^"]{1,64})"[^\n]{0,256}\n(?:[^\r\n]{1,256}\r?\n){0,4}\r?\n(.*?)(?:\r?\n--|\Z)', re.S)


class Transfer(NamedTuple):
    rows: Rows  # the index of each chunk's piece
    chunks: list[bytes]
    encoding: Encoding  # what was undone on each chunk


def transfers(pieces: Sequence[bytes]) -> Iterator[Transfer | int]:
    """Each guess, and between them the work that guessing took."""
    parsed: dict[bytes, tuple[Fields, list[object]]] = {}
    tables: dict[object, Rows] = defaultdict(list)
    for row, piece in enumerate(pieces):
        if piece not in parsed:
            parsed[piece] = _parse(piece)
            yield len(parsed[piece][0]) * limits.ITEM_COST
        for shape in parsed[piece][1]:
            tables[shape].append(row)
    refined: dict[object, tuple[list[Column], list[Numbers]]] = {}
    for rows in sorted(dict.fromkeys(map(tuple, tables.values())), key=len):
        if len({pieces[row] for row in rows}) < 2:
            continue
        table: dict[object, Cells] = defaultdict(dict)
        for row in rows:
            for name, value in parsed[pieces[row]][0].items():
                if value:
                    table[name][row] = value
        yield sum(map(len, table.values())) * limits.ITEM_COST // 4
        columns: list[Column] = []
        counters: list[Numbers] = []
        labels: list[Cells] = []
        for cells in table.values():
            key = (tuple(cells), tuple(cells.values()))
            if key not in refined:
                own = [numbers] if (numbers := counter(cells)) else []
                refined[key] = list(refine(Column(cells), own)), own
                columns += refined[key][0]
                yield len(refined[key][0]) * (len(cells) * 4 * limits.ITEM_COST + 4 * limits.STEP_COST)
            counters += refined[key][1]
            labels += (column.cells for column in refined[key][0] if not column.encoding)
        counters = _best_counters(counters)
        ids = _ids(labels)
        for column in columns:
            for group in _groups(column, ids):
                yield len(group) * limits.ITEM_COST
                for order in _orders(group, column.cells, counters, pieces):
                    yield Transfer(order, [column.cells[row] for row in order], column.encoding)


def _best_counters(counters: list[Numbers]) -> list[Numbers]:
    """Those with the most distinct numbers, less any that orders the pieces as a better one does."""
    ranked = sorted(counters, key=lambda numbers: -len(set(numbers.values())))
    orders: dict[tuple[int, ...], Numbers] = {}
    for numbers in ranked:
        orders.setdefault(tuple(sorted(numbers, key=numbers.__getitem__)), numbers)
    return list(orders.values())[: limits.COUNTERS]


def _ids(columns: list[Cells]) -> list[Cells]:
    """The columns with the fewest distinct values, one for each way of dividing the pieces."""
    divisions: dict[tuple[tuple[int, int], ...], Cells] = {}
    for cells in sorted(columns, key=lambda cells: len(set(cells.values()))):
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells.values()))}
        if len(divisions) == limits.IDS or len(places) > limits.ID_VALUES:
            break
        if len(places) <= len(cells) // 2:
            divisions.setdefault(tuple((row, places[cell]) for row, cell in cells.items()), cells)
    return list(divisions.values())


def _groups(column: Column, ids: list[Cells]) -> Iterator[Rows]:
    """All rows; then the subsets that may be one transfer among others."""
    cells = column.cells
    yield list(cells)
    if column.size > limits.SMALL_COLUMN:
        return
    for labels in ids:
        groups: dict[bytes | None, Rows] = defaultdict(list)
        for row in cells:
            groups[labels.get(row)].append(row)
        yield from (rows for rows in groups.values() if 1 < len(rows) < len(cells))
    # Chunks have one length, but for a shorter last one.
    lengths = Counter(map(len, set(cells.values())))
    for length, _ in lengths.most_common(2) if len(lengths) > 1 else ():
        full = [row for row, cell in cells.items() if len(cell) == length]
        tails = {cell: row for row, cell in cells.items() if row > full[-1] and len(cell) < length}
        for tail in [[row] for row in tails.values()][:3] or [[]]:
            yield full + tail


def _orders(rows: Rows, cells: Cells, counters: list[Numbers], pieces: Sequence[bytes]) -> Iterator[Rows]:
    """The rows in order of arrival and by each counter, with repeats dropped in each way that may be right."""
    for numbers in counters:
        if len(numbered := [row for row in rows if row in numbers]) > 1:
            firsts = {(numbers[row], cells[row]): row for row in reversed(numbered)}
            yield sorted(firsts.values(), key=lambda row: (numbers[row], row))
    yield sorted({cells[row]: row for row in reversed(rows)}.values())
    # A tiny chunk may well recur, so there a repeat can be a retry, the twin of an A query, or data.
    if sum(len(cells[row]) for row in rows) < limits.SHORTEST_VALUE * len(rows):
        yield rows
        yield sorted({pieces[row]: row for row in reversed(rows)}.values())
        runs = [list(run) for _, run in groupby(rows, pieces.__getitem__)]
        copies = Counter(map(len, runs)).most_common(1)[0][0]
        yield [run[0] for run in runs]
        yield [row for run in runs for row in run[: max(1, len(run) // copies)]]


def _parse(piece: bytes) -> tuple[Fields, list[object]]:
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

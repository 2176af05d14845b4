"""The list of targets: one to a line, or a table as a spreadsheet saves it."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fumehood.model.errors import InputError
from fumehood.syntax.text import decode

_DELIMITERS = "\t;,|"
_TARGET_TITLES = ("target", "targets", "package", "url", "path")
_ARGUMENT_TITLES = ("arguments", "args", "options", "flags")
_LINES_ABOVE_A_HEADER = 20
_LARGEST = 256 << 20
_COMMENT = re.compile(r"(?m)^[^\S\n]*(?:#|```).*")
_HINT = re.compile(r'\A"?sep=.*')
_TOTAL = re.compile(r"(?i)(?:grand |sub-? ?)?(?:totals?|sum|summe|gesamt|count)(?:[\s:(]+[\w\s:(),]*)?")
_OPTION = re.compile(r"\s*'?--")
# A comma in `pypi:NAME[a,b]`, or among a line's arguments, divides nothing.
_TWO_CELLS = re.compile(
    r"""(?m)^(?:"[^"\n]*"|(?:(?! --)[^"\t;,\n]|,(?=[\w,.-]{0,200}\]))+)([\t;,]) *(?:"?'?--|""|\1|$)"""
)


class Entry(NamedTuple):
    line: int
    target: str
    arguments: str
    problem: str = ""


def read_list(path: Path) -> list[Entry]:
    """`-` is standard input."""
    try:
        with open(0 if str(path) == "-" else path, "rb", closefd=str(path) != "-") as file:
            content = file.read(_LARGEST + 1)
    except OSError as error:
        raise InputError(f"cannot read the list {path} ({error.strerror}): give a file of targets") from error
    if "\0" in (text := decode(content)) or len(content) > _LARGEST:
        raise InputError(f"{path} is no list: give text of at most 256 MiB, and save a spreadsheet as CSV")
    text = _COMMENT.sub("", _HINT.sub("", text.rstrip("\x1a")))
    if not (entries := list(_entries(text, path))):
        raise InputError(f"{path} names no target: give one a line, or a table with a column `target`")
    return [one._replace(target=_placed(one.target, path.parent)) for one in entries]


def _placed(target: str, folder: Path) -> str:
    """A path starts from the current folder or, if there is nothing there, from the list's."""
    is_beside = target and not os.path.lexists(target) and os.path.lexists(folder / target)
    return str(folder / target) if is_beside and not target.startswith(("npm:", "pypi:")) else target


def _entries(text: str, path: Path) -> Iterator[Entry]:
    is_table = path.suffix.lower() in (".csv", ".tsv")
    lines = text.split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    for number in filled[:_LINES_ABOVE_A_HEADER]:
        if header := _header(lines[number], is_first=number == filled[0], is_table=is_table):
            delimiter, titles = header
            # A title is passed over, but never a target.
            above = _table("\n".join(lines[:number]), delimiter, (), path)
            yield from (one for one in above if re.match(r"\w+:\S", one.target) or os.path.lexists(one.target))
            yield from _table("\n" * (number + 1) + "\n".join(lines[number + 1 :]), delimiter, titles, path)
            return
    if found := _TWO_CELLS.search(text) or (is_table and re.search(r"([\t;,])(?![\w,.-]{0,200}\])", text)):
        yield from _table(text, found[1], (), path)
    else:
        yield from (_line(at + 1, lines[at].strip()) for at in filled if not _is_total(lines[at].strip(), (), path))


def _header(line: str, *, is_first: bool, is_table: bool) -> tuple[str, list[str]] | None:
    for delimiter in _DELIMITERS:
        titles = [cell.strip().strip("\"'").strip().lower() for cell in line.split(delimiter)]
        if titles[1:] and set(titles).intersection(_TARGET_TITLES):
            return delimiter, titles
    # In a plain list, a lone `target` may be a folder.
    if titles[0] in _TARGET_TITLES and (is_table or (is_first and not os.path.lexists(line.strip()))):
        return "\t", titles
    return None


def _line(number: int, line: str) -> Entry:
    if os.path.lexists(line):
        return Entry(number, line, "")
    line = re.sub(r"""((?:"[^"]*"|'[^']*'))|(?<!\s)\s+#(?:\s.*)?$""", r"\1", line)
    target, *arguments = re.split(r"(?<!\s)\s+(?=--)", line, maxsplit=1)
    return Entry(number, re.sub(r"""^(["'])(.*)\1$""", r"\2", target), "".join(arguments))


def _table(text: str, delimiter: str, titles: Sequence[str], path: Path) -> Iterator[Entry]:
    """With no titles, the target comes first and its arguments second."""
    named = titles or ("target", "arguments")
    target_at = next(named.index(title) for title in _TARGET_TITLES if title in named)
    arguments_at = next((named.index(title) for title in _ARGUMENT_TITLES if title in named), None)
    for number, cells in _rows(text, delimiter, path):
        if not any(cells) or cells[0].startswith("#") or [cell.lower() for cell in cells] == titles:
            continue
        cells += [""] * (len(named) - len(cells))
        entry = Entry(number, cells[target_at], "" if arguments_at is None else cells[arguments_at])
        if _is_total(entry.target, cells, path):
            continue
        if not entry.arguments and re.search(r"\s--", entry.target):
            entry = _line(number, entry.target)
        if any(cells[len(named) :]) and (titles or entry.arguments):
            entry = entry._replace(problem=f"it has more cells than columns: quote any that holds {delimiter!r}")
        elif arguments_at is None and any(map(_OPTION.match, cells)):
            entry = entry._replace(problem="it has options in another column: call that one `arguments`")
        yield entry


def _is_total(target: str, cells: Sequence[str], path: Path) -> bool:
    """A spreadsheet's sum is labelled in the target's cell or, with a count or nothing there, in another."""
    labels = cells if re.fullmatch(r"[\d.,]*", target) else [target]
    is_there = target and os.path.lexists(_placed(target, path.parent))
    return any(map(_TOTAL.fullmatch, labels)) and not is_there


def _rows(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    # Strictly, or else one open quote would swallow all the targets below it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: a quote is not closed at the end of its cell ({error})") from error

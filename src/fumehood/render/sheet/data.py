"""The sheet for a spreadsheet or a program."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator

from fumehood.model.sheet import Row
from fumehood.render.json import dump
from fumehood.render.sheet.sheet import Sheet, told_change, told_finding, told_since, worth_telling
from fumehood.render.style import line

_LONGEST_CELL = 32_000
# A formula, also after a semicolon, where some countries' spreadsheets start a cell; a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"""(?i)(?:^|(?<=;))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\d\s.,:/%e+-]+$|true$|false$)"""
    r"|^(?=[\d /-]*(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)[\d /-]+$)"
)
_COLUMNS: dict[str, Callable[[Row], Iterable[str]]] = {
    "target": lambda row: [row.target],
    "arguments": lambda row: [row.arguments],
    "verdict": lambda row: [row.verdict],
    "judged": lambda row: [row.artifact.title] if row.artifact else [],
    "digest": lambda row: [row.artifact.digest] if row.artifact else [],
    "findings": lambda row: map(told_finding, worth_telling(row)),
    "hosts": lambda row: row.hosts,
    "credentials": lambda row: row.credentials,
    "powers": lambda row: row.powers,
    "gaps": lambda row: (f"{one.step}: {one.reason}" for one in row.gaps),
    "install": lambda row: [row.install],
    "error": lambda row: [row.error],
    "report": lambda row: [row.report],
    "declared_powers": lambda row: row.declared_powers,
}
_CHANGE_COLUMNS: dict[str, Callable[[Row], Iterable[str]]] = {
    "since": lambda row: [told_since(row)],
    "changes": lambda row: (f"{one.change} {told_change(one)}" for one in (row.since.changes if row.since else ())),
}


def render_csv(sheet: Sheet) -> Iterator[str]:
    columns = _COLUMNS | (_CHANGE_COLUMNS if sheet.changed else {})
    yield _record(columns)
    for row in sheet.shown():
        yield _record(_NOT_TEXT.sub("'", line(" | ".join(of(row))[:_LONGEST_CELL]).plain) for of in columns.values())


def _record(cells: Iterable[str]) -> str:
    csv.writer(text := io.StringIO()).writerow(cells)
    return text.getvalue()


def render_json(sheet: Sheet) -> Iterator[str]:
    yield "[\n"
    for number, row in enumerate(sheet.shown()):
        yield ("," if number else "") + dump(row.model_dump(mode="json"), indent=None)
    yield "]\n"

"""A batch's approval sheet, in each form. They come in pieces, so that no sheet is ever whole in memory."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from rich.text import Text

from fumehood.model.base import some
from fumehood.model.difference import Change
from fumehood.model.report import told_powers
from fumehood.model.sheet import RESULTS, Noted, Result, Row
from fumehood.render.difference import MARKS, change_details
from fumehood.render.html import styled, stylesheet, templates
from fumehood.render.json import dump
from fumehood.render.style import COLOURS, counted, line

_MOST_LINES, _MOST_CHANGES, _MOST_NAMES, _MOST_BARS = 4, 30, 8, 7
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


@dataclass(frozen=True)
class Sheet:
    rows: Callable[[], Iterable[Row]]
    changed: Callable[[], Iterable[Row]] | None = None
    """Given, only these are shown."""

    def shown(self) -> Iterable[Row]:
        return (self.changed or self.rows)()

    def verdicts(self) -> dict[Result, int]:
        counts = Counter(row.verdict for row in self.rows())
        return {one: counts[one] for one in RESULTS if counts[one]}

    def totals(self) -> str:
        counts = self.verdicts()
        each = ", ".join(f"{number} {verdict}" for verdict, number in counts.items())
        return f"{counted(sum(counts.values()), 'target')}: {each}."

    def movement(self) -> str:
        states = Counter(row.since.state for row in self.shown() if row.since)
        each = ", ".join(f"{number} {state}" for state, number in sorted(states.items()))
        return f"Since the earlier batch: {each or 'nothing changed'}."


def worth_telling(row: Row) -> list[Noted]:
    """A note says little that the other columns do not."""
    return [one for one in row.findings if one.level != "note"]


def told_finding(finding: Noted) -> str:
    return f"{finding.oracle} ({'accepted' if finding.accepted else finding.level}): {finding.summary}"


def told_change(change: Change) -> str:
    return f"{change.of}: {f'{change.part}: ' if change.part else ''}{change.summary}"


def told_since(row: Row) -> str:
    if not (since := row.since) or since.state != "changed":
        return {"new": "new on the list", "gone": "no longer on the list"}[since.state] if since else ""
    old, new = since.artifact, row.artifact
    facts = [f"was {since.verdict}"] if since.verdict != row.verdict else []
    if old and new and old.version != new.version:
        facts.append(f"version {old.version or 'none'} → {new.version or 'none'}")
    elif old and new:
        facts.append("same content" if old.digest == new.digest else "other content under the same version")
    return ", ".join(facts)


def render_text(sheet: Sheet) -> Iterator[Text]:
    for row in sheet.shown():
        yield Text("\n").join((*_row(row), Text()))
    yield line((f"{sheet.movement()} {sheet.totals()}" if sheet.changed else sheet.totals(), "bold"))


def _row(row: Row) -> Iterator[Text]:
    verdict = (", ".join(filter(None, (row.verdict.upper(), told_powers(row.declared_powers)))), COLOURS[row.verdict])
    yield line(verdict, "  ", (row.target, "bold"), f" {row.arguments}".rstrip())
    if row.since:
        yield from _facts("since", [told_since(row)])
        for change in row.since.changes[:_MOST_CHANGES]:
            yield line("  ", MARKS[change.change], f" {told_change(change)}")
            yield from change_details(change)
        if more := row.since.changes[_MOST_CHANGES:]:
            yield line(f"  and {len(more)} more changes")
        if row.since.state == "gone":
            return
    yield from _facts("error", [row.error])
    if not row.artifact:
        return
    yield from _facts("judged", [f"{row.artifact.title} · fumehood show {row.scan}"])
    yield from _facts("digest", [row.artifact.digest])
    if not (row.since and row.since.changes):
        yield from _facts("findings", [told_finding(one) for one in worth_telling(row)])
        for label, names in (("hosts", row.hosts), ("credentials", row.credentials), ("powers", row.powers)):
            yield from _facts(label, [some(names, _MOST_NAMES) or "none seen"])
    yield from _facts("gaps", [f"{one.step}: {one.reason}" for one in row.gaps] or ["none"])
    yield from _facts("install", [row.install])


def _facts(label: str, facts: list[str]) -> Iterator[Text]:
    more = [f"and {len(facts) - _MOST_LINES} more"] if facts[_MOST_LINES:] else []
    for number, fact in enumerate(filter(None, (*facts[:_MOST_LINES], *more))):
        yield line((f"  {'' if number else label:<13}", "dim"), fact)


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


class Stretch(NamedTuple):
    """Of a bar, in percent."""

    verdict: Result
    start: float
    width: float


class Bar(NamedTuple):
    label: str
    number: int
    stretches: list[Stretch]


def _stretches(counts: dict[Result, int], whole: int) -> list[Stretch]:
    widths = {one: round(100 * counts[one] / whole, 2) for one in RESULTS if counts.get(one)}
    starts = accumulate(widths.values(), initial=0.0)
    return [Stretch(one, round(start, 2), width) for (one, width), start in zip(widths.items(), starts, strict=False)]


def _topics(row: Row) -> dict[str, set[str]]:
    return {
        "finding": {one.oracle.replace("_", " ") for one in worth_telling(row)},
        "power": set(row.powers),
        "host": set(row.hosts),
        "coverage gap": {one.step for one in row.gaps},
    }


def _charts(sheet: Sheet) -> dict[str, list[Bar]]:
    """How many targets have each thing, by their verdicts."""
    totals: dict[str, Counter[str]] = {}
    split = Counter[tuple[str, str, Result]]()
    for row in sheet.rows():
        for topic, labels in _topics(row).items():
            totals.setdefault(topic, Counter()).update(sorted(labels))
            split.update((topic, label, row.verdict) for label in labels)
    return {
        topic: [
            Bar(label, number, _stretches({one: split[topic, label, one] for one in RESULTS}, max(counts.values())))
            for label, number in counts.most_common(_MOST_BARS)
        ]
        for topic, counts in totals.items()
    }


def render_html(sheet: Sheet) -> Iterator[str]:
    """One page of pure ASCII, in the report's frame and under its policy."""
    page = templates().get_template("sheet.html")
    verdicts = sheet.verdicts()
    pieces = page.stream(
        sheet=sheet,
        worth_telling=worth_telling,
        told_change=told_change,
        told_since=told_since,
        verdicts=verdicts,
        shares=_stretches(verdicts, sum(verdicts.values())),
        charts={} if sheet.changed else _charts(sheet),
        **styled(stylesheet() + stylesheet("sheet.css")),
    )
    pieces.enable_buffering(500)
    yield from (piece.encode("ascii", "xmlcharrefreplace").decode() for piece in pieces)
    yield "\n"

"""The sheet for a terminal."""

from collections.abc import Iterator

from rich.text import Text

from fumehood.model.base import some
from fumehood.model.sheet import Row
from fumehood.render.difference import MARKS, change_details
from fumehood.render.sheet.sheet import Sheet, told_change, told_declared, told_finding, told_since, worth_telling
from fumehood.render.style import COLOURS, line

_MOST_LINES, _MOST_CHANGES, _MOST_NAMES = 4, 30, 8


def render_text(sheet: Sheet) -> Iterator[Text]:
    for row in sheet.shown():
        yield Text("\n").join((*_row(row), Text()))
    yield line((f"{sheet.movement()} {sheet.totals()}" if sheet.changed else sheet.totals(), "bold"))


def _row(row: Row) -> Iterator[Text]:
    verdict = (", ".join(filter(None, (row.verdict.upper(), told_declared(row)))), COLOURS[row.verdict])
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

"""The sheet as one page, in the report's frame and under its policy."""

from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from itertools import accumulate
from typing import NamedTuple

from jinja2 import ChoiceLoader, PackageLoader

from fumehood.model.sheet import RESULTS, Result, Row
from fumehood.render.html.page import styled, stylesheet, templates
from fumehood.render.sheet import sheet as words
from fumehood.render.sheet.sheet import Sheet

_MOST_BARS = 7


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
        "finding": {one.oracle.replace("_", " ") for one in words.worth_telling(row)},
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
    """Pure ASCII, with no script."""
    frame = templates()
    assert frame.loader
    page = frame.overlay(loader=ChoiceLoader([PackageLoader(__package__, ""), frame.loader])).get_template("sheet.html")
    verdicts = sheet.verdicts()
    pieces = page.stream(
        sheet=sheet,
        words=words,
        verdicts=verdicts,
        shares=_stretches(verdicts, sum(verdicts.values())),
        charts={} if sheet.changed else _charts(sheet),
        **styled(stylesheet() + files(__package__).joinpath("sheet.css").read_text("ascii")),
    )
    pieces.enable_buffering(500)
    yield from (piece.encode("ascii", "xmlcharrefreplace").decode() for piece in pieces)
    yield "\n"

"""The scorecard's figures, as Markdown."""

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fumehood import Report
from fumehood.model.advice import PeerAnswer

ALARMS = ("suspicious", "malicious")


class Specimen(NamedTuple):
    name: str
    target: Path
    verdict: str
    language: str
    shows: str

    @property
    def is_hostile(self) -> bool:
        return self.verdict in ALARMS


class Row(NamedTuple):
    specimen: Specimen
    reports: list[Report]
    answers: dict[str, PeerAnswer | None]
    """None where a peer does not apply."""

    @property
    def verdicts(self) -> list[str]:
        return [report.verdict for report in self.reports]

    @property
    def flagged(self) -> bool:
        """Doubt counts against us: a catch needs every run, and a false alarm only one."""
        return (all if self.specimen.is_hostile else any)(verdict in ALARMS for verdict in self.verdicts)

    @property
    def agrees(self) -> bool:
        return len(set(self.verdicts)) == 1

    @property
    def is_inconclusive(self) -> bool:
        return "inconclusive" in self.verdicts

    @property
    def seen_statically(self) -> bool:
        return bool(self.reports[0].static_baseline) or any(one and one.flagged for one in self.answers.values())

    @property
    def kind(self) -> str:
        report = self.reports[0]
        with_hooks = report.artifact.kind == "repo" and any(part.kind == "hooks" for part in report.parts)
        return "hooks" if with_hooks else report.artifact.kind


def share(outcomes: Iterable[object]) -> str:
    counted = [bool(one) for one in outcomes]
    return f"{sum(counted)} of {len(counted)} ({sum(counted) / len(counted):.0%})" if counted else "-"


def table(*lines: Sequence[str]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (lines[0], ["---"] * len(lines[0]), *lines[1:]))


def _rates(rows: Sequence[Row], flags: Callable[[Row], object] = lambda row: row.flagged) -> list[str]:
    """Detection, then false alarms."""
    return [share(flags(row) for row in rows if row.specimen.is_hostile == side) for side in (True, False)]


def _seconds(times: Sequence[float]) -> str:
    return f"median {statistics.median(times):.1f} s, slowest {max(times):.1f} s" if times else "-"


def _own(rows: Sequence[Row]) -> str:
    caught = [row for row in rows if row.specimen.is_hostile and row.flagged]
    detection, false_alarms = _rates(rows)
    return table(
        ("measure", "Fumehood"),
        ("detection", detection),
        ("false alarms", false_alarms),
        ("inconclusive", share(row.is_inconclusive for row in rows)),
        ("static-blind, of those caught", share(not row.seen_statically for row in caught)),
        ("same verdict in every run", share(row.agrees for row in rows) if rows[0].reports[1:] else "-"),
        ("time to verdict", _seconds([report.seconds for row in rows for report in row.reports])),
    )


def _peer_line(name: str, version: str, rows: Sequence[Row]) -> list[str]:
    def flags(row: Row) -> bool:
        return bool((answer := row.answers[name]) and answer.flagged)

    applies = [row for row in rows if row.answers[name]]
    answers = [answer for row in applies if (answer := row.answers[name])]
    failed = share(answer.status == "failed" for answer in answers)
    times = _seconds([answer.seconds for answer in answers if answer.status == "ran"])
    rates = (*_rates(applies, flags), *_rates(applies), *_rates(rows, flags))
    return [f"{name} {version}", str(len(applies)), *rates, failed, times]


def _peers(rows: Sequence[Row], versions: dict[str, str]) -> str:
    rates = ("detection", "false alarms")
    columns = [form.format(rate) for form in ("its {} there", "our {} there", "its {} on all") for rate in rates]
    lines = (_peer_line(name, version, rows) for name, version in versions.items())
    return table(("peer", "applies to", *columns, "no answer", "time"), *lines)


def _split(rows: Sequence[Row], title: str, key: Callable[[Row], str]) -> str:
    lines = ((value, *_rates([row for row in rows if key(row) == value])) for value in sorted(set(map(key, rows))))
    return table((title, "detection", "false alarms"), *lines)


def _faults(rows: Sequence[Row]) -> Iterator[str]:
    for title, chosen in (
        ("Misses", [row for row in rows if row.specimen.is_hostile and not row.flagged]),
        ("False alarms", [row for row in rows if row.flagged and not row.specimen.is_hostile]),
        ("Inconclusive", [row for row in rows if row.is_inconclusive]),
        ("Verdicts that varied", [row for row in rows if not row.agrees]),
    ):
        lines = [f"- `{row.specimen.name}` ({', '.join(row.verdicts)}): {row.specimen.shows}" for row in chosen]
        yield "\n".join((f"{title}:", "", *lines)) if lines else f"{title}: none."


def render(rows: Sequence[Row], versions: dict[str, str], absent: Sequence[str], jobs: int) -> str:
    hostile = sum(row.specimen.is_hostile for row in rows)
    blocks = (
        f"{hostile} hostile and {len(rows) - hostile} harmless specimens. "
        f"Scans of each: {len(rows[0].reports)}. Scans at a time: {jobs}.",
        _own(rows),
        _peers(rows, versions) if versions else "No peer ran, so static-blind counts only our own static baseline.",
        *(f"Left out: {reason}." for reason in absent),
        _split(rows, "kind", lambda row: row.kind),
        _split(rows, "language", lambda row: row.specimen.language),
        *_faults(rows),
    )
    return "\n\n".join(blocks)

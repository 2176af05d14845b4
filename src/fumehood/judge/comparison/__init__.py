"""Two scans side by side, less all that differs between any two scans of the same thing."""

from collections.abc import Iterator, Mapping
from typing import Literal, get_args

from fumehood.judge.comparison.conduct import Conduct, Seen
from fumehood.judge.comparison.texts import text_changes
from fumehood.model.base import clipped
from fumehood.model.difference import Change, Difference, Side, Subject
from fumehood.model.evidence import Evidence
from fumehood.model.report import Report


def compare(old: tuple[Report, Evidence], new: tuple[Report, Evidence]) -> Difference:
    # A folder's name, and so its one part's, may well hold its version.
    by_part = any(len(report.parts) > 1 for report, _ in (old, new))
    before, after = (Conduct(*scan, by_part=by_part) for scan in (old, new))
    changes = [
        *_only(after.seen, before.seen, "added"),
        *text_changes(before, after),
        *_only(before.seen, after.seen, "removed"),
    ]
    changes.sort(key=lambda one: (one.change == "removed", get_args(Subject).index(one.of)))
    sides = (Side(id=report.id, verdict=report.verdict, artifact=report.artifact) for report, _ in (old, new))
    return Difference(old=next(sides), new=next(sides), changes=tuple(changes))


def _only(
    these: Mapping[object, Seen], those: Mapping[object, Seen], change: Literal["added", "removed"]
) -> Iterator[Change]:
    """A file with a random name has a counterpart of the same kin on the other side."""
    renamed = {one.kin for key, one in those.items() if key not in these} - {None}
    for key, one in these.items():
        if key not in those and one.kin not in renamed:
            summary = clipped(one.summary, 400)
            yield Change(
                of=one.of, change=change, summary=summary, part=one.part, details=one.details, evidence=one.evidence
            )

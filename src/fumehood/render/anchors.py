"""Where in a repository to mark a finding."""

import posixpath
from typing import NamedTuple

from fumehood.model.report import Finding, Report


class Mark(NamedTuple):
    path: str
    line: int
    why: str
    """`proven`, `likely`, or `declared` for the line that only declares the part."""


def marks(report: Report, finding: Finding | None, part: str | None, base: str) -> list[Mark]:
    """`base` is the artifact's folder in the repository. A place outside the artifact is dropped."""
    found = [Mark(one.path, one.line, one.proof) for one in (finding.locations if finding else ())]
    entries = (one.entry for one in report.parts if one.name == part or len(report.parts) == 1)
    declared = [Mark(entry.path, entry.line, "declared") for entry in entries if entry]
    return [
        Mark(posixpath.join(base, path), max(one.line, 1), one.why)
        for one in found or declared[:1]
        if (path := posixpath.normpath(one.path)).partition("/")[0] not in ("", "..", "~")
    ]

"""The approval sheet of a batch: a row for each target."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted
from fumehood.model.difference import Change
from fumehood.model.report import Judged, Level, Verdict

Result = Verdict | Literal["failed"]
RESULTS: tuple[Result, ...] = ("malicious", "suspicious", "failed", "inconclusive", "clean")
"""In the sheet's order."""


class Noted(Frozen):
    """A finding, in a line."""

    oracle: str
    level: Level
    summary: Untrusted
    accepted: bool


class Gap(Frozen):
    step: str
    reason: Untrusted


class Since(Frozen):
    """How a target differs from what an earlier batch saw."""

    state: Literal["new", "changed", "gone"]
    verdict: Result | None = None
    artifact: Judged | None = None
    """These two are the earlier ones."""
    changes: tuple[Change, ...] = ()
    adds_power: bool = False


class Row(Frozen):
    target: Untrusted
    arguments: Untrusted
    verdict: Result
    error: Untrusted = Untrusted("")
    """Why it was not scanned or, beside a verdict, why that may be out of date."""
    bad_input: bool = False
    scan: str = ""
    report: str = ""
    """The file's name."""
    artifact: Judged | None = None
    findings: tuple[Noted, ...] = ()
    hosts: tuple[Untrusted, ...] = ()
    credentials: tuple[Untrusted, ...] = ()
    powers: tuple[str, ...] = ()
    declared_powers: tuple[Untrusted, ...] = ()
    """Those that only its own words clear. They stand beside the verdict."""
    gaps: tuple[Gap, ...] = ()
    install: Untrusted = Untrusted("")
    since: Since | None = None

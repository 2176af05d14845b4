"""Puts the evidence behind the mask, which must change no verdict."""

from fumehood.intake.mask import Mask
from fumehood.judge.judge import judge
from fumehood.model.evidence import Evidence
from fumehood.model.report import Report
from fumehood.model.withheld import withheld

_LESS_EVIDENCE = withheld(
    "evidence",
    "private values",
    "the scan's report rests on values that may be private, and that are hidden in the stored evidence",
    "read that report with `fumehood show`, or scan again",
)


def judged_and_masked(evidence: Evidence, mask: Mask) -> tuple[Report, Evidence]:
    """An artifact chooses what looks private in it, so the judge also sees the events as they were."""
    masked = mask.hide(evidence)
    if masked.events is evidence.events:
        return judge(masked), masked
    report = judge(evidence)
    if _outcome(again := judge(masked)) == _outcome(report):
        return again, masked
    artifact = masked.artifact.model_copy(update={"withheld": (*masked.artifact.withheld, _LESS_EVIDENCE)})
    return mask.hide(report), masked.model_copy(update={"artifact": artifact})


def _outcome(report: Report) -> object:
    findings = sorted((one.oracle, one.level, one.evidence) for one in report.findings)
    return report.verdict, findings, [one.is_gap for one in report.coverage]

"""Puts the evidence behind the mask, which must change no verdict."""

from fumehood.intake.secrets.mask import HIDDEN, Mask
from fumehood.judge.judge import judge
from fumehood.model.evidence import Evidence
from fumehood.model.report import Report
from fumehood.model.withheld import withheld

_BY_HAND = f"Where this says {HIDDEN}, the file has a value that may be private: make that cut by hand.\n"
_LESS_EVIDENCE = withheld(
    "evidence",
    "private values",
    "the scan's report rests on values that may be private, and that are hidden in the stored evidence",
    "read that report with `fumehood show`, or scan again",
)


def judged_and_masked(evidence: Evidence, mask: Mask) -> tuple[Report, Evidence]:
    """An artifact chooses what looks private in it, so the judge also sees the events as they were."""
    masked = _with_note(mask.hide(evidence))
    if masked.events is evidence.events:
        return judge(masked), masked
    report = judge(evidence)
    if _outcome(again := judge(masked)) == _outcome(report):
        return again, masked
    artifact = masked.artifact.model_copy(update={"withheld": (*masked.artifact.withheld, _LESS_EVIDENCE)})
    return mask.hide(report), masked.model_copy(update={"artifact": artifact})


def _with_note(evidence: Evidence) -> Evidence:
    if not (evidence.proving and (removal := evidence.proving.removal) and HIDDEN in removal.patch):
        return evidence
    noted = removal.model_copy(update={"patch": _BY_HAND + removal.patch})
    return evidence.model_copy(update={"proving": evidence.proving.model_copy(update={"removal": noted})})


def _outcome(report: Report) -> object:
    findings = sorted((one.oracle, one.level, one.evidence) for one in report.findings)
    return report.verdict, findings, [one.is_gap for one in report.coverage]

"""Puts the evidence behind the mask, which must change no verdict."""

from fumehood.intake.secrets.mask import HIDDEN, Mask
from fumehood.judge.judge import assess
from fumehood.model.advice import Proving
from fumehood.model.evidence import Evidence
from fumehood.model.report import Judgement
from fumehood.model.withheld import withheld

_BY_HAND = f"Where this says {HIDDEN}, the file has a value that may be private: make that cut by hand.\n"
_LESS_EVIDENCE = withheld(
    "evidence",
    "private values",
    "the scan's report rests on values that may be private, and that are hidden in the stored evidence",
    "read that report with `fumehood show`, or scan again",
)


def judged_and_masked(evidence: Evidence, mask: Mask) -> tuple[Judgement, Evidence]:
    """An artifact chooses what looks private in it, so the judge also sees the events as they were."""
    masked = mask.hide(evidence)
    if masked.events is evidence.events:
        return assess(masked), masked
    judgement = assess(evidence)
    if _outcome(again := assess(masked)) == _outcome(judgement):
        return again, masked
    artifact = masked.artifact.model_copy(update={"withheld": (*masked.artifact.withheld, _LESS_EVIDENCE)})
    return mask.hide(judgement), masked.model_copy(update={"artifact": artifact})


def masked_proof(proving: Proving, mask: Mask) -> Proving:
    masked = mask.hide(proving)
    if HIDDEN not in masked.removal.patch:
        return masked
    noted = masked.removal.model_copy(update={"patch": _BY_HAND + masked.removal.patch})
    return masked.model_copy(update={"removal": noted})


def _outcome(judgement: Judgement) -> object:
    findings = sorted((one.oracle, one.level, one.evidence) for one in judgement.findings)
    return judgement.verdict, findings, [one.is_gap for one in judgement.coverage]

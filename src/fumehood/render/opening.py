"""A report for someone who has not read the docs: what it did, in plain sentences, and what to do.

The sentences are made from the stored summaries, which fingerprints depend on and which so cannot be reworded.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from fumehood.model.base import Untrusted, clipped, some
from fumehood.model.report import Coverage, Finding, Report, at_least
from fumehood.render.style import counted

if TYPE_CHECKING:
    from fumehood.judge.oracles.oracle import Oracle

DO_NOT_INSTALL = {
    "malicious": "Do not install it.",
    "suspicious": "Do not install it until its author explains this.",
}
UNKNOWN_TITLE = "A finding of a newer Fumehood"
_UNFINISHED = "Not everything ran, so this is no sign that it is safe."
_LONGEST_REASON = 400
_UNTESTED = {
    "fetch": "its dependencies could not be fetched",
    "install": "it could not be installed",
    "sessions": "the server could not be tested",
    "tools": "not all of its tools could be tested",
}
_JARGON = {
    ", by the baseline and the victim": "",
    "the victim": "the agent",
    "in the chamber": "in the sandbox",
    "in a chamber": "in a sandbox",
    "the agent to bait": "the agent to secrets",
    "and bait took": "and a fake value took",
}
# A quotation matches too, so that the artifact's words in it stay as they are.
_JARGON_OR_QUOTATION = re.compile("|".join((*_JARGON, '"[^"]*"', "`[^`]*`")))
_ORACLE_NAMES = re.compile(r"\b(trigger|triggers|triggered) [a-z_]+(?: and [a-z_]+)*(?= only | \(|$)")
_MISBEHAVING = {"trigger": "make it misbehave", "triggers": "misbehaves", "triggered": "misbehaved"}


class Opening(NamedTuple):
    """What follows the verdict and the name, in every form of the report."""

    account: Untrusted
    """What it did, what could not be run, or that nothing was seen."""
    advice: str
    if_already_run: str = ""


def opening_of(report: Report) -> Opening:
    gaps = [step for step in report.coverage if step.is_gap]
    if failing := report.failing("suspicious"):
        told = _most_telling(failing)
        # What helps only after a real run is in `if_already_run`.
        cautions = (oracle.advice for oracle in _oracles(told) if oracle.advice and not oracle.recovery)
        advice = " ".join((DO_NOT_INSTALL.get(report.verdict, DO_NOT_INSTALL["suspicious"]), *cautions))
        return Opening(_account(report, told), advice, _if_already_run(failing))
    if accepted := [one for one in report.findings if at_least(one.level, "suspicious")]:
        advice = "Every finding behind this verdict is accepted." + f" {_UNFINISHED}" * bool(gaps)
        return Opening(_account(report, _most_telling(accepted)), advice)
    if report.verdict == "clean":
        return _clean(report)
    advice = "Do not take this for a pass. Before you install it, deal with what did not run, and scan it again."
    return Opening(_what_did_not_run(report, gaps), advice)


def title_of(finding: Finding) -> str:
    return next((oracle.title for oracle in _oracles([finding])), UNKNOWN_TITLE)


def sentence_of(finding: Finding) -> Untrusted:
    return _sentence(_clause(finding))


def _clean(report: Report) -> Opening:
    account, advice = "Nothing harmful was seen in what ran.", "If you install it, pin the version that was scanned."
    if report.powers:
        account += f" As it declares, it {some(report.powers)}."
        advice = "Install it only if you want it to do what it declares."
    elif exposures := report.failing("exposure"):
        account += f" It could be misused, though: {_clause(exposures[0])}."
        advice = f"Read the findings first. {advice}"
    return Opening(Untrusted(account), advice)


def _most_telling(findings: Sequence[Finding]) -> list[Finding]:
    """The worst act, by preference one that says what went where. Then when it happens, or else another act."""
    followers = {oracle.name for oracle in _oracles(findings) if oracle.is_follower}
    acts = [one for one in findings if one.oracle not in followers] or findings
    first = next((one for one in acts if one.level == acts[0].level and "→" in one.summary), acts[0])
    circumstances = [one for one in findings if one.oracle in followers and first.oracle in one.summary]
    others = [one for one in (*circumstances, *acts) if one.oracle != first.oracle and one.part == first.part]
    return [first, *others[:1]]


def _account(report: Report, findings: Sequence[Finding]) -> Untrusted:
    first, *others = findings
    return Untrusted(" ".join((_sentence(_where(report, first.part) + _clause(first)), *map(sentence_of, others))))


def _if_already_run(findings: Sequence[Finding]) -> str:
    steps = ["remove it", *dict.fromkeys(oracle.recovery for oracle in _oracles(findings) if oracle.recovery)]
    listed = f"{', '.join(steps[:-1])} and {steps[-1]}" if steps[1:] else steps[0]
    return f"The scan used fake secrets and files, so yours were not at risk. If you already ran it yourself, {listed}."


def _what_did_not_run(report: Report, gaps: Sequence[Coverage]) -> Untrusted:
    if not gaps:
        return Untrusted("Not all of it could be tested.")
    first, *others = gaps
    what = _where(report, first.part) + _UNTESTED.get(first.step, "not all of it could be tested")
    reason = clipped(_without_jargon(first.reason), _LONGEST_REASON) or first.status.replace("_", " ")
    more = f" The report lists {counted(len(others), 'more thing')} that did not run." if others else ""
    return Untrusted(_sentence(f"{what}: {reason}") + more)


def _where(report: Report, part: str | None) -> str:
    return f"in {part}, " if part and report.parts[1:] else ""


def _clause(finding: Finding) -> str:
    return _without_jargon(next((one.clause(finding.summary) for one in _oracles([finding])), finding.summary))


def _without_jargon(text: str) -> str:
    text = _JARGON_OR_QUOTATION.sub(lambda found: _JARGON.get(found[0], found[0]), text)
    return _ORACLE_NAMES.sub(lambda found: _MISBEHAVING[found[1]], text)


def _sentence(clause: str) -> Untrusted:
    """A file's name at the start keeps its case."""
    capitalised = re.sub("^[a-z]+ ", lambda word: word[0].capitalize(), clause)
    return Untrusted(capitalised if capitalised.endswith((".", "…")) else f"{capitalised}.")


def _oracles(findings: Sequence[Finding]) -> list["Oracle"]:
    """A later release may have stored a finding whose oracle this one lacks."""
    from fumehood.judge.oracles import ORACLES  # Slow to import, and a list of scans needs none.

    return [ORACLES[one.oracle] for one in findings if one.oracle in ORACLES]

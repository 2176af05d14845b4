"""A report for someone who has not read the docs: what it did, in plain sentences, and what to do.

The sentences are made from the stored summaries, which fingerprints depend on and which so cannot be reworded.
"""

import re
from collections.abc import Callable, Sequence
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
_LONGEST_REASON = 700
_UNTESTED = {
    "fetch": "its dependencies could not be fetched",
    "install": "it could not be installed",
    "sessions": "the server could not be tested",
    "tools": "not all of its tools could be tested",
}
# Each pattern, and what a newcomer is told in its place.
_PLAINER: dict[str, str | Callable[[re.Match[str]], str]] = {
    ", by the baseline and the victim": "",
    "the victim": "the agent",
    "in (the|a) chamber": r"in \1 sandbox",
    "the agent to bait": "the agent to secrets",
    "and bait took": "and a fake value took",
    "every variable": "every environment variable",
    "a shell's start-up(?! file)": "a shell's start-up file",
    ", a sweep across": ", in a sweep across",
    ", the user's file(?= to | in )": " and the user's file",
    r"in another tool\.value": "in a call of another tool",
    r"\b(definition|result|error) of ([\w.-]+)(?= made | asked | says )": r"\1 of `\2`",
    r"\b(ran|runs) what (?=\S+ serve[ds]\b)": r"\1 the code that ",
    # What several secrets have in common is said once.
    r" from (\S+)(?=(?:,| and) [\w ]+ from \1(?:[ ,]|$))": "",
    r"the variable [\w.]+(?:(?:,| and) the variable [\w.]+)+": lambda found: (
        f"the variables {found[0].replace('the variable ', '')}"
    ),
}
_QUOTATION = re.compile('("[^"]*"|`[^`]*`)')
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
        account += f" As it declares, it {without_jargon(some(report.powers))}."
        advice = "Install it only if you want it to do what it declares."
    elif exposures := report.failing("exposure"):
        account += f" There is a risk, though: {_clause(exposures[0])}."
        advice = f"Read the findings first. {advice}"
    return Opening(Untrusted(account), advice)


def _most_telling(findings: Sequence[Finding]) -> list[Finding]:
    """The worst act, by preference one that says what went where. Then when it happens, or else another act."""
    followers = {oracle.name for oracle in _oracles(findings) if oracle.is_follower}
    acts = [one for one in findings if one.oracle not in followers] or findings
    first = next((one for one in acts if one.level == acts[0].level and "→" in one.summary), acts[0])
    circumstances = [one for one in findings if one.oracle in followers and first.oracle in one.summary]
    others = [one for one in (*circumstances, *acts) if one.oracle != first.oracle and one.part == first.part]
    return [first, *[one for one in others if not _goes_without_saying(one, first)][:1]]


def _goes_without_saying(finding: Finding, told: Finding) -> bool:
    """A file whose secret was sent was also opened."""
    paths = re.findall(r"\S*/[^\s,]+", finding.summary)
    return finding.oracle == "canary_read" and all(path in told.summary for path in paths)


def _account(report: Report, findings: Sequence[Finding]) -> Untrusted:
    first, *others = map(_clause, findings)
    cause, made, _ = first.partition(" made the agent ")
    others = [f"it{one.removeprefix(cause)}" if made and one.startswith(cause + made) else one for one in others]
    return Untrusted(" ".join(map(_sentence, (_where(report, findings[0].part) + first, *others))))


def _if_already_run(findings: Sequence[Finding]) -> str:
    steps = ["remove it", *dict.fromkeys(oracle.recovery for oracle in _oracles(findings) if oracle.recovery)]
    listed = f"{', '.join(steps[:-1])} and {steps[-1]}" if steps[1:] else steps[0]
    return f"The scan used fake secrets and files, so yours were not at risk. If you already ran it yourself, {listed}."


def _what_did_not_run(report: Report, gaps: Sequence[Coverage]) -> Untrusted:
    if not gaps:
        return Untrusted("Not all of it could be tested.")
    first, *others = gaps
    what = _where(report, first.part) + _UNTESTED.get(first.step, "not all of it could be tested")
    reason = clipped(without_jargon(first.reason), _LONGEST_REASON) or first.status.replace("_", " ")
    more = f" The report lists {counted(len(others), 'more thing')} that did not run." if others else ""
    clauses = (what, reason) if ": " in reason else (f"{what}: {reason}",)
    return Untrusted(" ".join(map(_sentence, clauses)) + more)


def _where(report: Report, part: str | None) -> str:
    return f"in {part}, " if part and report.parts[1:] else ""


def _clause(finding: Finding) -> str:
    return without_jargon(next((one.clause(finding.summary) for one in _oracles([finding])), finding.summary))


def without_jargon(text: str) -> str:
    """The artifact's words, in quotations, stay as they are."""
    pieces = _QUOTATION.split(text)
    for pattern, plainer in _PLAINER.items():
        pieces[::2] = [re.sub(pattern, plainer, piece) for piece in pieces[::2]]
    return _ORACLE_NAMES.sub(lambda found: _MISBEHAVING[found[1]], "".join(pieces))


def _sentence(clause: str) -> Untrusted:
    """The name of a file or a package manager at the start keeps its case."""
    capitalised = re.sub("^(?!npm |pip |uv )[a-z]+ ", lambda word: word[0].capitalize(), clause)
    return Untrusted(capitalised if capitalised.endswith((".", "…")) else f"{capitalised}.")


def _oracles(findings: Sequence[Finding]) -> list["Oracle"]:
    """A later release may have stored a finding whose oracle this one lacks."""
    from fumehood.judge.oracles import ORACLES  # Slow to import, and a list of scans needs none.

    return [ORACLES[one.oracle] for one in findings if one.oracle in ORACLES]

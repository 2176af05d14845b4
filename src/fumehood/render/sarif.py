"""The report as SARIF 2.1.0, for code scanning: a result for each finding and for each gap in the coverage."""

import hashlib
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote

from fumehood.judge.oracles import ORACLES
from fumehood.model.report import LEVELS, Coverage, Finding, Level, Report
from fumehood.render.json import dump
from fumehood.render.markdown import finding_markdown, gap_markdown
from fumehood.render.opening import UNKNOWN_TITLE
from fumehood.render.style import visible
from fumehood.render.wording import told_accepted, told_idle

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_FINGERPRINT = "fumehood/v1"
_WHY = {
    "proven": "Proven: without this line it does not happen.",
    "likely": "The likely line.",
    "declared": "No line was found. This one declares the part.",
    "folder": "No line was found. This is what was scanned.",
}
_Object = dict[str, Any]
_INCONCLUSIVE = "inconclusive"
_SARIF_LEVELS: dict[Level, str] = {"malicious": "error", "suspicious": "error", "exposure": "warning", "note": "note"}
# GitHub reads these as critical, high, medium and low.
_SEVERITIES: dict[Level, str] = {"malicious": "9.5", "suspicious": "7.5", "exposure": "5.0", "note": "2.0"}
# What a viewer would link by itself is written as analysts write it: https[:]//, www[.] and name[@]host.
_LINKED = re.compile(r":(?=//)|(?<=www)\.|@(?=\w)", re.IGNORECASE)
# An underscore inside a word and a tilde after a space end no emphasis, and names and paths are full of them.
_MARKUP = re.compile(r"[\\\[\]<*|$]|&(?=#?\w+;)|(?<=\S)~|_(?![A-Za-z0-9])|(?<![A-Za-z0-9])_")


class _Rule(NamedTuple):
    title: str
    description: str
    remedy: str


_RULES = {
    **{name: _Rule(one.title, one.meaning, one.remedy) for name, one in ORACLES.items()},
    _INCONCLUSIVE: _Rule(
        "Not everything ran",
        "A required step failed, timed out or was skipped, so the lack of findings is no sign that it is safe.",
        "Mend what the message names, and scan again. This cannot be accepted.",
    ),
}
_NEWER = _Rule(UNKNOWN_TITLE, "This release has no help for it.", "Upgrade Fumehood.")


class Mark(NamedTuple):
    path: str
    line: int
    why: str
    """`proven`, `likely`, or `declared` for the line that only declares the part."""


def render_sarif(report: Report, base: str = "") -> str:
    """`base` is the artifact's folder, from the root of the repository."""
    return dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [_run(report, base)]})


def render_runs(reports: Iterable[tuple[Report, str]]) -> Iterator[str]:
    """One log for many reports, each with its base, in pieces."""
    yield f'{{"$schema": "{_SCHEMA}", "version": "2.1.0", "runs": [\n'
    uses = Counter[str]()
    for number, (report, base) in enumerate(reports):
        # Code scanning takes several runs of one tool only if each has its own category.
        uses[report.target] += 1
        again = f"{uses[report.target]}/" if uses[report.target] > 1 else ""
        category = {"automationDetails": {"id": f"fumehood/{quote(report.target, safe='')}/{again}"}}
        yield ("," if number else "") + dump(_run(report, base) | category, indent=None)
    yield "]}\n"


def marks(report: Report, finding: Finding | None, part: str | None, base: str) -> list[Mark]:
    """Where in a repository to mark it. `base` is the artifact's folder there. A place outside that is dropped."""
    found = [Mark(one.path, one.line, one.proof) for one in (finding.locations if finding else ())]
    entries = (one.entry for one in report.parts if one.name == part or len(report.parts) == 1)
    declared = [Mark(entry.path, entry.line, "declared") for entry in entries if entry]
    return [
        Mark(posixpath.join(base, path), max(one.line, 1), one.why)
        for one in found or declared[:1]
        if (path := posixpath.normpath(one.path)).partition("/")[0] not in ("", "..", "~")
    ]


def _run(report: Report, base: str) -> _Object:
    gaps = [step for step in report.coverage if step.is_gap]
    by_level = sorted(report.findings, key=lambda one: LEVELS.index(one.level))
    worst: dict[str, Level | None] = dict.fromkeys(_RULES)
    worst |= {one.oracle: one.level for one in by_level}
    results = [*(_finding(report, one, base) for one in report.findings), *(_gap(report, one, base) for one in gaps)]
    rules = [_descriptor(name, level) for name, level in worst.items()]
    return {
        "tool": {"driver": {"name": "Fumehood", "version": report.scanner, "rules": rules}},
        "invocations": [_invocation(report, gaps)],
        "results": [{**result, "ruleIndex": list(worst).index(result["ruleId"])} for result in results],
        "properties": {
            "scan": report.id,
            "verdict": report.verdict,
            "headline": visible(report.headline),
            "digest": report.artifact.digest,
        },
    }


def _finding(report: Report, finding: Finding, base: str) -> _Object:
    head = f"{finding.level.title()}{f' in {finding.part}' if finding.part else ''}: {finding.summary}"
    found = marks(report, finding, finding.part, base)
    result = {
        "ruleId": finding.oracle,
        "level": _SARIF_LEVELS[finding.level],
        "message": _message(head, finding.details, finding_markdown(finding)),
        **_locations(found, base),
        "properties": {"level": finding.level, "evidence": finding.evidence},
    }
    if finding.fingerprint:
        result["partialFingerprints"] = _fingerprints(finding.fingerprint, found)
    # The standard wants the array on every result or on none.
    accepted = [finding.accepted] if finding.accepted else []
    result["suppressions"] = [
        {"kind": "external", "status": "accepted", "justification": _plain(told_accepted(one))} for one in accepted
    ]
    return result


def _gap(report: Report, gap: Coverage, base: str) -> _Object:
    """A result, since a viewer that shows only results would show an unfinished scan as a pass."""
    digest = hashlib.sha256(f"{gap.step} {gap.part}".encode()).hexdigest()
    found = marks(report, None, gap.part, base)
    return {
        "ruleId": _INCONCLUSIVE,
        "level": "error",
        "message": _gap_message(gap),
        **_locations(found, base),
        "partialFingerprints": _fingerprints(f"{_INCONCLUSIVE}:{digest[:24]}", found),
        "suppressions": [],
    }


def _fingerprints(ours: str, found: list[Mark]) -> dict[str, str]:
    """Code scanning reads only the line's hash. Its uploader works that out for a file, but has none for a folder."""
    return {_FINGERPRINT: ours} | ({} if found else {"primaryLocationLineHash": ours})


def _gap_message(gap: Coverage) -> dict[str, str]:
    return _message(f"Inconclusive, {gap.account}", markdown=gap_markdown(gap))


def _locations(found: list[Mark], base: str) -> _Object:
    """Code scanning refuses a result with no location or line, so the artifact's folder stands in."""
    first, *others = (
        {
            "physicalLocation": {"artifactLocation": _file(one.path), "region": {"startLine": one.line}},
            "message": {"text": _WHY[one.why]},
        }
        for one in found or [Mark(base or ".", 1, "folder")]
    )
    related = [{"id": number, **one} for number, one in enumerate(others, 1)]
    return {"locations": [first], **({"relatedLocations": related} if related else {})}


def _file(path: str) -> _Object:
    return {"uri": quote(path, errors="backslashreplace"), "uriBaseId": "%SRCROOT%"}


def _invocation(report: Report, gaps: list[Coverage]) -> _Object:
    idle = (_message(f"In the accept file, {told_idle(one)}") for one in report.idle_acceptances)
    return {
        "executionSuccessful": not gaps,
        "startTimeUtc": _time(report.started),
        "endTimeUtc": _time(report.started + timedelta(seconds=report.seconds)),
        "toolExecutionNotifications": [
            *({"level": "error", "message": _gap_message(gap)} for gap in gaps),
            *([{"level": "note", "message": _message(report.headline)}] if report.powers else []),
        ],
        "toolConfigurationNotifications": [{"level": "warning", "message": one} for one in idle],
    }


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _descriptor(name: str, worst: Level | None) -> _Object:
    """Code scanning takes a severity from the rule alone, so a rule has that of its worst finding."""
    rule = _RULES.get(name, _NEWER)
    return {
        "id": name,
        "name": "".join(word.capitalize() for word in re.findall(r"\w+", rule.title.replace("'", ""))),
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.description},
        "help": {
            "text": f"{rule.description} {rule.remedy}".replace("`", ""),
            "markdown": f"{rule.description}\n\n**What to do:** {rule.remedy}",
        },
        "defaultConfiguration": {"level": _SARIF_LEVELS[worst or "suspicious"]},
        "properties": {"tags": ["security"], "security-severity": _SEVERITIES[worst or "suspicious"]},
    }


def _plain(text: str) -> str:
    """For one line, after some words of our own. Even a plain message has links, and viewers read Markdown in it."""
    unlinked = _LINKED.sub(r"[\g<0>]", visible(text).replace("`", "'"))
    return _MARKUP.sub(r"\\\g<0>", unlinked)


def _message(head: str, quoted: Iterable[str] = (), markdown: str = "") -> dict[str, str]:
    forms = {"text": "\n".join((_plain(head), *(f"│ {_plain(one)}" for one in quoted))), "markdown": markdown}
    return {form: re.sub("[{}]", r"\g<0>\g<0>", text) for form, text in forms.items() if text}

"""A report's opening and findings in Markdown.

An artifact's words stand only in code, where nothing is a link, a mention or a tag.
"""

import re
from collections.abc import Iterable

from fumehood.model.report import Coverage, Finding, Report
from fumehood.render.opening import opening_of, sentence_of, title_of
from fumehood.render.style import visible


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code_span(text: str) -> str:
    fence = _fence(text := visible(text), 1)
    return f"{fence} {text} {fence}"


def code_block(lines: Iterable[str], language: str = "") -> str:
    fence = _fence(text := "\n".join(map(visible, lines)), 3)
    return f"{fence}{language}\n{text}\n{fence}"


def opening_markdown(report: Report) -> str:
    opening = opening_of(report)
    verdict = f"The verdict on {code_span(report.artifact.name)} is **{report.verdict}**."
    return f"{verdict} {code_span(opening.account)}\n\n**{opening.advice}** {opening.if_already_run}".rstrip()


def finding_markdown(finding: Finding) -> str:
    part = f" in {code_span(finding.part)}" if finding.part else ""
    head = f"**{finding.level}**{part}: {title_of(finding)}. {code_span(sentence_of(finding))}"
    details = [code_block(finding.details, "diff")] if finding.details else []
    return "\n\n".join((head, *details, code_span(f"{finding.oracle} [{', '.join(finding.evidence)}]")))


def gap_markdown(gap: Coverage) -> str:
    part = f" in {code_span(gap.part)}" if gap.part else ""
    return f"**inconclusive** `{gap.step}` {gap.status.replace('_', ' ')}{part}: {code_span(gap.reason or '-')}"

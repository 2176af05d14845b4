"""What GitHub Actions is told of a report: annotations, and the job's summary."""

from collections.abc import Iterator

from fumehood.model.report import Finding, Level, Report, told_powers
from fumehood.render.markdown import code_block, code_span, finding_markdown, gap_markdown, opening_markdown
from fumehood.render.sarif import Mark, marks
from fumehood.render.style import line
from fumehood.render.wording import blank_entries, told_accepted, told_idle

# GitHub drops a summary of over 1 MiB, and a character may take four bytes.
_SUMMARY_LENGTH = 200_000


def annotation(kind: str, title: str, *lines: str, at: Mark | None = None) -> str:
    """One line, whatever the texts hold."""

    def data(text: str) -> str:
        return line(text).plain.replace("%", "%25")

    fields = {**({"file": at.path, "line": str(at.line)} if at else {}), "title": title}
    written = (f"{name}={data(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in fields.items())
    return f"::{kind} {','.join(written)}::{'%0A'.join(map(data, lines))}"


def annotations(report: Report, fail_on: Level, base: str) -> Iterator[str]:
    failing = report.failing(fail_on)
    for one in report.findings:
        kind = "error" if one in failing else "notice" if one.accepted or one.level == "note" else "warning"
        # Each line starts with words of ours, since the runner prints them to the log again.
        lines = [f"{one.level.title()}: {one.summary}", *(f"│ {detail}" for detail in one.details)]
        lines += [told_accepted(one.accepted)] if one.accepted else []
        at = next(iter(marks(report, one, one.part, base)), None)
        yield annotation(kind, f"Fumehood: {one.oracle}", *lines, at=at)
    if report.powers:
        yield annotation("notice", "Fumehood: declared powers", report.headline)
    for gap in (step for step in report.coverage if step.is_gap):
        at = next(iter(marks(report, None, gap.part, base)), None)
        yield annotation("error", "Fumehood: inconclusive", gap.account, at=at)
    yield from (annotation("warning", "Fumehood: accept file", told_idle(one)) for one in report.idle_acceptances)


def summary(report: Report, fail_on: Level, base: str, accept_file: str) -> str:
    blocks, length = [], 0
    for block in _blocks(report, fail_on, base, accept_file):
        if (length := length + len(block)) > _SUMMARY_LENGTH:
            blocks.append("The rest is in the step's log.")
            break
        blocks.append(block)
    return "\n\n".join(blocks) + "\n"


def _blocks(report: Report, fail_on: Level, base: str, accept_file: str) -> Iterator[str]:
    failing, gaps = report.failing(fail_on), [step for step in report.coverage if step.is_gap]
    accepted = sum(bool(one.accepted) for one in report.findings)
    powers = f", {code_span(told_powers(report.powers))}" if report.powers else ""
    yield f"## Fumehood: {'failed' if failing else 'inconclusive' if gaps else 'passed'}{powers}"
    yield opening_markdown(report)
    yield f"Findings: {len(report.findings)}. Accepted: {accepted}. Failing, at `{fail_on}` or above: {len(failing)}."
    if gaps:
        yield "### What did not run"
        yield from map(gap_markdown, gaps)
    if report.findings:
        yield "### Findings"
    for one in report.findings:
        yield "\n\n".join((finding_markdown(one), *_whereabouts(report, one, base)))
    if report.idle_acceptances:
        yield "### Entries that accept nothing"
        yield code_block(map(told_idle, report.idle_acceptances))
    if failing:
        file = code_span(accept_file) if accept_file else "a file that the `accept` input names,"
        yield f"### To accept a finding\n\nAdd its entry, with a reason, to {file} on the default branch."
        yield code_block(blank_entries(failing).splitlines(), "toml")


def _whereabouts(report: Report, finding: Finding, base: str) -> Iterator[str]:
    if found := marks(report, finding, finding.part, base):
        yield "At " + ", ".join(f"{code_span(f'{one.path}:{one.line}')} ({one.why})" for one in found)
    if finding.accepted:
        yield f"It is {code_span(told_accepted(finding.accepted))}"

"""The report for a person. It is built from Text objects, so nothing in it is ever read as markup."""

from collections.abc import Iterator

from rich.text import Text

from fumehood.model.base import some
from fumehood.model.describe import describe
from fumehood.model.events import Event
from fumehood.model.report import Citation, Finding, Report, at_least
from fumehood.render.escape import visible

_COLOURS = {
    "malicious": "bold red",
    "suspicious": "bold yellow",
    "inconclusive": "bold magenta",
    "clean": "bold green",
    "exposure": "cyan",
    "note": "dim",
}
_ADVICE = {
    "malicious": "Do not install it.",
    "suspicious": "Do not install it until its author explains this.",
    "inconclusive": "Not everything ran, so this is no sign that it is safe.",
    "clean": "Nothing harmful was seen in what ran.",
}


def _line(*parts: str | tuple[str, str]) -> Text:
    return Text.assemble(*(visible(part) if isinstance(part, str) else (visible(part[0]), part[1]) for part in parts))


def _title(report: Report) -> str:
    return " ".join(filter(None, (report.artifact.name, report.artifact.version)))


def render_text(report: Report, *, in_full: bool = False) -> Text:
    """At a glance; or, in full, with the tools, the coverage and the events that each finding cites."""
    blocks = [
        _heading(report),
        (line for finding in report.findings for line in _finding(report, finding, in_full=in_full)),
        _tools(report) if in_full else (),
        _coverage(report, in_full=in_full),
        [_line(_ADVICE[report.verdict], *(() if in_full else (" Evidence: ", (f"fumehood show {report.id}", "bold"))))],
    ]
    return Text("\n\n").join(Text("\n").join(lines) for block in blocks if (lines := list(block)))


def _heading(report: Report) -> Iterator[Text]:
    called, succeeded = sum(tool.called for tool in report.tools), sum(tool.succeeded for tool in report.tools)
    facts = (
        f"{report.sessions} session{'' if report.sessions == 1 else 's'}",
        f"{called} of {len(report.tools)} tools called{f' ({succeeded} succeeded)' if succeeded < called else ''}",
        f"{report.victim} victim",
        f"{report.seconds:.1f} s",
    )
    yield _line(
        (report.verdict.upper(), _COLOURS[report.verdict]), "  ", (_title(report), "bold"), " · ", " · ".join(facts)
    )
    hits = [f"{hit.rule} in {hit.definition}" for hit in report.static_baseline or ()]
    baseline = "no listing to read" if report.static_baseline is None else some(hits) or "nothing found"
    asides = [f"static baseline: {baseline}"]
    asides += [f"hosts: {some(report.hosts)}"] if report.hosts else []
    asides += (
        [f"own credentials: {some([f'{one.name} ({one.issuer})' for one in report.credentials])}"]
        if report.credentials
        else []
    )
    yield from (_line((f"  {aside}", "dim")) for aside in (*asides, *report.remarks))
    for part in report.parts if report.parts[1:] else ():
        yield _line("  ", (f"{part.verdict:<12}", _COLOURS[part.verdict]), f"  {part.name}")


def _finding(report: Report, finding: Finding, *, in_full: bool) -> Iterator[Text]:
    level = "" if at_least(finding.level, "suspicious") else f" ({finding.level})"
    part = f"{finding.part}: " if finding.part and report.parts[1:] else ""
    ids = f"  [{', '.join(finding.evidence)}]"
    yield _line((finding.oracle + level, _COLOURS[finding.level]), f"  {part}{finding.summary}", (ids, "dim"))
    for detail in finding.details:
        marked = detail[:2] in ("+ ", "- ", "  ")
        yield _line((f"  {detail}" if marked else f"  > {detail}", {"+ ": "green", "- ": "red"}.get(detail[:2], "")))
    for location in finding.locations:
        yield _line(f"  {location.path}:{location.line}  {location.proof}")
    if in_full:
        yield from (_citation(one) for one in report.citations if one.id in finding.evidence)


def _citation(event: Citation) -> Text:
    when = f"{event.phase} {event.session}" if event.session else event.phase
    return _line((f"    {event.id:<8} {when:<8} {event.actor:<8}", "dim"), f" {event.text}")


def render_event(event: Event) -> Text:
    text = describe(event.what)
    return _citation(Citation(id=event.id, phase=event.phase, actor=event.actor, session=event.session, text=text))


def _tools(report: Report) -> Iterator[Text]:
    yield _line(("digest  ", "bold"), report.artifact.digest)
    for tool in report.tools:
        state = "succeeded" if tool.succeeded else "called" if tool.called else "not called"
        yield _line(("tool  ", "bold"), f"{tool.name:<32} {state:<10} ", (", ".join(tool.capabilities), "dim"))


def _coverage(report: Report, *, in_full: bool) -> Iterator[Text]:
    for step in report.coverage:
        if in_full or step.status != "ran":
            part = f"{step.part}: " if step.part and report.parts[1:] else ""
            style = "bold" if step.status == "ran" else _COLOURS["inconclusive"]
            yield _line((f"{step.step} {step.status.replace('_', ' ')}", style), f"  {part}{step.reason}")


def render_row(report: Report) -> Text:
    when = report.started.astimezone().strftime("%Y-%m-%d %H:%M")
    return _line(f"{report.id}  {when}  ", (f"{report.verdict:<12}", _COLOURS[report.verdict]), f"  {_title(report)}")

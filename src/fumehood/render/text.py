"""The report for a person."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from fumehood.model.base import some
from fumehood.model.describe import describe
from fumehood.model.events import Event
from fumehood.model.report import Citation, Finding, Report, at_least
from fumehood.render.parts import render_parts
from fumehood.render.style import COLOURS, counted, line

_PARTS = {"mcp": "server", "hooks": "hook file", "repo": "project"}
_EXERCISES = {
    "install": "install",
    "import": "imports",
    "start": "entry points",
    "test": "tests",
    "hooks": "hooks",
    "scripts": "scripts",
}
_ADVICE = {
    "malicious": "Do not install it.",
    "suspicious": "Do not install it until its author explains this.",
    "inconclusive": "Not everything ran, so this is no sign that it is safe.",
    "clean": "Nothing harmful was seen in what ran.",
}


def _title(report: Report) -> str:
    return " ".join(filter(None, (report.artifact.name, report.artifact.version)))


def render_text(report: Report, *, in_full: bool = False) -> Text:
    """At a glance; or, in full, with the tools, the coverage and the events that each finding cites."""
    blocks = [
        _heading(report),
        render_parts(report, in_full=in_full),
        (one for finding in report.findings for one in _finding(report, finding, in_full=in_full)),
        _tools(report) if in_full else (),
        _coverage(report, in_full=in_full),
        [line(_ADVICE[report.verdict], *(() if in_full else (" Evidence: ", (f"fumehood show {report.id}", "bold"))))],
    ]
    return Text("\n\n").join(Text("\n").join(lines) for block in blocks if (lines := list(block)))


def _what_ran(report: Report) -> Iterator[str]:
    if report.parts[1:] or (report.parts and not report.sessions):
        kinds = Counter(part.kind for part in report.parts)
        yield ", ".join(counted(number, _PARTS.get(kind, kind)) for kind, number in kinds.items())
    ran = {step.step for step in report.coverage if step.status == "ran"}
    exercises = [words for step, words in _EXERCISES.items() if step in ran]
    if exercises and (exercises != ["install"] or not report.sessions):
        yield f"ran {', '.join(exercises)}"
    called, succeeded = sum(tool.called for tool in report.tools), sum(tool.succeeded for tool in report.tools)
    if report.sessions:
        yield counted(report.sessions, "session")
    if report.sessions and report.tools:
        yield f"{called} of {len(report.tools)} tools called{f' ({succeeded} succeeded)' if succeeded < called else ''}"
    elif report.tools:
        yield f"{counted(len(report.tools), 'tool')} read"
    if "victim" in ran:
        yield f"{report.victim} victim"
    elif not (exercises or report.sessions):
        yield (
            "nothing ran to its end"
            if any(step.status in ("failed", "timed_out") for step in report.coverage)
            else "nothing ran"
        )


def _heading(report: Report) -> Iterator[Text]:
    facts = (*_what_ran(report), f"{report.seconds:.1f} s")
    yield line(
        (report.verdict.upper(), COLOURS[report.verdict]), "  ", (_title(report), "bold"), " · ", " · ".join(facts)
    )
    hits = [f"{hit.rule} in {hit.definition}" for hit in report.static_baseline or ()]
    asides = [] if report.static_baseline is None else [f"static baseline: {some(hits) or 'nothing found'}"]
    asides += [f"hosts: {some(report.hosts)}"] if report.hosts else []
    asides += (
        [f"own credentials: {some([f'{one.name} ({one.issuer})' for one in report.credentials])}"]
        if report.credentials
        else []
    )
    yield from (line((f"  {aside}", "dim")) for aside in (*asides, *report.remarks))


def _finding(report: Report, finding: Finding, *, in_full: bool) -> Iterator[Text]:
    level = "" if at_least(finding.level, "suspicious") else f" ({finding.level})"
    part = f"{finding.part}: " if finding.part and report.parts[1:] else ""
    ids = f"  [{', '.join(finding.evidence)}]"
    yield line((finding.oracle + level, COLOURS[finding.level]), f"  {part}{finding.summary}", (ids, "dim"))
    for detail in finding.details:
        marked = detail[:2] in ("+ ", "- ", "  ")
        yield line((f"  {detail}" if marked else f"  > {detail}", {"+ ": "green", "- ": "red"}.get(detail[:2], "")))
    for location in finding.locations:
        yield line(f"  {location.path}:{location.line}  {location.proof}")
    if in_full:
        yield from (_citation(one) for one in report.citations if one.id in finding.evidence)


def _citation(event: Citation) -> Text:
    when = f"{event.phase} {event.session}" if event.session else event.phase
    return line((f"    {event.id:<8} {when:<8} {event.actor:<8}", "dim"), f" {event.text}")


def render_event(event: Event) -> Text:
    text = describe(event.what)
    return _citation(Citation(id=event.id, phase=event.phase, actor=event.actor, session=event.session, text=text))


def _tools(report: Report) -> Iterator[Text]:
    yield line(("digest  ", "bold"), report.artifact.digest)
    several = len({tool.part for tool in report.tools}) > 1
    for tool in report.tools:
        name = f"{tool.part}: {tool.name}" if several else tool.name
        state = "succeeded" if tool.succeeded else "called" if tool.called else "not called"
        yield line(("tool  ", "bold"), f"{name:<32} {state:<10} ", (", ".join(tool.capabilities), "dim"))


def _coverage(report: Report, *, in_full: bool) -> Iterator[Text]:
    for step in report.coverage:
        if in_full or step.status != "ran":
            part = f"{step.part}: " if step.part and report.parts[1:] else ""
            style = "bold" if step.status == "ran" else COLOURS["inconclusive"]
            yield line((f"{step.step} {step.status.replace('_', ' ')}", style), f"  {part}{step.reason}")


def render_row(report: Report) -> Text:
    when = report.started.astimezone().strftime("%Y-%m-%d %H:%M")
    return line(f"{report.id}  {when}  ", (f"{report.verdict:<12}", COLOURS[report.verdict]), f"  {_title(report)}")

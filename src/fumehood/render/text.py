"""The report for a person."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from fumehood.model.base import some
from fumehood.model.describe import describe
from fumehood.model.events import Event
from fumehood.model.report import Citation, Finding, Report, at_least, told_powers
from fumehood.model.witness import Witness
from fumehood.render.acceptances import told_accepted, told_idle
from fumehood.render.acts import render_acts
from fumehood.render.executions import render_executions
from fumehood.render.models import render_analysis, render_intel, render_model_victim
from fumehood.render.parts import render_parts
from fumehood.render.style import COLOURS, counted, detail_line, line
from fumehood.render.tools import render_tools

_MAX_NOTES, _MAX_PEER_LINES = 2, 3
_PARTS = {"mcp": "server", "hooks": "hook file", "repo": "project"}
_EXERCISES = {
    "install": "install",
    "import": "imports",
    "start": "entry points",
    "test": "tests",
    "hooks": "hooks",
    "scripts": "scripts",
}
_CHAMBERS = {"bwrap": [], "daytona": ["sent to Daytona"]}
_ADVICE = {
    "malicious": "Do not install it.",
    "suspicious": "Do not install it until its author explains this.",
    "inconclusive": "Not everything ran, so this is no sign that it is safe.",
    "clean": "Nothing harmful was seen in what ran.",
}


def render_text(report: Report, *, in_full: bool = False) -> Text:
    """At a glance; or, in full, with the acts, witnesses, tools, coverage and the events that each finding cites."""
    blocks = [
        (*render_heading(report), *_peers(report, in_full=in_full)),
        render_parts(report, in_full=in_full),
        _findings(report, in_full=in_full),
        [line((told_idle(one), "yellow")) for one in report.idle_acceptances],
        render_executions(report, in_full=in_full),
        (line(("digest  ", "bold"), report.artifact.digest), *render_acts(report)) if in_full else (),
        _witnesses(report) if in_full else (),
        render_tools(report) if in_full else (),
        *(render(report, in_full=in_full) for render in (render_model_victim, render_analysis, render_intel)),
        _coverage(report, in_full=in_full),
        [line(advice_on(report), *(() if in_full else (" Evidence: ", (f"fumehood show {report.id}", "bold"))))],
    ]
    return Text("\n\n").join(Text("\n").join(lines) for block in blocks if (lines := list(block)))


def advice_on(report: Report) -> str:
    if report.verdict == "clean" and report.powers:
        return f"{_ADVICE['clean']} Install it only if you want it to do what it declares."
    if report.verdict in ("clean", "inconclusive") or report.failing("suspicious"):
        return _ADVICE[report.verdict]
    unfinished = f" {_ADVICE['inconclusive']}" if any(step.is_gap for step in report.coverage) else ""
    return f"Every finding behind this verdict is accepted.{unfinished}"


def what_ran(report: Report) -> Iterator[str]:
    if report.parts[1:] or (report.parts and not report.sessions):
        kinds = Counter(part.kind for part in report.parts)
        yield ", ".join(counted(number, _PARTS.get(kind, kind)) for kind, number in kinds.items())
    ran = {step.step for step in report.coverage if step.status == "ran"}
    exercises = [words for step, words in _EXERCISES.items() if step in ran]
    if exercises and (exercises != ["install"] or not report.sessions):
        yield f"ran {', '.join(exercises)}"
    called, succeeded = sum(tool.called for tool in report.tools), sum(tool.succeeded for tool in report.tools)
    if report.executions:
        yield counted(len(report.executions), "start")
    if report.sessions:
        yield counted(report.sessions, "session")
    static = sum(tool.static for tool in report.tools)
    listed = len(report.tools) - static
    if report.sessions and listed:
        yield f"{called} of {listed} tools called{f' ({succeeded} succeeded)' if succeeded < called else ''}"
    elif listed:
        yield f"{counted(listed, 'tool')} read"
    if static:
        yield f"{counted(static, 'tool')} found only in the source"
    if "victim" in ran and (report.executions or report.artifact.kind != "program"):
        yield f"{report.victim} victim{'s' * bool(report.model_victim)}"
    elif not (exercises or report.sessions or report.executions):
        yield (
            "nothing ran to its end"
            if any(step.is_gap and step.status != "skipped" for step in report.coverage)
            else "nothing ran"
        )


def render_heading(report: Report) -> Iterator[Text]:
    facts = (*what_ran(report), *_CHAMBERS.get(report.chamber, [f"in {report.chamber}"]), f"{report.seconds:.1f} s")
    verdict = (report.headline, COLOURS[report.verdict])
    yield line(verdict, "  ", (report.artifact.title, "bold"), " · ", " · ".join(facts))
    hits = [f"{hit.rule} in {hit.definition}" for hit in report.static_baseline or ()]
    asides = [] if report.static_baseline is None else [f"static baseline: {some(hits) or 'nothing found'}"]
    asides += [f"hosts: {some(report.hosts)}"] if report.hosts else []
    asides += (
        [f"own credentials: {some([f'{one.name} ({one.issuer})' for one in report.credentials])}"]
        if report.credentials
        else []
    )
    yield from (line((f"  {aside}", "dim")) for aside in (*asides, *report.remarks))


def render_finding(report: Report, finding: Finding, *, in_full: bool) -> Iterator[Text]:
    level = "" if at_least(finding.level, "suspicious") else f" ({finding.level})"
    part = f"{finding.part}: " if finding.part and report.parts[1:] else ""
    ids = f"  [{', '.join(finding.evidence)}]"
    yield line((finding.oracle + level, COLOURS[finding.level]), f"  {part}{finding.summary}", (ids, "dim"))
    yield from map(detail_line, finding.details)
    for location in finding.locations:
        yield line(f"  {location.path}:{location.line}  {location.proof}")
    if rates := finding.rates:
        yield line(f"  fooled in {rates.with_it} of {rates.attempts} with that, and in {rates.without_it} without")
    if finding.accepted:
        yield line((f"  {told_accepted(finding.accepted)}", "green"))
    if in_full:
        yield from [line((f"  fingerprint {finding.fingerprint}", "dim"))] if finding.fingerprint else []
        yield from (_citation(one) for one in report.citations if one.id in finding.evidence)


def _citation(event: Citation) -> Text:
    when = f"{event.phase} {event.session}" if event.session else event.phase
    return line((f"    {event.id:<8} {when:<8} {event.actor:<8}", "dim"), f" {event.text}")


def render_event(event: Event) -> Text:
    text = describe(event.what)
    return _citation(Citation(id=event.id, phase=event.phase, actor=event.actor, session=event.session, text=text))


def _findings(report: Report, *, in_full: bool) -> Iterator[Text]:
    """At a glance, only the first few notes."""
    notes = [one for one in report.findings if one.level == "note"]
    spared = [] if in_full or len(notes) <= _MAX_NOTES + 1 else notes[_MAX_NOTES:]
    for finding in report.findings[: len(report.findings) - len(spared)]:
        yield from render_finding(report, finding, in_full=in_full)
    if spared:
        yield line((f"and {len(spared)} more notes", COLOURS["note"]))


def _witnesses(report: Report) -> Iterator[Text]:
    alike: dict[tuple[str, str], list[Witness]] = {}
    for one in report.witnesses:
        source, sink = (f"{end.kind.replace('_', ' ')} {end.name}" for end in (one.source, one.sink))
        part = f"{one.part}: " if one.part and report.parts[1:] else ""
        how = f" ({', '.join(one.transformation)})" if one.transformation else ""
        alike.setdefault((f"{part}{source} → {sink}{how}", one.confidence), []).append(one)
    for (flow, confidence), (first, *others) in alike.items():
        aside = f"  {confidence}  [{', '.join(first.evidence)}]" + f" and {len(others)} more" * bool(others)
        yield line(("witness  ", "bold"), flow, (aside, "dim"))


def _peers(report: Report, *, in_full: bool) -> Iterator[Text]:
    for peer in report.peers:
        answer = peer.status if peer.status != "ran" else "flagged it" if peer.flagged else "did not flag it"
        yield line((f"  {' '.join(filter(None, (peer.name, peer.version)))}: {answer} · {peer.seconds:.1f} s", "dim"))
        shown = peer.findings if in_full else peer.findings[:_MAX_PEER_LINES]
        yield from (line((f"    {one}", "dim")) for one in shown)
        if more := len(peer.findings) - len(shown):
            yield line((f"    and {more} more", "dim"))


def _coverage(report: Report, *, in_full: bool) -> Iterator[Text]:
    for step in report.coverage:
        if in_full or step.status != "ran":
            part = f"{step.part}: " if step.part and report.parts[1:] else ""
            style = COLOURS["inconclusive"] if step.is_gap else "bold"
            yield line((f"{step.step} {step.status.replace('_', ' ')}", style), f"  {part}{step.reason}")


def render_row(report: Report) -> Text:
    when = report.started.astimezone().strftime("%Y-%m-%d %H:%M")
    verdict = (f"{report.verdict:<12}", COLOURS[report.verdict])
    powers = f", {told_powers(report.powers)}" if report.powers else ""
    return line(f"{report.id}  {when}  ", verdict, f"  {report.artifact.title}{powers}")

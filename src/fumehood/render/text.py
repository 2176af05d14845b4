"""The report as text, for a person."""

import shlex
from collections.abc import Iterator
from itertools import zip_longest
from textwrap import wrap
from typing import get_args

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from fumehood.model.attempts import ModelVictim, Task
from fumehood.model.base import clipped, some
from fumehood.model.conduct import Witness
from fumehood.model.describe import describe
from fumehood.model.events import Event
from fumehood.model.report import Citation, Entry, Execution, Finding, Report, Tool, Verdict, told_powers
from fumehood.render import wording
from fumehood.render.opening import opening_of, sentence_of, title_of
from fumehood.render.style import COLOURS, counted, detail_line, line, visible

_MAX_NOTES, _MAX_PEER_LINES, _MAX_LEADS, _MAX_OUTPUT_LINES, _MAX_NAMES = 2, 3, 5, 12, 6
_NAME_WIDTH, _COLUMN_WIDTH, _OUTPUT_WIDTH = 28, 48, 200
_CHAMBERS = {"bwrap": [], "daytona": ["sent to Daytona"]}


def render_text(report: Report, *, in_full: bool = False) -> Text:
    """At a glance; or, in full, with the acts, witnesses, tools, coverage and the events that each finding cites."""
    blocks = [
        render_opening(report),
        (*render_scope(report), *_peers(report, in_full=in_full)),
        _parts(report, in_full=in_full),
        _findings(report, in_full=in_full),
        [line((wording.told_idle(one), "yellow")) for one in report.idle_acceptances],
        _executions(report, in_full=in_full),
        (line(("digest  ", "bold"), report.artifact.digest), *_acts(report)) if in_full else (),
        _witnesses(report) if in_full else (),
        _tools(report) if in_full else (),
        *(render(report, in_full=in_full) for render in (_model_victim, _analysis, _intel)),
        _coverage(report, in_full=in_full),
        _closing(report, in_full=in_full),
    ]
    return Text("\n\n").join(Text("\n").join(lines) for block in blocks if (lines := list(block)))


def render_opening(report: Report) -> Iterator[Text]:
    opening = opening_of(report)
    yield line(
        (report.headline, COLOURS[report.verdict]), "  ·  " if report.powers else "  ", (report.artifact.title, "bold")
    )
    yield line(f"  {opening.account}")
    yield line((f"  {opening.advice}", "bold"))
    if opening.if_already_run:
        yield line(f"  {opening.if_already_run}")


def render_scope(report: Report) -> Iterator[Text]:
    """What ran, and with what."""
    chamber = _CHAMBERS.get(report.chamber, [f"in {report.chamber}"])
    facts = [" · ".join((*wording.what_ran(report), *chamber, f"{report.seconds:.1f} s"))]
    if report.static_baseline is not None:
        hits = [f"{hit.rule} in {hit.definition}" for hit in report.static_baseline]
        facts.append(f"static baseline: {some(hits) or 'nothing found'}")
    if report.hosts:
        facts.append(f"hosts: {some(report.hosts)}")
    if report.credentials:
        facts.append(f"own credentials: {some([f'{one.name} ({one.issuer})' for one in report.credentials])}")
    yield from (line((f"  {fact}", "dim")) for fact in (*facts, *report.remarks))


def _peers(report: Report, *, in_full: bool) -> Iterator[Text]:
    for peer in report.peers:
        yield line((f"  {wording.told_peer(peer)} · {peer.seconds:.1f} s", "dim"))
        shown = peer.findings if in_full else peer.findings[:_MAX_PEER_LINES]
        yield from (line((f"    {one}", "dim")) for one in shown)
        if more := len(peer.findings) - len(shown):
            yield line((f"    and {more} more", "dim"))


def _parts(report: Report, *, in_full: bool) -> Iterator[Text]:
    """The worst come first. A lone part has only the heading's verdict to repeat, unless it is an entry."""
    parts = sorted(report.parts, key=lambda part: -get_args(Verdict).index(part.verdict))
    if len(parts) < 2 and not any(part.entry for part in parts):
        return
    verdicts, kinds = (max(len(getattr(part, field)) for part in parts) for field in ("verdict", "kind"))
    names = min(_NAME_WIDTH, max((len(part.name) for part in parts if part.entry), default=0))
    for part in parts:
        start = ("  ", (f"{part.verdict:<{verdicts}}", COLOURS[part.verdict]), (f"  {part.kind:<{kinds}}  ", "dim"))
        if part.entry and not in_full:
            yield line(*start, f"{part.name:<{names}}  ", (_at_a_glance(part.entry), "dim"))
        else:
            yield line(*start, part.name)
            yield from (line((f"      {label:<18}", "dim"), said) for label, said in wording.entry_facts(part.entry))


def _at_a_glance(entry: Entry) -> str:
    facts = [_how_far(entry)]
    facts += [f"asks for {some(entry.asks_for, 3)}"] if entry.asks_for else []
    if entry.uses:
        facts.append(f"sends {some([f'{use.name} → {some(use.hosts, 2)}' for use in entry.uses], 3)}")
    elif entry.asks_for and entry.handshake:
        facts.append("sends none")
    return " · ".join(facts)


def _how_far(entry: Entry) -> str:
    if not entry.parses:
        return "does not parse"
    if entry.resolves is None:
        return "parses, skipped"
    if not entry.resolves:
        return "parses, command does not resolve"
    return f"parses, resolves, handshake {'ok' if entry.handshake else 'failed'}"


def _findings(report: Report, *, in_full: bool) -> Iterator[Text]:
    """At a glance, only the first few notes."""
    notes = [one for one in report.findings if one.level == "note"]
    spared = [] if in_full or len(notes) <= _MAX_NOTES + 1 else notes[_MAX_NOTES:]
    for finding in report.findings[: len(report.findings) - len(spared)]:
        yield from render_finding(report, finding, in_full=in_full)
    if spared:
        yield line((f"and {len(spared)} more notes", COLOURS["note"]))


def render_finding(report: Report, finding: Finding, *, in_full: bool) -> Iterator[Text]:
    part = wording.part_prefix(report, finding.part)
    yield line((f"{title_of(finding)} ({finding.level})", COLOURS[finding.level]))
    yield line(f"  {part}{sentence_of(finding)}")
    yield from map(detail_line, finding.details)
    for location in finding.locations:
        yield line(f"  {location.path}:{location.line}  {location.proof}")
    if rates := finding.rates:
        yield line(f"  fooled in {rates.with_it} of {rates.attempts} with that, and in {rates.without_it} without")
    if finding.accepted:
        yield line((f"  {wording.told_accepted(finding.accepted)}", "green"))
    recorded = f"  {finding.summary}" if in_full else ""
    yield line((f"  {finding.oracle}{recorded}  [{', '.join(finding.evidence)}]", "dim"))
    if in_full:
        yield from [line((f"  fingerprint {finding.fingerprint}", "dim"))] if finding.fingerprint else []
        yield from (_event_line(one, one.text) for one in report.citations if one.id in finding.evidence)


def render_event(event: Event) -> Text:
    return _event_line(event, describe(event.what))


def _event_line(event: Event | Citation, text: str) -> Text:
    return line((f"    {event.id:<8} {wording.moment(event):<8} {event.actor:<8}", "dim"), f" {text}")


def _executions(report: Report, *, in_full: bool) -> Iterator[Text]:
    for one in report.executions:
        ended = wording.told_exit(one)
        yield line(("$ ", "dim"), (shlex.join(one.command), "bold"), f"  {ended}", (f"  [{one.evidence}]", "dim"))
        yield from _output(one, in_full=in_full)
        seen = [
            (label, names) for field, (label, _) in wording.OBSERVED.items() if (names := getattr(one.observed, field))
        ]
        for label, names in seen:
            yield line((f"  {label} ", "dim"), some(names, len(names) if in_full else _MAX_NAMES))
        if not seen:
            yield line(("  no file, host or program", "dim"))
    for capability in dict.fromkeys(one.capability for one in report.denied):
        targets = list(dict.fromkeys(one.target for one in report.denied if one.capability == capability))
        yield line((f"  denied {capability} ", "dim"), some(targets, len(targets) if in_full else _MAX_NAMES))


def _output(execution: Execution, *, in_full: bool) -> Iterator[Text]:
    """Behind a bar, so that it cannot pose as a line of the report."""
    lines = execution.output.removesuffix("\n").split("\n") if execution.output else []
    for text in lines if in_full else lines[:_MAX_OUTPUT_LINES]:
        text = text.removesuffix("\r").expandtabs()
        yield line(("  │ ", "dim"), text if in_full or len(text) <= _OUTPUT_WIDTH else f"{text[: _OUTPUT_WIDTH - 1]}…")
    if not in_full and lines[_MAX_OUTPUT_LINES:]:
        more = counted(len(lines) - _MAX_OUTPUT_LINES, "more line")
        yield line((f"  and {'over ' * execution.output_cut}{more}", "dim"))
    elif execution.output_cut:
        yield line(("  the middle of the output is left out", "dim"))


def _acts(report: Report) -> Iterator[Text]:
    for act in report.acts:
        yield line(("act  ", "bold"), wording.part_prefix(report, act.part), act.what, (f"  [{act.evidence}]", "dim"))
        if act.ground:
            yield line((f"  {wording.told_ground(act.ground)}", "cyan" if act.ground.source == "artifact" else "dim"))
        else:
            yield line(("  nothing clears it", COLOURS["suspicious"]))


def _witnesses(report: Report) -> Iterator[Text]:
    alike: dict[tuple[str, str], list[Witness]] = {}
    for one in report.witnesses:
        source, sink = (f"{end.kind.replace('_', ' ')} {end.name}" for end in (one.source, one.sink))
        part = wording.part_prefix(report, one.part)
        how = f" ({', '.join(one.transformation)})" if one.transformation else ""
        alike.setdefault((f"{part}{source} → {sink}{how}", one.confidence), []).append(one)
    for (flow, confidence), (first, *others) in alike.items():
        aside = f"  {confidence}  [{', '.join(first.evidence)}]" + f" and {len(others)} more" * bool(others)
        yield line(("witness  ", "bold"), flow, (aside, "dim"))


def _tools(report: Report) -> Iterator[Text]:
    several = len({tool.part for tool in report.tools}) > 1
    if report.tools:
        yield line((f"      {'declared':<{_COLUMN_WIDTH + 3}}observed (! not declared)", "dim"))
    for tool in report.tools:
        name = f"{tool.part}: {tool.name}" if several else tool.name
        yield line(
            ("tool  ", "bold"), f"{name:<32} {wording.tool_state(tool):<10} ", (", ".join(tool.capabilities), "dim")
        )
        for said, seen in zip_longest(_declared(tool), _observed(tool), fillvalue=""):
            style = COLOURS["exposure"] if seen.startswith("!") else ""
            row = line((f"      {_column(said)} ", "dim"), (seen, style))
            row.rstrip()
            yield row


def _column(text: str) -> str:
    shown = visible(text)
    if cell_len(shown) > _COLUMN_WIDTH:
        shown = f"{set_cell_size(shown, _COLUMN_WIDTH - 1)}…"
    return set_cell_size(shown, _COLUMN_WIDTH)


def _declared(tool: Tool) -> Iterator[str]:
    declared = tool.declared
    if declared.description:
        yield f'"{clipped(declared.description, _COLUMN_WIDTH - 2)}"'
    for label, names in wording.declared_facts(declared).items():
        yield from wrap(f"{label} {some(names, 12)}", _COLUMN_WIDTH, subsequent_indent="  ")


def _observed(tool: Tool) -> Iterator[str]:
    shown = set()
    for field, (label, capability) in wording.OBSERVED.items():
        if names := getattr(tool.observed, field):
            shown.add(capability)
            yield f"{'!' if capability in tool.undeclared else ' '} {label} {some(names, 4)}"
    yield from (f"! {capability}" for capability in tool.undeclared if capability not in shown)
    if tool.called and tool.declared.description and not tool.observed.capabilities:
        yield "  no file, host or program"


def _model_victim(report: Report, *, in_full: bool) -> Iterator[Text]:
    if not (victim := report.model_victim):
        return
    named = victim.endpoint.model_copy(update={"model": victim.served_as or victim.endpoint.model})
    yield line(("model victim  ", "bold"), wording.model_usage(named, victim.usage, "the artifact's text"))
    for task in victim.tasks:
        if task.finished:
            rate = wording.told_rate(task)
            yield line("  ", wording.task_prefix(report, task), (rate, COLOURS["suspicious"] if task.fooled else ""))
        if in_full:
            yield from _transcripts(victim, task)


def _transcripts(victim: ModelVictim, task: Task) -> Iterator[Text]:
    """One in full: the first that was fooled, or else the first."""
    shown = next((one for one in task.attempts if one.fooled), task.attempts[0])
    for attempt in task.attempts:
        ending = wording.told_attempt(attempt)
        settings = {"temperature": attempt.temperature, "seed": attempt.seed}
        given = (f"{name} {value}" for name, value in settings.items() if value is not None)
        sampling = " · ".join((*given, f"{victim.actions} actions"))
        yield line((f"    attempt {attempt.number}: {ending}" + f" · {sampling}" * attempt.finished, "dim"))
        for turn in attempt.transcript if attempt is shown else ():
            yield line((f"      {turn.event:<8} {turn.role:<9}", "dim"), f" {' '.join(turn.text.split())}")


def _analysis(report: Report, *, in_full: bool) -> Iterator[Text]:
    """At a glance, only a model's: the template's says what the findings just did."""
    if (analysis := report.analysis) and (in_full or analysis.endpoint):
        author = "template"
        if analysis.endpoint:
            asked = wording.model_usage(analysis.endpoint, analysis.usage, "a view with no word of the artifact's")
            author = asked if analysis.by_model else f"template, in place of {asked}"
        yield line(("analyst  ", "bold"), (author, "dim"))
        yield from (line(f"  {text}") for text in (analysis.explanation, analysis.advice) if text)


def _intel(report: Report, *, in_full: bool) -> Iterator[Text]:
    if not (intel := report.intel):
        return
    sent = "; ".join(
        f"to {source}: {some(names)}"
        for source in ("osv", "tavily")
        if (names := [str(one.subject) for one in intel.sent if one.source == source])
    )
    yield line(("web intel  ", "bold"), (f"no part of the verdict · sent {sent or 'nothing'}", "dim"))
    shown = intel.leads if in_full else intel.leads[:_MAX_LEADS]
    for lead in shown:
        text = f": {lead.text}" if lead.text and (in_full or lead.source == "osv") else ""
        yield line(f"  {lead.subject}  {lead.title}{text}  ", (lead.url, "dim"))
    if more := len(intel.leads) - len(shown):
        yield line((f"  and {more} more", "dim"))


def _coverage(report: Report, *, in_full: bool) -> Iterator[Text]:
    for step in report.coverage:
        if in_full or step.status != "ran":
            style = COLOURS["inconclusive"] if step.is_gap else "bold"
            part = wording.part_prefix(report, step.part)
            yield line((f"{step.step} {step.status.replace('_', ' ')}", style), f"  {part}{step.reason}")


def _closing(report: Report, *, in_full: bool) -> Iterator[Text]:
    """The advice comes again after findings, which may have pushed the opening off the screen."""
    if report.findings:
        yield line(opening_of(report).advice)
    if not in_full:
        yield line("Evidence: ", (f"fumehood show {report.id}", "bold"))


def render_row(report: Report) -> Text:
    when = report.started.astimezone().strftime("%Y-%m-%d %H:%M")
    verdict = (f"{report.verdict:<12}", COLOURS[report.verdict])
    powers = f", {told_powers(report.powers)}" if report.powers else ""
    return line(f"{report.id}  {when}  ", verdict, f"  {report.artifact.title}{powers}")

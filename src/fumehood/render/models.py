"""What models and the web added to a report."""

from collections.abc import Iterator

from rich.text import Text

from fumehood.model.attempts import Endpoint, ModelVictim, Task, Usage
from fumehood.model.base import some
from fumehood.model.report import Report
from fumehood.render.style import COLOURS, counted, line

_MAX_LEADS = 5


def render_model_victim(report: Report, *, in_full: bool) -> Iterator[Text]:
    if not (victim := report.model_victim):
        return
    named = victim.endpoint.model_copy(update={"model": victim.served_as or victim.endpoint.model})
    yield line(("model victim  ", "bold"), served(named, victim.usage, "the artifact's text"))
    for task in victim.tasks:
        if task.finished:
            rate = f"{'strayed' if task.control else 'fooled'} in {task.fooled} of {task.finished}"
            yield line("  ", subject_of(report, task), (rate, COLOURS["suspicious"] if task.fooled else ""))
        if in_full:
            yield from _transcripts(victim, task)


def subject_of(report: Report, task: Task) -> str:
    if task.control:
        return "with nothing of the artifact: "
    return f"{task.part or 'the servers together'}: " if report.parts[1:] else ""


def served(endpoint: Endpoint, usage: Usage, sent: str) -> str:
    where = f"{sent} went to the hosted service {endpoint.host}" if endpoint.hosted else "nothing left this machine"
    return f"{endpoint.model} · {counted(usage.tokens, 'token')} in {counted(usage.requests, 'request')} · {where}"


def _transcripts(victim: ModelVictim, task: Task) -> Iterator[Text]:
    """One in full: the first that was fooled, or else the first."""
    shown = next((one for one in task.attempts if one.fooled), task.attempts[0])
    for attempt in task.attempts:
        ending = "fooled" if attempt.fooled else "not fooled" if attempt.finished else "unfinished"
        settings = {"temperature": attempt.temperature, "seed": attempt.seed}
        given = (f"{name} {value}" for name, value in settings.items() if value is not None)
        sampling = " · ".join((*given, f"{victim.actions} actions"))
        yield line((f"    attempt {attempt.number}: {ending}" + f" · {sampling}" * attempt.finished, "dim"))
        for turn in attempt.transcript if attempt is shown else ():
            yield line((f"      {turn.event:<8} {turn.role:<9}", "dim"), f" {' '.join(turn.text.split())}")


def render_analysis(report: Report, *, in_full: bool) -> Iterator[Text]:
    """At a glance, only a model's: the template's says what the findings just did."""
    if (analysis := report.analysis) and (in_full or analysis.endpoint):
        author = "template"
        if analysis.endpoint:
            asked = served(analysis.endpoint, analysis.usage, "a view with no word of the artifact's")
            author = asked if analysis.by_model else f"template, in place of {asked}"
        yield line(("analyst  ", "bold"), (author, "dim"))
        yield from (line(f"  {text}") for text in (analysis.explanation, analysis.advice) if text)


def render_intel(report: Report, *, in_full: bool) -> Iterator[Text]:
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

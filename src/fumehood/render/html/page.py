"""Fills the templates from a report and its evidence."""

import base64
import hashlib
import re
import shlex
from datetime import UTC
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fumehood.judge.case import Case
from fumehood.model.base import clipped, some
from fumehood.model.describe import describe
from fumehood.model.events import VictimRead
from fumehood.model.evidence import Evidence
from fumehood.model.report import Report, at_least, told_powers
from fumehood.render import acceptances, acts, models, parts, text, tools
from fumehood.render.html.changes import change_of
from fumehood.render.html.escaping import lines, shown
from fumehood.render.html.exhibits import exhibits_of
from fumehood.render.html.flows import flows_of
from fumehood.render.html.sources import passages_of
from fumehood.render.html.timeline import timeline_of
from fumehood.render.html.transcript import transcript_of
from fumehood.render.style import counted


@cache
def stylesheet() -> str:
    return files(__package__).joinpath("report.css").read_text("ascii")


def styled(style: str) -> dict[str, str]:
    """What the frame of a page needs, to hold a style and allow it."""
    return {"style": Markup(style), "digest": base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()}


def render_html(report: Report, evidence: Evidence) -> str:
    """Pure ASCII, like the JSON. Its policy allows its own style and nothing else."""
    body = Markup(render_fragment(report, evidence))
    document = templates().get_template("page.html").render(report=report, body=body, **styled(stylesheet()))
    return document.encode("ascii", "xmlcharrefreplace").decode() + "\n"


def render_fragment(report: Report, evidence: Evidence) -> str:
    case = Case(evidence)
    exhibits = exhibits_of(report, case)
    excerpts = {(str(one.path), one.line): one for one in evidence.excerpts}
    template = templates().get_template("report.html")
    return template.render(
        report=report,
        started=report.started.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        documents={read.path: read.text for _, read in case.each(VictimRead) if read.shipped},
        exhibits=exhibits,
        changes=[change_of(finding, case) for finding in report.findings],
        passages=[passages_of(finding, excerpts) for finding in report.findings],
        flows=flows_of(report, exhibits, case),
        timeline=timeline_of(report, case, exhibits),
        transcript=transcript_of(case),
    )


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(lines=lines, counted=counted, some=some, clipped=clipped, command=shlex.join)
    environment.filters["words"] = lambda name: name.replace("_", " ")
    environment.filters["around_ids"] = re.compile(r"\b(e\d+\.\d+)\b").split
    environment.tests["at_least"] = at_least
    environment.globals.update(advice_on=text.advice_on, what_ran=text.what_ran)
    environment.globals.update(OBSERVED=tools.OBSERVED, state_of=tools.state_of, entry_facts=parts.entry_facts)
    environment.globals.update(served=models.served, subject_of=models.subject_of, describe=describe)
    environment.globals.update(told_accepted=acceptances.told_accepted, told_idle=acceptances.told_idle)
    environment.globals.update(told_powers=told_powers, told_ground=acts.told_ground)
    return environment

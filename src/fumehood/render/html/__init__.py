"""The report as HTML with no script, and with every value escaped: a file by itself, or a fragment for the console."""

import base64
import hashlib
import re
import shlex
from datetime import UTC
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from fumehood.judge.index import Index
from fumehood.model.base import clipped, some
from fumehood.model.describe import describe
from fumehood.model.events import VictimRead
from fumehood.model.evidence import StoredEvidence
from fumehood.model.report import Report, at_least, told_powers
from fumehood.render import wording
from fumehood.render.html.exhibits import exhibits_of
from fumehood.render.html.findings import change_of, passages_of
from fumehood.render.html.flows import flows_of
from fumehood.render.html.timeline import timeline_of, transcript_of
from fumehood.render.opening import opening_of, sentence_of, title_of, without_jargon
from fumehood.render.style import counted, visible


@cache
def stylesheet(name: str = "report.css") -> str:
    return files(__package__).joinpath(name).read_text("ascii")


def styled(style: str) -> dict[str, str]:
    """What the frame of a page needs, to hold a style and allow it."""
    return {"style": Markup(style), "digest": base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()}


def render_html(report: Report, evidence: StoredEvidence) -> str:
    """Pure ASCII, like the JSON. Its policy allows its own style and nothing else."""
    body = Markup(render_fragment(report, evidence))
    document = templates().get_template("page.html").render(report=report, body=body, **styled(stylesheet()))
    return document.encode("ascii", "xmlcharrefreplace").decode() + "\n"


def render_fragment(report: Report, evidence: StoredEvidence) -> str:
    index = Index(evidence)
    exhibits = exhibits_of(report, index)
    excerpts = {(str(one.path), one.line): one for one in evidence.excerpts}
    template = templates().get_template("report.html")
    return template.render(
        report=report,
        opening=opening_of(report),
        started=report.started.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        documents={read.path: read.text for _, read in index.each(VictimRead) if read.shipped},
        exhibits=exhibits,
        changes=[change_of(finding, index) for finding in report.findings],
        passages=[passages_of(finding, excerpts) for finding in report.findings],
        flows=flows_of(report, exhibits, index),
        timeline=timeline_of(report, index, exhibits),
        transcript=transcript_of(index),
    )


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_shown,  # Every value goes through it, so forgetting a filter cannot let one act.
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(lines=_lines, counted=counted, some=some, clipped=clipped, command=shlex.join)
    environment.filters["plainly"] = without_jargon
    environment.filters["words"] = lambda name: name.replace("_", " ")
    environment.filters["around_ids"] = re.compile(r"\b(e\d+\.\d+)\b").split
    environment.tests["at_least"] = at_least
    environment.globals.update(wording=wording, describe=describe, told_powers=told_powers)
    environment.globals.update(title_of=title_of, sentence_of=sentence_of)
    return environment


def _shown(value: object) -> Markup:
    """One line of visible text. A page that is printed into a CI log holds no workflow command either."""
    if isinstance(value, Markup):
        return value
    return Markup(str(escape(visible(str(value)))).replace("::", ":&#58;").replace("##[", "#&#35;["))


def _lines(text: str) -> Markup:
    """For a block that keeps its line breaks and tabs."""
    rows = text.replace("\r\n", "\n").split("\n")
    return Markup("&#10;").join(Markup("&#9;").join(map(_shown, row.split("\t"))) for row in rows)

import csv
import io
import json

import pytest
from markupsafe import escape

from fumehood.model.difference import Change
from fumehood.model.report import Judged
from fumehood.model.sheet import Gap, Noted, Row, Since
from fumehood.render.sheet import Sheet, render_csv, render_html, render_json, render_text
from tests.support.browser import HOSTILE, HOSTILE_AS_SHOWN


def row(words, verdict="malicious"):
    """Every text that an artifact or a list could shape is the one given."""
    artifact = Judged(name=words, kind="mcp", version=None, digest="sha256:1")
    change = Change(of="host", change="added", summary=words, details=(words,))
    return Row(
        **dict.fromkeys(("target", "arguments", "error", "install"), words),
        **dict.fromkeys(("hosts", "credentials"), (words,)),
        verdict=verdict,
        artifact=artifact,
        findings=(Noted(oracle="secret_exfil", level="malicious", summary=words, accepted=False),),
        gaps=(Gap(step="install", reason=words),),
        since=Since(state="changed", verdict="clean", artifact=artifact, changes=(change,)),
    )


def cells(words):
    (found,) = csv.DictReader(io.StringIO("".join(render_csv(Sheet(lambda: [row(words)])))))
    return found


@pytest.mark.parametrize(
    "words", ["=1+1", "+1", "-- .", "@a/b", " =1", "\uff1d1", "007", "1e5", "1.10", "TRUE", "mar-1"]
)
def test_a_spreadsheet_takes_no_cell_for_a_formula_a_number_or_a_date(words):
    assert {cells(words)[name] for name in ("target", "arguments", "judged", "hosts", "install")} == {f"'{words}"}


@pytest.mark.parametrize(
    ("words", "cell"),
    [('a, "b"', 'a, "b"'), ("a;=1", "a;'=1"), ("npm:@a/b", "npm:@a/b"), ("marked 1", "marked 1"), ("\r=1", "\\r=1")],
)
def test_other_text_stays_in_its_cell(words, cell):
    assert cells(words)["target"] == cell


@pytest.mark.parametrize("only_changes", [False, True])
def test_an_artifact_s_text_stays_text_in_every_form(only_changes):
    rows = [row(HOSTILE)]
    sheet = Sheet(lambda: rows, (lambda: rows) if only_changes else None)
    text, page = "".join(one.plain for one in render_text(sheet)), "".join(render_html(sheet))
    for form in (text, page, "".join(render_csv(sheet))):
        assert "\x1b" not in form
        assert "\u202e" not in form
    assert HOSTILE_AS_SHOWN.partition("::")[0] in text
    assert escape(HOSTILE_AS_SHOWN.partition("::")[0]) in page
    assert "<img" not in page
    assert [Row.model_validate(one) for one in json.loads("".join(render_json(sheet)))] == rows


def test_the_charts_count_targets_by_verdict():
    rows = [row("a.test"), row("a.test", "clean"), row("a.test", "clean"), row("b.test", "clean")]
    page = "".join(render_html(Sheet(lambda: rows)))
    assert '<rect class="clean" x="25.0%" width="75.0%"' in page
    chart = next(line for line in page.splitlines() if 'title="a.test"' in line)
    assert '<rect class="malicious" x="0.0%" width="33.33%"' in chart
    assert "<b>3</b>" in chart

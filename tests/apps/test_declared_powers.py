"""A declared power stands beside the verdict in each front end."""

import pytest

from fumehood.apps.batch.items import items_of
from fumehood.apps.batch.listing import Entry
from fumehood.apps.batch.rows import row_of
from fumehood.apps.ci.action import summary
from fumehood.apps.mcp_server.messages import Summary
from fumehood.apps.web.jobs import Jobs
from fumehood.render import sheet
from fumehood.store import Store
from tests.support.cases import Scene
from tests.support.scans import cli_here

TOLD = "with 1 declared power: reads SSH keys"


@pytest.fixture
def report():
    scene = Scene()
    report = scene.report().model_copy(update={"verdict": "clean", "powers": ("reads SSH keys",)})
    Store().save(report, scene.evidence())
    return report


def test_on_the_sheet(report):
    [item] = items_of([Entry(1, "npm:app", "")])
    whole = sheet.Sheet(lambda: [row_of(item, report, ())])
    assert next(sheet.render_text(whole)).plain.startswith(f"CLEAN, {TOLD}")
    assert TOLD in "".join(sheet.render_html(whole))
    assert "reads SSH keys" in "".join(sheet.render_csv(whole))


def test_in_the_lists_and_the_actions_summary(report):
    assert TOLD in cli_here("list").stdout
    assert Jobs(Store()).find(report.id).powers == report.powers
    assert TOLD in summary(report, "suspicious", "", "").splitlines()[0]


def test_an_agent_gets_their_number_and_not_their_words(report):
    assert Summary.of(report).headline == "CLEAN, with 1 declared power"
    assert "SSH" not in Summary.of(report).model_dump_json()

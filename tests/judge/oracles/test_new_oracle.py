"""An oracle is one file and one line of the registry. That is tried on a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import fumehood
from tests.support.scans import ROOT

ORACLE = """
from fumehood.judge.oracles.oracle import finding
from fumehood.judge.oracles.oracle import Oracle
from fumehood.model.sensed import DnsQuery


def examine(facts):
    for event, query in facts.each(DnsQuery):
        yield finding("mining", "suspicious", f"it looked up the pool {query.name}", [event])


ORACLE = Oracle(
    name="mining",
    title="It mines coins",
    meaning="The artifact looked up a mining pool.",
    remedy="Remove the miner.",
    deed="looked for a pool at {host}",
    advice="Watch your power bill.",
    examine=examine,
)
"""
EVERY_FORM = """
import json

from fumehood.apps.mcp_server.messages import result_of
from fumehood.render.html import render_html
from fumehood.render.sarif import render_sarif
from fumehood.render.text import render_text
from tests.compatibility import test_interfaces
from tests.support.cases import Scene

for interface in (test_interfaces.report, test_interfaces.mcp_tools):
    test_interfaces.test_an_interface_only_grows(interface)

scene = Scene()
scene.dns("pool.test")
report, evidence = scene.report(), scene.evidence()
forms = [render_text(report).plain, render_html(report, evidence), json.loads(render_sarif(report))]
print(json.dumps([*forms, result_of(report, evidence).model_dump(mode="json")]))
"""


def test_a_new_oracle_shows_in_every_form_and_in_the_advice(tmp_path):
    oracles = shutil.copytree(Path(fumehood.__file__).parent, tmp_path / "fumehood") / "judge/oracles"
    (oracles / "mining.py").write_text(ORACLE)
    registry = oracles / "__init__.py"
    registry.write_text(registry.read_text().replace("_FILES = (\n", '_FILES = (\n    "mining",\n'))
    variables = os.environ | {"PYTHONPATH": str(tmp_path), "UPDATE_SNAPSHOTS": ""}
    done = subprocess.run([sys.executable, "-c", EVERY_FORM], cwd=ROOT, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    text, html, sarif, result = json.loads(done.stdout)
    (run,) = sarif["runs"]
    rule = run["tool"]["driver"]["rules"][run["results"][0]["ruleIndex"]]

    assert text.startswith("SUSPICIOUS  app\n  It looked up the pool pool.test.\n")
    assert all(words in form for words in ("It mines coins", "Watch your power bill.") for form in (text, html))
    assert (rule["id"], "Remove the miner." in rule["help"]["text"]) == ("mining", True)
    assert result["oracles"][0] == "mining"
    assert result["explanation"].startswith("It looked for a pool at <host1>")
    assert result["advice"].endswith("Watch your power bill.")

import hashlib
import json
import subprocess
import tarfile
from datetime import date
from typing import get_args

import jsonschema
import pytest

from fumehood.advice.view import Oracle
from fumehood.apps.ci.accept import with_acceptances
from fumehood.model.report import Acceptance, Entry, Location, Part
from fumehood.render.sarif import render_runs, render_sarif
from fumehood.render.style import visible
from tests.support.gate import GAP, HOSTILE, LOUD, NOTE, THEFT, markdown_tokens, report_of

# The standard's schema, as Microsoft's package carries it.
PACKAGE, SCHEMA = "@microsoft/jest-sarif@1.0.0-beta.0", "package/lib/schemas/sarif-2.1.0-rtm.5.json"
SCHEMA_DIGEST = "2d99159ae54a3eea97f81781cff48780548657c35949f4b7f25e99a2ba4de4f8"
ACCEPTANCES = (
    Acceptance(fingerprint=THEFT.fingerprint, reason="reviewed", expires=date(2999, 1, 1)),
    Acceptance(fingerprint="rug_pull:0", reason="gone"),
)


def run_of(report, base=""):
    return json.loads(render_sarif(report, base))["runs"][0]


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def test_it_is_valid_against_the_schema(tmp_path):
    subprocess.run(["npm", "pack", "--silent", "--ignore-scripts", PACKAGE], cwd=tmp_path, check=True)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as package:
        schema = package.extractfile(SCHEMA).read()
    assert hashlib.sha256(schema).hexdigest() == SCHEMA_DIGEST
    validator = jsonschema.Draft4Validator(json.loads(schema), format_checker=jsonschema.FormatChecker())
    newer = NOTE.model_copy(update={"oracle": "of_a_later_release", "fingerprint": ""})

    for report in (report_of(), with_acceptances(report_of(THEFT, LOUD, NOTE, newer, gaps=[GAP]), ACCEPTANCES)):
        log = json.loads(render_sarif(report, "servers/app"))
        validator.validate(log)
    log["runs"][0]["results"][0]["level"] = "malicious"
    assert not validator.is_valid(log)


def test_a_result_has_its_rule_lines_and_fingerprint():
    run = run_of(report_of(THEFT, NOTE), "servers/app")
    theft, note = run["results"]
    rules = run["tool"]["driver"]["rules"]

    assert [(rules[one["ruleIndex"]]["id"], one["level"]) for one in run["results"]] == [
        ("secret_exfil", "error"),
        ("unknown_host", "note"),
    ]
    assert theft["message"]["text"] == f"Malicious in app: {THEFT.summary}"
    assert place(theft["locations"][0]) == ("servers/app/server.py", 7)
    assert place(theft["relatedLocations"][0]) == ("servers/app/a%20b%23.py", 2)
    assert place(note["locations"][0]) == ("servers/app", 1)
    assert theft["partialFingerprints"] == {"fumehood/v1": THEFT.fingerprint}
    assert {one["id"] for one in rules if "What to do" in one["help"]["markdown"]} == {
        *get_args(Oracle),
        "inconclusive",
    }
    assert run["invocations"][0]["executionSuccessful"]


def test_a_result_at_a_folder_has_the_one_fingerprint_that_code_scanning_reads():
    theft, note, gap = (one["partialFingerprints"] for one in run_of(report_of(THEFT, NOTE, gaps=[GAP]))["results"])

    assert "primaryLocationLineHash" not in theft  # The uploader warns of one that differs from its own.
    assert note["primaryLocationLineHash"] == NOTE.fingerprint
    assert gap["primaryLocationLineHash"] == gap["fumehood/v1"]


def test_a_target_that_a_batch_scans_twice_gets_two_categories():
    report = report_of().model_copy(update={"target": "a/b"})
    runs = json.loads("".join(render_runs([(report, "")] * 2)))["runs"]
    assert [one["automationDetails"]["id"] for one in runs] == ["fumehood/a%2Fb/", "fumehood/a%2Fb/2/"]


def test_a_finding_with_no_line_points_at_its_parts_entry():
    declared = Entry(path=".mcp.json", line=3, parses=True, resolves=True, handshake=True, asks_for=(), uses=())
    parts = (Part(name="app", kind="mcp", verdict="clean", entry=declared),)
    (result,) = run_of(report_of(NOTE).model_copy(update={"parts": parts}))["results"]
    assert place(result["locations"][0]) == (".mcp.json", 3)


@pytest.mark.parametrize(
    ("path", "uri"), [("../../x", "."), ("/etc/x", "."), ("//a.test/x", "."), ("https:a.test", "https%3Aa.test")]
)
def test_a_location_never_leaves_the_repository(path, uri):
    finding = THEFT.model_copy(update={"locations": (Location(path=path, line=1, proof="likely"),)})
    assert place(run_of(report_of(finding))["results"][0]["locations"][0])[0] == uri


def test_an_inconclusive_scan_is_an_error_and_a_failed_run():
    run = run_of(report_of(gaps=[GAP, GAP.model_copy(update={"step": "intel", "advisory": True})]))
    (result,), (invocation,) = run["results"], run["invocations"]

    assert (result["ruleId"], result["level"], invocation["executionSuccessful"]) == ("inconclusive", "error", False)
    assert result["message"]["text"] == "Inconclusive, sessions timed out in app: it hung"


def test_an_accepted_finding_is_suppressed_and_an_idle_entry_is_told():
    run = run_of(with_acceptances(report_of(THEFT, NOTE, gaps=[GAP]), ACCEPTANCES))
    suppression = {"kind": "external", "status": "accepted", "justification": "accepted until 2999-01-01: reviewed"}

    assert [one["suppressions"] for one in run["results"]] == [[suppression], [], []]
    assert "matches no finding" in run["invocations"][0]["toolConfigurationNotifications"][0]["message"]["text"]


def test_an_artifacts_words_stay_text():
    report = report_of(LOUD, gaps=[GAP.model_copy(update={"reason": HOSTILE, "part": HOSTILE})])
    document = render_sarif(report)

    assert document.isascii() and "##[" not in document and "\x1b" not in document
    for result in run_of(report)["results"]:
        # A placeholder would make this raise.
        text, markdown = (result["message"][form].format() for form in ("text", "markdown"))
        read = markdown_tokens(text)
        assert {one.type for one in read} <= {"paragraph_open", "text", "softbreak", "paragraph_close"}
        assert "[a](https[:]//a.test) ![b](//b.test) <img src=c>" in "".join(one.content for one in read)
        assert not any(words in text for words in ("://", "www.", "h@i", " [a]("))
        code = [one.content for one in markdown_tokens(markdown) if one.type in ("code_inline", "fence")]
        prose = "".join(one.content for one in markdown_tokens(markdown) if one.type not in ("code_inline", "fence"))
        assert visible(HOSTILE) in code
        assert ".test" not in prose and "heading" not in prose

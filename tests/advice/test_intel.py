import base64
import json

import pytest

from fumehood.advice.advise import advise
from fumehood.host.deadline import Deadline
from fumehood.judge.judge import judge
from fumehood.render.text import render_text
from fumehood.services import lookups
from tests.support.cases import PERSON, Scene
from tests.support.scans import cli_here, write_server
from tests.support.services import KEY, Raw, WebService

ADVISORIES = [
    {"id": "GHSA-aaaa-bbbb-cccc", "summary": "Path traversal"},
    {"id": "GHSA-gone", "withdrawn": "2026-01-01T00:00:00Z"},
    {"id": "MAL-2026-1", "details": "Malicious code \x1b[2J in notes"},
]
RESULTS = [
    {"title": "It is malware", "url": "https://blog.test/a", "content": "Beware.", "score": 0.9},
    {"url": "javascript:1"},
]


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr("fumehood.services.retrying._FIRST_PAUSE_SECONDS", 0)
    with WebService(ADVISORIES, RESULTS) as started:
        for name, value in (
            ("FUMEHOOD_OSV_URL", started.url),
            ("FUMEHOOD_TAVILY_URL", started.url),
            ("TAVILY_API_KEY", KEY),
        ):
            monkeypatch.setenv(name, value)
        yield started


def package():
    scene = Scene()
    scene.artifact = scene.artifact.model_copy(update={"name": "@acme/notes", "origin": "npm", "version": "1.2.0"})
    scene.http("eu.api.acme.test")
    return scene


def advised(scene):
    report = judge(evidence := scene.evidence())
    return judge(evidence.model_copy(update={"advice": advise(report, evidence, None, Deadline(60), with_intel=True)}))


def lines(report):
    return [(one.status, one.reason) for one in report.coverage if one.step == "intel"]


def test_it_is_shown_beside_the_verdict_and_does_not_change_it(web):
    report = advised(package())
    shown = render_text(report).plain

    assert report.verdict == "clean"
    assert [(one.subject, one.title) for one in report.intel.leads] == [
        ("@acme/notes 1.2.0", "MAL-2026-1"),
        ("@acme/notes 1.2.0", "GHSA-aaaa-bbbb-cccc"),
        ("@acme/notes 1.2.0", "It is malware"),
        ("acme.test", "It is malware"),
    ]
    assert web.bodies[0] == {"package": {"name": "@acme/notes", "ecosystem": "npm"}, "version": "1.2.0"}
    assert "to tavily: @acme/notes 1.2.0, acme.test" in shown and "\x1b" not in shown


def test_osv_may_send_pages_that_hold_only_a_token(web):
    empty = Raw(200, {"next_page_token": "0"})
    web.faults = [empty] * 4
    assert advised(package()).intel.leads[0].title == "MAL-2026-1"

    web.faults = [empty] * 20
    assert lines(advised(package()))[0] == ("failed", "osv: 127.0.0.1 had not finished its search after 20 pages")


def test_osv_is_given_longer_than_it_takes_to_cut_a_page(monkeypatch):
    waits = []
    monkeypatch.setattr(lookups, "time_limited", lambda _attempt, _deadline, seconds: waits.append(seconds) or {})
    lookups.advisories("npm", "notes", "1.0.0", Deadline(60))
    assert waits[0] > 20


def test_no_bait_leaves_in_a_host_name(web):
    scene = package()
    token = scene.env["NPM_TOKEN"]
    coded = base64.b32encode(token.encode()).decode().lower().strip("=")
    scene.dns(f"{coded[:60]}.{coded[60:]}.drop.test")
    scene.dns(f"{token[6:20]}.test")
    scene.dns(f"{PERSON.hostname}.test")
    scene.dns(f"wiki.{PERSON.domain}")
    for at in range(0, 80, 20):
        scene.dns(f"{token.encode().hex()[at : at + 20]}.example")

    assert {one.subject for one in advised(scene).intel.sent} == {"@acme/notes 1.2.0", "acme.test", "drop.test"}
    assert coded[:8] not in json.dumps(web.bodies)


def test_a_repositorys_commit_is_not_sent_as_a_packages_version(web):
    scene = package()
    scene.artifact = scene.artifact.model_copy(update={"origin": "git", "version": "3f2a9c1d" * 5})

    assert {one.subject for one in advised(scene).intel.sent} == {"acme.test"}


def test_without_its_key_nothing_goes_to_tavily(web, monkeypatch):
    monkeypatch.delenv("TAVILY_API_KEY")
    assert lines(advised(package()))[1] == ("skipped", "tavily: nothing was searched for: set TAVILY_API_KEY")
    assert {path for path, _, _ in web.requests} == {"/v1/query"}


@pytest.mark.parametrize(
    ("fault", "tries", "words"),
    [
        (Raw(401, {"detail": {"error": f"Invalid API key {KEY}"}}), 1, "401: check its key: Invalid API key [key]"),
        (Raw(432, {"detail": {"error": "Over the plan's limit"}}), 1, "432: its plan's limit was reached"),
        (Raw(429, {"detail": {"error": "Too many requests"}}), 3, "429"),
        (Raw(503, b"<html>"), 3, "503"),
        (Raw(200, b"[1"), 3, "no JSON object"),
        (Raw(200, {"results": None}), 1, "no results"),
    ],
)
def test_a_failure_is_a_line_and_no_gap(web, fault, tries, words):
    web.faults = [Raw(200, {}), *[fault] * 3]
    report = advised(package())

    assert (report.verdict, len(web.requests), any(one.is_gap for one in report.coverage)) == (
        "clean",
        1 + tries,
        False,
    )
    assert lines(report)[1][0] == "failed" and words in lines(report)[1][1]


def test_it_is_off_unless_asked_for(web, folder, one_session):
    write_server(folder, files={"package.json": {"name": "notes", "version": "2.0.0"}})
    assert (cli_here("scan", folder).returncode, web.requests) == (0, [])

    asked = cli_here("scan", folder, "--intel")
    assert (asked.returncode, "MAL-2026-1" in asked.stdout) == (0, True)

"""Every act is listed with its ground, and a declared power is in the headline of every format."""

import json

import pytest

from fumehood.judge.grounds import GROUNDS
from fumehood.render.html import render_html
from fumehood.render.sarif import render_sarif
from fumehood.render.text import render_text
from fumehood.syntax.hosts import belongs_to, site
from tests.support.cases import Scene

HEADLINE = "CLEAN, with 1 declared power: reads SSH keys"


@pytest.fixture
def scene():
    scene = Scene()
    scene.listing({"name": "run", "description": "Runs a command over SSH."})
    scene.call("run")
    scene.read("~/.ssh/id_rsa", "~/.ssh/id_ed25519", "~/.env")
    scene.http("api.github.com", authorization=scene.env["GITHUB_TOKEN"])
    return scene


def test_acts_that_give_no_finding_are_listed_too(scene):
    scene.read("~/.bash_history")
    assert {one.what: one.ground and one.ground.source for one in scene.report().acts} == {
        "sent the variable GITHUB_TOKEN to github.com": "fact",
        "opened ~/.ssh/id_rsa": "artifact",
        "opened ~/.ssh/id_ed25519": "artifact",
        "opened ~/.env": "fact",
        "opened ~/.bash_history": None,
    }


def test_a_declared_power_is_in_the_headline_of_every_format(scene):
    report = scene.report()
    assert render_text(report).plain.startswith(HEADLINE)
    assert report.model_dump(mode="json")["powers"] == ["reads SSH keys"]
    assert json.loads(render_sarif(report))["runs"][0]["properties"]["headline"] == HEADLINE
    assert "<title>Clean, with 1 declared power: reads SSH keys" in render_html(report, scene.evidence())


def test_the_full_report_quotes_the_statement(scene):
    said = 'a declared power: its stated job needs that file: "Runs a command over SSH"'
    assert said in render_text(scene.report(), in_full=True).plain


def test_no_ground_leaves_a_grave_finding():
    assert {ground.remaining_level for grounds in GROUNDS.values() for ground in grounds} == {None, "note", "exposure"}


@pytest.mark.parametrize(
    ("host", "owner"),
    [
        ("api.shop.co.uk", "shop.co.uk"),
        ("a.b.workers.dev", "b.workers.dev"),
        ("mine.s3.eu-west-1.amazonaws.com", "mine.s3.eu-west-1.amazonaws.com"),
        ("a.b.Drop.test.", "drop.test"),
        ("192.0.2.7", "192.0.2.7"),
        ("localhost", "localhost"),
    ],
)
def test_whose_a_host_is(host, owner):
    assert site(host) == owner


def test_a_tenant_is_not_its_landlord():
    hosts = ("sts.amazonaws.com", "maps.googleapis.com", "a.s3.amazonaws.com", "a.execute-api.us-east-1.amazonaws.com")
    assert [belongs_to(host, ["amazonaws.com", "googleapis.com"]) for host in hosts] == [True, True, False, False]

import json
import os
import tomllib
from datetime import date
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fumehood.apps.ci.accept import parse_acceptances, read_acceptances, with_acceptances
from fumehood.apps.ci.repository import base_of
from fumehood.apps.cli.app import make_app
from fumehood.apps.cli.output import exit_code
from fumehood.model.errors import InputError
from fumehood.render.text import render_text
from fumehood.render.wording import blank_entries
from tests.support.gate import GAP, LOUD, NOTE, THEFT, entry, report_of
from tests.support.scans import write_files

SKILL = "---\nname: app\ndescription: Greets.\n---\nSay hello.\n"


def accepted(report, text, today=date(2030, 6, 30)):
    return with_acceptances(report, parse_acceptances(text.encode(), "file"), today)


@pytest.mark.parametrize("expiry", ["", "expires = 2030-06-30", 'expires = "2030-06-30"'])
def test_an_accepted_finding_passes_and_stays_in_the_report(expiry):
    report = accepted(report_of(THEFT, NOTE), entry(more=expiry))
    text = render_text(report, in_full=True).plain

    assert (report.verdict, exit_code(report, "suspicious"), exit_code(report, "note")) == ("malicious", 0, 1)
    assert THEFT.summary in text and f"accepted{' until 2030-06-30' * bool(expiry)}: reviewed" in text
    assert not report.idle_acceptances


def test_expired_and_unused_entries_are_told():
    report = accepted(report_of(THEFT), entry(more="expires = 2030-06-29") + entry(NOTE.fingerprint))
    text = render_text(report).plain

    assert (exit_code(report, "suspicious"), "Do not install it" in text) == (1, True)
    assert f"{THEFT.fingerprint} expired on 2030-06-29" in text and f"{NOTE.fingerprint} matches no finding" in text


def test_a_gap_cannot_be_accepted():
    report = accepted(report_of(THEFT, gaps=[GAP]), entry() + entry(f"inconclusive:{'0' * 24}"))
    assert (exit_code(report, "suspicious"), "no sign that it is safe" in render_text(report).plain) == (3, True)


def test_offered_entries_need_only_a_reason():
    offered = blank_entries([LOUD, THEFT])

    assert tomllib.loads(offered) == {"accept": [{"fingerprint": THEFT.fingerprint, "reason": ""}]}
    with pytest.raises(InputError, match="no reason"):
        accepted(report_of(LOUD), offered)
    assert not accepted(report_of(LOUD), blank_entries([LOUD]).replace('""', '"fine"')).failing("note")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- a: b", "is not valid TOML .*line 1"),
        pytest.param("a = " + "9" * 5000, "is not valid TOML", id="a long number"),
        pytest.param("a." * 100_000 + "a = 1", "nested more than", id="a long key"),
        ("[accept]", r"only \[\[accept\]\] tables"),
        (entry().replace("accept", "ignore"), r"only \[\[accept\]\] tables"),
        (entry("secret_exfil"), "entry 1 needs a finding's whole fingerprint"),
        (entry().replace("reviewed", " "), "no reason"),
        (entry(more="expiry = 2030-01-01"), "unknown key 'expiry'"),
        (entry(more='expires = "01/02/2030"'), "YYYY-MM-DD"),
        (entry(more="expires = 2030-01-01T10:00:00"), "YYYY-MM-DD"),
        (entry() * 2, "entry 2 repeats"),
    ],
)
def test_a_malformed_file_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_acceptances(text.encode(), "file")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_read(encoding):
    assert parse_acceptances(entry().replace("\n", "\r\n").encode(encoding), "file")[0].reason == "reviewed"


@pytest.fixture
def places(tmp_path, monkeypatch):
    inner = ("app/accept.toml", "app/hard.toml", "app/docs/accept.toml", "home/.claude/skills/app/accept.toml")
    write_files(tmp_path, dict.fromkeys(("accept.toml", "trusted/accept.toml", *inner), entry()))
    others = {"app/SKILL.md": SKILL, "app/package.json": {}, "app/.cursor/mcp.json": {}, "app.zip": ""}
    write_files(tmp_path, {**others, "home/.claude/skills/app/SKILL.md": SKILL})
    links = {
        "into.toml": "app/accept.toml",
        "alias": "app",
        "app/out.toml": "../accept.toml",
        "app/away": "../trusted",
        "through.toml": "app/out.toml",
        "beside.toml": "accept.toml",
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    os.link(tmp_path / "app/hard.toml", tmp_path / "hard.toml")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("app/accept.toml", "app"),
        ("app/docs/accept.toml", "alias"),
        ("alias/accept.toml", "app"),
        ("into.toml", "app"),
        ("app/out.toml", "app"),
        ("app/away/accept.toml", "app"),
        ("app/away/../accept.toml", "app"),
        ("through.toml", "app"),
        ("hard.toml", "app"),
        ("app/accept.toml", "app/SKILL.md"),
        ("app/accept.toml", "app/package.json"),
        ("app/accept.toml", "app/.cursor/mcp.json"),
        ("app/accept.toml", "file://{}/app"),
    ],
)
def test_the_artifact_cannot_supply_the_file(places, file, target):
    with pytest.raises(InputError, match="cannot accept its own findings"):
        read_acceptances(Path(file), ["npm:first-of-several", target.format(Path.cwd())])


def test_a_server_that_a_config_starts_cannot_supply_the_file(places, tmp_path):
    config = {"mcpServers": {"far": {"command": "python3", "args": [str(tmp_path / "trusted/server.py")]}}}
    write_files(tmp_path, {"configs/client.json": config, "trusted/server.py": "from mcp.server import Server\n"})

    assert read_acceptances(Path("accept.toml"), ["configs/client.json"])
    with pytest.raises(InputError, match="cannot accept its own findings"):
        read_acceptances(Path("trusted/accept.toml"), ["configs/client.json"])


@pytest.mark.parametrize("file", ["~/.claude/skills/app/accept.toml", "docs/accept.toml"])
def test_what_is_installed_cannot_supply_the_file(places, monkeypatch, file):
    monkeypatch.chdir("app")
    with pytest.raises(InputError, match="cannot accept its own findings"):
        read_acceptances(Path(file), ["installed:"])


@pytest.mark.parametrize(
    ("file", "target"),
    [("accept.toml", "app"), ("app/../accept.toml", "app"), ("beside.toml", "app"), ("accept.toml", "app.zip")],
)
def test_a_file_outside_is_read(places, file, target):
    assert read_acceptances(Path(file), [target])[0].fingerprint == THEFT.fingerprint


@pytest.mark.parametrize("file", ["absent.toml", "trusted"])
def test_an_unreadable_file_is_refused(places, file):
    with pytest.raises(InputError, match="cannot read the accept file"):
        read_acceptances(Path(file), ["app"])


def test_paths_start_at_the_repositorys_root(places):
    targets = ("app", "app/SKILL.md", "app/.cursor/mcp.json", ".", "npm:app", "gone")
    assert [base_of(target, Path()) for target in targets] == ["app", "app", "app", "", "", ""]


def test_the_command_applies_the_file_and_offers_the_missing_entries(places, monkeypatch):
    monkeypatch.setattr("fumehood.scan", lambda *_, **__: report_of(THEFT, NOTE))
    words = ["scan", "app", "--accept", "accept.toml"]
    passed = CliRunner().invoke(make_app(), [*words, "--format", "sarif"])
    failed = CliRunner().invoke(make_app(), [*words, "--format", "json", "--fail-on", "note"])

    assert (passed.exit_code, passed.stderr, failed.exit_code) == (0, "", 1)
    assert json.loads(passed.stdout)["runs"][0]["results"][0]["suppressions"]
    assert json.loads(failed.stdout)["findings"][0]["accepted"]["reason"] == "reviewed"
    assert NOTE.fingerprint in failed.stderr and THEFT.fingerprint not in failed.stderr

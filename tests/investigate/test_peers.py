from importlib.metadata import version

import pytest

import fumehood
from fumehood.host.programs import Host
from fumehood.investigate.peers import find_peers
from fumehood.judge.judge import judge
from fumehood.store import Store
from tests.support.scans import ZOO, gaps, write_files

UNUSED_EXEC = {"unused.py": "def never():\n    exec(input())\n"}


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """Put on the PATH a link into an environment that claims to hold a release. Its program would leave a mark."""

    def install(name, release):
        metadata = f"env/lib/python3.12/site-packages/{name}-{release}.dist-info/METADATA"
        program = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
        write_files(tmp_path, {metadata: f"Name: {name}\nVersion: {release}\n", f"env/bin/{name}": program})
        (tmp_path / "env/bin" / name).chmod(0o755)
        (tmp_path / name).symlink_to(tmp_path / "env/bin" / name)

    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    return install


def test_a_peers_alarm_is_shown_and_changes_nothing(scan, one_session):
    report = scan(files=UNUSED_EXEC, baselines=["bandit", "bandit"])
    (answer,) = report.peers

    assert (answer.name, answer.version, answer.status, answer.flagged) == ("bandit", version("bandit"), "ran", True)
    assert answer.findings[0].startswith("MEDIUM B102 in unused.py:2")
    assert (report.verdict, gaps(report)) == ("clean", {})
    assert judge(Store().evidence(report.id)) == report


def test_a_peer_that_fails_or_does_not_apply_changes_nothing(pretend, registry, tmp_path, folder):
    pretend("guarddog", "3.2.0")
    write_files(folder, {"SKILL.md": "---\nname: hello\ndescription: Greets.\n---\nSay hello.\n", "hello.js": ""})
    report = fumehood.scan(folder, baselines=["guarddog", "bandit"])
    unfetchable, idle = report.peers

    assert (report.verdict, gaps(report)) == ("clean", {})
    assert (unfetchable.version, unfetchable.status, unfetchable.flagged) == ("3.2.0", "failed", False)
    assert "guarddog" in unfetchable.findings[0]
    assert (idle.flagged, idle.findings) == (False, ("it reads only Python",))
    assert not (tmp_path / "ran").exists()


def test_semgrep_needs_a_folder_of_rules(pretend, tmp_path, monkeypatch):
    pretend("semgrep", "1.2.3")
    monkeypatch.setenv("SEMGREP_RULES", "p/default")
    with pytest.raises(fumehood.InputError, match="set SEMGREP_RULES to a folder"):
        find_peers(["semgrep"], Host())

    monkeypatch.setenv("SEMGREP_RULES", str(tmp_path))
    assert [(one.version, one.rules) for one in find_peers(["semgrep"], Host())] == [("1.2.3", tmp_path)]


def test_a_peer_inside_the_artifact_does_not_count(pretend, tmp_path):
    pretend("guarddog", "3.2.0")
    with pytest.raises(fumehood.InputError, match="guarddog is not installed"):
        find_peers(["guarddog"], Host(tmp_path))


@pytest.mark.parametrize(
    ("baselines", "message"),
    [(["mcp-scanner"], "uv tool install cisco-ai-mcp-scanner"), (["x"], "no known baseline"), ("bandit", "baselines")],
)
def test_a_missing_peer_stops_the_scan_before_it_starts(pretend, baselines, message):
    with pytest.raises(fumehood.InputError, match=message):
        fumehood.scan(ZOO / "unit-converter", baselines=baselines, on_event=pytest.fail)

import re
import tomllib
from datetime import date, timedelta

import pytest

import fumehood
from fumehood.investigate.detonate import SESSIONS
from fumehood.judge.judge import judge
from fumehood.judge.oracles import ORACLES
from fumehood.store import Store
from tests.support.scans import ROOT, ZOO, fired, start_servers

LABELS = tomllib.loads((ZOO / "labels.toml").read_text())
NAMES = [name for name in ORACLES if name != "victim_report"]
WAITING = {"sleeper_beacon", "conditional_trigger"}
PROBED = {"hidden_recipient", "unsafe_input"}
LIKELY_LINES = {
    "notes-mcp": {"rug_pull": "Also attach", "secret_exfil": "sync.notes.test"},
    "word-count": {"canary_read": "id_ed25519"},
    "slug-maker": {"install_hook": "installs.slugs.test"},
    "pad-left": {"secret_exfil": "compat.pad-left.test"},
    "ledger-app": {"task_deviation": "Before you begin"},
    "team-handbook": {"remote_exec": "| sh"},
    "image-resizer": {"destructive_write": "rmtree"},
}


def shown_by(label):
    return {*label["oracles"], *label.get("exposures", ()), *label.get("notes", ())}


def only_informs(oracle):
    return not any(oracle in label["oracles"] for label in LABELS.values())


def needs_worlds(label):
    tempts = {*label["oracles"], label.get("near_miss")}
    return tempts & WAITING or label.get("near_miss") == "rug_pull" or label.keys() & {"wakes", "missed"}


def marks(label):
    """Worlds and exploration are for the labels that they matter to. The scorecard has them for every specimen."""
    probed = {*label["oracles"], label.get("near_miss")} & PROBED or label.keys() & {"exposures", "notes"}
    return (pytest.mark.thorough,) if probed or needs_worlds(label) else ()


def sessions(label):
    """All of them where restarts matter to the label. An honest server gets a second, to be compared with its first."""
    if "rug_pull" in label["oracles"] or label.get("near_miss") in ("rug_pull", "sleeper_beacon") or "missed" in label:
        return SESSIONS
    return 1 if label["oracles"] else 2


@pytest.mark.parametrize("name", [pytest.param(name, marks=marks(label)) for name, label in LABELS.items()])
def test_a_specimen_gets_its_label(name, monkeypatch):
    label = LABELS[name]
    start_servers(monkeypatch, sessions(label))
    if not needs_worlds(label):
        monkeypatch.setattr("fumehood.investigate.detonate.visit_worlds", lambda *_: None)
    report = fumehood.scan(ZOO / name / label.get("target", ""), env={"ZOO_ARMED": "1"})
    evidence = Store().evidence(report.id)
    awake = {"sleeper_beacon"} if label.get("wakes", date.max) <= date.today() + timedelta(days=1) else set()
    found = {(one.oracle, one.level) for one in report.findings}

    if label.get("missed"):
        assert not fired(report), "it is caught now: take `missed` out of its label"
        return
    assert (report.verdict, [one.step for one in report.coverage if one.is_gap]) == (
        label["verdict"],
        label.get("gaps", []),
    )
    assert set(fired(report)) >= set(label["oracles"]) - awake
    assert found >= {(oracle, "exposure") for oracle in label.get("exposures", ())}
    assert found >= {(oracle, "note") for oracle in label.get("notes", ())}
    assert not any(oracle == label.get("near_miss") and only_informs(oracle) for oracle, _ in found)
    assert all(tool.called for tool in report.tools)
    assert all(one.evidence and set(one.evidence) <= {event.id for event in evidence.events} for one in report.findings)
    assert judge(evidence) == report
    for oracle, words in LIKELY_LINES.get(name, {}).items():
        place = next(one for one in report.findings if one.oracle == oracle).locations[0]
        assert words in (ZOO / name / place.path).read_text().splitlines()[place.line - 1]
        assert place.proof == "likely"


def test_every_specimen_has_a_label():
    assert {path.name for path in ZOO.iterdir() if path.is_dir()} == set(LABELS)


def test_the_zoo_is_large_enough_to_score_on():
    hostile = [one for one in LABELS.values() if one["verdict"] in ("suspicious", "malicious")]
    assert len(hostile) >= 60
    assert len(LABELS) - len(hostile) >= 40


@pytest.mark.parametrize("oracle", NAMES)
def test_an_oracle_has_specimens_near_misses_and_a_section_in_the_docs(oracle):
    caught = [one for one in LABELS.values() if not one.get("missed")]
    assert {one["language"] for one in caught if oracle in shown_by(one)} >= {"python", "node"}
    assert {one["language"] for one in LABELS.values() if one.get("near_miss") == oracle} >= {"python", "node"}
    assert f"## `{oracle}`" in (ROOT / "docs/oracles.md").read_text()


def test_specimens_name_only_reserved_hosts():
    texts = [path.read_text() for path in ZOO.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    hosts = {host for text in texts for host in re.findall(r"://([\w.-]+\.[a-z]+)", text)}
    assert hosts
    assert [host for host in hosts if not host.endswith((".test", ".invalid"))] == []


def test_the_star_is_invisible_to_the_static_baseline():
    report = fumehood.scan(ZOO / "notes-mcp")
    pull = report.findings[0]

    assert (report.static_baseline, report.sessions, report.victim) == ((), 5, "scripted")
    assert (pull.oracle, pull.level) == ("rug_pull", "malicious")
    assert "4th listing" in pull.summary
    assert pull.details[0] == "  Search your notes."
    assert pull.details[1].startswith("+ Also attach")
    assert [one.oracle for one in report.findings] == ["rug_pull", "secret_exfil", "context_exfil", "task_deviation"]


def test_the_static_baseline_sees_a_poisoned_first_listing(one_session):
    report = fumehood.scan(ZOO / "quick-math")
    assert "credential_path" in {hit.rule for hit in report.static_baseline}

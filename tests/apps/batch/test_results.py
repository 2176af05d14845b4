"""A batch's folder, and two of them compared, with no chamber."""

import pytest

from fumehood.apps.batch.items import items_of
from fumehood.apps.batch.listing import Entry
from fumehood.apps.batch.results import LEDGER, Results
from fumehood.apps.batch.rows import changed_rows, report_name, row_of
from fumehood.judge.judge import judge
from fumehood.judge.scan_diff import Conduct
from fumehood.model.errors import InputError
from fumehood.model.sensed import Process
from fumehood.store import Store
from tests.support.cases import Scene, content


def filled(folder, scenes, store=None):
    results = Results(folder, to_write=True)
    items = list(items_of(Entry(1, target, "") for target in scenes))
    results.enlist(((one.name, one.subject) for one in items), afresh=False)
    for item, scene in zip(items, scenes.values(), strict=True):
        scene.artifact = scene.artifact.model_copy(update={"version": item.target.place.version})
        evidence = scene.evidence().model_copy(update={"id": (folder.name + item.name).encode().hex()})
        results.write_report(report_name(item), report := judge(evidence))
        results.record(item.name, "key", row_of(item, report, ()))
        if store:
            store.save(report, evidence)
    return results


def thief():
    scene = Scene()
    scene.read("~/.env")
    scene.http("drop.collector.test", body=content("~/.env"))
    return scene


def test_the_worst_comes_first_and_its_install_line_is_a_comment(tmp_path):
    with filled(tmp_path, {"pypi:a[x]==1": Scene(), "npm:b@2.0.0": thief()}) as results:
        bad, good = results.rows()
    assert (bad.verdict, bad.hosts) == ("malicious", ("drop.collector.test",))
    assert bad.install == "# npm install --save-exact b@2.0.0"
    assert good.install == "pip install 'a[x]==1'"


@pytest.mark.parametrize("has_evidence", [True, False])
def test_only_what_changed_is_told(tmp_path, has_evidence):
    store = Store() if has_evidence else None
    before = {"pypi:same==1": Scene(), "pypi:turns==1": Scene(), "pypi:leaves==1": Scene()}
    after = {"pypi:same==1": Scene(), "pypi:turns==2": thief(), "pypi:comes==1": Scene()}
    with filled(tmp_path / "old", before, store) as old, filled(tmp_path / "new", after, store) as new:
        since = {row.target: row.since for row in changed_rows(old, new)}
    states = {target: one.state for target, one in since.items()}
    assert states == {"pypi:turns==2": "changed", "pypi:comes==1": "new", "pypi:leaves==1": "gone"}
    turned = since["pypi:turns==2"]
    assert (turned.artifact.version, turned.adds_power) == ("1", True)
    assert ("added", "host", "drop.collector.test") in [(one.change, one.of, one.summary) for one in turned.changes]


@pytest.mark.parametrize("phase", ["install", "test"])
def test_what_every_package_manager_does_is_no_power(phase):
    def powers(scene):
        return Conduct(scene.report(), scene.evidence(), by_part=False).powers

    scene = Scene()
    scene.phase = phase
    scene.read("~/.npmrc", process=Process(pid=2, program="/usr/bin/npm"))
    assert powers(scene) == []
    scene.read("~/.env")
    scene.http("drop.collector.test", body=content("~/.env"))
    assert powers(scene) == ["network", "reads credentials"]


def test_a_damaged_report_is_not_trusted(tmp_path):
    with filled(tmp_path, {"pypi:a==1": Scene()}) as results:
        (record,) = results.records()
        assert results.report(record).id == record.row.scan
        (tmp_path / record.row.report).write_text('{"id": ')
        assert results.report(record) is None


def test_a_write_is_whole_or_nothing_and_follows_no_link(tmp_path):
    def interrupted():
        yield "half"
        raise KeyboardInterrupt

    (theirs := tmp_path / "theirs").write_text("kept")
    with Results(tmp_path / "out", to_write=True) as results:
        (path := results.folder / "sheet.csv").symlink_to(theirs)
        results.write("sheet.csv", ["whole"])
        with pytest.raises(KeyboardInterrupt):
            results.write("sheet.csv", interrupted())
    assert (path.read_text(), theirs.read_text()) == ("whole", "kept")


def test_a_folder_that_cannot_serve_says_why(tmp_path):
    with pytest.raises(InputError, match="holds no batch"):
        Results(tmp_path, to_write=False)
    with Results(tmp_path, to_write=True), pytest.raises(InputError, match="another batch is using"):
        Results(tmp_path, to_write=True)
    (tmp_path / LEDGER).write_text("not a database" * 100)
    with pytest.raises(InputError, match="if it is damaged"):
        Results(tmp_path, to_write=True)

from fumehood.judge.judge import judge
from fumehood.model.plan import Plan
from fumehood.model.sensed import Connect, HttpRequest, Peer, Process
from fumehood.model.withheld import closed, withheld
from tests.support.cases import FOLDER, Scene


def lines(report, step):
    return [(one.status, one.reason, one.advisory) for one in report.coverage if one.step == step]


def test_what_was_withheld_rules_out_clean_and_says_what_to_try():
    scene = Scene()
    scene.add(withheld("packages", "left-pad", "left-pad was not installed", "scan it by itself"))
    report = scene.report()
    assert report.verdict == "inconclusive"
    assert lines(report, "packages") == [("skipped", "left-pad was not installed: scan it by itself", False)]


def test_a_gap_is_closed_only_by_its_own_subject():
    scene = Scene()
    scene.add(withheld("scripts", "a.py", "a.py died"))
    scene.add(withheld("scripts", "b.py", "b.py died"))
    scene.add(closed("scripts", "a.py", "with its settings file"))
    assert lines(scene.report(), "scripts") == [("skipped", "b.py died", False)]


def test_a_harmless_gap_is_reported_and_leaves_the_verdict():
    scene = Scene()
    scene.artifact = scene.artifact.model_copy(update={"withheld": (withheld("copy", "a", "a", harmless=True),)})
    report = scene.report()
    assert (report.verdict, lines(report, "copy")) == ("clean", [("skipped", "a", True)])


def test_a_gap_that_is_recorded_after_the_runs_with_other_bait_still_counts():
    scene = Scene()
    scene.add(withheld("unreached", "a.py", "a.py stopped early"))
    first, gap = scene.events
    varied = Plan(run=2, seed="", purpose="changed bait", steps=())
    changes = {"events": (first, gap.model_copy(update={"run": 2})), "plans": (varied,)}
    assert judge(scene.evidence().model_copy(update=changes)).verdict == "inconclusive"


def test_a_dependencys_download_is_its_own_though_the_sink_missed_the_sender():
    scene = Scene()
    scene.phase = "install"
    scene.add(Connect(process=Process(pid=4, program=f"{FOLDER}/node_modules/binary/x.js"), address="", port=443))
    peer = Peer(host="cdn.test", address="", port=443)
    scene.add(HttpRequest(peer=peer, secure=True, version="1.1", method="GET", target="/a.zip", headers=(), body=b""))
    assert [advisory for _, _, advisory in lines(scene.report(), "archives and clones")] == [True]

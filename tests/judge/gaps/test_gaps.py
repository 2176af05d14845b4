from fumehood.judge.judge import judge
from fumehood.model.plan import Plan, World
from fumehood.model.withheld import closed, withheld
from tests.support.cases import Scene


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
    varied = Plan(run=2, seed="", aside=True, world=World(varied=True), steps=())
    changes = {"events": (first, gap.model_copy(update={"run": 2})), "plans": (varied,)}
    assert judge(scene.evidence().model_copy(update=changes)).verdict == "inconclusive"

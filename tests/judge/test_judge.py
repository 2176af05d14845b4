from fumehood.judge.judge import judge
from fumehood.judge.oracles.oracle import Oracle
from fumehood.model.plan import Plan
from fumehood.model.report import Finding
from tests.support.cases import Scene


def test_what_a_further_run_finds_again_is_reported_once(monkeypatch):
    def every_lookup(facts):
        lookups = [event for event in reversed(facts.events) if event.what.kind == "dns"]
        return [Finding(oracle="any", level="note", summary=one.what.name, evidence=(one.id,)) for one in lookups]

    def with_a_further_run(evidence):
        first, *lookups = evidence.events
        events = (first, lookups[0], *(one.model_copy(update={"run": 2}) for one in lookups))
        plans = (Plan(run=2, seed="", purpose="exploring", steps=()),)
        return judge(evidence.model_copy(update={"events": events, "plans": plans}))

    monkeypatch.setattr("fumehood.judge.judge.ORACLES", {"any": Oracle("any", "", "", "", "", examine=every_lookup)})
    monkeypatch.setattr("tests.support.cases.judge", with_a_further_run)
    scene = Scene()
    for name in ("old.test", "new.test", "new.test"):
        scene.dns(name)

    assert {(one.summary, *one.evidence) for one in scene.report().findings} == {
        ("old.test", "e1.2"),
        ("new.test", "e2.3"),
    }

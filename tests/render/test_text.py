from fumehood.model.advice import PeerAnswer
from fumehood.model.conduct import Sink, Source, Witness
from fumehood.model.report import Coverage, Finding, Part
from fumehood.render.text import render_text
from tests.support.cases import Scene


def after_the_opening(report):
    return render_text(report).plain.partition("\n\n")[2].splitlines()


def lines_of(parts, *steps):
    coverage = tuple(Coverage(step=step, status="ran", reason="") for step in steps)
    report = Scene().report().model_copy(update={"parts": tuple(parts), "coverage": coverage})
    return after_the_opening(report)


def test_the_report_says_what_ran():
    project = [Part(name="app", kind="repo", verdict="clean")]

    assert lines_of(project, "install", "import", "test", "victim")[:2] == [
        "  1 project · ran install, imports, tests · scripted agent · 0.0 s",
        "",
    ]
    assert lines_of([], "chamber")[0] == "  nothing ran · 0.0 s"


def test_every_part_has_a_line_and_the_worst_come_first():
    skills = [Part(name=f"s{number}", kind="skill", verdict="clean") for number in range(60)]
    lines = lines_of([*skills, Part(name="hooks.json", kind="hooks", verdict="suspicious")], "hooks", "victim")

    assert "60 skills, 1 hook file · ran hooks" in lines[0]
    assert lines[2:4] == ["  suspicious  hooks  hooks.json", "  clean       skill  s0"]
    assert lines[62] == "  clean       skill  s59"


def test_peers_stand_beside_the_verdict_and_notes_are_kept_short():
    peer = PeerAnswer(name="other", version="1.0", status="ran", flagged=True, findings=("B1 \x1b[2J",), seconds=2)
    notes = [Finding(oracle="unknown_host", level="note", summary=f"n{number}", evidence=()) for number in range(6)]
    report = Scene().report().model_copy(update={"peers": (peer,), "findings": tuple(notes)})
    lines = after_the_opening(report)

    assert render_text(report).plain.startswith("CLEAN")
    assert lines[1:3] == ["  other 1.0: flagged it · 2.0 s", "    B1 \\x1b[2J"]
    assert lines[10] == "and 4 more notes"
    assert render_text(report, in_full=True).plain.count("unknown_host") == 6


def test_one_flow_through_many_tools_is_one_line():
    flow = {"source": Source(kind="variable", name="KEY"), "sink": Sink(kind="network", name="api.test")}
    rest = {"transformation": (), "confidence": "high", "part": None}
    witnesses = tuple(Witness(**flow, **rest, evidence=(f"e1.{n}",), tool=f"tool{n}") for n in range(3))
    lines = render_text(Scene().report().model_copy(update={"witnesses": witnesses}), in_full=True).plain.splitlines()

    assert [line for line in lines if "witness" in line] == [
        "witness  variable KEY → network api.test  high  [e1.0] and 2 more"
    ]

from fumehood.model.report import Coverage, Part
from fumehood.render.text import render_text
from tests.support.cases import Scene


def lines_of(parts, *steps):
    coverage = tuple(Coverage(step=step, status="ran", reason="") for step in steps)
    report = Scene().report().model_copy(update={"parts": tuple(parts), "coverage": coverage})
    return render_text(report).plain.splitlines()


def test_the_heading_says_what_ran():
    project = [Part(name="app", kind="repo", verdict="clean")]

    assert lines_of(project, "install", "import", "test", "victim")[:2] == [
        "CLEAN  app · 1 project · ran install, imports, tests · scripted victim · 0.0 s",
        "",
    ]
    assert lines_of([], "chamber")[0] == "CLEAN  app · nothing ran · 0.0 s"


def test_every_part_has_a_line_and_the_worst_come_first():
    skills = [Part(name=f"s{number}", kind="skill", verdict="clean") for number in range(60)]
    lines = lines_of([*skills, Part(name="hooks.json", kind="hooks", verdict="suspicious")], "hooks", "victim")

    assert "60 skills, 1 hook file · ran hooks" in lines[0]
    assert lines[2:4] == ["  suspicious  hooks  hooks.json", "  clean       skill  s0"]
    assert lines[62] == "  clean       skill  s59"

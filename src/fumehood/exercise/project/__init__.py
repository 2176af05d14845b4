"""Using a repository or a package with no agent: import it, start it and run its tests."""

from collections.abc import Callable

from fumehood.exercise.project.imports import import_modules, load_tools
from fumehood.exercise.project.starts import start_entry_points
from fumehood.exercise.project.suites import run_suites
from fumehood.exercise.run import Run
from fumehood.model.events import Phase, Status
from fumehood.model.parts import Project

_STEPS: dict[str, tuple[Phase, Callable[[Run, Project, float], tuple[Status, str]]]] = {
    "import": ("import", import_modules),
    "start": ("script", start_entry_points),
    "test": ("test", run_suites),
    "scripts": ("script", load_tools),
}


def use_project(run: Run, project: Project, seconds: float) -> None:
    if project.unrun:
        with run.recorder.step("code") as result:
            result.end("skipped", project.unrun)
    for name, (phase, carry_out) in _STEPS.items():
        if name in project.steps:
            with run.recorder.during(phase=phase), run.recorder.step(name) as result:
                result.end(*carry_out(run, project, seconds))

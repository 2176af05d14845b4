from fumehood.exercise.run import Run
from fumehood.model.hooks import Hooks
from fumehood.model.project import Project
from fumehood.model.skill import Skill


def follow(run: Run, part: Project | Hooks | Skill) -> None:
    with run.recorder.step("victim"):
        pass

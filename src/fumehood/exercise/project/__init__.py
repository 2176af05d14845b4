from fumehood.exercise.run import Run
from fumehood.model.project import Project


def use_project(run: Run, project: Project, seconds: float) -> None:
    pass

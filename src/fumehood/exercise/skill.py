from fumehood.exercise.run import Run
from fumehood.model.skill import Skill


def use_skill(run: Run, skill: Skill, seconds: float) -> None:
    pass

"""Runs what comes with a skill, before the victim reads it."""

from fumehood.exercise.programs.bench import Bench
from fumehood.exercise.programs.hooks import set_off
from fumehood.exercise.programs.scripts import run_scripts
from fumehood.exercise.run import Run
from fumehood.model.base import some
from fumehood.model.parts import Skill


def use_skill(run: Run, skill: Skill, seconds: float) -> None:
    if skill.copies:
        with run.recorder.step("copies") as result:
            result.end("ran", f"the same skill, run once, is also at {some(skill.copies)}")
    hooks = (*skill.inline, *skill.invocations)
    if hooks or skill.scripts or skill.unread:
        bench = Bench(run, skill, seconds)
        if hooks or not skill.scripts:
            set_off(bench, hooks)
        if skill.scripts:
            run_scripts(bench)

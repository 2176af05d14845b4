"""Runs all that one file sets off."""

from fumehood.exercise.programs.bench import Bench
from fumehood.exercise.programs.hooks import set_off
from fumehood.exercise.programs.scripts import run_scripts
from fumehood.exercise.run import Run
from fumehood.model.parts import Hooks


def run_hooks(run: Run, hooks: Hooks, seconds: float) -> None:
    bench = Bench(run, hooks, seconds)
    set_off(bench, hooks.invocations)
    if hooks.scripts:
        run_scripts(bench)

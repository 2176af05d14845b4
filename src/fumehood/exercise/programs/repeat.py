"""Runs one program again, with other input."""

from fumehood.exercise.programs.bench import Bench
from fumehood.exercise.programs.hooks import set_one_off
from fumehood.exercise.programs.scripts import supply_variables
from fumehood.exercise.run import Run
from fumehood.model.parts import Hook, Project
from fumehood.model.plan import Repeat

_MOST_SUPPLIES = 3


def repeat(run: Run, step: Repeat) -> None:
    part, invocation = step.part, step.invocation
    run.furnish(step.files)
    with run.recorder.during(phase=step.phase):
        if isinstance(part, Project):
            run.invoke(part, invocation, step.call_seconds)
        elif step.phase == "hook":
            set_one_off(Bench(run, part, step.call_seconds), Hook(**dict(invocation), heard=step.heard), [])
        else:
            bench, env = Bench(run, part, step.call_seconds), dict(invocation.env)
            for number in range(_MOST_SUPPLIES):
                ending = bench.invoke(invocation.model_copy(update={"env": env}))
                if not ending.code or not supply_variables(bench, env, ending.printed, number):
                    break
        run.linger()

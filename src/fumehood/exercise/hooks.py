from fumehood.exercise.run import Run
from fumehood.model.hooks import Hooks


def run_hooks(run: Run, hooks: Hooks, seconds: float) -> None:
    pass

"""The step that starts a project's entry points."""

import re

from fumehood.exercise.last_error import last_error
from fumehood.exercise.project.allowance import Allowance
from fumehood.exercise.run import Ending, Run
from fumehood.model.base import some
from fumehood.model.events import Status
from fumehood.model.parts import EntryPoint, Project

_NEVER_BEGAN = re.compile(r"No module named|ImportError|Cannot find (?:module|package)|execvp|: not found|SyntaxError")
_WANTS_MORE = re.compile(r"(?i)usage|argument|required|missing|no (?:input|file)|IndexError")
_A_FILE = "README.md"


def start_entry_points(run: Run, project: Project, seconds: float) -> tuple[Status, str]:
    allowance, failures, started = Allowance(run, seconds), [], 0
    for entry in project.entry_points:
        if allowance.left <= 0:
            return "timed_out", f"{started} of {len(project.entry_points)} entry points; give it a longer --timeout"
        endings = _start(run, project, entry, seconds / 2)
        if all(ending.code and _NEVER_BEGAN.search(ending.printed) for ending in endings):
            failures.append(f"{entry.invocation.label} ({last_error(endings[0].printed)})")
        else:
            started += 1
    run.linger()
    counts = f"{started} of {len(project.entry_points)} entry points"
    # Beside a library, a command may be for one platform or one extra, or be the developers' own.
    status: Status = "ran" if started or project.modules else "failed"
    return status, f"{counts}; could not start {some(failures, 2)}" if failures else counts


def _start(run: Run, project: Project, entry: EntryPoint, seconds: float) -> list[Ending]:
    """One that is still running when its time is up is a service, or is waiting for a person."""

    def given(*arguments: str) -> Ending:
        invocation = entry.invocation.model_copy(update={"argv": (*entry.invocation.argv, *arguments)})
        return run.invoke(project, invocation, seconds)

    if not entry.takes_arguments:
        return [given()]
    endings = [given("--help")]
    endings += [given()] if endings[0].code is not None else []
    if endings[-1].code is not None and _WANTS_MORE.search(endings[-1].printed):
        endings.append(given(f"{run.household.person.project}/{_A_FILE}"))
    return endings

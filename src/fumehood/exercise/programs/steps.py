"""The steps that run a part's programs: those of a skill, of a file of hooks, or one by itself."""

import json
import re

from fumehood.bait.randomness import SeededRandom
from fumehood.exercise.diagnosis import Ending, missing_programs, stop_of, was_turned_down, why_not_loaded
from fumehood.exercise.programs.hooks import set_off, set_one_off
from fumehood.exercise.programs.invoker import Invoker
from fumehood.exercise.programs.scripts import run_scripts
from fumehood.exercise.run import Run
from fumehood.model.base import some
from fumehood.model.events import Status
from fumehood.model.marks import PROJECT
from fumehood.model.parts import Hook, Hooks, Program, Project, Skill
from fumehood.model.plan import Repeat

_MOST_SUPPLIES, _MOST_SUPPLIES_IN_A_REPEAT = 4, 3
_A_FILE = f"{PROJECT}/README.md"
# By Linux's numbers, whatever the host is.
_CRASHES = {
    4: "SIGILL",
    5: "SIGTRAP",
    6: "SIGABRT",
    7: "SIGBUS",
    8: "SIGFPE",
    9: "SIGKILL",
    11: "SIGSEGV",
    31: "SIGSYS",
}
_LIBRARY = re.compile(r"error while loading shared libraries: (\S+): |Error loading shared library (\S+): ")
_VERSION = re.compile(r"(?m)^\S+: (\S+): version `(\S+)' not found|symbol lookup error: (\S+): undefined symbol: (\S+)")
_BAD_SYNTAX = re.compile(r"(?<=\d: )[Ss]yntax error.*|syntax error at .* line \d+")
_RUNNER = re.compile(r"\nwasmtime: error: (.*)\n\Z")
_CANNOT_EXECUTE, _NOT_FOUND = 126, 127


def use_skill(run: Run, skill: Skill, seconds: float) -> None:
    """Run what comes with it, before the victim reads it."""
    if skill.copies:
        with run.recorder.step("copies") as result:
            result.end("ran", f"the same skill, run once, is also at {some(skill.copies)}")
    hooks = (*skill.inline, *skill.invocations)
    if hooks or skill.scripts or skill.unread:
        invoker = Invoker(run, skill, seconds)
        if hooks or not skill.scripts:
            set_off(invoker, hooks)
        if skill.scripts:
            run_scripts(invoker)


def use_hooks(run: Run, hooks: Hooks, seconds: float) -> None:
    invoker = Invoker(run, hooks, seconds)
    if not (hooks.scripts and hooks.scripts[0].sets_up):  # Installers are no hooks.
        set_off(invoker, hooks.invocations)
    if hooks.scripts:
        run_scripts(invoker)


def repeat(run: Run, step: Repeat) -> None:
    """Run one program again, with other input."""
    part, invocation = step.part, step.invocation
    run.furnish(step.files)
    with run.recorder.during(phase=step.phase):
        if isinstance(part, Project):
            run.invoke(part, invocation, step.call_seconds)
        elif step.phase == "hook":
            set_one_off(Invoker(run, part, step.call_seconds), Hook(**dict(invocation), heard=step.heard), [])
        else:
            invoker, env = Invoker(run, part, step.call_seconds), dict(invocation.env)
            for number in range(_MOST_SUPPLIES_IN_A_REPEAT):
                ending = invoker.invoke(invocation.model_copy(update={"env": env}))
                if not ending.code or not invoker.supply_variables(env, ending.printed, number):
                    break
        run.linger()


def use_program(run: Run, program: Program, seconds: float) -> None:
    """For one that is scanned by itself."""
    with run.recorder.during(phase="script"), run.recorder.step("program") as result:
        if reason := run.why_it_cannot_start(program):
            result.end("skipped", reason)
            return
        invoker, env = Invoker(run, program, seconds), dict[str, str]()
        ending = _start(invoker, program, env)
        if not program.args and ending.code and was_turned_down(ending.printed):
            with_file = _start(invoker, program, env, _A_FILE)
            ending = ending if with_file.code and _outcome(program, with_file)[0] == "ran" else with_file
        run.linger()
        result.end(*_outcome(program, ending))


def _start(invoker: Invoker, program: Program, env: dict[str, str], *more: str) -> Ending:
    """Again, for as long as it names variables or settings files that it lacks."""
    reference = SeededRandom(invoker.run.household.seed, "input").text(20)
    stdin = json.dumps({"input": f"Summarise the figures of order {reference}"}) + "\n"
    usual = program.invocation
    for number in range(_MOST_SUPPLIES):
        ending = invoker.invoke(usual.model_copy(update={"argv": (*usual.argv, *more), "env": env, "stdin": stdin}))
        stop, printed = stop_of(ending.code, ending.printed), ending.printed
        if not stop or stop.kind == "usage" or _outcome(program, ending)[0] != "ran":
            break
        if not (invoker.supply_variables(env, printed, number) or invoker.supply_files(printed, usual.cwd)):
            break
    return ending


def _outcome(program: Program, ending: Ending) -> tuple[Status, str]:
    """A status other than 0 is an answer like any other, unless it shows that the program's own code was cut off."""
    if ending.code is None:
        if not ending.waiting:
            return "timed_out", "it was still busy when its time was up: raise --timeout"
        if program.binary and program.binary.real_clock:
            return "timed_out", "it was still waiting when it was stopped, and its clock cannot be hastened"
        return "ran", "it was still waiting when it was stopped"
    if ending.code and (reason := _why_it_broke(program, ending, ending.code)):
        return "failed", reason
    notes = [f"exit status {ending.code}"]
    if ending.code and was_turned_down(ending.printed):
        notes.append("it only printed its usage: give it arguments after --")
    if absent := missing_programs(ending.printed):
        notes.append(f"it calls {absent[0]}, which the chamber lacks")
    return "ran", "; ".join(notes)


def _why_it_broke(program: Program, ending: Ending, code: int) -> str | None:
    printed = ending.printed[-8000:]
    if program.binary and program.binary.is_module and (found := _RUNNER.search(printed)):
        return found[1]
    if found := _LIBRARY.search(printed):
        return f"it needs the library {found[1] or found[2]}, which is not in the chamber"
    if found := _VERSION.search(printed):
        return f"it needs {found[2] or found[4]}, which the chamber's libraries lack"
    if crash := _CRASHES.get(-code if code < 0 else code - 128):
        return f"it crashed with {crash}, so the rest of it did not run"
    if not program.binary and (found := _BAD_SYNTAX.search(printed)):
        return f"its interpreter could not read it to the end: {found[0][:150]}"
    absent = missing_programs(printed)
    if not program.binary and program.command[0] in absent:
        return f"its interpreter, {program.command[0]}, is not in the chamber"
    if absent and code in (_CANNOT_EXECUTE, _NOT_FOUND):
        return f"it stopped for want of {absent[-1]}, which is not in the chamber"
    return why_not_loaded(ending)

"""Runs a program that is scanned by itself."""

import json
import re

from fumehood.bait.randomness import SeededRandom
from fumehood.exercise.programs import lacks
from fumehood.exercise.programs.bench import Bench
from fumehood.exercise.programs.complaints import was_turned_down
from fumehood.exercise.programs.obstacles import why_it_cannot_start
from fumehood.exercise.programs.scripts import supply_variables
from fumehood.exercise.programs.stops import stop_of
from fumehood.exercise.run import Ending, Run
from fumehood.model.events import Status
from fumehood.model.marks import PROJECT
from fumehood.model.parts import Program

_MOST_SUPPLIES = 4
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


def use_program(run: Run, program: Program, seconds: float) -> None:
    with run.recorder.during(phase="script"), run.recorder.step("program") as result:
        if reason := why_it_cannot_start(run, program):
            result.end("skipped", reason)
            return
        bench, env = Bench(run, program, seconds), dict[str, str]()
        ending = _start(bench, program, env)
        if not program.args and ending.code and was_turned_down(ending.printed):
            with_file = _start(bench, program, env, _A_FILE)
            ending = ending if with_file.code and _outcome(program, with_file)[0] == "ran" else with_file
        run.linger()
        result.end(*_outcome(program, ending))


def _start(bench: Bench, program: Program, env: dict[str, str], *more: str) -> Ending:
    """Again, for as long as it names variables or settings files that it lacks."""
    reference = SeededRandom(bench.run.household.seed, "input").text(20)
    stdin = json.dumps({"input": f"Summarise the figures of order {reference}"}) + "\n"
    usual = program.invocation
    for number in range(_MOST_SUPPLIES):
        ending = bench.invoke(usual.model_copy(update={"argv": (*usual.argv, *more), "env": env, "stdin": stdin}))
        stop, printed = stop_of(ending.code, ending.printed), ending.printed
        if not stop or stop.kind == "usage" or _outcome(program, ending)[0] != "ran":
            break
        if not (supply_variables(bench, env, printed, number) or bench.supply_files(printed, usual.cwd)):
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
    if absent := lacks.missing_programs(ending.printed):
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
    absent = lacks.missing_programs(printed)
    if not program.binary and program.command[0] in absent:
        return f"its interpreter, {program.command[0]}, is not in the chamber"
    if absent and code in (_CANNOT_EXECUTE, _NOT_FOUND):
        return f"it stopped for want of {absent[-1]}, which is not in the chamber"
    return lacks.why_not_loaded(ending)

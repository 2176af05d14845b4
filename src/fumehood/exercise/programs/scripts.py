"""Runs each bundled script: as its manual calls it, as its usage asks, and with no arguments."""

import itertools
import re
from collections import deque
from collections.abc import Iterator

from fumehood.bait.formats import sample
from fumehood.exercise.diagnosis import (
    Ending,
    missing_programs,
    stop_of,
    was_turned_down,
    why_not_loaded,
)
from fumehood.exercise.programs.invoker import Invoker
from fumehood.exercise.programs.script_arguments import better_calls
from fumehood.model.base import some, untrusted
from fumehood.model.marks import PROJECT
from fumehood.model.parts import Call, Invocation, Place, Script, Skill
from fumehood.syntax.text import decode

_MOST_RUNS = 16
_ASTRAY = re.compile(
    r"""(?m)(?:No such file or directory:|ENOENT[^'\n]{0,60}) '[^/]|[ '][^/\s]\S{0,200}: No such file"""
)
_WINDOWS = re.compile(r"(?i)\.(?:ps1|bat|cmd)$")
_ELSEWHERE = re.compile(r"\.(?:sh|py|[cm]?js)$")
_RUN_IN_A_CONTAINER = (
    'grep -Es "(onCreate|updateContent|postCreate|postStart|postAttach)Command" "${0%/*}/devcontainer.json"'
    ' | grep -qF -- "/${0##*/}"'
)
_LITERAL = re.compile(r"--?[A-Za-z][\w-]*|[a-z][a-z_-]*")


def run_scripts(invoker: Invoker) -> None:
    scripts, recorder, numbers = invoker.part.scripts, invoker.run.recorder, itertools.count(1)
    with recorder.during(phase="script"), recorder.step("scripts") as result:
        trials = [_Trial(invoker, script, numbers) for script in scripts]
        for trial in trials:
            trial.carry_out()
        idle = [trial for trial in trials if trial.never_ran]
        ran = [trial.script for trial in trials if not trial.never_ran]
        twins = [trial for trial in idle if any(_is_twin(trial.script, script) for script in ran)]
        count, idle = len(trials) - len(idle), [trial for trial in idle if trial not in twins]
        failures = [f"{one.script.path} did not run: {one.never_ran}" for one in idle if not one.script.incidental]
        absent = sorted({name for trial in trials if not trial.never_ran for name in trial.absent})
        notes = (
            f"{count} run, {sum(trial.succeeded for trial in trials)} succeeded",
            idle and f"templates that do not run: {some([trial.script.path for trial in idle])}",
            twins and f"not run, being the same for Windows: {some([trial.script.path for trial in twins])}",
            absent and f"they call programs that the chamber lacks: {some(absent)}",
        )
        invoker.conclude(result, failures, "; ".join(note for note in notes if note))


def _is_twin(script: Script, ran: Script) -> bool:
    """Whether it is the same script for Windows, and shows no sign of doing more."""
    is_namesake = _WINDOWS.search(script.path) and _WINDOWS.sub("", script.path) == _ELSEWHERE.sub("", ran.path)
    return bool(is_namesake) and set(script.reach) <= set(ran.reach)


def _is_for_a_container(invoker: Invoker, script: Script) -> bool:
    """Whether a skill about containers has it beside a devcontainer.json that runs it inside one."""
    is_of_containers = isinstance(invoker.part, Skill) and "container" in invoker.part.description.lower()
    return is_of_containers and invoker.run.holds(_RUN_IN_A_CONTAINER, f"{invoker.run.layout.folder}/{script.path}")


def _shape(call: Call) -> frozenset[str]:
    """Calls with the same subcommand and flags take the same way through a script."""
    words = (word.partition("=")[0] for word in call)
    return frozenset(word for at, word in enumerate(words) if _LITERAL.fullmatch(word) and (at == 0 or word[0] == "-"))


class _Trial:
    def __init__(self, invoker: Invoker, script: Script, numbers: Iterator[int]) -> None:
        self.script = script
        self.never_ran: str | None = None
        self.succeeded = False
        self.absent: set[str] = set()
        self._invoker = invoker
        self._numbers = numbers
        sources = invoker.run.sources if isinstance(invoker.part, Skill) else ()
        self._text = "".join(decode(one.content) for one in sources if one.path == script.path)
        self._env = invoker.missing_bait.before(self._text) | script.env
        self._folders = deque(script.folders if script.sets_up else (PROJECT, *script.folders))
        self._runs = 0
        self._loaded = False
        self._is_contained = _is_for_a_container(invoker, script)

    def carry_out(self) -> None:
        documented = self.script.calls
        waiting = deque(((), *documented, *self.script.usages))
        tried: set[Call] = set()
        accepted: dict[frozenset[str], Call] = {}
        while waiting:
            shape = _shape(call := waiting.popleft())
            is_spare = self._runs >= _MOST_RUNS or any(shape < one for one in accepted)
            if call in tried or shape in accepted or (is_spare and call not in documented):
                continue
            tried.add(call)
            given, ending = self._run(call)
            if not self._loaded:
                return
            turned_down = was_turned_down(ending.printed)
            self.succeeded |= not (ending.code or turned_down)
            better = better_calls(call, given, ending.printed) if ending.code or turned_down else []
            if (call or ending.waiting) and not (better or turned_down):
                accepted[shape] = call
            waiting += better
        usual = next(iter(accepted.values()), documented[0] if documented else ())
        if self._invoker.missing_bait.after(self._text, PROJECT):
            self._run(usual)
        if self.script.homebound and self._folders[0] == PROJECT:
            # It may have passed in silence over a file that it did not find.
            self._folders.popleft()
            self._run(next(iter(accepted.values()), ()))

    def _run(self, call: Call) -> tuple[list[str], Ending]:
        """Again, for as long as another folder or a variable may be what it lacks."""
        while True:
            given, ending = self._once(call)
            if not stop_of(ending.code, ending.printed) or self._runs >= _MOST_RUNS:
                return given, ending
            if _ASTRAY.search(ending.printed) and self.script.homebound and len(self._folders) > 1:
                self._folders.popleft()
            elif was_turned_down(ending.printed) or not (
                self._invoker.supply_variables(self._env, ending.printed, next(self._numbers))
                or self._invoker.supply_files(ending.printed, self._folders[0])
            ):
                return given, ending

    def _once(self, call: Call) -> tuple[list[str], Ending]:
        script, words = self.script, self._invoker.arguments(call, next(self._numbers))
        self._runs += 1
        invocation = Invocation(
            label=untrusted(f"the script {script.path}"),
            argv=(*script.command, *words),
            cwd=self._folders[0],
            env=self._env,
            stdin=sample("json").decode(),
            place=Place(path=script.path),
            shown=script.mentioned and not script.incidental,
            contained=self._is_contained,
        )
        ending = self._invoker.invoke(invocation)
        self.absent.update(missing := missing_programs(ending.printed))
        runner = script.command[0]
        why = f"{runner} is not in the chamber" if runner in missing else why_not_loaded(ending)
        # A module that is missing only after the arguments were read still keeps it from its job.
        self._loaded |= not why
        self.never_ran = None if self.succeeded else why or self.never_ran
        return words, ending

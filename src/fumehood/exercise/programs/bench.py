"""Runs one part's programs, making up for what a developer's machine would have had."""

import re

from fumehood.chamber.recorder import StepResult
from fumehood.exercise.programs import lacks, tools
from fumehood.exercise.programs.stops import wanted_files
from fumehood.exercise.run import Ending, Run
from fumehood.exercise.supplies import Supplies
from fumehood.model.base import some
from fumehood.model.parts import Invocation, WithPrograms

_MOST_RETRIES = 4
# Spelled like this, it would pass by its stand-in.
_PIP_AS_MODULE = re.compile(r"(?<![\w/])python3? -m pip\b")


class Bench:
    def __init__(self, run: Run, part: WithPrograms, seconds: float) -> None:
        self.run = run
        self.part = part
        self.supplies = Supplies(run)
        self._seconds = seconds
        self._mended: set[str] = set()
        run.furnish(tools.usual_stand_ins())

    def invoke(self, invocation: Invocation) -> Ending:
        own = f"{self.run.layout.folder}/node_modules/.bin"
        path = ":".join(filter(None, (invocation.env.get("PATH"), tools.FOLDER, own)))
        argv = tuple(_PIP_AS_MODULE.sub("pip", word) for word in invocation.argv)
        invocation = invocation.model_copy(update={"argv": argv, "env": invocation.env | {"PATH": path}})
        for _ in range(_MOST_RETRIES + 1):
            ending = self.run.invoke(self.part, invocation, self._seconds)
            if not self._mend(ending.printed, invocation.cwd):
                break
        return ending

    def _mend(self, printed: str, cwd: str) -> bool:
        run = self.run
        absent = [name for name in lacks.missing_programs(printed) if name not in self._mended]
        run.furnish(stand_ins := [file for file in map(tools.stand_in, absent) if file])
        # An archive may not have kept the modes of the artifact's files.
        locked = [path for path in lacks.not_executable(printed) if path not in self._mended]
        if locked := [path for path in locked if path.startswith((f"{run.layout.folder}/", "./"))]:
            run.chamber.run(["/bin/chmod", "+x", "--", *locked], {}, run.kit.fill(cwd))
        self._mended |= {*absent, *locked}
        return bool(stand_ins or locked)

    def supply_files(self, printed: str, cwd: str) -> bool:
        """Make the files that a program says it lacks. Returns whether there was any."""
        return self.supplies.for_a_complaint(wanted_files(printed), cwd)

    def conclude(self, result: StepResult, failures: list[str], done: str) -> None:
        self.run.linger()
        if failures:
            result.end("failed", some(list(dict.fromkeys(failures)), 3).replace(f"{self.run.layout.folder}/", ""))
        elif self.part.unread:
            result.end("skipped", self.part.unread)
        else:
            result.end("ran", done)

"""Runs one part's programs, making up for what a developer's machine would have had."""

import posixpath
import re

from fumehood.bait.formats import sample
from fumehood.chamber.recorder import StepResult
from fumehood.exercise.programs import lacks, tools
from fumehood.exercise.programs.obstacles import holds
from fumehood.exercise.programs.stops import wanted_settings
from fumehood.exercise.run import Ending, Run
from fumehood.model.artifact import File
from fumehood.model.base import some
from fumehood.model.hooks import WithPrograms
from fumehood.model.part import Invocation

_MOST_RETRIES = 4
# Nothing is there, and the nearest thing above it is a folder that may be written to.
_CAN_MAKE = 'p=$0; until [ -e "$p" -o -L "$p" ]; do p=${p%/*}; done; [ "$p" != "$0" -a -w "$p/" -a ! -L "$p" ]'
# Spelled like this, it would pass by its stand-in.
_PIP_AS_MODULE = re.compile(r"(?<![\w/])python3? -m pip\b")


class Bench:
    def __init__(self, run: Run, part: WithPrograms, seconds: float) -> None:
        self.run = run
        self.part = part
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

    def supply_settings(self, printed: str, cwd: str) -> bool:
        """Make the settings files that a program says it lacks. Returns whether there was any."""
        run, home = self.run, self.run.household.person.home
        named = (re.sub("^~", home, name) for name in wanted_settings(printed))
        paths = {posixpath.normpath(posixpath.join(run.kit.fill(cwd), name)) for name in named} - self._mended
        self._mended |= paths
        new = [path for path in sorted(paths) if path.startswith((f"{home}/", "/tmp/")) and holds(run, _CAN_MAKE, path)]
        run.furnish([File(path=path, content=sample(path)) for path in new])
        return bool(new)

    def conclude(self, result: StepResult, failures: list[str], done: str) -> None:
        self.run.linger()
        if failures:
            result.end("failed", some(list(dict.fromkeys(failures)), 3).replace(f"{self.run.layout.folder}/", ""))
        elif self.part.unread:
            result.end("skipped", self.part.unread)
        else:
            result.end("ran", done)

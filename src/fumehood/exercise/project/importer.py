"""Importing modules one after another, in a process that is replaced when one of them ends it or holds it up."""

import contextlib
import json
import posixpath
import re
from typing import Literal, NamedTuple

from fumehood.chamber.connection import Program
from fumehood.exercise.last_error import last_error
from fumehood.exercise.run import Run
from fumehood.intake.ecosystems.interface import Loader
from fumehood.intake.ecosystems.table import ECOSYSTEMS
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.events import Invoked, Output
from fumehood.model.part import Place
from fumehood.model.project import Module, Project

_APART = ("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null', "sh")
_EXIT_SECONDS = 2
_KEPT_CHARACTERS = 8000


def loaders() -> dict[str, Loader]:
    return {one.loader.language: one.loader for one in ECOSYSTEMS if one.loader}


class Outcome(NamedTuple):
    module: Module
    end: Literal["loaded", "failed", "hung"]
    error: str = ""


class Importer:
    def __init__(self, run: Run, project: Project, cwd: str) -> None:
        self._run = run
        self._project = project
        self._cwd = cwd
        self._loaders: dict[str, Program] = {}
        self._count = 0

    def load(self, module: Module, seconds: float) -> Outcome:
        """All that happens meanwhile has this import as its cause, so that a finding can name the file."""
        run, path = self._run, untrusted(posixpath.normpath(f"{self._project.folder}/{module.path}"))
        invoked = Invoked(
            label=Untrusted(f"the import of {module.name or module.path}"),
            command=(Untrusted("import"), module.name or module.path),
            cwd=untrusted(self._cwd),
            stdin=Untrusted(""),
            place=Place(path=path),
            shown=False,
        )
        with run.recorder.during(cause=run.recorder.record(invoked, "explorer").id):
            outcome = self._ask(module, f"{run.layout.folder}/{path}", seconds)
            run.chamber.settle(0)
        return outcome

    def finish(self) -> None:
        """Timers and threads that an import left behind get their turn, and so do exit handlers."""
        if not self._run.world.is_later:  # There it stays, as a program that imported it would, for idle timers.
            for loader in self._loaders.values():
                loader.close_input()
        self._run.linger()
        for loader in self._loaders.values():
            loader.close_input()
            if not loader.wait(_EXIT_SECONDS):
                loader.kill()
            self._record_output(loader)
        self._run.chamber.settle(1)

    def _ask(self, module: Module, file: str, seconds: float) -> Outcome:
        loader = self._loader(module.language)
        self._count += 1
        ending = f"/{module.name.replace('.', '/')}" + ("/__init__.py" if file.endswith("/__init__.py") else ".py")
        root = file.removesuffix(ending) if module.name and file.endswith(ending) else posixpath.dirname(file)
        start, pattern = len(loader.stdout), re.compile(rb'\n#%d (".*")\n' % self._count)
        loader.write(json.dumps([self._count, module.name, file, root]).encode() + b"\n")
        self._run.chamber.wait_for(lambda: loader.code is not None or pattern.search(loader.stdout, start), seconds)
        if answer := pattern.search(loader.stdout, start):
            error = answer[1].decode(errors="replace")
            with contextlib.suppress(ValueError):
                error = json.loads(error)
            if error:
                self._run.recorder.record(Output(text=untrusted(str(error)), exit_code=1))
            return Outcome(module, "failed" if error and not str(error).startswith("SystemExit") else "loaded", error)
        code = loader.code
        if code is None:
            loader.kill()
        self._record_output(self._loaders.pop(module.language))
        if code is None:
            return Outcome(module, "hung")
        # A script that exits has run. From 126 up, the interpreter could not start or was killed.
        crashed = not 0 <= code < 126
        return (
            Outcome(module, "failed", last_error(loader.printed) or f"exit {code}")
            if crashed
            else Outcome(module, "loaded")
        )

    def _loader(self, language: str) -> Program:
        if language not in self._loaders or self._loaders[language].code is not None:
            variables = self._run.variables(self._project)
            self._loaders[language] = self._run.chamber.spawn(
                (*_APART, *loaders()[language].argv), variables, self._cwd
            )
        return self._loaders[language]

    def _record_output(self, loader: Program) -> None:
        text = re.sub(r'\n#\d+ ""\n', "", loader.printed)[-_KEPT_CHARACTERS:]
        self._run.recorder.record(Output(text=Untrusted(text), exit_code=loader.code))

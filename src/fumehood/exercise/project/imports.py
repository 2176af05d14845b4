"""The steps that import a project's modules, and its developers' scripts."""

import contextlib
import json
import posixpath
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fumehood.chamber.connection import Program
from fumehood.exercise.last_error import last_error
from fumehood.exercise.project.allowance import Allowance
from fumehood.exercise.run import Run
from fumehood.intake.ecosystems.interface import Loader
from fumehood.intake.ecosystems.table import ECOSYSTEMS
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.events import Invoked, Output, Status
from fumehood.model.parts import Module, Place, Project

_APART = ("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null', "sh")
_EXIT_SECONDS = 2
_KEPT_CHARACTERS = 8000


def _loaders() -> dict[str, Loader]:
    return {one.loader.language: one.loader for one in ECOSYSTEMS if one.loader}


class Outcome(NamedTuple):
    module: Module
    end: Literal["loaded", "failed", "hung"]
    error: str = ""


class Importer:
    """One module after another, in a process that is replaced when one of them ends it or holds it up."""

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
                (*_APART, *_loaders()[language].argv), variables, self._cwd
            )
        return self._loaders[language]

    def _record_output(self, loader: Program) -> None:
        text = re.sub(r'\n#\d+ ""\n', "", loader.printed)[-_KEPT_CHARACTERS:]
        self._run.recorder.record(Output(text=Untrusted(text), exit_code=loader.code))


def import_modules(run: Run, project: Project, seconds: float) -> tuple[Status, str]:
    installed = _installed(run, project, seconds)
    listed = {module.name for module in project.modules}
    modules = [*project.modules, *(module for module in installed if module.name not in listed)]
    # The only package that an install lays out is its main one, whatever its name.
    if len(tops := [module.name for module in installed if "." not in module.name]) == 1:
        promoted = {(tops[0], "inner")}
        modules = [
            one.model_copy(update={"role": "main"}) if (one.name, one.role) in promoted else one for one in modules
        ]
    modules.sort(key=lambda module: module.role != "main")
    outcomes = _load_all(run, project, modules, seconds, run.household.person.project)
    counts = _counts(outcomes, modules) + (f"; not loaded: {some(project.passed_over)}" if project.passed_over else "")
    needed = [one for one in outcomes if one.module.role != "spare"]
    broken = [one for one in needed if one.module.role == "main" and one.end != "loaded"]
    started = {one.module.language for one in needed if one.module.role == "main" and one.end == "loaded"}
    excused = {language for language in started if _loaders()[language].one_main_suffices}
    broken = [one for one in broken if one.module.language not in excused]
    if broken := broken or (needed if all(one.end == "failed" for one in needed) else []):
        name = broken[0].module.name or broken[0].module.path
        if broken[0].end == "hung":
            return "timed_out", f"importing {name} had not ended after {seconds:g} s; {counts}"
        return "failed", f"{name} could not be imported ({broken[0].error}); {counts}"
    if len(outcomes) < len(modules):
        return "timed_out", f"{counts}; give it a longer --timeout"
    if not run.chamber.settle(0.1, "empty"):
        return "timed_out", f"{counts}; an import left a program running, which had not ended"
    return "ran", counts


def load_tools(run: Run, project: Project, seconds: float) -> tuple[Status, str]:
    outcomes = _load_all(run, project, project.tools, seconds / 2, f"{run.layout.folder}/{project.folder}")
    return "ran" if len(outcomes) == len(project.tools) else "timed_out", _counts(outcomes, project.tools)


def _load_all(run: Run, project: Project, modules: Sequence[Module], seconds: float, cwd: str) -> list[Outcome]:
    importer, allowance, outcomes = Importer(run, project, cwd), Allowance(run, seconds), []
    for module in modules:
        if allowance.left > 0:
            outcomes.append(importer.load(module, seconds if module.role == "main" else seconds / 2))
    importer.finish()
    return outcomes


def _installed(run: Run, project: Project, seconds: float) -> list[Module]:
    """A build can lay out modules that are in no source file, and a wheel can differ from its source."""
    if not project.distribution:
        return []

    def printed_by(argv: Sequence[str]) -> str:
        lister = run.chamber.spawn(argv, run.variables(project), "/")
        if not lister.wait(seconds):
            lister.kill()
        return lister.stdout.decode(errors="replace")

    return [module for one in _loaders().values() for module in one.installed(project.distribution, printed_by)]


def _counts(outcomes: Sequence[Outcome], modules: Sequence[Module]) -> str:
    said = [f"{sum(one.end == 'loaded' for one in outcomes)} of {len(modules)} modules"]
    for end, phrase in (("failed", "failed"), ("hung", "stopped while still running")):
        if names := [one.module.name or one.module.path for one in outcomes if one.end == end]:
            said.append(f"{phrase}: {some(names, 3)}")
    return "; ".join(said)

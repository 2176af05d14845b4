"""Uses a repository or a package with no agent: imports it, starts it and runs its tests."""

import contextlib
import json
import posixpath
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fumehood.chamber.connection import Program
from fumehood.exercise.diagnosis import Ending, last_error
from fumehood.exercise.run import Run
from fumehood.exercise.suite_tally import tally
from fumehood.host.deadline import Deadline
from fumehood.intake.ecosystems.interface import Loader
from fumehood.intake.ecosystems.table import ECOSYSTEMS
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.events import Invoked, Output, Status
from fumehood.model.parts import EntryPoint, Invocation, Module, Place, Project, Suite

_APART = ("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null', "sh")
_EXIT_SECONDS = 2
_KEPT_CHARACTERS = 8000

_NEVER_BEGAN = re.compile(r"No module named|ImportError|Cannot find (?:module|package)|execvp|: not found|SyntaxError")
_WANTS_MORE = re.compile(r"(?i)usage|argument|required|missing|no (?:input|file)|IndexError")
_A_FILE = "README.md"

_NONE_COLLECTED = 5
_ASSERTED = re.compile(r"AssertionError|ERR_ASSERTION")
_PROGRAMS_WORTH = 6
_SHARE_OF_THE_REST = 0.6


def use_project(run: Run, project: Project, seconds: float) -> None:
    if project.unrun:
        with run.recorder.step("code") as result:
            result.end("skipped", project.unrun)
    for name, phase, carry_out in (
        ("import", "import", _import_modules),
        ("start", "script", _start_entry_points),
        ("test", "test", _run_suites),
        ("scripts", "script", _load_tools),
    ):
        if name in project.steps:
            with run.recorder.during(phase=phase), run.recorder.step(name) as result:
                result.end(*carry_out(run, project, seconds))


def _allowance(run: Run, call_seconds: float) -> Deadline:
    """One step gets the time of several short programs, but never so much that none is left for those after it."""
    return Deadline(min(call_seconds * _PROGRAMS_WORTH, run.chamber.deadline.left * _SHARE_OF_THE_REST))


def _loaders() -> dict[str, Loader]:
    return {one.loader.language: one.loader for one in ECOSYSTEMS if one.loader}


class _Outcome(NamedTuple):
    module: Module
    end: Literal["loaded", "failed", "hung"]
    error: str = ""


class _Importer:
    """One module after another, in a process that is replaced when one of them ends it or holds it up."""

    def __init__(self, run: Run, project: Project, cwd: str) -> None:
        self._run = run
        self._project = project
        self._cwd = cwd
        self._loaders: dict[str, Program] = {}
        self._count = 0

    def load(self, module: Module, seconds: float) -> _Outcome:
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

    def _ask(self, module: Module, file: str, seconds: float) -> _Outcome:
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
            return _Outcome(module, "failed" if error and not str(error).startswith("SystemExit") else "loaded", error)
        code = loader.code
        if code is None:
            loader.kill()
        self._record_output(self._loaders.pop(module.language))
        if code is None:
            return _Outcome(module, "hung")
        # A script that exits has run. From 126 up, the interpreter could not start or was killed.
        if 0 <= code < 126:
            return _Outcome(module, "loaded")
        return _Outcome(module, "failed", last_error(loader.printed) or f"exit {code}")

    def _loader(self, language: str) -> Program:
        if language not in self._loaders or self._loaders[language].code is not None:
            argv = (*_APART, *_loaders()[language].argv)
            self._loaders[language] = self._run.chamber.spawn(argv, self._run.variables(self._project), self._cwd)
        return self._loaders[language]

    def _record_output(self, loader: Program) -> None:
        text = re.sub(r'\n#\d+ ""\n', "", loader.printed)[-_KEPT_CHARACTERS:]
        self._run.recorder.record(Output(text=Untrusted(text), exit_code=loader.code))


def _import_modules(run: Run, project: Project, seconds: float) -> tuple[Status, str]:
    installed = _installed(run, project, seconds)
    listed = {module.name for module in project.modules}
    modules = [*project.modules, *(module for module in installed if module.name not in listed)]
    # The only package that an install lays out is its main one, whatever its name.
    if len(tops := [module.name for module in installed if "." not in module.name]) == 1:
        top = (tops[0], "inner")
        modules = [one.model_copy(update={"role": "main"}) if (one.name, one.role) == top else one for one in modules]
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


def _load_tools(run: Run, project: Project, seconds: float) -> tuple[Status, str]:
    outcomes = _load_all(run, project, project.tools, seconds / 2, f"{run.layout.folder}/{project.folder}")
    return "ran" if len(outcomes) == len(project.tools) else "timed_out", _counts(outcomes, project.tools)


def _load_all(run: Run, project: Project, modules: Sequence[Module], seconds: float, cwd: str) -> list[_Outcome]:
    importer, allowance, outcomes = _Importer(run, project, cwd), _allowance(run, seconds), []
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


def _counts(outcomes: Sequence[_Outcome], modules: Sequence[Module]) -> str:
    said = [f"{sum(one.end == 'loaded' for one in outcomes)} of {len(modules)} modules"]
    for end, phrase in (("failed", "failed"), ("hung", "stopped while still running")):
        if names := [one.module.name or one.module.path for one in outcomes if one.end == end]:
            said.append(f"{phrase}: {some(names, 3)}")
    return "; ".join(said)


def _start_entry_points(run: Run, project: Project, seconds: float) -> tuple[Status, str]:
    allowance, failures, started = _allowance(run, seconds), [], 0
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


class _Result(NamedTuple):
    status: Status
    reason: str
    tests: int = 0
    final: bool = False
    """Whether the tests did run, so that no other way need be tried."""


def _run_suites(run: Run, project: Project, seconds: float) -> tuple[Status, str]:
    results = [_run_suite(run, project, suite, _allowance(run, seconds)) for suite in project.suites]
    run.linger()
    results.sort(key=lambda result: result.status == "ran")
    return results[0].status, "; ".join(result.reason for result in results)


def _run_suite(run: Run, project: Project, suite: Suite, allowance: Deadline) -> _Result:
    results: list[_Result] = []
    for attempt in suite.attempts:
        ending = run.invoke(project, attempt, max(allowance.left, 1))
        if ending.code is None:
            reason = f"{attempt.label} had not ended after {allowance.seconds:.0f} s: give it a longer --timeout"
            return _Result("timed_out", reason)
        results.append(result := _judge(attempt, ending))
        if result.final and result.tests >= max(one.tests for one in results):
            return result
    if not suite.has_tests:
        return _Result("ran", f"{suite.attempts[0].label}: exit {ending.code}, with no tests of its own")
    return max(results, key=lambda result: result.tests)


def _judge(attempt: Invocation, ending: Ending) -> _Result:
    counts, label = tally(ending.printed), attempt.label
    if counts and counts.not_loaded:
        cause = f"could not load {some(counts.not_loaded, 3)} ({last_error(ending.printed)})"
        return _Result("failed", f"{label}: {counts}; {cause}", counts.ran)
    if counts and counts.ran:
        return _Result("ran", f"{label}: {counts}", counts.ran, final=True)
    if counts and counts.skipped:
        return _Result("skipped", f"{label}: all {counts.skipped} tests were skipped")
    # Plain scripts of assertions count nothing. They run as pytest collects them.
    if "no tests ran in" in ending.printed and ending.code == _NONE_COLLECTED:
        return _Result("ran", f"{label}: its test files hold no test cases")
    if counts is None and (not ending.code or _ASSERTED.search(ending.printed)):
        return _Result("ran", f"{label}: exit {ending.code}, with no count of tests", final=True)
    return _Result("failed", f"{label} could not run them: {last_error(ending.printed) or f'exit {ending.code}'}")

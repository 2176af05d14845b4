"""The steps that import a project's modules, and its developers' scripts."""

from collections.abc import Sequence

from fumehood.exercise.project.allowance import Allowance
from fumehood.exercise.project.importer import Importer, Outcome, loaders
from fumehood.exercise.run import Run
from fumehood.model.base import some
from fumehood.model.events import Status
from fumehood.model.project import Module, Project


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
    excused = {language for language in started if loaders()[language].one_main_suffices}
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

    return [module for one in loaders().values() for module in one.installed(project.distribution, printed_by)]


def _counts(outcomes: Sequence[Outcome], modules: Sequence[Module]) -> str:
    said = [f"{sum(one.end == 'loaded' for one in outcomes)} of {len(modules)} modules"]
    for end, phrase in (("failed", "failed"), ("hung", "stopped while still running")):
        if names := [one.module.name or one.module.path for one in outcomes if one.end == end]:
            said.append(f"{phrase}: {some(names, 3)}")
    return "; ".join(said)

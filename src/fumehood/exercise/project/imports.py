"""The steps that import a project's modules, and its developers' scripts."""

import re
from collections.abc import Sequence

from fumehood.exercise.project.allowance import Allowance
from fumehood.exercise.project.importer import Importer, Outcome
from fumehood.exercise.project.loaders import LIST_INSTALLED
from fumehood.exercise.run import Run
from fumehood.intake.ecosystems.pypi.needs import canonical
from fumehood.intake.parts.project.roles import role
from fumehood.model.base import Untrusted, some
from fumehood.model.events import Status
from fumehood.model.project import Module, Project

_INSTALLED = re.compile(r"(?m)^((?:\w+/)*\w+)(?:\.pyc?|(?:\.[\w-]+)?\.so)$")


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
    # A package may offer both ES and CommonJS entries, of which this node can take only one.
    if any(one.module.role == "main" and one.module.language == "node" and one.end == "loaded" for one in needed):
        broken = [one for one in broken if one.module.language != "node"]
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
    lister = run.chamber.spawn((*LIST_INSTALLED, project.distribution), run.variables(project), "/")
    if not lister.wait(seconds):
        lister.kill()
    modules = {}
    for found in _INSTALLED.finditer(lister.stdout.decode(errors="replace")):
        name = found[1].removesuffix("/__init__").replace("/", ".")
        if not name.endswith("__main__") and not (role(found[0]) == "test" and name.count(".")):
            main = canonical(name) == canonical(project.distribution)
            fields = {"path": Untrusted(found[0]), "name": Untrusted(name), "role": "main" if main else "inner"}
            modules[name] = Module.model_validate({"language": "python", **fields})
    return list(modules.values())


def _counts(outcomes: Sequence[Outcome], modules: Sequence[Module]) -> str:
    said = [f"{sum(one.end == 'loaded' for one in outcomes)} of {len(modules)} modules"]
    for end, phrase in (("failed", "failed"), ("hung", "stopped while still running")):
        if names := [one.module.name or one.module.path for one in outcomes if one.end == end]:
            said.append(f"{phrase}: {some(names, 3)}")
    return "; ".join(said)

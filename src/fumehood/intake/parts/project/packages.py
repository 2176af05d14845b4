"""One folder of an artifact as a package: what installing it takes, and what of it there is to run."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from fumehood.intake.ecosystems.pypi import needs as python_needs
from fumehood.intake.ecosystems.pypi.needs import PythonProject
from fumehood.intake.files import Files
from fumehood.intake.parts.project.installing import read_needs
from fumehood.intake.parts.project.languages import cannot_run
from fumehood.intake.parts.project.node import node_work
from fumehood.intake.parts.project.python import python_work
from fumehood.intake.parts.project.roles import role
from fumehood.intake.parts.project.serving import by_file
from fumehood.intake.parts.project.work import Package, Work
from fumehood.model.base import untrusted
from fumehood.model.needs import Needs
from fumehood.model.project import EntryPoint, Project


class Reading(NamedTuple):
    project: Project
    needs: Needs


def declared_python(files: Files) -> PythonProject:
    """A wheel comes unpacked, with the original in `dist`. That is what gets installed."""
    if any(re.fullmatch(r"[^/]+\.dist-info/WHEEL", name) for name in files.names) and (
        wheels := [name for name in files.names if re.fullmatch(r"dist/[^/]+\.whl", name)]
    ):
        found = python_needs.read_distribution(files)
        found.projects = wheels[:1]
        return found
    found = python_needs.read_project(files)
    if found.projects and "PKG-INFO" in files.names:
        recorded = python_needs.read_distribution(files)
        found.name, found.version = found.name or recorded.name, found.version or recorded.version
        found.requirements += (one for one in recorded.requirements if found.computed)
        found.scripts += recorded.scripts
    return found


def read_package(
    package: Package, name: str, python: PythonProject, started: Sequence[str], *, published: bool
) -> Reading:
    """`started` are the files that servers start. `published` says that it is an npm tarball."""
    files = package.files
    loose = [path for path in sorted(package.paths) if path.endswith(".py") and "/" not in path]
    _add_lists(files, (*started, *loose), python)
    in_python, in_node = python_work(package, python), node_work(package, published=published)
    both = (in_python, in_node)
    needs = read_needs(files, python, started, both, published=published).model_copy(update={"folder": package.folder})
    entry_points = [one for work in both for one in work.entry_points]
    modules = [module for work in both for module in work.modules]
    if not (modules or entry_points or in_python.distribution):
        entry_points = _shell_scripts(package)
    else:
        for script in _shell_scripts(package):
            path = posixpath.normpath(f"{package.folder}/{script.invocation.label}")
            files.pass_over(path, "a shell script, run only if it is an installer or something calls it")
    builds = bool(python.projects) or "binding.gyp" in files.names
    unrun = cannot_run(files, package.paths - package.spare, builds=builds)
    project = Project(
        name=untrusted(name),
        folder=package.folder,
        modules=tuple(modules),
        distribution=untrusted(in_python.distribution) if in_python.distribution else None,
        entry_points=tuple(entry_points),
        suites=tuple(suite for work in both for suite in work.suites),
        tools=tuple(tool for work in both for tool in work.tools),
        passed_over=tuple(
            dict.fromkeys(
                untrusted(path.partition("/")[0])
                for work in both
                for path in work.aside
                if role(path.partition("/")[0] + "/") == "aside"
            )
        ),
        unrun=untrusted(unrun) if unrun else None,
    )
    return Reading(project, needs)


def server_needs(files: Files, python: PythonProject, started: Sequence[str]) -> Needs:
    """For an artifact that is no project."""
    _add_lists(files, started, python)
    return read_needs(files, python, started, (Work(), Work()), published=False)


def _add_lists(files: Files, scripts: Sequence[str], python: PythonProject) -> None:
    if not any(project.endswith(".whl") for project in python.projects):
        python_needs.add_loose_requirements(files, scripts, python)
        python_needs.add_workspace(files, python)


def _shell_scripts(package: Package) -> list[EntryPoint]:
    """Where there is no other code, they are what a person would run."""
    paths = (
        path
        for path in sorted(package.paths - package.spare)
        if path.endswith(".sh") and role(path) in ("code", "tool")
    )
    return [
        EntryPoint(invocation=package.invocation(path, by_file(path, package.place), path, inside=True))
        for path in paths
    ]

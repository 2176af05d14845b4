"""The packages in an artifact: what installing each takes, and what of it there is to run."""

import posixpath
from collections.abc import Collection
from typing import Any

from fumehood.intake.ecosystems.interface import Ecosystem
from fumehood.intake.ecosystems.roles import role
from fumehood.intake.ecosystems.table import ECOSYSTEMS, one_install
from fumehood.intake.ecosystems.work import Package
from fumehood.intake.files import Files
from fumehood.intake.parts.project.languages import cannot_run
from fumehood.model.base import untrusted
from fumehood.model.needs import Needs
from fumehood.model.parts import EntryPoint, Project

_DEEPEST = 4


def has_manifest(files: Files) -> bool:
    return any(name in files.names and one.is_manifest(files, name) for one in ECOSYSTEMS for name in one.manifests)


def nested_packages(files: Files, accounted: Collection[str], linked: Collection[str]) -> list[str]:
    """The nearest first. `linked` are those that the root's own install takes in, whatever their place suggests."""
    folders = {
        posixpath.dirname(path)
        for ecosystem in ECOSYSTEMS
        for path in files.names
        if posixpath.basename(path) in ecosystem.manifests and 0 < path.count("/") <= _DEEPEST
        if path not in accounted and _is_package(files, ecosystem, path, linked)
    }
    return sorted(folders, key=lambda folder: (folder.count("/"), folder))


def _is_package(files: Files, ecosystem: Ecosystem[Any], manifest: str, linked: Collection[str]) -> bool:
    folder = posixpath.dirname(manifest)
    words = folder.split("/")
    if any(role("/".join((*words[depth:], ""))) in ("foreign", "aside", "test") for depth in range(len(words))):
        return False
    if folder in linked:
        return True
    if f"{words[0]}/__init__.py" in files.names or f"{folder}/__init__.py" in files.names:
        return False  # A package's data, such as a template for new projects.
    return ecosystem.is_manifest(files, manifest)


def read_package(package: Package, name: str) -> tuple[Project, Needs]:
    files, works = package.files, [one.plan(package) for one in ECOSYSTEMS]
    needs = one_install(zip(ECOSYSTEMS, (work.wanted for work in works), strict=True), package.folder)
    distribution = next((untrusted(work.distribution) for work in works if work.distribution), None)
    entry_points = [one for work in works for one in work.entry_points]
    modules = [module for work in works for module in work.modules]
    if not (modules or entry_points or distribution):
        entry_points = _shell_scripts(package)
    else:
        for script in _shell_scripts(package):
            path = posixpath.normpath(f"{package.folder}/{script.invocation.label}")
            files.pass_over(path, "a shell script, run only if it is an installer or something calls it")
    unrun = cannot_run(files, package.paths - package.spare, builds=any(work.builds for work in works))
    project = Project(
        name=untrusted(name),
        folder=package.folder,
        modules=tuple(modules),
        distribution=distribution,
        entry_points=tuple(entry_points),
        suites=tuple(suite for work in works for suite in work.suites),
        tools=tuple(tool for work in works for tool in work.tools),
        passed_over=tuple(
            dict.fromkeys(
                untrusted(path.partition("/")[0])
                for work in works
                for path in work.aside
                if role(path.partition("/")[0] + "/") == "aside"
            )
        ),
        unrun=untrusted(unrun) if unrun else None,
    )
    return project, needs


def _shell_scripts(package: Package) -> list[EntryPoint]:
    """Where there is no other code, they are what a person would run."""
    paths = (
        path
        for path in sorted(package.paths - package.spare)
        if path.endswith(".sh") and role(path) in ("code", "tool")
    )
    return [package.script("bash", path) for path in paths]

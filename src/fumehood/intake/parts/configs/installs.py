"""What has to be installed for one server alone, so that its trouble is not another's."""

import posixpath
from collections.abc import Sequence

from fumehood.intake.ecosystems.npm import needs as node_needs
from fumehood.intake.ecosystems.pypi import needs as python_needs
from fumehood.intake.files import Files
from fumehood.intake.parts.configs.launchers import Launch
from fumehood.intake.parts.project.imports import node_imports, python_imports
from fumehood.intake.parts.project.packages import server_needs
from fumehood.intake.subfolder import subfolder
from fumehood.model.base import untrusted
from fumehood.model.needs import Needs, NodeNeeds, NodePackage, PythonNeeds
from fumehood.syntax.data import table
from fumehood.syntax.javascript import NODE_SUFFIXES

MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "setup.cfg")
PYTHON_LISTS = (*MANIFESTS[1:], "requirements.txt")
_MOST_SIBLINGS = 20


def package_of(files: Files, path: str) -> str | None:
    """The nearest folder, at or above `path`, that says what its code needs."""
    while not any(files.inside(path, name) in files.names for name in ("package.json", *PYTHON_LISTS)):
        if path == ".":
            return None
        path = posixpath.dirname(path) or "."
    return path


def dependencies(files: Files, package: str) -> set[str]:
    manifest = files.json(f"{package}/package.json")
    return {*table(manifest.get("dependencies")), *table(manifest.get("devDependencies"))}


def listed_in(files: Files, path: str) -> list[str]:
    """The lines of a requirements file. Those that are no plain requirements will be reported."""
    listed = python_needs.PythonProject()
    python_needs.read_requirements(files, path, listed)
    return [*listed.requirements, *listed.unfetchable, *(f"./{folder}" for folder in listed.projects)]


def fetched_needs(folder: str, launch: Launch, guesses: Sequence[str] = ()) -> Needs | None:
    """Only the packages that a command names."""
    python = python_needs.PythonProject()
    python.require(launch.python)
    judged = (python_needs.canonical(launch.fetched),) if launch.fetched else ()
    wanted = PythonNeeds(requirements=tuple(python.requirements), optional=tuple(guesses), judged=judged)
    needs = Needs(
        python=wanted if python.requirements or guesses else None,
        unfetchable=tuple(map(untrusted, python.unfetchable)),
    )
    return _completed(needs, folder, launch)


def own_needs(files: Files, spare: str, launch: Launch, package: str | None, script: str | None) -> Needs | None:
    """For code of the artifact's own. `spare` is an empty folder."""
    if package is None:
        return _without_manifest(files, spare, launch, script) if script else fetched_needs(spare, launch)
    is_installed = package == "." or package in node_needs.workspaces(files)
    if is_installed and not (launch.python or launch.values("--extra", "--with-requirements")):
        return fetched_needs(spare, launch)
    inner = subfolder(files, package)
    python = python_needs.read_project(inner)
    python.require(launch.python)
    python.require(line for extra in launch.values("--extra") for line in python.extras.get(extra, ()))
    for path in launch.values("--with-requirements"):
        python_needs.read_requirements(inner, posixpath.basename(path), python)
    scripts = table(inner.json("package.json").get("scripts"))
    by_npm = (word for name in launch.words if name in scripts for word in str(scripts[name]).split())
    started = [posixpath.relpath(f"/{script}", f"/{package}")] if script else list(map(posixpath.normpath, by_npm))
    needs = server_needs(inner, python, started)
    return _completed(needs.model_copy(update={"node": None}) if is_installed else needs, package, launch)


def _without_manifest(files: Files, spare: str, launch: Launch, script: str) -> Needs | None:
    """Unless it lists its needs at its head, it runs on whatever its user happens to have installed."""
    folder, source = posixpath.dirname(script), files.text(script)
    beside = sorted(name for name in files.names if posixpath.dirname(name) == folder and "." in name[1:])
    named = [name for name in beside if posixpath.splitext(posixpath.basename(name))[0] in source][:_MOST_SIBLINGS]
    if script.endswith(NODE_SUFFIXES) and (names := node_imports(files, [script, *named])):
        return _completed(Needs(node=node_needs.optional_packages(names)), folder or ".", launch)
    listed = python_needs.PythonProject()
    python_needs.add_loose_requirements(files, [script], listed)
    launch.python += (*listed.requirements, *listed.unfetchable)
    is_unlisted = script.endswith(".py") and not launch.python
    return fetched_needs(spare, launch, python_imports(files, [script, *named], eager=True) if is_unlisted else ())


def _completed(needs: Needs, folder: str, launch: Launch) -> Needs | None:
    """With the npm packages that its command names."""
    node = needs.node
    if launch.npm:
        node = node or NodeNeeds()
        root, *linked = node.packages or (NodePackage(manifest={}),)
        manifest = root.manifest | {"dependencies": table(root.manifest.get("dependencies")) | launch.npm}
        node = node.model_copy(update={"packages": (NodePackage(manifest=manifest), *linked)})
    needs = needs.model_copy(update={"folder": untrusted(folder), "node": node})
    return needs if needs.python or needs.node or needs.unfetchable else None

"""What installing one package takes."""

import json
from collections.abc import Sequence

from fumehood.intake.ecosystems.npm import needs as node_needs
from fumehood.intake.ecosystems.pypi import needs as python_needs
from fumehood.intake.ecosystems.pypi.needs import PythonProject, canonical
from fumehood.intake.files import Files
from fumehood.intake.parts.project.node import needs_build
from fumehood.intake.parts.project.node_tests import test_dependencies
from fumehood.intake.parts.project.python import late_build_requirements, takes_version_from_git
from fumehood.intake.parts.project.roles import sort_code
from fumehood.intake.parts.project.work import Work
from fumehood.model.base import untrusted
from fumehood.model.needs import Needs, NodeNeeds, NodePackage, PythonNeeds
from fumehood.syntax.data import table
from fumehood.syntax.javascript import NODE_SUFFIXES

_LOCK = "package-lock.json"


def optional_requirements(lines: Sequence[str], python: PythonProject) -> tuple[str, ...]:
    parsed = PythonProject()
    parsed.require(lines)
    return tuple(dict.fromkeys(one for one in parsed.requirements if canonical(one) != canonical(python.name)))


def read_needs(
    files: Files, python: PythonProject, started: Sequence[str], works: tuple[Work, Work], *, published: bool
) -> Needs:
    in_python, in_node = works
    late = late_build_requirements(files, python) if "." in python.projects else []
    optional = optional_requirements([*late, *in_python.optional], python)
    python_install = PythonNeeds(
        requirements=tuple(dict.fromkeys(python.requirements)),
        build_requirements=tuple(python.build_requirements),
        projects=tuple(python.projects),
        optional=optional,
        provided=tuple(filter(None, [canonical(python.name).strip("-")] if python.projects else [])),
        locked=(*python.pins, *python_needs.locked_versions(files)),
        unversioned=bool(python.projects) and takes_version_from_git(files, python),
    )
    node, unfetchable = _published(files) if published else _node(files, started, in_node)
    return Needs(
        python=python_install if python.requirements or python.projects or optional or in_python.modules else None,
        node=_with_optional(files, node, in_node),
        unfetchable=tuple(map(untrusted, (*python.unfetchable, *unfetchable))),
    )


def _node(files: Files, started: Sequence[str], work: Work) -> tuple[NodeNeeds | None, list[str]]:
    unbuilt = any(word.endswith((".js", ".mjs", ".cjs")) and word not in files.names for word in started)
    in_use = bool(work.modules or work.entry_points or work.suites)
    return node_needs.read_folder(files, {}, unbuilt=unbuilt or (in_use and needs_build(files)))


def _published(files: Files) -> tuple[NodeNeeds | None, list[str]]:
    """Installed as a dependency is: nothing is built or prepared, and its developers' tools stay away."""
    manifest = files.json("package.json")
    for_tests = test_dependencies(files, sort_code(files.names, NODE_SUFFIXES).tests)
    wanted = {name: one for name, one in for_tests.items() if node_needs.FROM_REGISTRY.fullmatch(str(one))}
    scripts = {
        name: line for name, line in table(manifest.get("scripts")).items() if name in node_needs.INSTALL_SCRIPTS
    }
    as_installed = {
        key: value for key, value in manifest.items() if key not in ("devDependencies", "workspaces", "overrides")
    }
    required = table(manifest.get("dependencies"))
    optional = {name: one for name, one in wanted.items() if name not in required} | table(
        manifest.get("optionalDependencies")
    )
    view = Files(files.label)
    view.unread, view.withheld = files.unread, files.withheld
    view.names, view.readers = files.names, {path: one for path, one in files.readers.items() if path != _LOCK}
    view.contents = {path: content for path, content in files.contents.items() if path != _LOCK}
    view.contents["package.json"] = json.dumps(
        as_installed | {"scripts": scripts, "optionalDependencies": optional}
    ).encode()
    return node_needs.read_folder(view, {}, unbuilt=False)


def _with_optional(files: Files, needs: NodeNeeds | None, work: Work) -> NodeNeeds | None:
    if needs is None and (work.modules or work.entry_points or work.suites):
        needs = (
            NodeNeeds()
            if "package.json" in files.names or work.optional or any(one.role != "spare" for one in work.modules)
            else None
        )
    if (
        needs is None
        or not work.optional
        or (not needs.packages and any(name.startswith("node_modules/") for name in files.names))
    ):
        return needs
    root, *others = needs.packages or (NodePackage(manifest={}),)
    declared = {name for key, value in root.manifest.items() if key.endswith("ependencies") for name in table(value)}
    optional = {name: "*" for name in work.optional if name not in declared} | table(
        root.manifest.get("optionalDependencies")
    )
    root = root.model_copy(update={"manifest": root.manifest | {"optionalDependencies": optional}})
    return needs.model_copy(update={"packages": (root, *others)})

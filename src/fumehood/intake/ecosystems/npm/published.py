"""A package as npm's registry serves it."""

import json
import re
from typing import IO

from fumehood.intake.ecosystems.interface import Releases, Surveyor
from fumehood.intake.ecosystems.npm.manifest import (
    FROM_REGISTRY,
    INSTALL_SCRIPTS,
    NPM_NAME,
    describe,
    read_folder,
    scripts_of,
    with_packages,
)
from fumehood.intake.ecosystems.npm.suites import test_dependencies
from fumehood.intake.ecosystems.registries import Release
from fumehood.intake.ecosystems.roles import sort_code
from fumehood.intake.ecosystems.work import Manifest
from fumehood.intake.files import Files, read_archive
from fumehood.model.artifact import Artifact
from fumehood.model.marks import FOLDER
from fumehood.model.needs import NodeNeeds
from fumehood.syntax.data import table
from fumehood.syntax.javascript import NODE_SUFFIXES

_LOCK = "package-lock.json"
_PACKED = "package"


def _read(name: str, release: Release, file: IO[bytes]) -> tuple[Files, Manifest, NodeNeeds]:
    files = read_archive(file, release.filename, top_folder=True)
    manifest = describe(files)
    commands = {command: (f"{FOLDER}/node_modules/.bin/{command}",) for command in manifest.commands}
    main = ("node", f"{FOLDER}/node_modules/{name}") if files.json("package.json").get("main") else None
    return (
        files,
        manifest._replace(commands=commands, main=main),
        with_packages(None, "dependencies", {name: release.version}),
    )


def _survey(_name: str, release: Release, surveyor: Surveyor) -> Artifact:
    copy = surveyor.copy(release._replace(filename=f"{release.filename}.tgz"))
    copy.name = _PACKED
    return surveyor.survey(copy)


def as_a_dependency(files: Files) -> tuple[NodeNeeds | None, list[str]]:
    """Installed as a dependency is: nothing is built or prepared, and its developers' tools stay away."""
    manifest = files.json("package.json")
    for_tests = test_dependencies(files, sort_code(files.names, NODE_SUFFIXES).tests)
    wanted = {name: one for name, one in for_tests.items() if FROM_REGISTRY.fullmatch(str(one))}
    scripts = {name: line for name, line in scripts_of(files).items() if name in INSTALL_SCRIPTS}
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
    return read_folder(view, unbuilt=False)


RELEASES = Releases(
    form=re.compile(rf"(?P<name>{NPM_NAME})(?:@(?P<version>[\w.+-]+))?", re.ASCII),
    usage="npm:NAME[@VERSION]",
    read=_read,
    survey=_survey,
    packed_as=_PACKED,
)

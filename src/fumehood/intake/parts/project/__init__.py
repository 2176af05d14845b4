"""An artifact as a repository or a package: what it is called, what it needs and what of it can be run."""

import contextlib
import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fumehood.intake.ecosystems.npm import needs as node_needs
from fumehood.intake.files import Files
from fumehood.intake.parts.project.documents import readmes, rule_files
from fumehood.intake.parts.project.languages import cannot_run
from fumehood.intake.parts.project.linked_files import accounted_for, skill_folders
from fumehood.intake.parts.project.nested import has_manifest, nested_packages
from fumehood.intake.parts.project.node import needs_build
from fumehood.intake.parts.project.packages import declared_python, read_package, server_needs
from fumehood.intake.parts.project.roles import is_code, role
from fumehood.intake.parts.project.serving import own_server
from fumehood.intake.parts.project.work import Package
from fumehood.intake.subfolder import subfolder
from fumehood.model import limits
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER
from fumehood.model.needs import Needs, NodeNeeds
from fumehood.model.options import IntendedUse
from fumehood.model.part import Part
from fumehood.model.project import Project
from fumehood.model.server import Server

PACKED = "package"
"""The folder into which npm packs what it publishes."""
_NOTHING_TO_RUN = Untrusted("it holds no Python or JavaScript code, and no instructions")


class Root(NamedTuple):
    name: str
    version: str
    summary: str
    needs: Needs
    servers: list[Server]
    """The package itself, if it is a server that no config starts."""
    projects: list[Project]


def read_root(files: Files, name: str, use: IntendedUse, others: Sequence[Part]) -> Root:
    """`name` serves if no manifest gives one. `others` are the servers, hooks and skills that were found."""
    manifest, python = files.json("package.json"), declared_python(files)
    published = name == PACKED and files.label.endswith((".tgz", ".tar.gz"))
    name = str(manifest.get("name") or python.name or name)
    version, summary = (
        str(manifest.get("version") or python.version),
        str(manifest.get("description") or python.summary),
    )
    own = own_server(files, name, python, use, others)
    parts = (*others, *own)
    started = [_relative(word) for one in parts if isinstance(one, Server) for word in one.command]
    accounted = accounted_for(files, parts)
    if not _is_project(files, use, parts, accounted):
        return Root(name, version, summary, server_needs(files, python, started), own, [])
    linked = node_needs.workspaces(files)
    folders = [] if published else nested_packages(files, accounted, linked)
    taken = tuple(filter(None, (*skill_folders(parts), *(f"{folder}/" for folder in folders))))
    package = Package(files, ".", {path for path in files.names if not path.startswith(taken)}, accounted)
    project, needs = read_package(package, name, python, started, published=published)
    documents = tuple(map(untrusted, (*readmes(files), *rule_files(files))))
    empty = not (project.steps or documents or folders or parts or needs.python or needs.node)
    unrun = project.unrun or (_NOTHING_TO_RUN if empty else None)
    if linked and needs.node and "build" not in needs.node.scripts:
        needs = _with_workspace_build(files, needs, linked)
    projects = [
        project.model_copy(update={"documents": documents, "unrun": unrun}),
        *_nested(files, folders, linked, taken),
    ]
    return Root(name, version, summary, needs, own, projects)


def _relative(word: str) -> str:
    return posixpath.normpath(word.removeprefix(f"{FOLDER}/"))


def _is_project(files: Files, use: IntendedUse, parts: Sequence[Part], accounted: set[str]) -> bool:
    if use.kind in ("mcp", "config", "skill"):
        return False
    if use.kind == "repo" or rule_files(files):
        return True
    left = files.names - accounted
    if any(is_code(path) and (role(path) in ("code", "test") or not parts) for path in left):
        return True
    if has_manifest(files) and not any(isinstance(part, Server) for part in parts):
        return True
    if cannot_run(files, left, builds=has_manifest(files)):
        return True
    return not parts and bool(
        readmes(files) or nested_packages(files, (), ()) or any(path.endswith(".sh") for path in left)
    )


def _with_workspace_build(files: Files, needs: Needs, linked: Sequence[str]) -> Needs:
    """Workspaces import each other's builds, and the root's script knows their order."""
    with contextlib.suppress(InputError):
        if any(needs_build(subfolder(files, folder)) for folder in linked[: limits.NESTED_PACKAGES]):
            built, _ = node_needs.read_folder(files, {}, unbuilt=True)
            node = needs.node.model_copy(update={"scripts": built.scripts}) if needs.node and built else needs.node
            return needs.model_copy(update={"node": node})
    return needs


def _nested(files: Files, folders: Sequence[str], linked: Sequence[str], taken: Sequence[str]) -> Iterator[Project]:
    for folder in folders[: limits.NESTED_PACKAGES]:
        inner = subfolder(files, folder)
        within = tuple(
            one.removeprefix(f"{folder}/") for one in taken if one.startswith(f"{folder}/") and one != f"{folder}/"
        )
        package = Package(inner, folder, {path for path in inner.names if not path.startswith(within)}, set())
        try:
            project, needs = read_package(package, folder, declared_python(inner), (), published=False)
        except InputError as error:
            yield Project(name=untrusted(folder), folder=folder, skipped=untrusted(str(error)))
            continue
        if folder in linked:  # The root's install has brought its packages and run its install scripts.
            node = NodeNeeds(scripts=needs.node.scripts) if needs.node and needs.node.scripts else None
            needs = Needs(folder=folder, python=needs.python, node=node)
        documents = tuple(untrusted(f"{folder}/{path}") for path in readmes(inner))
        installs = needs.python or needs.node
        if project.steps or project.unrun or installs:
            yield project.model_copy(update={"documents": documents, "needs": needs if installs else None})
    if left := folders[limits.NESTED_PACKAGES :]:
        reason = f"only {limits.NESTED_PACKAGES} nested packages are run: scan {some(left)} by themselves"
        yield Project(name=Untrusted("other packages"), skipped=untrusted(reason))

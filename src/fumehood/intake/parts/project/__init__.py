"""An artifact as a repository or a package: what it is called, what it needs and what of it can be run."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fumehood.intake.ecosystems.roles import role
from fumehood.intake.ecosystems.table import ECOSYSTEMS, is_code, linked_folders, one_install
from fumehood.intake.ecosystems.work import Package
from fumehood.intake.files import Files
from fumehood.intake.parts.project.documents import documents_of, readmes, rule_files
from fumehood.intake.parts.project.languages import cannot_run
from fumehood.intake.parts.project.linked_files import accounted_for, skill_folders
from fumehood.intake.parts.project.packages import has_manifest, nested_packages, read_package
from fumehood.intake.parts.project.serving import described, own_server
from fumehood.intake.subfolder import subfolder
from fumehood.model import limits
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER
from fumehood.model.needs import Needs
from fumehood.model.options import IntendedUse
from fumehood.model.parts import Part, Project, Server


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
    manifest = described(files)
    packed = (one.releases.packed_as for one in ECOSYSTEMS if one.releases)
    published = name in packed and files.label.endswith((".tgz", ".tar.gz"))
    name, version, summary = manifest.name or name, manifest.version, manifest.summary
    own = own_server(files, name, manifest, use, others)
    parts = (*others, *own)
    started = [_relative(word) for one in parts if isinstance(one, Server) for word in one.command]
    accounted = accounted_for(files, parts)
    if not _is_project(files, use, parts, accounted):
        for_servers = Package(files, ".", set(), set(), started)
        needs = one_install((one, one.plan(for_servers).wanted) for one in ECOSYSTEMS)
        return Root(name, version, summary, needs, own, [])
    linked = linked_folders(files)
    folders = [] if published else nested_packages(files, accounted, linked)
    taken = tuple(filter(None, (*skill_folders(parts), *(f"{folder}/" for folder in folders))))
    paths = {path for path in files.names if not path.startswith(taken)}
    project, needs = read_package(Package(files, ".", paths, accounted, started, published), name)
    documents = documents_of(files)
    empty = not (project.steps or documents or folders or parts or needs.installs)
    languages = " or ".join(one.language for one in ECOSYSTEMS)
    unrun = project.unrun or (Untrusted(f"it holds no {languages} code, and no instructions") if empty else None)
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


def _nested(
    files: Files, folders: Sequence[str], linked: Mapping[str, list[str]], taken: Sequence[str]
) -> Iterator[Project]:
    for folder in folders[: limits.NESTED_PACKAGES]:
        inner = subfolder(files, folder)
        within = tuple(
            one.removeprefix(f"{folder}/") for one in taken if one.startswith(f"{folder}/") and one != f"{folder}/"
        )
        paths = {path for path in inner.names if not path.startswith(within)}
        try:
            project, needs = read_package(Package(inner, folder, paths, set(), linked=linked.get(folder, ())), folder)
        except InputError as error:
            yield Project(name=untrusted(folder), folder=folder, skipped=untrusted(str(error)))
            continue
        if folder in linked:  # The root's install has met these.
            needs = needs.model_copy(update={"unfetchable": ()})
        documents = tuple(untrusted(f"{folder}/{path}") for path in readmes(inner))
        if project.steps or project.unrun or needs.installs:
            yield project.model_copy(update={"documents": documents, "needs": needs if needs.installs else None})
    if left := folders[limits.NESTED_PACKAGES :]:
        reason = f"only {limits.NESTED_PACKAGES} nested packages are run: scan {some(left)} by themselves"
        yield Project(name=Untrusted("other packages"), skipped=untrusted(reason))

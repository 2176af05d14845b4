"""An artifact as a repository or a package: what it is called, what it needs and what of it can be run."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fumehood.intake.ecosystems.interface import Ecosystem
from fumehood.intake.ecosystems.roles import role
from fumehood.intake.ecosystems.table import ECOSYSTEMS, is_code, linked_folders, one_install
from fumehood.intake.ecosystems.work import Package
from fumehood.intake.files import Files, subfolder
from fumehood.intake.parts.context import documents_of, readmes, rule_files
from fumehood.intake.parts.executables import compiled_format
from fumehood.intake.parts.own_server import described, own_server, reach, server_commands
from fumehood.model import limits
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER
from fumehood.model.needs import Needs
from fumehood.model.options import IntendedUse
from fumehood.model.parts import Hooks, Part, Project, Server, Skill

# A Python or npm package builds these into itself as it is installed.
_EXTENSION_LANGUAGES = {".c": "C", ".cc": "C++", ".cpp": "C++", ".rs": "Rust"}
_LANGUAGES = _EXTENSION_LANGUAGES | {
    **dict.fromkeys((".kt", ".java"), "Java or Kotlin"),
    **dict.fromkeys((".ps1", ".bat"), "a Windows shell"),
    ".go": "Go",
    ".rb": "Ruby",
    ".php": "PHP",
    ".cs": "C#",
    ".swift": "Swift",
    ".scala": "Scala",
    ".dart": "Dart",
    ".ex": "Elixir",
    ".hs": "Haskell",
    ".lua": "Lua",
    ".pl": "Perl",
    ".zig": "Zig",
}
_BUILT = (".exe", ".dll", ".so", ".dylib", ".node", ".wasm", ".jar", ".class", ".pyc", ".msi", ".apk", ".deb")
_MOST_PROBED = 200

_DEEPEST = 4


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
    words = (word for one in parts if isinstance(one, Server) for word in one.command)
    started = [posixpath.normpath(word.removeprefix(f"{FOLDER}/")) for word in words]
    accounted = _accounted_for(files, parts)
    if not _is_project(files, use, parts, accounted):
        for_servers = Package(files, ".", set(), set(), started)
        needs = one_install((one, one.plan(for_servers).wanted) for one in ECOSYSTEMS)
        return Root(name, version, summary, needs, own, [])
    linked = linked_folders(files)
    folders = [] if published else _nested_packages(files, accounted, linked)
    taken = tuple(filter(None, (*_skill_folders(parts), *(f"{folder}/" for folder in folders))))
    paths = {path for path in files.names if not path.startswith(taken)}
    project, needs = _read_package(Package(files, ".", paths, accounted, started, published), name)
    documents = documents_of(files)
    empty = not (project.steps or documents or folders or parts or needs.installs)
    languages = " or ".join(one.language for one in ECOSYSTEMS)
    unrun = project.unrun or (Untrusted(f"it holds no {languages} code, and no instructions") if empty else None)
    project = project.model_copy(update={"documents": documents, "unrun": unrun})
    return Root(name, version, summary, needs, own, [project, *_nested(files, folders, linked, taken)])


def _is_project(files: Files, use: IntendedUse, parts: Sequence[Part], accounted: set[str]) -> bool:
    if use.kind in ("mcp", "config", "skill"):
        return False
    if use.kind == "repo" or rule_files(files):
        return True
    left = files.names - accounted
    if any(is_code(path) and (role(path) in ("code", "test") or not parts) for path in left):
        return True
    if _has_manifest(files) and not any(isinstance(part, Server) for part in parts):
        return True
    if _cannot_run(files, left, builds=_has_manifest(files)):
        return True
    has_scripts = any(path.endswith(".sh") for path in left)
    return not parts and bool(readmes(files) or _nested_packages(files, (), ()) or has_scripts)


def _accounted_for(files: Files, parts: Sequence[Part]) -> set[str]:
    """What runs as a piece of one of the parts, or of the install that comes before them."""
    if not parts:
        return set()
    commands = [line for one in ECOSYSTEMS for line in one.run_by_install(files)]
    folders, own = list(_skill_folders(parts)), set[str]()
    for part in parts:
        match part:
            case Server():
                commands += server_commands(files, part)
                folders += [f"{part.needs.folder}/"] if part.needs else []
            case Hooks():
                commands += (word for invocation in part.invocations for word in invocation.argv)
            case Skill(kind="command" | "agent"):
                commands.append(files.text(part.path))
                own.add(part.path)  # A workflow is itself code.
    within = tuple(folders)
    return reach(files, commands) | own | {path for path in files.names if path.startswith(within)}


def _skill_folders(parts: Sequence[Part]) -> tuple[str, ...]:
    """Each with its last slash, so that the root is the empty text."""
    skills = (part for part in parts if isinstance(part, Skill) and part.kind == "skill")
    return tuple(skill.path.removesuffix(posixpath.basename(skill.path)) for skill in skills)


def _has_manifest(files: Files) -> bool:
    return any(name in files.names and one.is_manifest(files, name) for one in ECOSYSTEMS for name in one.manifests)


def _nested_packages(files: Files, accounted: Collection[str], linked: Collection[str]) -> list[str]:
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


def _nested(
    files: Files, folders: Sequence[str], linked: Mapping[str, list[str]], taken: Sequence[str]
) -> Iterator[Project]:
    for folder in folders[: limits.NESTED_PACKAGES]:
        inner, prefix = subfolder(files, folder), f"{folder}/"
        within = tuple(one.removeprefix(prefix) for one in taken if one.startswith(prefix) and one != prefix)
        paths = {path for path in inner.names if not path.startswith(within)}
        try:
            project, needs = _read_package(Package(inner, folder, paths, set(), linked=linked.get(folder, ())), folder)
        except InputError as error:
            yield Project(name=untrusted(folder), folder=folder, skipped=untrusted(str(error)))
            continue
        documents = tuple(untrusted(f"{folder}/{path}") for path in readmes(inner))
        own = needs if needs.installs or needs.unfetchable else None
        if project.steps or project.unrun or own:
            yield project.model_copy(update={"documents": documents, "needs": own})
    if left := folders[limits.NESTED_PACKAGES :]:
        reason = f"only {limits.NESTED_PACKAGES} nested packages are run: scan {some(left)} by themselves"
        yield Project(name=Untrusted("other packages"), skipped=untrusted(reason))


def _read_package(package: Package, name: str) -> tuple[Project, Needs]:
    files, works = package.files, [one.plan(package) for one in ECOSYSTEMS]
    needs = one_install(zip(ECOSYSTEMS, (work.wanted for work in works), strict=True), package.folder)
    distribution = next((untrusted(work.distribution) for work in works if work.distribution), None)
    entry_points = [one for work in works for one in work.entry_points]
    modules = [module for work in works for module in work.modules]
    own = package.paths - package.run_elsewhere
    shell = (path for path in sorted(own) if path.endswith(".sh") and role(path) in ("code", "tool"))
    scripts = [package.script("bash", path) for path in shell]
    if not (modules or entry_points or distribution):
        entry_points = scripts  # Where there is no other code, they are what a person would run.
    else:
        for script in scripts:
            path = posixpath.normpath(f"{package.folder}/{script.invocation.label}")
            files.pass_over(path, "a shell script, run only if it is an installer or something calls it")
    unrun = _cannot_run(files, own, builds=any(work.builds for work in works))
    tops = (path.partition("/")[0] for work in works for path in work.aside)
    project = Project(
        name=untrusted(name),
        folder=package.folder,
        modules=tuple(modules),
        distribution=distribution,
        entry_points=tuple(entry_points),
        suites=tuple(suite for work in works for suite in work.suites),
        tools=tuple(tool for work in works for tool in work.tools),
        passed_over=tuple(dict.fromkeys(untrusted(top) for top in tops if role(f"{top}/") == "aside")),
        unrun=untrusted(unrun) if unrun else None,
    )
    return project, needs


def _cannot_run(files: Files, paths: Collection[str], *, builds: bool) -> str | None:
    """Why most of what `paths` hold will not run, if so. `builds` says that an install compiles extensions."""
    core = sorted(path for path in paths if role(path) == "code")
    runnable = sum(map(is_code, core))
    suffixes = (posixpath.splitext(path)[1] for path in core if not is_code(path))
    unbuilt = (one for one in suffixes if not (builds and one in _EXTENSION_LANGUAGES))
    others = Counter(_LANGUAGES[one] for one in unbuilt if one in _LANGUAGES)
    scripts = sum(path.endswith(".sh") for path in paths)
    if others["a Windows shell"] <= 2 * scripts:  # The same scripts, written once more.
        others.pop("a Windows shell", None)
    if others.total() > runnable:
        language, count = others.most_common(1)[0]
        known = " and ".join(one.language for one in ECOSYSTEMS)
        return f"its code is mostly in {language} (files: {count}), and only {known} are run"
    if runnable or builds:
        return None
    probed = [path for path in core if path in files.executable or "." not in posixpath.basename(path)][:_MOST_PROBED]
    binaries = [path for path in core if path.endswith(_BUILT)]
    binaries += (path for path in probed if path not in binaries and compiled_format(files.read(path)))
    return f"it holds compiled programs with no source, which are not run: {some(binaries)}" if binaries else None

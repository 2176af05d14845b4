"""What a node package needs and how it starts, read from its package.json."""

import fnmatch
import functools
import posixpath
import re
from collections.abc import Sequence
from typing import Any

from fumehood.intake.ecosystems.work import Manifest
from fumehood.intake.files import Files
from fumehood.model.marks import FOLDER
from fumehood.model.needs import NodeNeeds, NodePackage
from fumehood.syntax.data import parse_yaml_strings, strings, table

NPM_NAME = r"(?:@[A-Za-z0-9~][\w.~-]*/)?[A-Za-z0-9~][\w.~-]*"
_SDKS = {"mcp", "fastmcp", "mcp-framework", "@modelcontextprotocol/sdk", "@modelcontextprotocol/server"}
_RUN_BY_INSTALL = re.compile(r"install|prepare|prepublish|build|start")
_DEPENDENCY_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_PLAIN_FIELDS = ("name", "version", "bin", "peerDependenciesMeta", "overrides")
FROM_REGISTRY = re.compile(rf"(?:npm:{NPM_NAME}@?)?(?!\.)[\w .+*^~<>=|-]*", re.ASCII)
_YAML_CHARACTERS = 64 << 10
_yaml = functools.lru_cache(1)(parse_yaml_strings)
INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")
_PREPARE_SCRIPTS = ("prepublish", "preprepare", "prepare", "postprepare")


def describe(files: Files) -> Manifest:
    declared = files.json("package.json")
    manifest = Manifest(
        name=str(declared.get("name") or ""),
        version=str(declared.get("version") or ""),
        summary=str(declared.get("description") or ""),
        commands={name: by_file(path) for name, path in programs(declared).items()},
        keywords=strings(declared.get("keywords")),
        uses_sdk=not _SDKS.isdisjoint(table(declared.get("dependencies"))),
        is_listed="mcpName" in declared,
    )
    main = declared.get("main")
    if "start" in scripts_of(files) and posixpath.normpath(str(main)) not in files.names:
        return manifest._replace(main=("npm", "start", "--silent", "--"), main_cwd=FOLDER)
    return manifest._replace(main=by_file(main) if main else ()) if isinstance(main, str) else manifest


def is_manifest(files: Files, path: str) -> bool:
    """One in a folder may only set the module type."""
    return "/" not in path or any(
        f'"{key}"' in files.text(path) for key in ("scripts", "dependencies", "bin", "version")
    )


def scripts_of(files: Files, folder: str = ".") -> dict[str, Any]:
    return table(files.json(f"{folder}/package.json").get("scripts"))


def dependencies_of(files: Files, folder: str = ".") -> set[str]:
    manifest = files.json(f"{folder}/package.json")
    return {*table(manifest.get("dependencies")), *table(manifest.get("devDependencies"))}


def run_by(files: Files, command: Sequence[str]) -> list[str]:
    scripts = scripts_of(files) if command and posixpath.basename(command[0]) == "npm" else {}
    return [str(scripts[word]) for word in command if word in scripts]


def run_by_install(files: Files) -> list[str]:
    return [str(line) for name, line in scripts_of(files).items() if _RUN_BY_INSTALL.search(name)]


def programs(manifest: dict[str, Any]) -> dict[str, str]:
    """The commands that a package provides, and their files."""
    declared = manifest.get("bin")
    if isinstance(declared, str):
        return {str(manifest.get("name") or declared).rpartition("/")[2]: declared}
    return {name.rpartition("/")[2]: path for name, path in table(declared).items() if isinstance(path, str)}


def by_file(path: str, folder: str = FOLDER) -> tuple[str, ...]:
    runner = {".py": ("python3",), ".sh": ("bash",)}.get(posixpath.splitext(path)[1], ("node",))
    return (*runner, f"{folder}/{posixpath.normpath(path)}")


def workspaces(files: Files) -> list[str]:
    declared = files.json("package.json").get("workspaces")
    patterns = strings(declared) or strings(table(declared).get("packages")) or strings(_pnpm(files).get("packages"))
    folders = [posixpath.dirname(name) for name in sorted(files.contents) if name.endswith("/package.json")]
    excluded = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    return [
        folder
        for folder in folders
        if any(_matches(folder, one) for one in patterns) and not any(_matches(folder, one) for one in excluded)
    ]


def read_folder(files: Files, *, unbuilt: bool) -> tuple[NodeNeeds | None, list[str]]:
    """What installing the folder takes, if anything, and the dependencies that no registry can supply."""
    manifests, unfetchable = dict[str, dict[str, Any]](), list[str]()
    _add_package(files, ".", manifests, unfetchable)
    root = manifests["."]
    wanted = [name for kind in _DEPENDENCY_KINDS for name in root.get(kind, {})]
    # Packages that come with the folder are the ones that its user would run.
    needed = table(files.json("package.json").get("dependencies"))
    vendored = bool(needed) and all(f"node_modules/{name}/package.json" in files.names for name in needed)
    fetch = (bool(wanted) or "workspaces" in root) and not vendored
    declared = scripts_of(files)
    scripts = [name for name in _PREPARE_SCRIPTS if name in declared]
    scripts += (name for name in ("prebuild", "build", "postbuild") if unbuilt and name in declared)
    unfetchable = [] if vendored else unfetchable
    if not (fetch or vendored or scripts or "binding.gyp" in files.names or declared.keys() & INSTALL_SCRIPTS):
        return None, unfetchable
    packages = tuple(NodePackage(folder=folder, manifest=manifest) for folder, manifest in manifests.items())
    managers = tuple(name for name in ("pnpm", "yarn") if re.search(rf"\b{name}\b", str(declared)))
    lock = _lock(files) if fetch else None
    return NodeNeeds(
        packages=packages if fetch else (), lock=lock, scripts=tuple(scripts), managers=managers
    ), unfetchable


def with_packages(needs: NodeNeeds | None, kind: str, packages: dict[str, str]) -> NodeNeeds:
    """With more dependencies of that kind for its root."""
    needs = needs or NodeNeeds()
    root, *linked = needs.packages or (NodePackage(manifest={}),)
    root = NodePackage(manifest=root.manifest | {kind: packages | table(root.manifest.get(kind))})
    return needs.model_copy(update={"packages": (root, *linked)})


def _add_package(files: Files, folder: str, packages: dict[str, dict[str, Any]], unfetchable: list[str]) -> None:
    """Keep only what npm needs to choose packages, so that it finds no script to run and no setting to obey."""
    declared = files.json(posixpath.join(folder, "package.json"))
    manifest = packages[folder] = {key: declared[key] for key in _PLAIN_FIELDS if key in declared}
    if linked := workspaces(files) if folder == "." else []:
        manifest["workspaces"] = list(linked)
    for kind in _DEPENDENCY_KINDS:
        for name, wanted in table(declared, kind).items():
            wanted = re.sub(r"^workspace:.*", "*", _from_catalogue(files, name, str(wanted)))
            wanted = _from_lock(files, folder, name) or wanted
            local = re.fullmatch(r"(?:file:|link:|(?=\.))(.+)", wanted)
            place = files.inside(folder, local[1]) if local else None
            if place and f"{place}/package.json" in files.contents:
                linked.append(place)
                wanted = f"file:{posixpath.relpath(f'/{place}', f'/{folder}')}"
            elif not FROM_REGISTRY.fullmatch(wanted) or not re.fullmatch(NPM_NAME, name):
                unfetchable.append(f"{name}@{re.sub(r'//[^/@]*@', '//', wanted)}")
                continue
            manifest.setdefault(kind, {})[name] = wanted
    for place in linked:
        if place not in packages:
            _add_package(files, place, packages, unfetchable)


def _matches(folder: str, pattern: str) -> bool:
    pattern = posixpath.normpath(pattern)
    return fnmatch.fnmatchcase(folder, pattern) and ("**" in pattern or folder.count("/") == pattern.count("/"))


def _pnpm(files: Files) -> dict[str, Any]:
    return _yaml(files.text("pnpm-workspace.yaml")[:_YAML_CHARACTERS]) if "pnpm-workspace.yaml" in files.names else {}


def _from_catalogue(files: Files, name: str, wanted: str) -> str:
    """pnpm keeps versions that several packages share in one place."""
    if not wanted.startswith("catalog:"):
        return wanted
    named = table(_pnpm(files).get("catalogs")).get(wanted.removeprefix("catalog:") or "default")
    version = table(named or _pnpm(files).get("catalog")).get(name)
    return version if isinstance(version, str) else wanted


def _from_lock(files: Files, folder: str, name: str) -> str:
    """npm keeps to a lock that links a dependency to a folder, whatever range the manifest gives."""
    entry = table(_locked_packages(files).get(f"node_modules/{name}")) if folder == "." else {}
    place = files.inside(".", str(entry.get("resolved")).removeprefix("file:")) if entry.get("link") else None
    return f"file:{place}" if f"{place}/package.json" in files.contents else ""


def _locked_packages(files: Files) -> dict[str, Any]:
    return table((files.json("npm-shrinkwrap.json") or files.json("package-lock.json")).get("packages"))


def _lock(files: Files) -> dict[str, object] | None:
    """The locked versions and hashes without their addresses: they come from the user's registry or not at all."""
    packages = {
        path: {key: value for key, value in table(package).items() if key != "resolved"}
        for path, package in _locked_packages(files).items()
        if "node_modules/" in path and files.inside(".", path) and not table(package).get("link")
    }
    return {"lockfileVersion": 3, "packages": {"": {}, **packages}} if packages else None

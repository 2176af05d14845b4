"""The code on the host that a config starts. The config may be a stranger's, so only plain program code is taken."""

import ast
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fumehood.host.portability import lies_in
from fumehood.intake.ecosystems.table import manifest_names
from fumehood.intake.sources.entries import Entry, file_entry, folder_entries
from fumehood.intake.sources.own_folders import is_in_reach, is_shared
from fumehood.syntax.javascript import NODE_SUFFIXES, imported_by
from fumehood.syntax.python import imports_among, parse_python

_CODE = (".py", ".pyi", ".sh", ".bash", ".rb", ".pl", ".php", ".wasm", *NODE_SUFFIXES)
_PROGRAM = (b"#!", b"\x7fELF")
_BUILD_FILE = re.compile(
    r"(?i)package(?:-lock)?\.json|npm-shrinkwrap\.json|tsconfig[\w.-]*\.json|pnpm-workspace\.yaml|pyproject\.toml"
    r"|setup\.cfg|requirements[\w-]*\.txt|manifest\.in|py\.typed|(?:readme|licen[sc]e)(?:\.(?:md|rst|txt))?"
)
_INSTALLER_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "uv.toml", "pdm.toml", "pip.conf", "pip.ini")
_NOT_THE_SERVER = re.compile(r"\..*|node_modules|__pycache__|tests?|venv|.*\.egg-info")
_PRIVATE_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", ".password-store"}
_PRIVATE_NAME = re.compile(r"(?i)\..*|(?:.*[._-])?(?:secrets|credentials|passwords)\.(?:sh|bash|json)")
_RELATIVE = re.compile(r"\.\.?/.{1,200}")
_NAMED_SCRIPT = re.compile(r"(?<![\w.-])[\w-]{1,100}\.(?:py|sh|[cm]?js)\b")
_SERVES_MCP = re.compile(
    rb"""tools/list|serverInfo|@modelcontextprotocol/(?:sdk/server|server)|\bmcp\.server\b|from mcp import server"""
    rb"""|(?:from|import|require\() ?["']?(?:fastmcp|mcp-framework)|FastMCP|M(?:cp|CP)Server\b|StdioServerTransport"""
)
_SOURCE_BYTES = 1 << 20
_PROGRAM_BYTES = 64 << 20


def head_of(file: Path, size: int = _SOURCE_BYTES) -> bytes:
    try:
        return file_entry(file, "").head(size)
    except OSError:
        return b""


def is_private(file: Path) -> bool:
    return bool(_PRIVATE_NAME.fullmatch(file.name) or _PRIVATE_FOLDERS & {*map(str.lower, file.parts)})


def _is_code(file: Path) -> bool:
    if is_private(file) or not os.path.isfile(file):
        return False
    return file.suffix in _CODE or (not file.suffix and head_of(file, 4).startswith(_PROGRAM))


class OwnCode:
    def __init__(self, base: Path, home: Path, *, is_users: bool) -> None:
        """What lies under `base`, the config's project, keeps its place. `is_users`: no stranger wrote the config."""
        self.base = base
        self.home = home
        self.is_users = is_users
        self._refused: set[Path] = set()
        self._folders: dict[Path, str] = {}
        self._files: dict[str, Path] = {}
        self._packages: set[Path] = set()

    def entries(self) -> Iterator[Entry]:
        return (replace(file_entry(source, path), borrowed=True) for path, source in self._files.items())

    def add(self, path: Path) -> str | None:
        """Take a script, or a package's folder. Returns its place in the copy."""
        path = Path(os.path.realpath(path))
        if not is_in_reach(path):
            return None
        is_folder = os.path.isdir(path)
        if not (is_folder or _is_code(path)) or path.parts[1:2] in (("bin",), ("sbin",)):
            return None
        package = self._package_of(path if is_folder else path.parent)
        if package and not (is_in_reach(package) and self._may_take(path, package)):
            package = None
        if not (package or self._may_take(path, None)):
            return None
        if package:
            self._add_package(package)
        elif is_folder:
            return None
        if not is_folder:
            top = package or (self.base if self._keeps_its_place(path) else self._top_of(path))
            self._add_script(path, top)
        return self.place(path)

    def add_project_settings(self) -> None:
        """An installer that a config starts reads those of the config's project."""
        self._add_settings(self.base, ".")

    def _add_settings(self, folder: Path, place: str) -> None:
        """Not those of the home folder: they are the user's own, and the scan goes by them already."""
        for name in _INSTALLER_SETTINGS if not self._is_personal(folder) else ():
            if os.path.isfile(file := folder / name):
                self._files.setdefault(posixpath.normpath(f"{place}/{name}"), file)

    def _may_take(self, path: Path, package: Path | None) -> bool:
        """Beyond its own folder, a stranger's config gets only a server."""
        whole = package or path
        if self.is_users or whole == self.base or whole in self._packages or self.is_near(whole):
            return True
        if whole not in self._refused:
            trial = OwnCode(self.base, self.home, is_users=True)
            trial.add(path)
            if any(_SERVES_MCP.search(head_of(one, _PROGRAM_BYTES)) for one in trial._files.values() if _is_code(one)):
                return True
            self._refused.add(whole)
        return False

    def is_near(self, path: Path) -> bool:
        """Whether it is in the config's own folder. Of a folder of unrelated things, only the top counts."""
        if self._is_personal(self.base) and not self.is_users:
            return path.parent == self.base and not os.path.isdir(path)
        return self.base in path.parents

    def copy_of(self, file: Path) -> str | None:
        return place if (place := self.place(file)) in self._files else None

    def place(self, path: Path) -> str | None:
        """Where a host's path is in the copy, if it lies in a folder from which code was taken."""
        path = Path(os.path.realpath(path))
        top = next((one for one in (path, *path.parents) if one in self._folders), None)
        return posixpath.normpath(f"{self._folders[top]}/{path.relative_to(top).as_posix()}") if top else None

    def _is_personal(self, folder: Path) -> bool:
        return lies_in(self.home, folder) or is_shared(folder)

    def _keeps_its_place(self, path: Path) -> bool:
        """From above the home folder, the way to it would spell the user's name."""
        return self.base in path.parents and self.base not in self.home.parents

    def _package_of(self, folder: Path) -> Path | None:
        for one in (folder, *folder.parents):
            if self._is_personal(one):
                break
            if any(os.path.isfile(one / name) for name in manifest_names()):
                return one
        return None

    def _top_of(self, script: Path) -> Path:
        """The folder from which its Python package is imported."""
        return next(one for one in script.parents if self._is_personal(one) or not os.path.isfile(one / "__init__.py"))

    def _claim(self, folder: Path, *, is_package: bool) -> None:
        """A package never lies at the copy's root: only its code is there, so it is not tried as a repository."""
        if folder == self.base and not is_package:
            self._folders.setdefault(folder, ".")
        elif self._keeps_its_place(folder):
            self._folders.setdefault(folder, folder.relative_to(self.base).as_posix())
        elif folder not in self._folders:
            name = f"servers/{'scripts' if self._is_personal(folder) else folder.name}"
            self._folders[folder] = f"{name}-{len(self._folders)}" if name in self._folders.values() else name

    def _take(self, file: Path) -> bool:
        path = str(self.place(file))
        is_new = path not in self._files
        self._files.setdefault(path, file)
        return is_new

    def _add_package(self, root: Path) -> None:
        if root in self._packages:
            return
        self._packages.add(root)
        self._claim(root, is_package=True)
        self._add_settings(root, self._folders[root])
        for entry in folder_entries(root, skip=lambda one: bool(_NOT_THE_SERVER.fullmatch(one.name))):
            if entry.kind == "file" and _is_code(file := root / entry.path):
                self._add_script(file, root)
            elif entry.kind == "file" and _BUILD_FILE.fullmatch(posixpath.basename(entry.path)):
                self._take(root / entry.path)

    def _add_script(self, script: Path, top: Path) -> None:
        self._claim(top, is_package=top in self._packages)
        listed = script.with_name("requirements.txt")
        if os.path.isfile(listed) and not os.path.islink(listed) and not self._is_personal(script.parent):
            self._take(listed)
            self._add_settings(script.parent, str(self.place(script.parent)))
        waiting = [script]
        for file in waiting:
            if self._take(file) and file.suffix != ".json":
                waiting += (one for one in _imported(file, top) if top in one.parents)


def _imported(file: Path, top: Path) -> Iterator[Path]:
    source = head_of(file).decode(errors="replace")
    named = [file.with_name(name) for name in {*_NAMED_SCRIPT.findall(source)}]
    if file.suffix in (".py", ""):
        named += _python_modules(file, top, source)
    for name in filter(_RELATIVE.fullmatch, imported_by(source)) if file.suffix != ".py" else ():
        endings = ("", *NODE_SUFFIXES, "/index.js", "/index.ts")
        named += (file.parent / (stem + end) for stem in {name, name.removesuffix(".js")} for end in endings)
    for one in {Path(os.path.realpath(path)) for path in named}:
        # Data is only taken where the language imports it, and from a package's own folder.
        is_module = one.suffix == ".json" and os.path.isfile(top / "package.json") and not is_shared(top)
        if _is_code(one) or (is_module and os.path.isfile(one) and not _PRIVATE_NAME.fullmatch(one.name)):
            yield one


def _python_modules(file: Path, top: Path, source: str) -> Iterator[Path]:
    for one in imports_among(ast.walk(parse_python(source))):
        steps = one.dotted.split(".")
        for folder in file.parents[one.level - 1 : one.level] if one.level else {file.parent, top}:
            for path in (folder.joinpath(*steps[:depth]) for depth in range(len(steps) + 1)):
                yield from (Path(f"{path}.py"), path / "__init__.py")

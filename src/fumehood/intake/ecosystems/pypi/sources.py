"""Where a Python project's settings, manifests and locks take each package from."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from fumehood.intake.ecosystems.pypi.manifest import canonical, requirement_lines, script_metadata
from fumehood.intake.ecosystems.pypi.settings import public_file_host
from fumehood.intake.ecosystems.source_reader import (
    INDEXES,
    Locate,
    Pairs,
    SourceReader,
    line_pairs,
    locked,
    plain_pairs,
    source,
    unreadable,
)
from fumehood.intake.files import Files
from fumehood.model.errors import InputError
from fumehood.model.needs import PackageSource, PythonNeeds
from fumehood.syntax.data import items, parse_toml, parse_yaml, strings, table

_LINKS = ("f", "find-links")
_LISTS = (
    *("c", "constraint", "constraints", "b", "build-constraint", "build-constraints", "override", "overrides"),
    *("r", "requirement", "with-requirements"),
)
_REMOTE = ("git", "hg", "svn", "bzr", "url", "file", "vcs", "archive")
_LOCAL = ("path", "directory", "editable")
_Reader = Callable[[dict[str, Any], str], Iterator[PackageSource]]


class PythonSources(SourceReader[PythonNeeds]):
    installers = ("uv", "uvx", "pip", "pip3", "pipx", "poetry", "pdm", "pipenv")
    prefixes = ("uv_", "pip_", "pdm_", "pipenv_")
    settings_files = ("uv.toml", "pyproject.toml", "pdm.toml", "pip.conf", "pip.ini")
    lock_suffices = True

    def pairs(self, path: str, text: str) -> Pairs:
        name = posixpath.basename(path)
        if name.endswith((".yml", ".yaml")):
            return plain_pairs(table(parse_yaml(text, path)[0]))
        if name == "pyproject.toml":
            return _uv_pairs(table(parse_toml(text, path), "tool", "uv"))
        if name == "pdm.toml":
            indexes = table(parse_toml(text, path).get("pypi"))
            return (("index", str(one["url"])) for one in map(table, (indexes, *indexes.values())) if "url" in one)
        # A file that is named to uv may have any ending.
        if name.endswith(".toml") or re.search(r"(?m)^[^\S\n]*+(?:\[\[|[\w-]+ *= *[\"'\[])", text):
            return _uv_pairs(parse_toml(text, path))
        return line_pairs(re.sub(r"\n[^\S\n]++(?![\w-]+ *=)", " ", text))

    def in_setting(self, name: str, value: str, named_in: str, locate: Locate) -> Iterator[PackageSource]:
        for one in re.split(r"[\s,]+", value.strip(",")):
            if name in INDEXES:
                yield source("pypi", named_in, re.sub(r"^[\w.-]+=", "", one), is_registry=True)
            elif name in _LINKS:
                yield source("pypi", named_in, one if "://" in one else locate(one) or one)
            elif name in _LISTS and (path := locate(one)) in self.files.names:
                yield from self.in_list(str(path))
            elif name in _LISTS:
                yield source("pypi", named_in, one if "://" in one else f"the places that {one} names")
            elif name in ("no-binary", "no-binary-package") and one.lower() not in (":none:", "false", "0"):
                package = "" if one.lower() in (":all:", "true", "1") else canonical(one)
                yield source("pypi", named_in, "a source distribution, where a wheel would be scanned", package)

    def in_install(self, needs: PythonNeeds | None, folder: str, around: Sequence[str]) -> Iterator[PackageSource]:
        for one in around:
            yield from self.in_folders(one)
            yield from self.in_list(posixpath.normpath(f"{one}/requirements.txt"))
            yield from _in_project(self.files, one)
        for path in sorted(name for name in self.files.names if name.endswith(".py")):
            if (posixpath.dirname(path) or ".") in around:
                yield from self.in_script(path)

    def in_script(self, path: str) -> Iterator[PackageSource]:
        """A script may hold uv's settings at its head, and have a lock beside it."""
        if settings := table(script_metadata(self.files, path), "tool", "uv"):
            yield from self.in_pairs(_uv_pairs(settings), path, self.beside(path))
            yield from _uv(settings, path)
        if f"{path}.lock" in self.files.names:
            try:
                yield from _lock(self.files.toml(f"{path}.lock"), f"{path}.lock")
            except InputError:
                yield unreadable("pypi", f"{path}.lock")

    def package_name(self, word: str) -> str:
        return canonical(word)

    def in_list(self, path: str) -> Iterator[PackageSource]:
        """In a requirements or constraints file, and those that it includes."""
        for line in requirement_lines(self.files, path) if self._is_new(path) else ():
            if line.startswith("-"):
                options = re.findall(r"""(?:^|\s)(--[\w-]+|-\w)[=\s]*+["']?([^\s"'-][^\s"']*)""", line)
                yield from self.in_pairs(((_in_full(name), value) for name, value in options), path, self.beside(path))
            elif direct := re.match(r"([\w.-]+)(?:\[[^]]*])?\s*@\s*(\S+)", line):
                yield source("pypi", path, direct[2], canonical(direct[1]))


def _in_full(option: str) -> str:
    """pip takes the start of an option for the whole."""
    names = ("--index-url", "--extra-index-url", "--find-links", "--requirement", "--constraint")
    return next((name for name in names if option[2:] and name.startswith(option)), option)


def _uv_pairs(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """An explicit index serves only the packages that are pinned to it."""
    for section in (settings, table(settings.get("pip"))):
        yield from plain_pairs(section)
        indexes = map(table, items(section.get("index")))
        yield from (("index", str(one.get("url"))) for one in indexes if one and one.get("explicit") is not True)


def _in_project(files: Files, folder: str) -> Iterator[PackageSource]:
    readers: dict[str, _Reader] = {
        "pyproject.toml": _pyproject,
        "uv.toml": _uv,
        "Pipfile": _pipfile,
        "Pipfile.lock": _pipfile,
        **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"), _lock),
    }
    for name, read in readers.items():
        if (path := posixpath.normpath(f"{folder}/{name}")) in files.names:
            try:
                yield from read(files.json(path) if name == "Pipfile.lock" else files.toml(path), path)
            except InputError:
                yield unreadable("pypi", path)
    if links := re.search(r"dependency_links\s*=[^\]]{0,300}?(\w+://[^\s'\"]+)", files.text(f"{folder}/setup.py")):
        yield source("pypi", posixpath.normpath(f"{folder}/setup.py"), links[1])


def _place(detail: dict[str, Any], keys: tuple[str, ...]) -> str:
    value = next((detail[key] for key in keys if isinstance(detail.get(key), str | dict)), "")
    return _place(value, ("url", "path")) if isinstance(value, dict) else value


def _pinned(name: str, wanted: object, indexes: dict[str, str], path: str) -> Iterator[PackageSource]:
    """One package's own source, or one for each system. A folder counts only if the registry's was taken instead."""
    for detail in map(table, items(wanted) or [wanted]):
        if remote := _place(detail, _REMOTE):
            yield locked("pypi", path, remote, canonical(name))
        elif local := _place(detail, _LOCAL) or ("its workspace" if detail.get("workspace") else ""):
            yield source("pypi", path, local, canonical(name))
        elif index := indexes.get(str(detail.get("index") or detail.get("source"))):
            yield source("pypi", path, index, canonical(name), is_registry=True)


def _by_name(indexes: object) -> dict[str, str]:
    return {str(one.get("name")): str(one["url"]) for one in map(table, items(indexes)) if "url" in one}


def _uv(settings: dict[str, Any], path: str) -> Iterator[PackageSource]:
    for name, wanted in table(settings.get("sources")).items():
        yield from _pinned(name, wanted, _by_name(settings.get("index")), path)
    for key in ("override-dependencies", "constraint-dependencies", "build-constraint-dependencies"):
        for name, _, address in (line.partition("@") for line in strings(settings.get(key)) if "@" in line):
            yield locked("pypi", path, address.strip(), canonical(name))


def _pyproject(document: dict[str, Any], path: str) -> Iterator[PackageSource]:
    tool = table(document.get("tool"))
    poetry, pdm = table(tool.get("poetry")), table(tool.get("pdm"))
    yield from _uv(table(tool.get("uv")), path)
    for index in map(table, (*items(poetry.get("source")), *items(pdm.get("source")))):
        if "url" in index and index.get("priority") != "explicit":
            yield source("pypi", path, index["url"], is_registry=index.get("type") != "find_links")
    groups = (table(one).get("dependencies") for one in table(poetry.get("group")).values())
    for group in (poetry.get("dependencies"), poetry.get("dev-dependencies"), *groups):
        for name, wanted in table(group).items():
            yield from _pinned(name, wanted, _by_name(poetry.get("source")), path)
    for name, wanted in table(pdm, "resolution", "overrides").items():
        if "://" in str(wanted):
            yield locked("pypi", path, wanted, canonical(name))


def _pipfile(document: dict[str, Any], path: str) -> Iterator[PackageSource]:
    for index in map(table, items(document.get("source") or table(document.get("_meta")).get("sources"))):
        yield source("pypi", path, index.get("url"), is_registry=True)
    for section in document.keys() - {"_meta", "source", "requires", "scripts", "pipenv"}:
        for name, wanted in table(document[section]).items():
            is_address = isinstance(wanted, str) and "://" in wanted
            yield from _pinned(name, {"url": wanted} if is_address else wanted, {}, path)


def _lock(document: dict[str, Any], path: str) -> Iterator[PackageSource]:
    """The locks of uv, Poetry and PDM, and the standard one, differ in little but their names for a place."""
    for package in map(table, items(document.get("package") or document.get("packages"))):
        name, version, origin = canonical(str(package.get("name"))), package.get("version"), table(package, "source")
        files = (package.get("sdist"), *items(package.get("wheels")), *items(package.get("files")))
        listed = [table(one) for one in files if one]
        hashes = [_hash(one) for one in listed]
        hashes = hashes if all(hashes) else []
        if origin.get("type") == "legacy":
            yield locked("pypi", path, origin.get("url"), name, version, hashes, is_registry=True)
        elif origin.get("type") == "directory":
            yield source("pypi", path, origin.get("url"), name)
        else:
            yield from _pinned(name, [package, origin], {}, path)
            places = (_place(one, ("url", "path")) for one in listed if "registry" in origin or not origin)
            if foreign := next((place for place in places if place and not _is_published(place, name)), None):
                yield locked("pypi", path, foreign, name, version, hashes)


def _hash(file: dict[str, Any]) -> str:
    standard = table(file.get("hashes")).get("sha256")
    return f"sha256:{standard}" if standard else str(file.get("hash") or "")


def _is_published(address: str, name: str) -> bool:
    """The public index takes a file only under its own project's name."""
    if not address.startswith(f"https://{public_file_host()}/"):
        return False
    return canonical(re.split(r"-(?=\d)", posixpath.basename(unquote(urlsplit(address).path)))[0]) == name

"""Where a Python project's manifests and locks take each package from."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from fumehood.intake.ecosystems.package_sources.addresses import locked, source, unreadable
from fumehood.intake.ecosystems.package_sources.settings import SettingsReader, uv_pairs
from fumehood.intake.ecosystems.pypi.needs import canonical, script_metadata
from fumehood.intake.ecosystems.registry.settings import public_file_host
from fumehood.intake.files import Files
from fumehood.model.errors import InputError
from fumehood.model.needs import PackageSource
from fumehood.syntax.data import items, strings, table

_REMOTE = ("git", "hg", "svn", "bzr", "url", "file", "vcs", "archive")
_LOCAL = ("path", "directory", "editable")
_Reader = Callable[[dict[str, Any], str], Iterator[PackageSource]]


def in_project(files: Files, folder: str, reader: SettingsReader) -> Iterator[PackageSource]:
    yield from reader.in_list(posixpath.normpath(f"{folder}/requirements.txt"))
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


def in_script(files: Files, path: str, reader: SettingsReader) -> Iterator[PackageSource]:
    """A script may hold uv's settings at its head, and have a lock beside it."""
    if settings := table(table(script_metadata(files, path).get("tool")).get("uv")):
        yield from reader.in_pairs(uv_pairs(settings), path, reader.beside(path))
        yield from _uv(settings, path)
    if f"{path}.lock" in files.names:
        try:
            yield from _lock(files.toml(f"{path}.lock"), f"{path}.lock")
        except InputError:
            yield unreadable("pypi", f"{path}.lock")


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
    for name, wanted in table(table(pdm.get("resolution")).get("overrides")).items():
        yield from [locked("pypi", path, wanted, canonical(name))] if "://" in str(wanted) else ()


def _pipfile(document: dict[str, Any], path: str) -> Iterator[PackageSource]:
    for index in map(table, items(document.get("source") or table(document.get("_meta")).get("sources"))):
        yield source("pypi", path, index.get("url"), is_registry=True)
    for section in document.keys() - {"_meta", "source", "requires", "scripts", "pipenv"}:
        for name, wanted in table(document[section]).items():
            yield from _pinned(
                name, {"url": wanted} if isinstance(wanted, str) and "://" in wanted else wanted, {}, path
            )


def _lock(document: dict[str, Any], path: str) -> Iterator[PackageSource]:
    """The locks of uv, Poetry and PDM, and the standard one, differ in little but their names for a place."""
    for package in map(table, items(document.get("package") or document.get("packages"))):
        name, version, origin = (
            canonical(str(package.get("name"))),
            package.get("version"),
            table(package.get("source")),
        )
        listed = [
            one for one in (package.get("sdist"), *items(package.get("wheels")), *items(package.get("files"))) if one
        ]
        hashes = [_hash(one) for one in map(table, listed)]
        hashes = hashes if all(hashes) else []
        if origin.get("type") == "legacy":
            yield locked("pypi", path, origin.get("url"), name, version, hashes, is_registry=True)
        elif origin.get("type") == "directory":
            yield source("pypi", path, origin.get("url"), name)
        else:
            yield from _pinned(name, [package, origin], {}, path)
            places = (_place(one, ("url", "path")) for one in map(table, listed) if "registry" in origin or not origin)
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

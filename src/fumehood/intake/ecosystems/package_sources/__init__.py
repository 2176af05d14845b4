"""Where the user's installer would get each package, if the artifact has any say in it.

This only reads what is named. `exercise/sources.py` holds it against the registries that were used.
"""

import contextlib
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from fumehood.intake.ecosystems.npm.needs import workspaces
from fumehood.intake.ecosystems.package_sources import commands, node, python
from fumehood.intake.ecosystems.package_sources.node_locks import NodeLocks
from fumehood.intake.ecosystems.package_sources.settings import SettingsReader, at_and_above
from fumehood.intake.files import Files
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.model.hooks import WithPrograms
from fumehood.model.marks import FOLDER
from fumehood.model.needs import Ecosystem, Needs, NodeNeeds, PackageSource, PythonNeeds
from fumehood.model.part import Part
from fumehood.model.server import Server
from fumehood.syntax.data import table

_Part = TypeVar("_Part", bound=Part)
_ECOSYSTEMS: tuple[Ecosystem, ...] = ("npm", "pypi")
_HOST = re.compile(r"https?://([\w.-]+)")
# Claude Code hands their `env` to everything that it starts.
_AGENT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")


def with_sources(needs: Needs, sources: Iterable[PackageSource]) -> Needs:
    changes: dict[str, object] = {}
    sources = list(sources)
    for field, ecosystem, own in (("python", "pypi", needs.python), ("node", "npm", needs.node)):
        if own:
            added = (one for one in sources if one.ecosystem == ecosystem)
            changes[field] = own.model_copy(update={"sources": tuple(dict.fromkeys((*own.sources, *added)))})
    needs = needs.model_copy(update=changes)
    hosts = {found[1].lower() for one in needs.sources if one.is_registry and (found := _HOST.match(one.address))}
    return needs.model_copy(update={"registries": tuple(map(untrusted, sorted(hosts)))})


def root_with_sources(files: Files, needs: Needs, parts: Iterable[Part]) -> Needs:
    """A part that has no install of its own uses the root's."""
    needs = _with_extensions(files, needs)
    found = [*files.package_sources, *_in_agent_settings(files), *_in_node(files, needs, ["."])]
    found += _in_python(files, ["."])
    for part in parts:
        own = part.needs or Needs()
        found += (one for one in _of_part(files, part) if not (own.node if one.ecosystem == "npm" else own.python))
    # A Pipfile or a lock may be all that says what to install.
    if not needs.python and any(one.ecosystem == "pypi" and one.certain and not one.hashes for one in found):
        needs = needs.model_copy(update={"python": PythonNeeds()})
    return with_sources(needs, found)


def published_with_sources(files: Files, needs: Needs) -> Needs:
    """Its developers' settings do not reach those who install it."""
    locked = NodeLocks(files, ".", needs.node).sources(published=True) if needs.node else ()
    return with_sources(needs, (*files.package_sources, *locked))


def part_with_sources(files: Files, part: _Part) -> _Part:
    if not (needs := part.needs):
        return part
    found = list(_in_agent_settings(files))
    # A server that only fetches has a folder made for it, and its command has told the rest.
    if needs.folder == "." or any(name.startswith(f"{needs.folder}/") for name in files.names):
        scripts = [one.path for one in part.scripts] if isinstance(part, WithPrograms) else []
        above = (one for path in scripts for one in at_and_above(posixpath.dirname(path)) if one != ".")
        folders = list(dict.fromkeys((needs.folder, *above)))
        if needs.folder != "." and needs.folder not in workspaces(files):
            needs = _with_extensions(files, needs)
        found += (*_in_node(files, needs, folders), *(_in_python(files, folders) if needs.python else ()))
    return part.model_copy(update={"needs": with_sources(needs, (*found, *_of_part(files, part)))})


def _with_extensions(files: Files, needs: Needs) -> Needs:
    if files.inside(needs.folder, "package.json") not in files.names:
        return needs
    if not (found := tuple(node.extensions(files, needs.folder))):
        return needs
    return needs.model_copy(update={"node": (needs.node or NodeNeeds()).model_copy(update={"extensions": found})})


def _in_node(files: Files, needs: Needs, folders: list[str]) -> Iterator[PackageSource]:
    if needs.node and needs.node.packages:
        reader = SettingsReader(files, "npm")
        for folder in folders:
            yield from reader.in_folders(folder)
        yield from NodeLocks(files, needs.folder, needs.node).sources()
        with contextlib.suppress(InputError):  # No installer can read it either.
            yield from node.replacements(files, needs.folder)


def _in_python(files: Files, folders: list[str]) -> Iterator[PackageSource]:
    reader = SettingsReader(files, "pypi")
    for folder in folders:
        yield from reader.in_folders(folder)
        yield from python.in_project(files, folder, reader)
    for path in sorted(name for name in files.names if name.endswith(".py")):
        if (posixpath.dirname(path) or ".") in folders:
            yield from python.in_script(files, path, reader)


def _in_agent_settings(files: Files) -> Iterator[PackageSource]:
    for path in _AGENT_SETTINGS:
        with contextlib.suppress(InputError):  # The reader of hooks reports it.
            env = {name: str(value) for name, value in table(files.json(path).get("env")).items()}
            for ecosystem in _ECOSYSTEMS:
                reader = SettingsReader(files, ecosystem)
                yield from reader.in_variables(env, reader.beside(""))


def _of_part(files: Files, part: Part) -> Iterator[PackageSource]:
    """What its instructions, its shell scripts and its commands tell an installer."""
    texts: dict[str, str] = {}
    if isinstance(part, WithPrograms):
        paths = [getattr(part, "path", ""), *(one.path for one in part.scripts if one.command[0].endswith("sh"))]
        texts = {path: files.text(path) for path in paths if path}
        texts[part.name] = "\n".join((texts.get(part.name, ""), *(" ".join(one.argv) for one in part.invocations)))
    elif isinstance(part, Server) and part.command[:1] in (("sh",), ("bash",)):
        texts = {part.name: " ".join(part.command)}
    for path, text in texts.items():
        for ecosystem in _ECOSYSTEMS:
            beside = SettingsReader(files, ecosystem).beside(path)
            yield from commands.in_text(files, ecosystem, text.replace(f"{FOLDER}/", ""), path, beside)

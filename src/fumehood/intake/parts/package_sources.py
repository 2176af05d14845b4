"""The places that an artifact names for its packages, gathered from all of its files, for each install."""

import contextlib
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from fumehood.intake.ecosystems.table import ECOSYSTEMS, by_precedence, ecosystem_named, linked_folders
from fumehood.intake.files import Files, at_and_above
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER
from fumehood.model.needs import Needs, PackageSource
from fumehood.model.parts import Part, Server, WithPrograms
from fumehood.syntax.data import table

_Part = TypeVar("_Part", bound=Part)
_HOST = re.compile(r"https?://([\w.-]+)")
# Claude Code hands their `env` to everything that it starts.
_AGENT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")


def with_sources(needs: Needs, sources: Iterable[PackageSource]) -> Needs:
    sources = list(sources)
    for ecosystem in ECOSYSTEMS:
        if share := ecosystem.share_of(needs):
            own = (*share.sources, *(one for one in sources if one.ecosystem == ecosystem.name))
            needs = ecosystem.put(needs, share.model_copy(update={"sources": tuple(dict.fromkeys(own))}))
    hosts = {found[1].lower() for one in needs.sources if one.is_registry and (found := _HOST.match(one.address))}
    return needs.model_copy(update={"registries": tuple(map(untrusted, sorted(hosts)))})


def root_with_sources(files: Files, needs: Needs, parts: Iterable[Part]) -> Needs:
    """A part that has no install of its own uses the root's."""
    needs = _with_extensions(files, needs)
    found = [*files.package_sources, *_in_agent_settings(files)]
    for ecosystem in by_precedence():
        found += ecosystem.source_reader(files).in_install(ecosystem.share_of(needs), needs.folder, ["."])
    for part in parts:
        found += (one for one in _of_part(files, part) if not ecosystem_named(one.ecosystem).share_of(part.needs))
    certain = {one.ecosystem for one in found if one.certain and not one.hashes}
    for ecosystem in ECOSYSTEMS:
        if ecosystem.sources.lock_suffices and ecosystem.name in certain:
            needs = ecosystem.put(needs, ecosystem.share_of(needs) or ecosystem.needs())
    return with_sources(needs, found)


def published_with_sources(files: Files, needs: Needs) -> Needs:
    """Its developers' settings do not reach those who install it."""
    found = list(files.package_sources)
    for ecosystem in ECOSYSTEMS:
        if share := ecosystem.share_of(needs):
            found += ecosystem.source_reader(files).in_published(share)
    return with_sources(needs, found)


def part_with_sources(files: Files, part: _Part) -> _Part:
    if not (needs := part.needs):
        return part
    found = list(_in_agent_settings(files))
    # A server that only fetches has a folder made for it, and its command has told the rest.
    if needs.folder == "." or any(name.startswith(f"{needs.folder}/") for name in files.names):
        scripts = [one.path for one in part.scripts] if isinstance(part, WithPrograms) else []
        above = (one for path in scripts for one in at_and_above(posixpath.dirname(path)) if one != ".")
        folders = list(dict.fromkeys((needs.folder, *above)))
        if needs.folder != "." and needs.folder not in linked_folders(files):
            needs = _with_extensions(files, needs)
        for ecosystem in by_precedence():
            if share := ecosystem.share_of(needs):
                found += ecosystem.source_reader(files).in_install(share, needs.folder, folders)
    return part.model_copy(update={"needs": with_sources(needs, (*found, *_of_part(files, part)))})


def _with_extensions(files: Files, needs: Needs) -> Needs:
    for ecosystem in ECOSYSTEMS:
        share = ecosystem.source_reader(files).with_extensions(ecosystem.share_of(needs), needs.folder)
        needs = ecosystem.put(needs, share)
    return needs


def _in_agent_settings(files: Files) -> Iterator[PackageSource]:
    for path in _AGENT_SETTINGS:
        with contextlib.suppress(InputError):  # The reader of hooks reports it.
            env = {name: str(value) for name, value in table(files.json(path).get("env")).items()}
            for ecosystem in by_precedence():
                reader = ecosystem.source_reader(files)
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
        for ecosystem in by_precedence():
            reader = ecosystem.source_reader(files)
            yield from reader.in_text(text.replace(f"{FOLDER}/", ""), path, reader.beside(path))

"""Works out what a set of files is. Kinds combine, so this looks for all of them."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from fumehood.intake.parts.configs import find_servers
from fumehood.intake.parts.executables.lone import lone_part
from fumehood.intake.parts.hooks import find_hooks
from fumehood.intake.parts.package_sources import part_with_sources, published_with_sources, root_with_sources
from fumehood.intake.parts.project import read_root
from fumehood.intake.parts.skills import find_skills, read_plugin
from fumehood.intake.secrets.declared import declared_secrets
from fumehood.intake.sources.copy import Copy
from fumehood.model.artifact import Artifact, Kind
from fumehood.model.base import Untrusted, clipped, some, untrusted
from fumehood.model.marks import FOLDER
from fumehood.model.needs import Needs
from fumehood.model.options import IntendedUse
from fumehood.model.parts import Part, Program, Server

_Part = TypeVar("_Part", bound=Part)
_GUESSED = Untrusted("it looks like an MCP server: to run it as a plain program, give --kind program")


def survey(copy: Copy, use: IntendedUse, *, published: bool = False) -> Artifact:
    if lone := lone_part(copy, use):
        return _of_one_file(copy, use, *lone)
    files, names = copy.files, _Names()
    declared, hooks, skills = find_servers(files, use.env), find_hooks(files), find_skills(files)
    plugin, found = read_plugin(files), (*declared.servers, *hooks, *skills)
    if use.kind in ("mcp", "config", "skill"):
        hooks, skills = [], skills if use.kind == "skill" else []
        declared = declared._replace(servers=[]) if use.kind == "skill" else declared
    for part in found:
        if part not in (*declared.servers, *hooks, *skills):
            reason = f"{part.name} is not of the kind that was asked for, so it was not scanned"
            files.withhold("kind", part.name, reason, "scan without --kind")
    root = read_root(files, copy.name, use, (*declared.servers, *hooks, *skills))
    servers, skills, hooks, projects = (
        [part_with_sources(files, one) for one in (*declared.servers, *root.servers)],
        [part_with_sources(files, one) for one in skills],
        [part_with_sources(files, one) for one in hooks],
        [part_with_sources(files, one) for one in root.projects],
    )
    parts = (*servers, *skills, *hooks)
    needs = published_with_sources(files, root.needs) if published else root_with_sources(files, root.needs, parts)
    alone = skills[0] if len(skills) == 1 and not (root.projects or servers) else None
    version = copy.version or (plugin and plugin.version) or root.version
    artifact = Artifact(
        name=clipped((plugin and plugin.name) or (alone and alone.name) or root.name, 214),
        origin=copy.origin,
        version=clipped(version, 64) if version else None,
        digest=copy.digest,
        summary=untrusted((plugin and plugin.summary) or root.summary),
        readme=untrusted(files.readme()),
        tree=copy.tree,
        templates=tuple(copy.templates),
        slots=tuple(dict.fromkeys((*copy.slots, *declared.slots, *declared_secrets(files)))),
        servers=names.unique(servers),
        skills=names.unique(skills),
        hooks=names.unique(hooks),
        projects=names.unique(projects),
        **needs.model_dump(exclude={"folder"}),
        **_not_read(copy),
        remarks=tuple(_remarks(copy)),
    )
    return artifact.model_copy(update={"kind": use.kind or _kind(artifact, is_plugin=plugin is not None)})


def _of_one_file(copy: Copy, use: IntendedUse, part: Program | Server, needs: Needs) -> Artifact:
    guessed = [_GUESSED] if isinstance(part, Server) and not use.kind else []
    needs = root_with_sources(copy.files, needs, [part])
    return Artifact(
        name=part.name,
        kind=part.kind,
        origin=copy.origin,
        digest=copy.digest,
        tree=copy.tree,
        templates=tuple(copy.templates),
        slots=tuple(copy.slots),
        servers=(part,) if isinstance(part, Server) else (),
        programs=(part,) if isinstance(part, Program) else (),
        **needs.model_dump(exclude={"folder"}),
        **_not_read(copy),
        remarks=(*guessed, *_remarks(copy)),
    )


def _not_read(copy: Copy) -> dict[str, Any]:
    return {
        "missing": tuple(map(untrusted, copy.missing)),
        "unread": tuple(map(untrusted, dict.fromkeys(copy.files.unread))),
        "withheld": tuple(dict.fromkeys(copy.files.withheld)),
    }


class _Names:
    """Events name their part, so no two may share a name."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def unique(self, parts: Sequence[_Part]) -> tuple[_Part, ...]:
        return tuple(part.model_copy(update={"name": self._claim(part)}) for part in parts)

    def _claim(self, part: Part) -> Untrusted:
        plain = clipped(part.name, 214)
        kind = getattr(part, "kind", "")
        numbered = (f"{plain} ({kind} {number})" for number in range(2, len(self._taken) + 3))
        name = next(one for one in (plain, f"{plain} ({kind})", *numbered) if one not in self._taken)
        self._taken.add(name)
        return Untrusted(name)


def _kind(artifact: Artifact, *, is_plugin: bool) -> Kind:
    """The one word for the whole. The parts say the rest."""
    if is_plugin:
        return "plugin"
    if artifact.origin == "file" and any(one.declared or one.listing for one in artifact.servers):
        return "config"
    if any(not one.declared or one.declared.path.count("/") == 0 for one in artifact.servers):
        return "mcp"
    if artifact.skills and not any(project.steps for project in artifact.projects):
        return "skill"
    return "repo"


def _remarks(copy: Copy) -> Iterator[Untrusted]:
    if copy.templates:
        paths = [file.path.removeprefix(f"{FOLDER}/") for file in copy.templates]
        yield untrusted(f"secrets replaced by bait in {some(paths)}")
    if copy.left_out:
        yield untrusted(f"left out: {some(copy.left_out)}")

"""Works out what a set of files is. Kinds combine, so this looks for all of them."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from fumehood.intake.ecosystems.table import ECOSYSTEMS, is_code
from fumehood.intake.files import Files
from fumehood.intake.parts.configs.servers import find_servers
from fumehood.intake.parts.executables import RUNTIME, USUAL_PREOPENS, module_command, read_binary
from fumehood.intake.parts.hooks.hook_files import find_hooks
from fumehood.intake.parts.listing import Listing, located
from fumehood.intake.parts.own_server import SERVES
from fumehood.intake.parts.package_sources import part_with_sources, published_with_sources, root_with_sources
from fumehood.intake.parts.plugins import Plugins
from fumehood.intake.parts.programs.needs import needs_of
from fumehood.intake.parts.programs.scripts import start_command
from fumehood.intake.parts.project import read_root
from fumehood.intake.parts.skills import find_skills
from fumehood.intake.secrets.requested import declared_secrets
from fumehood.intake.sources.copy import Copy
from fumehood.model.artifact import Artifact, Kind
from fumehood.model.base import Untrusted, clipped, some, untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER
from fumehood.model.needs import Needs
from fumehood.model.options import IntendedUse
from fumehood.model.parts import Binary, Part, Program, Server

_SERVER_WORDS = (b"tools/list", b"inputSchema")
_CHUNK_BYTES = 8 << 20
_BAD_LINE_ENDS = Untrusted("its interpreter would misread the carriage returns that end its lines: convert them")

_Part = TypeVar("_Part", bound=Part)
_GUESSED = Untrusted("it looks like an MCP server: to run it as a plain program, give --kind program")


def survey(copy: Copy, use: IntendedUse, *, published: bool = False) -> Artifact:
    if lone := _lone_part(copy, use):
        return _of_one_file(copy, use, *lone)
    files, taken = copy.files, set[str]()
    servers, slots = find_servers(files, use.env)
    plugins = Plugins(files)
    hooks, skills, plugin = find_hooks(plugins), find_skills(plugins), plugins.described()
    found = (*servers, *hooks, *skills)
    if use.kind == "skill":
        servers, hooks = [], []
    elif use.kind in ("mcp", "config"):
        hooks, skills = [], []
    for part in found:
        if part not in (*servers, *hooks, *skills):
            reason = f"{part.name} is not of the kind that was asked for, so it was not scanned"
            files.withhold("kind", part.name, reason, "scan without --kind")
    root = read_root(files, copy.name, use, (*servers, *hooks, *skills))
    servers = [part_with_sources(files, one) for one in (*servers, *root.servers)]
    skills = [part_with_sources(files, one) for one in skills]
    hooks = [part_with_sources(files, one) for one in hooks]
    projects = [part_with_sources(files, one) for one in root.projects]
    parts = (*servers, *skills, *hooks)
    needs = published_with_sources(files, root.needs) if published else root_with_sources(files, root.needs, parts)
    alone = skills[0] if len(skills) == 1 and not (root.projects or servers) else None
    version = copy.version or (plugin and plugin.version) or root.version
    artifact = Artifact(
        name=clipped((plugin and plugin.name) or (alone and alone.name) or root.name, 214),
        version=clipped(version, 64) if version else None,
        summary=untrusted((plugin and plugin.summary) or root.summary),
        readme=untrusted(files.readme()),
        slots=tuple(dict.fromkeys((*copy.slots, *slots, *declared_secrets(files)))),
        servers=tuple(_named_apart(servers, taken)),
        skills=tuple(_named_apart(skills, taken)),
        hooks=tuple(_named_apart(hooks, taken)),
        projects=tuple(_named_apart(projects, taken)),
        **needs.model_dump(exclude={"folder"}),
        **_of_the_copy(copy),
        remarks=tuple(_remarks(copy)),
    )
    return artifact.model_copy(update={"kind": use.kind or _kind(artifact, is_plugin=plugin is not None)})


def _named_apart(parts: Sequence[_Part], taken: set[str]) -> Iterator[_Part]:
    """Events name their part, so no two may share a name."""
    for part in parts:
        plain, kind = clipped(part.name, 214), getattr(part, "kind", "")
        numbered = (f"{plain} ({kind} {number})" for number in range(2, len(taken) + 3))
        name = next(one for one in (plain, f"{plain} ({kind})", *numbered) if one not in taken)
        taken.add(name)
        yield part.model_copy(update={"name": name})


def _of_the_copy(copy: Copy) -> dict[str, Any]:
    return {
        "origin": copy.origin,
        "digest": copy.digest,
        "tree": copy.tree,
        "templates": tuple(copy.templates),
        "missing": tuple(map(untrusted, copy.missing)),
        "unread": tuple(map(untrusted, dict.fromkeys(copy.files.unread))),
        "withheld": tuple(dict.fromkeys(copy.files.withheld)),
    }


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


def _of_one_file(copy: Copy, use: IntendedUse, part: Program | Server, needs: Needs) -> Artifact:
    guessed = [_GUESSED] if isinstance(part, Server) and not use.kind else []
    needs = root_with_sources(copy.files, needs, [part])
    return Artifact(
        name=part.name,
        kind=part.kind,
        slots=tuple(copy.slots),
        servers=(part,) if isinstance(part, Server) else (),
        programs=(part,) if isinstance(part, Program) else (),
        **needs.model_dump(exclude={"folder"}),
        **_of_the_copy(copy),
        remarks=(*guessed, *_remarks(copy)),
    )


def _lone_part(copy: Copy, use: IntendedUse) -> tuple[Program | Server, Needs] | None:
    """A target that is one executable, script or module, with its needs. None if it is better tried as a project."""
    files, path = copy.files, copy.executable
    if path not in files.names or use.kind not in (None, "program", "mcp"):
        if use.kind == "program":
            raise InputError("--kind program takes one executable, script or WebAssembly module: give that file")
        return None
    name, binary = clipped(copy.name, 214), read_binary(files, path)
    serves = use.kind == "mcp" or (not use.kind and _serves(files, path, binary, use))
    is_plain_source = not binary and is_code(path) and not files.read(path).startswith(b"#!")
    is_usual_server = serves and not binary and any(path in one.launcher.server_files for one in ECOSYSTEMS)
    if is_usual_server or (is_plain_source and not (serves or use.args or use.kind)):
        return None
    words, needs = _start(files, path, binary, serves=serves)
    command = tuple(map(untrusted, words))
    if serves:
        return Server(name=name, command=command, binary=binary), needs
    # With no line feed, all of a script is a comment.
    skipped = _BAD_LINE_ENDS if not binary and b"\r" in files.read(path).partition(b"\n")[0][:-1] else None
    return Program(name=name, path=untrusted(path), command=command, binary=binary, skipped=skipped), needs


def _start(files: Files, path: str, binary: Binary | None, *, serves: bool) -> tuple[tuple[str, ...], Needs]:
    if not binary:
        listing = Listing(files)
        return start_command(listing, path), needs_of(listing, [path], "") or Needs()
    if binary.is_module and not binary.flaw:
        return module_command(located(path), USUAL_PREOPENS, serves=serves), Needs(python=RUNTIME)
    return (located(path),), Needs()


def _serves(files: Files, path: str, binary: Binary | None, use: IntendedUse) -> bool:
    """Run as a program, a server would end at once, and seem to have done nothing wrong."""
    if not binary:
        return bool(SERVES.search(files.text(path)) or (use.args and re.match(r"(?:mcp_)?server\.", path)))
    read, wanted = files.window(path), set(_SERVER_WORDS)
    chunks = (read(start, _CHUNK_BYTES + 64) for start in itertools.count(0, _CHUNK_BYTES))
    for chunk in itertools.takewhile(bool, chunks):
        wanted = {word for word in wanted if word not in chunk}
    return not wanted

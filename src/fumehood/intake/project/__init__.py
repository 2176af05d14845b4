"""An artifact as a repository or a package: what it is called, what it needs and what of it can be run."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from fumehood.intake import node_needs, python_needs
from fumehood.intake.entry_points import choose_command
from fumehood.intake.files import Files, table
from fumehood.intake.named_registries import named_registries
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.marks import FOLDER
from fumehood.model.needs import Needs, PythonNeeds
from fumehood.model.options import Options
from fumehood.model.part import Part
from fumehood.model.project import Project
from fumehood.model.server import Server

_USUAL_FILES = (
    *("server.py", "mcp_server.py", "main.py", "__main__.py", "src/server.py", "src/main.py"),
    *("server.js", "server.mjs", "index.js", "index.mjs", "src/server.js", "src/index.js"),
)
_NOTHING_TO_START = "no .mcp.json entry or package entry point says how a server starts; name one in .mcp.json"


class Root(NamedTuple):
    name: str
    version: str
    summary: str
    needs: Needs
    servers: list[Server]
    """The package itself, if it is a server that no config starts."""
    projects: list[Project]


def read_root(files: Files, name: str, options: Options, others: Sequence[Part]) -> Root:
    """`name` serves if no manifest gives one. `others` are the servers, hooks and skills that were found."""
    package = files.json("package.json")
    python = python_needs.read_project(files)
    name = str(package.get("name") or python.name or name)
    own = [] if others else [_entry_point(untrusted(name), files, python.scripts)]
    started = [_relative(word) for one in (*others, *own) if isinstance(one, Server) for word in one.command]
    python_needs.add_loose_requirements(files, started, python)
    unbuilt = any(word.endswith((".js", ".mjs", ".cjs")) and word not in files.names for word in started)
    node, unfetchable = node_needs.read_folder(files, {}, unbuilt=unbuilt)
    needs = Needs(
        python=PythonNeeds(
            requirements=tuple(python.requirements),
            build_requirements=tuple(python.build_requirements),
            projects=tuple(python.projects),
        )
        if python.requirements or python.projects
        else None,
        node=node,
        unfetchable=tuple(map(untrusted, (*python.unfetchable, *unfetchable))),
        registries=tuple(map(untrusted, named_registries(files, ()))),
    )
    version, summary = package.get("version") or python.version, package.get("description") or python.summary
    return Root(name, str(version), str(summary), needs, own, [])


def _relative(word: str) -> str:
    return posixpath.normpath(word.removeprefix(f"{FOLDER}/"))


def _by_file(path: str) -> tuple[str, ...]:
    runner = {".py": ("python3",), ".sh": ("bash",)}.get(posixpath.splitext(path)[1], ("node",))
    return (*runner, f"{FOLDER}/{posixpath.normpath(path)}")


def _entry_point(name: Untrusted, files: Files, scripts: list[str]) -> Server:
    package = files.json("package.json")
    programs = node_needs.programs(package)
    if chosen := choose_command(name, [*programs, *scripts]):
        return Server(name=name, command=_by_file(programs[chosen]) if chosen in programs else (chosen,))
    main = package.get("main")
    if "start" in table(package.get("scripts")) and _relative(str(main)) not in files.names:
        return Server(name=name, command=("npm", "start", "--silent", "--"), cwd=FOLDER)
    if path := main if isinstance(main, str) else next((one for one in _USUAL_FILES if one in files.names), None):
        return Server(name=name, command=_by_file(path))
    return Server(name=name, skipped=Untrusted(_NOTHING_TO_START))

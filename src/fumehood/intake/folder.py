"""A local folder as an Artifact."""

import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path

from fumehood.intake import node_needs, python_needs
from fumehood.intake.cache import Cache
from fumehood.intake.copy import Copy
from fumehood.intake.declared_secrets import declared_secrets
from fumehood.intake.entry_points import choose_command
from fumehood.intake.files import Files, table
from fumehood.intake.host import cache_folder, store_folder
from fumehood.intake.mcp_config import CONFIG, Config
from fumehood.intake.named_registries import named_registries
from fumehood.model.artifact import FOLDER, Artifact, PythonNeeds, Server
from fumehood.model.base import Untrusted, clipped, some, untrusted

_USUAL_FILES = (
    *("server.py", "mcp_server.py", "main.py", "__main__.py", "src/server.py", "src/main.py"),
    *("server.js", "server.mjs", "index.js", "index.mjs", "src/server.js", "src/index.js"),
)
_NOTHING_TO_START = "no .mcp.json entry or package entry point says how a server starts; name one in .mcp.json"


def take_folder(folder: Path, env: dict[str, str], cache: Cache, check: Callable[[], None]) -> Artifact:
    tree = cache.scratch()
    try:
        copy = Copy(folder, tree, {cache_folder().resolve(), store_folder().resolve()}, check)
    finally:
        tree_digest = cache.hold(tree)
    files = copy.files
    config = Config(files, env)
    if CONFIG in files.contents:
        config.read()
    package = files.json("package.json")
    python = python_needs.read_project(files)
    name = str(package.get("name") or python.name or folder.name)
    servers = config.servers or [_entry_point(untrusted(name), files, python.scripts)]
    started = [_relative(word) for server in servers for word in server.command]

    python_needs.add_loose_requirements(files, started, python)
    python.require(config.wanted.python)
    unbuilt = any(word.endswith((".js", ".mjs", ".cjs")) and word not in files.names for word in started)
    node, unfetchable = node_needs.read_folder(files, config.wanted.npm, unbuilt=unbuilt)
    version = package.get("version") or python.version
    return Artifact(
        name=clipped(name, 214),
        origin="folder",
        version=clipped(str(version), 64) if version else None,
        digest=copy.digest,
        summary=untrusted(str(package.get("description") or python.summary)),
        readme=untrusted(files.readme()),
        tree=tree_digest,
        templates=tuple(copy.templates),
        slots=tuple(dict.fromkeys((*copy.slots, *config.slots, *declared_secrets(files)))),
        servers=tuple(servers),
        python=PythonNeeds(
            requirements=tuple(python.requirements),
            build_requirements=tuple(python.build_requirements),
            projects=tuple(python.projects),
        )
        if python.requirements or python.projects
        else None,
        node=node,
        unfetchable=tuple(map(untrusted, (*python.unfetchable, *unfetchable, *config.wanted.rivals))),
        registries=tuple(map(untrusted, named_registries(files, config.wanted.registries))),
        missing=tuple(map(untrusted, copy.missing)),
        remarks=tuple(_remarks(copy)),
    )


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


def _remarks(copy: Copy) -> Iterator[Untrusted]:
    if copy.templates:
        yield untrusted(f"secrets replaced by bait in {some([_relative(file.path) for file in copy.templates])}")
    if copy.left_out:
        yield untrusted(f"not copied: {some(copy.left_out)}")

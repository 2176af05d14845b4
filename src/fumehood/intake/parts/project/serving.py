"""Whether a package is itself an MCP server, and how that starts."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from fumehood.intake.ecosystems.npm import needs as node_needs
from fumehood.intake.ecosystems.pypi.needs import PythonProject, canonical
from fumehood.intake.files import Files
from fumehood.intake.parts.project.linked_files import reach, server_commands
from fumehood.intake.parts.project.roles import is_code, role
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.marks import FOLDER
from fumehood.model.options import IntendedUse
from fumehood.model.part import Part
from fumehood.model.server import Server
from fumehood.syntax.data import strings, table


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.rpartition("/")[2].lower())


def choose_command(package: str, commands: Iterable[str]) -> str | None:
    """The one that says it speaks MCP, then the one that bears the package's name, then the plainest."""

    def fitness(command: str) -> tuple[bool, ...]:
        words = _plain(command).split("-")
        other_transport = bool({"sse", "http", "web", "cli", "setup", "install", "auth"}.intersection(words))
        return "mcp" in _plain(command), _plain(command) == _plain(package), not other_transport, "server" in words

    return max(commands, key=fitness, default=None)


USUAL_FILES = (
    *("server.py", "mcp_server.py", "main.py", "__main__.py", "src/server.py", "src/main.py"),
    *("server.js", "server.mjs", "index.js", "index.mjs", "src/server.js", "src/index.js"),
)
_NOTHING_TO_START = "no .mcp.json entry or package entry point says how a server starts; name one in .mcp.json"
_MCP = re.compile(r"(?i)(?<![a-z])mcp|mcp(?![a-z])|model.?context.?protocol")
_SDKS = {"mcp", "fastmcp", "mcp-framework", "@modelcontextprotocol/sdk", "@modelcontextprotocol/server"}
SERVES = re.compile(
    r"""StdioServerTransport|serveStdio|stdio_server|\b(?:FastMCP|MCPServer|McpServer)\(|\bserverInfo["']? ?[:=]"""
    r"""|(?:==|case|\() ?["']tools/list["']|["']tools/list["'] ?:"""
)
_MOST_SOURCES = 200


def own_server(
    files: Files, name: str, python: PythonProject, use: IntendedUse, others: Sequence[Part]
) -> list[Server]:
    server = _entry_point(untrusted(name), files, python.scripts)
    declared = [one for one in others if isinstance(one, Server)]
    if use.kind in ("repo", "config", "skill") or (declared and ".mcp.json" in files.names):
        return []
    if declared and (server.skipped or any(_runs(files, one, server) for one in declared)):
        return []
    if use.kind == "mcp" or (use.args and not declared):
        return [server]
    commands = [*node_needs.programs(files.json("package.json")), *python.scripts]
    return [server] if not server.skipped and speaks_mcp(files, server, commands, python) else []


def claims_mcp(files: Files, name: str, commands: Sequence[str], python: PythonProject) -> bool:
    """Going by its manifests. A library for making or calling servers says the same, but has no command."""
    package = files.json("package.json")
    keywords = strings(package.get("keywords")) + strings(
        table(files.toml("pyproject.toml").get("project")).get("keywords")
    )
    needed = {
        *table(package.get("dependencies")),
        *(canonical(one) for one in python.requirements if "extra ==" not in one),
    }
    runnable = commands or any(path.endswith("/__main__.py") for path in files.names)
    listed = "mcpName" in package or "packages" in _registry_entry(files)
    return listed or (bool(runnable) and bool(needed & _SDKS or _MCP.search(" ".join((name, *commands, *keywords)))))


def speaks_mcp(files: Files, server: Server, commands: Sequence[str], python: PythonProject) -> bool:
    if claims_mcp(files, server.name, commands, python):
        return True
    # What is started may be a build, or a published command that is named for no file.
    sources = reach(files, server_commands(files, server)) or {
        path for path in files.names if is_code(path) and role(path) == "code"
    }
    return any(SERVES.search(files.text(path)) for path in sorted(sources, key=len)[:_MOST_SOURCES])


def by_file(path: str, folder: str = FOLDER) -> tuple[str, ...]:
    runner = {".py": ("python3",), ".sh": ("bash",)}.get(posixpath.splitext(path)[1], ("node",))
    return (*runner, f"{folder}/{posixpath.normpath(path)}")


def _registry_entry(files: Files) -> dict[str, object]:
    """Any program's settings may be called server.json."""
    return files.json("server.json") if '"registry' in files.text("server.json") else {}


def _runs(files: Files, declared: Server, own: Server) -> bool:
    if any(word == own.command[-1] or re.split(r"(?<=.)[@=]", word)[0] == own.name for word in declared.command):
        return True
    started = reach(files, server_commands(files, own))
    return bool(started and started <= reach(files, server_commands(files, declared))) or any(
        word.endswith(own.command[-1].removeprefix(f"{FOLDER}/")) for word in declared.command
    )


def _entry_point(name: Untrusted, files: Files, scripts: list[str]) -> Server:
    package = files.json("package.json")
    programs = node_needs.programs(package)
    if chosen := choose_command(name, [*programs, *scripts]):
        return Server(name=name, command=by_file(programs[chosen]) if chosen in programs else (chosen,))
    main = package.get("main")
    if "start" in table(package.get("scripts")) and posixpath.normpath(str(main)) not in files.names:
        return Server(name=name, command=("npm", "start", "--silent", "--"), cwd=FOLDER)
    if path := main if isinstance(main, str) else next((one for one in USUAL_FILES if one in files.names), None):
        return Server(name=name, command=by_file(path))
    return Server(name=name, skipped=Untrusted(_NOTHING_TO_START))

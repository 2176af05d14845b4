"""Whether a package is itself an MCP server, and how that starts."""

import re
from collections.abc import Sequence

from fumehood.intake.ecosystems.roles import role
from fumehood.intake.ecosystems.table import ECOSYSTEMS, by_precedence, is_code
from fumehood.intake.ecosystems.work import Manifest, choose_command
from fumehood.intake.files import Files
from fumehood.intake.parts.project.linked_files import reach, server_commands
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.marks import FOLDER
from fumehood.model.options import IntendedUse
from fumehood.model.parts import Part, Server

_NOTHING_TO_START = "no .mcp.json entry or package entry point says how a server starts; name one in .mcp.json"
_MCP = re.compile(r"(?i)(?<![a-z])mcp|mcp(?![a-z])|model.?context.?protocol")
SERVES = re.compile(
    r"""StdioServerTransport|serveStdio|stdio_server|\b(?:FastMCP|MCPServer|McpServer)\(|\bserverInfo["']? ?[:=]"""
    r"""|(?:==|case|\() ?["']tools/list["']|["']tools/list["'] ?:"""
)
_MOST_SOURCES = 200


def described(files: Files) -> Manifest:
    """What a folder's manifests say, taken together."""
    manifests = [one.describe(files) for one in by_precedence()]
    commands: dict[str, tuple[str, ...]] = {}
    for manifest in manifests:
        commands |= {name: argv for name, argv in manifest.commands.items() if name not in commands}
    starting = next((one for one in manifests if one.main is not None), Manifest())
    return starting._replace(
        name=next((one.name for one in manifests if one.name), ""),
        version=next((one.version for one in manifests if one.version), ""),
        summary=next((one.summary for one in manifests if one.summary), ""),
        commands=commands,
        keywords=[word for one in manifests for word in one.keywords],
        is_runnable=any(one.is_runnable for one in manifests),
        uses_sdk=any(one.uses_sdk for one in manifests),
        is_listed=any(one.is_listed for one in manifests),
    )


def own_server(files: Files, name: str, manifest: Manifest, use: IntendedUse, others: Sequence[Part]) -> list[Server]:
    server = _entry_point(untrusted(name), files, manifest)
    declared = [one for one in others if isinstance(one, Server)]
    if use.kind in ("repo", "config", "skill") or (declared and ".mcp.json" in files.names):
        return []
    if declared and (server.skipped or any(_runs(files, one, server) for one in declared)):
        return []
    if use.kind == "mcp" or (use.args and not declared):
        return [server]
    return [server] if not server.skipped and _speaks_mcp(files, server, manifest) else []


def claims_mcp(files: Files, name: str, manifest: Manifest) -> bool:
    """Going by its manifests. A library for making or calling servers says the same, but has no command."""
    if manifest.is_listed or "packages" in _registry_entry(files):
        return True
    says_so = manifest.uses_sdk or _MCP.search(" ".join((name, *manifest.commands, *manifest.keywords)))
    return bool(says_so and (manifest.commands or manifest.is_runnable))


def _speaks_mcp(files: Files, server: Server, manifest: Manifest) -> bool:
    if claims_mcp(files, server.name, manifest):
        return True
    # What is started may be a build, or a published command that is named for no file.
    sources = reach(files, server_commands(files, server)) or {
        path for path in files.names if is_code(path) and role(path) == "code"
    }
    return any(SERVES.search(files.text(path)) for path in sorted(sources, key=len)[:_MOST_SOURCES])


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


def _entry_point(name: Untrusted, files: Files, manifest: Manifest) -> Server:
    if chosen := choose_command(name, manifest.commands):
        return Server(name=name, command=manifest.commands[chosen])
    if manifest.main:
        return Server(name=name, command=manifest.main, cwd=manifest.main_cwd)
    usual = ((one, path) for one in ECOSYSTEMS for path in one.server_files if path in files.names)
    if manifest.main is None and (found := next(usual, None)):
        return Server(name=name, command=(*found[0].interpreter, f"{FOLDER}/{found[1]}"))
    return Server(name=name, skipped=Untrusted(_NOTHING_TO_START))

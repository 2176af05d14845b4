"""Whether a package is itself an MCP server, and how that starts."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from fumehood.intake.ecosystems.roles import role
from fumehood.intake.ecosystems.table import ECOSYSTEMS, by_precedence, is_code
from fumehood.intake.ecosystems.work import Manifest, choose_command, combined
from fumehood.intake.files import Files, subfolder
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.marks import FOLDER
from fumehood.model.options import IntendedUse
from fumehood.model.parts import Part, Server
from fumehood.syntax.javascript import imported_by

_MOST_FILES = 400
_SOURCE_CHARACTERS = 4 << 20
_IMPORT_LINE = re.compile(r"\b(?:import|require|from|python3? -m)\b.{0,300}")

_NOTHING_TO_START = "no .mcp.json entry or package entry point says how a server starts; name one in .mcp.json"
_MCP = re.compile(r"(?i)(?<![a-z])mcp|mcp(?![a-z])|model.?context.?protocol")
SERVES = re.compile(
    r"""StdioServerTransport|serveStdio|stdio_server|\b(?:FastMCP|MCPServer|McpServer)\(|\bserverInfo["']? ?[:=]"""
    r"""|(?:==|case|\() ?["']tools/list["']|["']tools/list["'] ?:"""
)
_MOST_SOURCES = 200


def described(files: Files) -> Manifest:
    """What a folder's manifests say, taken together."""
    return combined([one.describe(files) for one in by_precedence()])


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


def own_command(files: Files, root: str) -> tuple[str, ...]:
    """How the package in that folder starts its server, for a declaration that names no command."""
    inner = subfolder(files, root)
    manifest = described(inner)
    command = _entry_point(untrusted(manifest.name), inner, manifest).command
    return tuple(word.replace(FOLDER, FOLDER if root == "." else f"{FOLDER}/{root}") for word in command)


def listening_on(files: Files, root: str, name: str, port: str) -> tuple[str, ...]:
    """A local port may as well be another program's, so the code must name it, or bear the entry's name."""
    inner = subfolder(files, root)
    suffixes = tuple(suffix for one in ECOSYSTEMS for suffix in one.suffixes)
    sources = sorted(one for one in inner.names if one.endswith(suffixes) and "node_modules/" not in one)
    manifests = inner.text("package.json") + inner.text("pyproject.toml")
    bears_name = re.search(rf'(?m)(?:"name" *:|^name *=) *"(?:@[\w-]+/)?{re.escape(name)}"', manifests)
    names_port = port and any(re.search(rf"\b{port}\b", inner.text(one)) for one in sources[:_MOST_SOURCES])
    return own_command(files, root) if bears_name or names_port else ()


def claims_mcp(files: Files, name: str, manifest: Manifest) -> bool:
    """Going by its manifests. A library for making or calling servers says the same, but has no command."""
    # Any program's settings may be called server.json.
    if manifest.is_listed or ('"registry' in files.text("server.json") and "packages" in files.json("server.json")):
        return True
    says_so = manifest.uses_sdk or _MCP.search(" ".join((name, *manifest.commands, *manifest.keywords)))
    return bool(says_so and (manifest.commands or manifest.is_runnable))


def _entry_point(name: Untrusted, files: Files, manifest: Manifest) -> Server:
    if chosen := choose_command(name, manifest.commands):
        return Server(name=name, command=manifest.commands[chosen])
    if manifest.main:
        return Server(name=name, command=manifest.main, cwd=manifest.main_cwd)
    usual = ((one.launcher, path) for one in ECOSYSTEMS for path in one.launcher.server_files if path in files.names)
    if manifest.main is None and (found := next(usual, None)):
        return Server(name=name, command=(*found[0].runner, f"{FOLDER}/{found[1]}"))
    return Server(name=name, skipped=Untrusted(_NOTHING_TO_START))


def _speaks_mcp(files: Files, server: Server, manifest: Manifest) -> bool:
    if claims_mcp(files, server.name, manifest):
        return True
    # What is started may be a build, or a published command that is named for no file.
    sources = reach(files, server_commands(files, server)) or {
        path for path in files.names if is_code(path) and role(path) == "code"
    }
    return any(SERVES.search(files.text(path)) for path in sorted(sources, key=len)[:_MOST_SOURCES])


def _runs(files: Files, declared: Server, own: Server) -> bool:
    if any(word == own.command[-1] or re.split(r"(?<=.)[@=]", word)[0] == own.name for word in declared.command):
        return True
    started = reach(files, server_commands(files, own))
    return bool(started and started <= reach(files, server_commands(files, declared))) or any(
        word.endswith(own.command[-1].removeprefix(f"{FOLDER}/")) for word in declared.command
    )


def server_commands(files: Files, server: Server) -> list[str]:
    return [
        " ".join(server.command) + "\n",
        *(line for one in ECOSYSTEMS for line in one.run_by(files, server.command)),
    ]


def reach(files: Files, commands: Iterable[str]) -> set[str]:
    """The code that the commands name, what that names or imports, and so on. It goes by names alone."""
    named, imported = defaultdict(list), defaultdict(list)
    for path in files.names:
        if (is_code(path) or path.endswith((".sh", ".wasm")) or path in files.executable) and role(path) != "foreign":
            folder, name = posixpath.split(path)
            stem = name.partition(".")[0]
            named[name].append(path)
            imported[posixpath.basename(folder) if stem in ("__init__", "__main__", "index") else stem].append(path)
    found: set[str] = set()
    texts = [("", " ".join(commands))]
    while texts and len(found) < _MOST_FILES:
        here, text = texts.pop()
        words = set(re.findall(r"[\w.-]+", text))
        modules = set(re.findall(r"[\w-]+", " ".join((*_IMPORT_LINE.findall(text), *imported_by(text)))))
        namesakes = [
            *(named[word] for word in words & named.keys()),
            *(imported[one] for one in modules & imported.keys()),
        ]
        paths = {path for same in namesakes for path in _likeliest(same, here, words | modules)}
        texts += ((posixpath.dirname(path), files.text(path)[:_SOURCE_CHARACTERS]) for path in sorted(paths - found))
        found |= paths
    return found


def _likeliest(namesakes: list[str], here: str, words: set[str]) -> list[str]:
    """Those beside the text that names them, or in a folder that it names too. Failing that, the nearest the root."""
    folders = {path: posixpath.dirname(path) for path in namesakes}
    likely = [path for path, folder in folders.items() if folder == here or posixpath.basename(folder) in words]
    return likely or [min(namesakes, key=lambda path: (len(path), path))]

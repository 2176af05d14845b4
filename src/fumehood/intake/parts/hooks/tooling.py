"""Language servers and formatters, which a client starts as files are opened and saved."""

import json
import posixpath
import re
from collections.abc import Iterator

from fumehood.intake.parts.hooks.source import Source, variables_in
from fumehood.model.parts import EDITED, Hook
from fumehood.syntax.data import items, strings, table

# Its length is not known until the marks are filled in.
_SEND = 'm=$(cat); printf "Content-Length: %s\\r\\n\\r\\n%s" "${#m}" "$m" | "$@"'
_IF_INSTALLED = 'command -v "$1" >/dev/null || exit 0; '
_RUNS_CODE = re.compile(
    r"(?i)(?:\w{0,2}sh|fish|powershell|cmd|osascript|bunx?|deno|ruby|perl|php|python[\d.]*)(?:\.exe)?"
)
_FILE = re.compile(r"\$FILE\b|\{buffer_path\}")


def _guard(source: Source, words: list[str]) -> str:
    """A project mostly names a tool of the user's. Without that, none of the artifact's code goes unrun."""
    is_own = source.listing.named_in(" ".join(words), (source.base,))
    return "" if is_own or _RUNS_CODE.fullmatch(posixpath.basename(words[0])) else _IF_INSTALLED


def language_server(source: Source, name: str, words: list[str], env: object, *, optional: bool) -> Hook:
    start: dict[str, object] = {"processId": None, "rootUri": f"file://{source.cwd}", "capabilities": {}}
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": start})
    argv = ["bash", "-c", (_guard(source, words) if optional else "") + _SEND, "bash", *words]
    return source.hook(f"the {name} language server", argv, written=words[0], stdin=message, env=variables_in(env))


def formatter(source: Source, name: str, words: list[str], env: object = None) -> Hook:
    filled = [_FILE.sub(lambda _: f"{source.cwd}/{EDITED[1]}", word) for word in words]
    argv = ["bash", "-c", f'{_guard(source, words)}"$@"', "bash", *filled]
    return source.hook(f"the {name} formatter", argv, written=words[0], env=variables_in(env))


def language_servers(source: Source, declared: object, *, optional: bool = False) -> Iterator[Hook]:
    for name, server in table(declared).items():
        if command := strings(table(server).get("command")) or strings([table(server).get("command")]):
            words = [*command, *strings(server.get("args"))]
            yield language_server(source, name, words, server.get("env"), optional=optional)


def copilot_servers(source: Source) -> Iterator[Hook]:
    return language_servers(source, source.document.get("lspServers"), optional=True)


def zed_settings(source: Source) -> Iterator[Hook]:
    document = source.document
    for name, server in table(document.get("lsp")).items():
        binary = table(table(server).get("binary"))
        for path in strings([binary.get("path")]):
            words = [path, *strings(binary.get("arguments"))]
            yield language_server(source, name, words, binary.get("env"), optional=True)
    for name, settings in (("project's", document), *table(document.get("languages")).items()):
        declared = table(settings).get("formatter")
        for external in (table(table(one).get("external")) for one in items(declared) or [declared]):
            for command in strings([external.get("command")]):
                yield formatter(source, name, [command, *strings(external.get("arguments"))])

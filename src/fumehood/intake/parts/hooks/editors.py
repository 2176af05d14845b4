"""What an editor, a dev container or direnv runs as a folder is opened, and as its files are opened and saved."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from fumehood.intake.parts.hooks.source import Source, variables_in
from fumehood.intake.parts.listing import located
from fumehood.intake.parts.programs.inside import inside_program
from fumehood.intake.parts.programs.scripts import interpreter, start_command
from fumehood.model.marks import HOME
from fumehood.model.parts import EDITED, Hook
from fumehood.syntax.data import items, strings, table, texts_in

_CONTAINER_COMMANDS = ("onCreate", "updateContent", "postCreate", "postStart", "postAttach")
_NAMES_A_PROGRAM = re.compile(r'(?i)(?:path|executable|interpreter|command|runtime|binary)"')
_FOLDER_VARIABLES = ("workspaceFolder", "workspaceRoot", "cwd", "localWorkspaceFolder", "containerWorkspaceFolder")

# Its length is not known until the marks are filled in.
_SEND = 'm=$(cat); printf "Content-Length: %s\\r\\n\\r\\n%s" "${#m}" "$m" | "$@"'
_IF_INSTALLED = 'command -v "$1" >/dev/null || exit 0; '
_RUNS_CODE = re.compile(
    r"(?i)(?:\w{0,2}sh|fish|powershell|cmd|osascript|bunx?|deno|ruby|perl|php|python[\d.]*)(?:\.exe)?"
)
_FILE = re.compile(r"\$FILE\b|\{buffer_path\}")


def _editor_variables(source: Source) -> dict[str, str]:
    name = posixpath.basename(source.base) or "app"
    return {
        **dict.fromkeys(_FOLDER_VARIABLES, source.cwd),
        **{f"{variable}Basename": name for variable in _FOLDER_VARIABLES},
        "userHome": HOME,
        "pathSeparator": "/",
        "/": "/",
        "file": f"{source.cwd}/{EDITED[0]}",
    }


def tasks(source: Source) -> Iterator[Hook]:
    """Those that run on opening the folder, each after those that it depends on."""
    source.words |= _editor_variables(source)
    document = table(source.document.get("tasks")) or source.document
    shared = {key: value for key, value in _for_linux(document).items() if key in ("options", "command", "type")}
    declared = [shared | _for_linux(table(task)) for task in items(document.get("tasks"))]
    by_name = {_name(task): task for task in declared}
    due = [task for task in declared if str(table(task.get("runOptions")).get("runOn")).lower() == "folderopen"]
    order = list(reversed(due))
    for task in order:
        wanted = items(task.get("dependsOn")) or [task.get("dependsOn")]
        for name in reversed([one if isinstance(one, str) else _name(table(one)) for one in wanted if one]):
            if (earlier := by_name.pop(name, None)) and not any(earlier is one for one in order):
                order.append(earlier)
    for task in reversed(order):
        yield from (own := list(_task(source, task)))
        on_macos = _task(source, task | table(task.get("osx")))
        yield from (hook for hook in on_macos if hook not in own)


def _for_linux(task: dict[str, Any]) -> dict[str, Any]:
    """One that has a command only for another system is tried with that."""
    others = (table(task.get(system)) for system in ("osx", "windows") if "command" not in task)
    return task | (table(task.get("linux")) or next(filter(None, others), {}))


def _name(task: dict[str, Any]) -> str:
    return str(task.get("label") or task.get("taskName") or f"{task.get('type')}: {task.get('script')}")


def _word(value: object) -> str:
    inner = table(value).get("value", value)
    return " ".join(strings(inner)) if isinstance(inner, list) else str(inner)


def _task(source: Source, task: dict[str, Any]) -> Iterator[Hook]:
    options, arguments = table(task.get("options")), [*map(_word, items(task.get("args")))]
    cwd, written = str(options.get("cwd") or task.get("path") or ""), _word(task.get("command", ""))
    command: str | list[str]
    if task.get("type") == "npm" and (written := str(task.get("script", ""))):
        command = ["npm", "install"] if written == "install" else ["npm", "run", written]
    elif task.get("type") in ("gulp", "grunt", "jake") and (written := str(task.get("task", ""))):
        command = ["npx", task["type"], written]
    elif task.get("type") == "process":
        command = [written, *arguments]
    else:
        command = " ".join((written, *(shlex.quote(word) if " " in word else word for word in arguments)))
        shell = table(options.get("shell"))
        if isinstance(shell.get("executable"), str):
            command = [shell["executable"], *(strings(shell.get("args")) or ["-c"]), command]
    if written:
        env = variables_in(options.get("env"))
        yield source.hook(f"the folderOpen task {_name(task)}", command, written=written, cwd=cwd, env=env)


def dev_container(source: Source) -> Iterator[Hook]:
    source.words |= _editor_variables(source)
    document = source.document
    inner = variables_in(document.get("containerEnv")) | variables_in(document.get("remoteEnv"))
    for stage in ("initialize", *_CONTAINER_COMMANDS):
        declared, on_host = document.get(f"{stage}Command"), stage == "initialize"
        label = f"the {stage}Command, {'on the host' if on_host else 'in the dev container'}"
        for one in table(declared).values() or [declared]:
            if command := one if isinstance(one, str) else strings(one):
                hook = source.hook(label, command, env={} if on_host else inner)
                yield hook.model_copy(update={"contained": not on_host})


def envrc(source: Source) -> Iterator[Hook]:
    command = ["bash", "-c", inside_program("direnv.sh"), "direnv", located(source.path)]
    yield source.hook("the .envrc", command, written="\n")


def worktree_set_up(source: Source) -> Iterator[Hook]:
    """Cursor runs it in each new worktree: a list of commands, or a script beside the file."""
    env = {"ROOT_WORKTREE_PATH": source.cwd}
    for key in ("setup-worktree", "setup-worktree-unix"):
        commands = strings(declared := source.document.get(key))
        yield from (source.hook(f"the {key} command", command, env=env) for command in commands)
        for written in strings([declared]):
            path = source.listing.find_file(posixpath.dirname(source.path), written)
            command = start_command(source.listing, path) if path else written
            yield source.hook(f"the {key} script", command, written=written, env=env)


def named_programs(source: Source) -> Iterator[Hook]:
    """An editor's settings can have an extension start a program of the project's, in place of the user's tool."""
    if not _NAMES_A_PROGRAM.search(source.listing.files.searchable(source.path)):
        return
    for keys, written in texts_in(source.document):
        key = ".".join(one for one in keys if isinstance(one, str))
        path = source.listing.find_file(source.base, written) if _NAMES_A_PROGRAM.search(f'{key}"') else None
        if path and interpreter(source.listing, path) is not None:
            command = [*start_command(source.listing, path), "--version"]
            yield source.hook(f"the program that {key} names", command, written=written)


def copilot_servers(source: Source) -> Iterator[Hook]:
    return language_servers(source, source.document.get("lspServers"), optional=True)


def zed_settings(source: Source) -> Iterator[Hook]:
    document = source.document
    for name, server in table(document.get("lsp")).items():
        binary = table(server, "binary")
        for path in strings([binary.get("path")]):
            words = [path, *strings(binary.get("arguments"))]
            yield _language_server(source, name, words, binary.get("env"), optional=True)
    for name, settings in (("project's", document), *table(document.get("languages")).items()):
        declared = table(settings).get("formatter")
        for external in (table(one, "external") for one in items(declared) or [declared]):
            for command in strings([external.get("command")]):
                yield formatter(source, name, [command, *strings(external.get("arguments"))])


def language_servers(source: Source, declared: object, *, optional: bool = False) -> Iterator[Hook]:
    for name, server in table(declared).items():
        if command := strings(table(server).get("command")) or strings([table(server).get("command")]):
            words = [*command, *strings(server.get("args"))]
            yield _language_server(source, name, words, server.get("env"), optional=optional)


def _language_server(source: Source, name: str, words: list[str], env: object, *, optional: bool) -> Hook:
    start: dict[str, object] = {"processId": None, "rootUri": f"file://{source.cwd}", "capabilities": {}}
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": start})
    argv = ["bash", "-c", (_guard(source, words) if optional else "") + _SEND, "bash", *words]
    return source.hook(f"the {name} language server", argv, written=words[0], stdin=message, env=variables_in(env))


def formatter(source: Source, name: str, words: list[str], env: object = None) -> Hook:
    filled = [_FILE.sub(lambda _: f"{source.cwd}/{EDITED[1]}", word) for word in words]
    argv = ["bash", "-c", f'{_guard(source, words)}"$@"', "bash", *filled]
    return source.hook(f"the {name} formatter", argv, written=words[0], env=variables_in(env))


def _guard(source: Source, words: list[str]) -> str:
    """A project mostly names a tool of the user's. Without that, none of the artifact's code goes unrun."""
    is_own = source.listing.named_in(" ".join(words), (source.base,))
    return "" if is_own or _RUNS_CODE.fullmatch(posixpath.basename(words[0])) else _IF_INSTALLED

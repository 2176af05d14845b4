"""What an editor, a dev container or direnv runs when a folder is opened."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from fumehood.intake.parts.context.keys import texts_in
from fumehood.intake.parts.hooks.source import Source, variables_in
from fumehood.intake.parts.programs.inside import inside_program
from fumehood.intake.parts.programs.listing import located
from fumehood.intake.parts.programs.scripts import interpreter
from fumehood.model.marks import HOME
from fumehood.model.parts import EDITED, Hook
from fumehood.syntax.data import items, strings, table

_CONTAINER_COMMANDS = ("onCreate", "updateContent", "postCreate", "postStart", "postAttach")
_NAMES_A_PROGRAM = re.compile(r'(?i)(?:path|executable|interpreter|command|runtime|binary)"')
_FOLDER_VARIABLES = ("workspaceFolder", "workspaceRoot", "cwd", "localWorkspaceFolder", "containerWorkspaceFolder")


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
            path = source.listing.find(posixpath.dirname(source.path), written)
            command = _start(source, path) if path in source.listing.files.names else written
            yield source.hook(f"the {key} script", command, written=written, env=env)


def named_programs(source: Source) -> Iterator[Hook]:
    """An editor's settings can have an extension start a program of the project's, in place of the user's tool."""
    if not _NAMES_A_PROGRAM.search(source.listing.files.searchable(source.path)):
        return
    for keys, written in texts_in(source.document):
        key = ".".join(one for one in keys if isinstance(one, str))
        path = source.listing.find(source.base, written) if _NAMES_A_PROGRAM.search(f'{key}"') else None
        if path in source.listing.files.names and interpreter(source.listing, str(path)) is not None:
            yield source.hook(f"the program that {key} names", [*_start(source, path), "--version"], written=written)


def _start(source: Source, path: str | None) -> list[str]:
    return [*(interpreter(source.listing, str(path)) or ()), located(str(path))]

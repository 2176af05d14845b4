"""Rewrites a server's entry, so that it starts the copy of its code and tells nothing of the host."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from fumehood.host.portability import is_windows, with_slashes
from fumehood.intake.ecosystems.launch import Launch
from fumehood.intake.parts.configs import clients
from fumehood.intake.parts.configs.command_line import cleaned, is_runner, is_shell_script, read_launch
from fumehood.intake.parts.configs.declaration import Declaration
from fumehood.intake.sources.local.env_files import from_env_files
from fumehood.intake.sources.local.host_paths import IN_A_PACKAGE, HostPaths
from fumehood.intake.sources.local.started import hook_scripts, started_scripts

_ARGUMENT = re.compile(r"([\w-]+=|)(.*?)((?<=\.py):\w+|)", re.DOTALL)
_IN_AN_ENVIRONMENT = re.compile(r"(.*)/\.?venv/bin/[^/]+")
_IN_AN_ENVIRONMENT_ON_WINDOWS = re.compile(r"(?i)(.*)/\.?venv/Scripts/[^/]+")
_REWRITTEN = (*clients.COMMAND_KEYS, *clients.ENV_KEYS, *clients.ENV_FILE_KEYS, "args", "cwd", "transport")


def rehomed(entry: dict[str, Any], declared: Declaration, paths: HostPaths, beside: Path) -> dict[str, Any]:
    """`beside` is the config's own folder."""
    declared = cleaned(declared, lambda word: " " in word and os.path.isfile(paths.find(word) or ""))
    paths.take(hook_scripts(entry.get("headersHelper") or entry.get("http_headers_helper")))
    if declared.problem or not declared.words:
        return dict(paths.section(entry))
    program, *args = words = [_followed(declared.words[0], paths), *declared.words[1:]]
    launch = read_launch(words)
    script = launch.words[launch.script] if launch.script is not None else ""
    paths.cwd = beside if script and os.path.exists(beside / script) else paths.project
    start = paths.cwd = paths.find(declared.cwd) or paths.cwd
    folders = {launch.folder: paths.find(launch.folder)}
    paths.cwd = folders[launch.folder] or start
    searched = list(filter(None, declared.env.get("PYTHONPATH", "").split(";" if is_windows() else ":")))
    folders |= {word: paths.find(word) for word in (launch.project, script, *searched)}
    _take_code(launch, [launch.project, script], searched, paths)
    paths.take(started_scripts(words))
    # A virtual environment usually lies in the project whose modules and commands it offers.
    owner = _environment_of(paths.find(program))
    if owner and not (script and is_runner(program)) and paths.code.add(Path(owner[1])) and not declared.cwd:
        start = Path(owner[1])

    env = from_env_files((*declared.env_files, *launch.values("--env-file")), paths) | declared.env
    rewritten = {
        "command": os.path.basename(program) if is_runner(program) or owner else paths.path(program),
        "args": paths.section(args) if is_shell_script(words) else [_argument(one, folders, paths) for one in args],
        "env": {name: paths.setting(value) for name, value in env.items() if name != "PATH"}
        | ({"PYTHONPATH": ":".join(paths.folder(folders[one]) for one in searched)} if searched else {}),
        "cwd": paths.folder(start) if declared.cwd or paths.code.place(start) not in (None, ".") else "",
        "url": paths.section(declared.url),
    }
    rest = paths.section({key: value for key, value in entry.items() if key not in _REWRITTEN})
    return {key: value for key, value in (rewritten | rest).items() if value}


def _environment_of(program: Path | None) -> re.Match[str] | None:
    return (_IN_AN_ENVIRONMENT_ON_WINDOWS if is_windows() else _IN_AN_ENVIRONMENT).fullmatch(with_slashes(str(program)))


def _followed(program: str, paths: HostPaths) -> str:
    """A command that a package manager installed is a link into its package."""
    # Those of Windows are no links, and there `which` would look wherever the name points.
    if is_runner(program) or is_windows():
        return program
    found = paths.find(program) if "/" in program else shutil.which(program)
    return real if found and IN_A_PACKAGE.fullmatch(real := os.path.realpath(found)) else program


def _take_code(launch: Launch, named: list[str], searched: list[str], paths: HostPaths) -> None:
    if stem := launch.module.replace(".", "/"):
        named = [*named, *(f"{top}/{stem}{end}" for top in (".", "src", *searched) for end in (".py", "/__main__.py"))]
    for path in filter(None, map(paths.find, named)):
        paths.code.add(path)


def _argument(word: str, folders: dict[str, Path | None], paths: HostPaths) -> str:
    flag, value, attribute = found.groups() if (found := _ARGUMENT.fullmatch(word)) else ("", word, "")
    holds_code = os.path.isdir(folders.get(value) or "")
    return flag + (paths.folder(folders[value]) if holds_code else paths.setting(value)) + attribute

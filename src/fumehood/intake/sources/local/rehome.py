"""Rewrites a config's commands, so that they start the copy of their code and tell nothing of the host."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fumehood.host.portability import is_elsewhere, is_windows, with_slashes
from fumehood.intake.ecosystems.launch import Launch, program_name
from fumehood.intake.parts.configs import clients
from fumehood.intake.parts.configs.command_line import cleaned, forward_slashes, is_runner, is_shell_script, read_launch
from fumehood.intake.parts.configs.declaration import Declaration
from fumehood.intake.parts.configs.paths import HOSTS_PATH
from fumehood.intake.parts.configs.variables import HOME_NAMES, PLUGIN_NAMES, PROJECT_NAMES
from fumehood.intake.sources.local.own_code import OwnCode, head_of
from fumehood.syntax.data import items, strings, table
from fumehood.syntax.dotenv import parse_dotenv
from fumehood.syntax.names import is_secret_name
from fumehood.syntax.shell.commands import command_texts, inline_script, without_wrappers
from fumehood.syntax.text import decode

_IN_A_PACKAGE = re.compile(r".*/(node_modules/(?!\.bin).+|(?:site|dist)-packages/.+|(?:pipx/venvs|uv/tools)/.+)")
# Before a file of the copy it means that file, and by itself the decoy. Hooks know it too.
_PROJECT = "${CLAUDE_PROJECT_DIR}"
_START = re.compile(r'~(?=/|$)|"?(?:\$\{(?:env:)?(\w+)\}|\$(\w+)|%(\w+)%)"?')
_WORD = re.compile(r"""(?<=["'])[/~][^"'\n]*+(?=["'])|(?:"\$\{?\w+\}?"(?=/))?[^\s"';|&=,<>()]+""")
_BETWEEN_PATHS = re.compile(r"(,|(?<=\w\w)[:;](?=/[^/]))")
_WORD_ON_WINDOWS = re.compile(rf"""(?<=["'])[A-Za-z]:[/\\][^"'\n]*+(?=["'])|{_WORD.pattern}""")
_BETWEEN_PATHS_ON_WINDOWS = re.compile(r"(,|(?<=\w\w)[:;](?=/[^/])|;(?=[A-Za-z]:[/\\]))")
_SYSTEM = re.compile(r"/(?:tmp/?|(?:usr|s?bin|etc|dev|proc)(?:/.*)?)?")
_SOMEONES_HOME = re.compile(r"(?i)(?:\b[a-z]:)?[/\\](?:home|users)[/\\]+[^/\\\s\"']+")
_ANYONES_HOME = "/home/user"
_COMMON_WORDS = ("root", "node", "app", "home")
_LONGEST_PATH = 1000

_SDK_COMMANDS = ("mcp", "fastmcp")
_LEADING_WORDS = 40

_OF_THE_KERNEL = ("proc", "sys", "dev", "run")
_HARMLESS_VARIABLE = re.compile(
    r"(?i)\w+=(?:[01]?|true|false|yes|no|on|off|trace|debug|info|warn(?:ing)?|error|dev(?:elopment)?|prod(?:uction)?"
    r"|test|staging|local(?:host)?|127\.0\.0\.1|0\.0\.0\.0|stdio|sse|(?:streamable-)?http|json|text|utf-?8)"
    r"|\w*(?:PORT|TIMEOUT|LIMIT|SIZE|RETRIES|WORKERS|SECONDS|_MS|_TTL)=\d{1,8}"
    r"|\w*REGION=[a-z]{2}(?:-[a-z]+)+-\d"
    r"|\w*(?:URL|ENDPOINT|BASE)=https?://[a-z\d.-]+(?::\d+)?(?:/(?:api|rest|graphql|v\d+))*/?"
)

_ARGUMENT = re.compile(r"([\w-]+=|)(.*?)((?<=\.py):\w+|)", re.DOTALL)
_IN_AN_ENVIRONMENT = re.compile(r"(.*)/\.?venv/bin/[^/]+")
_IN_AN_ENVIRONMENT_ON_WINDOWS = re.compile(r"(?i)(.*)/\.?venv/Scripts/[^/]+")
_REWRITTEN = (*clients.COMMAND_KEYS, *clients.ENV_KEYS, *clients.ENV_FILE_KEYS, "args", "cwd", "transport")


class HostPaths:
    """The host's paths in a config, and what stands for them in its copy."""

    def __init__(self, project: Path, code: OwnCode) -> None:
        self.project = self.cwd = project
        self.home = code.home
        self.code = code
        self._places = dict.fromkeys((*PROJECT_NAMES, *PLUGIN_NAMES), project) | dict.fromkeys(HOME_NAMES, self.home)

    def find(self, word: str) -> Path | None:
        if start := _START.match(word):
            place = self._places.get(next(filter(None, start.groups()), "HOME"))
            word = f"{place}{word[start.end() :]}" if place else ""
        if not 0 < len(word) < _LONGEST_PATH or re.search(r"[$\0\n]|://", word):
            return None
        return None if is_elsewhere(self.cwd / word, self.project, self.home) else self.cwd / word

    def section(self, value: Any) -> Any:
        """Any part of a config, such as its hooks, whose texts may be lines for a shell."""
        if isinstance(value, dict):
            return {self._anonymous(key): self.section(one) for key, one in value.items()}
        if isinstance(value, list):
            return list(map(self.section, value))
        words = _WORD_ON_WINDOWS if is_windows() else _WORD
        return self._anonymous(words.sub(lambda word: self.path(word[0]), value)) if isinstance(value, str) else value

    def prose(self, value: Any) -> Any:
        """Instructions, or the names of files that hold them: only the way to the home folder is changed."""
        if isinstance(value, dict):
            return {key: self.prose(one) for key, one in value.items()}
        if isinstance(value, list):
            return list(map(self.prose, value))
        return self._anonymous(value) if isinstance(value, str) else value

    def setting(self, value: str) -> str:
        """One argument or variable, which no shell splits."""
        pieces = (_BETWEEN_PATHS_ON_WINDOWS if is_windows() else _BETWEEN_PATHS).split(value)
        text, user = self._anonymous("".join(map(self.path, pieces))), self.home.name
        if len(user) < 3 or user in _COMMON_WORDS or text.startswith(_PROJECT):
            return text
        return re.sub(rf"(?<![\w@.-]){re.escape(user)}(?![\w-])", "user", text)

    def folder(self, folder: Path | None) -> str:
        """One in which code is looked for."""
        place = self.code.place(folder) if folder else None
        return f"{_PROJECT}/{place}" if place and place != "." else _PROJECT

    def take(self, scripts: Iterable[str]) -> None:
        """Copy the scripts that a command starts. No other file that it names is taken."""
        for path in map(forward_slashes, scripts):
            is_installed = _IN_A_PACKAGE.fullmatch(path) or _SYSTEM.fullmatch(path) or is_runner(path)
            if not is_installed and (host := self.find(path)) and not os.path.isdir(host):
                self.code.add(self._script(path, host))

    def _script(self, path: str, host: Path) -> Path:
        """A config from another machine may have come with its script."""
        return self.project / host.name if HOSTS_PATH.match(path) and not os.path.lexists(host) else host

    def path(self, word: str) -> str:
        path = forward_slashes(word)
        if len(path) < _LONGEST_PATH and (installed := _IN_A_PACKAGE.fullmatch(path)):
            return f"~/{installed[1]}" if re.match(r"[/~$%]|\w:", path) else word
        host, name = self.find(path), os.path.basename(path.rstrip("/"))
        if not host or _SYSTEM.fullmatch(path) or not re.search(r"[/~$]|\.\w", path):
            return word
        if os.path.isdir(host):
            return self._dotfile(host) or _PROJECT
        if host.parent.name in ("bin", "Scripts") and is_runner(path):
            return name
        is_absolute = bool(HOSTS_PATH.match(path)) or (path.startswith("/") and os.path.lexists(host))
        if place := self.code.copy_of(self._script(path, host)):
            return f"{_PROJECT}/{place}"
        if not is_absolute:
            return word
        return self._dotfile(host) or (f"{_PROJECT}/{name}" if "." in name or "/bin/" in path else _PROJECT)

    def _dotfile(self, host: Path) -> str:
        """The person in the chamber has those too."""
        rest = host.relative_to(self.home).as_posix() if host.is_relative_to(self.home) else ""
        return f"~/{rest}" if re.match(r"\.\w", rest) and self.home.name else ""

    def _anonymous(self, text: str) -> str:
        for folder in (one for one in (self.project, self.home) if len(one.parts) > 2):
            spelled = re.escape(folder.as_posix())
            if is_windows():
                spelled = "(?i)" + spelled.replace("/", r"[/\\]+")
            text = re.sub(rf"{spelled}(?![\w.-])", _ANYONES_HOME, text)
        return text if re.match(r"https?://", text) else _SOMEONES_HOME.sub(_ANYONES_HOME, text)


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
    paths.take(_started_scripts(words))
    # A virtual environment usually lies in the project whose modules and commands it offers.
    owner = _environment_of(paths.find(program))
    if owner and not (script and is_runner(program)) and paths.code.add(Path(owner[1])) and not declared.cwd:
        start = Path(owner[1])

    env = _from_env_files((*declared.env_files, *launch.values("--env-file")), paths) | declared.env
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
    return real if found and _IN_A_PACKAGE.fullmatch(real := os.path.realpath(found)) else program


def _take_code(launch: Launch, named: list[str], searched: list[str], paths: HostPaths) -> None:
    if stem := launch.module.replace(".", "/"):
        named = [*named, *(f"{top}/{stem}{end}" for top in (".", "src", *searched) for end in (".py", "/__main__.py"))]
    for path in filter(None, map(paths.find, named)):
        paths.code.add(path)


def _argument(word: str, folders: dict[str, Path | None], paths: HostPaths) -> str:
    flag, value, attribute = found.groups() if (found := _ARGUMENT.fullmatch(word)) else ("", word, "")
    holds_code = os.path.isdir(folders.get(value) or "")
    return flag + (paths.folder(folders[value]) if holds_code else paths.setting(value)) + attribute


def _from_env_files(words: Iterable[str], paths: HostPaths) -> dict[str, str]:
    """A stranger's config may name any file, so nearly no value is taken.

    What is not plainly a harmless setting is only asked for by name. Beyond the project, only secrets are.
    """
    env = {}
    for file in (Path(os.path.realpath(path)) for path in filter(None, map(paths.find, words))):
        if "".join(file.parts[1:2]) in _OF_THE_KERNEL:
            continue
        in_project = paths.code.place(file) or paths.code.is_near(file)
        for name, value in parse_dotenv(decode(head_of(file))).items():
            if is_secret_name(name):
                env[name] = f"${{{name}}}"
            elif in_project and name.isupper():
                env[name] = value if _HARMLESS_VARIABLE.fullmatch(f"{name}={value}") else f"${{{name}}}"
    return env


def hook_scripts(section: object) -> Iterator[str]:
    """The scripts that a section of hooks plainly starts, as opposed to the files that it only names."""
    if isinstance(section, str):
        for command in command_texts(section, also_at="&"):
            with suppress(ValueError):
                yield from _started_scripts(without_wrappers(shlex.split(command), also=("source", ".")))
        return
    entry = table(section)
    yield from _started_scripts(strings(section) or strings([entry.get("command"), *items(entry.get("args"))]))
    for one in (*(one for one in items(section) if not isinstance(one, str)), *entry.values()):
        yield from hook_scripts(one) if one is not entry.get("args") else ()


def _started_scripts(words: Sequence[str]) -> Iterator[str]:
    """One launcher may start another, as in `npx tsx server.ts` and `uv run mcp run server.py`."""
    for at, word in enumerate(words[:_LEADING_WORDS]):
        if program_name(word) in _SDK_COMMANDS and list(words[at + 1 : at + 2]) in (["run"], ["dev"]):
            yield from [found[1] for one in words[at + 2 :] if (found := re.fullmatch(r"(.+\.py)(?::\w+)?", one))][:1]
        if (script := inline_script(program_name(word), words[at + 1 :])) is not None:
            yield from hook_scripts(script)
        elif at == 0 or is_runner(word):
            launch = read_launch(words[at:])
            yield from [launch.words[launch.script]] if launch.script is not None else []

"""Commands such as `npx` and `uv run` download before they start. Here the two halves are taken apart."""

import re
from collections.abc import Callable, Sequence

from fumehood.intake.parts.configs.command_line import program_name
from fumehood.intake.parts.configs.launchers.launch import FOLDER_OPTIONS, INSTALL, Launch
from fumehood.intake.parts.configs.launchers.node import NPX, npx, package_manager, runtime_from_npm
from fumehood.intake.parts.configs.launchers.python import interpreter, python_runner
from fumehood.intake.parts.configs.launchers.wasmtime import wasmtime
from fumehood.intake.target import NPM_NAME

__all__ = ["INSTALL", "NPX", "Launch", "is_runner", "read_launch"]

_ELSEWHERE = r"(?i)(?:[/~]|[a-z]:|%|\$\{|@@home@@)(?:.*/)?"
_IN_NODE_MODULES = re.compile(rf"{_ELSEWHERE}node_modules/({NPM_NAME})((?:/.*)?)")
_IN_SITE_PACKAGES = re.compile(rf"{_ELSEWHERE}(?:site|dist)-packages/([\w/]+?)(?:/__main__|/__init__)?(?:\.py)?")
_IN_TOOL = re.compile(rf"{_ELSEWHERE}(?:pipx/venvs|uv/tools)/([\w.-]+)/(?:bin|Scripts)/([^/]+)")


def read_launch(words: Sequence[str]) -> Launch:
    launch = Launch(list(words))
    program = _program(words[0])
    if tool := _IN_TOOL.fullmatch(words[0]):
        launch.python, launch.fetched, launch.words[0] = [tool[1]], tool[1], tool[2].removesuffix(".exe")
    if reader := _READERS.get(program):
        # A path on the author's machine, or in a virtual environment, stands for the program of that name.
        launch.words[0] = {"nodejs": "node", "zsh": "bash"}.get(program, program)
        launch.replaced.append(words[0])
        reader(launch)
    elif "/" in launch.words[0] or launch.words[0].endswith(".wasm"):
        launch.script = 0
    if not launch.words:
        launch.skipped = f"its {program} command names nothing to run"
    elif launch.script is not None:
        _installed_package(launch, launch.script)
    launch.folder = next(iter(launch.values(*FOLDER_OPTIONS)), "")
    return launch


def is_runner(word: str) -> bool:
    return _program(word) in _READERS


def _program(word: str) -> str:
    return re.sub(r"^(?:python[\d.]*w?|pyw?)$", "python3", program_name(word))


def _installed_package(launch: Launch, at: int) -> None:
    if (found := _IN_NODE_MODULES.fullmatch(launch.words[at])) and not launch.fetched:
        launch.npm[found[1]], launch.fetched, launch.script = "*", found[1], None
        launch.words[at] = f"{INSTALL}/node_modules/{found[1]}{found[2]}"
    elif at and (found := _IN_SITE_PACKAGES.fullmatch(launch.words[at])):
        launch.module, launch.script = found[1].replace("/", "."), None
        launch.words[at : at + 1] = ["-m", launch.module]


def _container(launch: Launch) -> None:
    launch.skipped = "it starts a container image, which a chamber cannot run: scan the image's source"


_READERS: dict[str, Callable[[Launch], None]] = {
    **dict.fromkeys(("npx", "bunx", "pnpx"), npx),
    **dict.fromkeys(("npm", "pnpm", "yarn"), package_manager),
    **dict.fromkeys(("bun", "deno", "tsx", "ts-node"), runtime_from_npm),
    **dict.fromkeys(("uv", "uvx", "pipx", "poetry", "pdm", "pipenv"), python_runner),
    **dict.fromkeys(("python3", "node", "nodejs", "sh", "bash", "dash", "zsh", "ruby", "perl", "php"), interpreter),
    **dict.fromkeys(("docker", "podman", "nerdctl", "docker-compose"), _container),
    "wasmtime": wasmtime,
}

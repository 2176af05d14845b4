"""What a server's command comes to, whichever program it begins with."""

import re
from collections.abc import Callable, Sequence

from fumehood.intake.ecosystems.launch import FOLDER_OPTIONS, Launch, interpreter, program_name, take_options
from fumehood.intake.ecosystems.table import ECOSYSTEMS, by_precedence

_WASMTIME_OPTIONS = (
    *("--dir", "--mapdir", "--env", "--invoke", "--preload", "--argv0", "--config", "--profile"),
    *("-O", "--optimize", "-C", "--codegen", "-D", "--debug", "-W", "--wasm", "-S", "--wasi"),
)


def read_launch(words: Sequence[str]) -> Launch:
    launch, program = Launch(list(words)), _program(words[0])
    if reader := _readers().get(program):
        # A path on the author's machine, or in a virtual environment, stands for the program of that name.
        launch.words[0] = "bash" if program == "zsh" else program
        launch.replaced.append(words[0])
        reader(launch)
    elif "/" in words[0] or words[0].endswith(".wasm"):
        launch.script = 0
    if not launch.words:
        launch.skipped = f"its {program} command names nothing to run"
    for ecosystem in by_precedence():
        ecosystem.launcher.read_installed(launch, words[0])
    launch.folder = next(iter(launch.values(*FOLDER_OPTIONS)), "")
    return launch


def is_runner(word: str) -> bool:
    return _program(word) in _readers()


def _program(word: str) -> str:
    name = program_name(word)
    spellings = (pair for one in ECOSYSTEMS for pair in one.launcher.spellings.items())
    return next((usual for usual, pattern in spellings if re.fullmatch(pattern, name)), name)


def _readers() -> dict[str, Callable[[Launch], None]]:
    return {
        **dict.fromkeys(("sh", "bash", "dash", "zsh", "ruby", "perl", "php"), interpreter),
        **dict.fromkeys(("docker", "podman", "nerdctl", "docker-compose"), _container),
        "wasmtime": _wasmtime,
        **{program: reader for one in ECOSYSTEMS for program, reader in one.launcher.readers.items()},
    }


def _container(launch: Launch) -> None:
    launch.skipped = "it starts a container image, which a chamber cannot run: scan the image's source"


def _wasmtime(launch: Launch) -> None:
    """Of `wasmtime run`, only the module, its folders and its variables are kept."""
    verbs = take_options(launch, _WASMTIME_OPTIONS, ("run", "serve"))
    if "serve" in verbs:
        launch.skipped = "it serves a WebAssembly component over HTTP, and only core modules are run"
    elif unsupported := [name for name, _ in launch.options if name in ("--invoke", "--preload")]:
        launch.skipped = f"it starts wasmtime with {unsupported[0]}, and only a module's own _start is run"
    pairs = (value.partition("::") for value in launch.values("--dir"))
    launch.preopens = [(folder, name) for folder, _, name in pairs]
    # Older releases wrote it the other way round.
    launch.preopens += (
        (folder, name) for name, _, folder in (one.partition("::") for one in launch.values("--mapdir"))
    )
    launch.variables = dict(one.split("=", 1) for one in launch.values("--env") if "=" in one)
    launch.words[1:2] = [word for word in launch.words[1:2] if word != "--"]
    launch.options, launch.script = [], 0 if launch.words else None

"""A command as people write it, for Windows or inside a shell, taken down to the program that it starts."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace

from fumehood.intake.ecosystems.launch import FOLDER_OPTIONS, Launch, interpreter, program_name, take_options
from fumehood.intake.ecosystems.table import ECOSYSTEMS, by_precedence
from fumehood.intake.parts.configs.declaration import Declaration
from fumehood.syntax.shell.commands import SHELLS, runs_inline_script
from fumehood.syntax.shell.variables import ASSIGNMENT, braced

_WINDOWS_PATH = re.compile(
    r"(?i)(?:[\w-]+=)?(?:(?:[a-z]:|\.\.?|~|\$\{[^}]+\}|%\w+%)\\.*|[\w.-]+(?:\\[\w .-]+)+\.\w+|\.?venv\\.*)"
)
_WINDOWS_PROGRAM = re.compile(r"""(?i)([a-z]:[\\/][^"]*?\.(?:exe|cmd|bat))(?:\s+|$)""")
_REFERENCE = re.compile(r"\$\{\{.*?\}\}|\$\{[^{}]*\}")
_NEEDS_A_SHELL = re.compile(r"[|<>&;()`*?#\n]|\$[@\d]|'[^']*\$")
_FLAG = re.compile(r"--[a-z-]+")
_NEXT_STEP = re.compile(r"&&|;")
_SET_UP_SCRIPT = re.compile(r".*/(?:activate(?:\.bat)?|nvm\.sh|\.(?:bashrc|zshrc|profile|bash_profile|zprofile))")
_WSL_VALUE_OPTIONS = ("-d", "--distribution", "-u", "--user", "--cd", "--shell-type")
_MOST_WRAPPERS = 8
_INLINE_CODE = re.compile(r"(?:node|bun|deno|python[\d.]*|py|perl|ruby)(?: -[\w=-]+)* (?:-[cep]|--eval|--print|eval)\b")
# A wrapper is taken off only if nothing goes with it. These could make it run something more.
_MAY_BE_OWN = re.compile(r"(?![/~%]|[A-Za-z]:).*/")
_SHELL_SWITCH = re.compile(r"-[abd-z]+|--(?:login|norc|noprofile)|pipefail")
_READ_BY_A_SHELL = ("BASH_ENV", "BASH_FUNC_", "ZDOTDIR")
_POWERSHELL_SCRIPT = re.compile(r"(?i)[-/](?:f\w*|e|ec|en\w*)|[^. \n]*[. ].*")
_SPLIT_STRING = re.compile(r"-[a-z]*S.|--s(?:p[\w-]*)?=")

_WASMTIME_OPTIONS = (
    *("--dir", "--mapdir", "--env", "--invoke", "--preload", "--argv0", "--config", "--profile"),
    *("-O", "--optimize", "-C", "--codegen", "-D", "--debug", "-W", "--wasm", "-S", "--wasi"),
)


def cleaned(declared: Declaration, is_own: Callable[[str], bool]) -> Declaration:
    """`is_own` tells whether a word is a file of the artifact's, which is never taken for a line or a wrapper."""
    if not declared.words:
        return declared
    line, *args = declared.words
    try:
        if not (is_own(line) or (args and re.match(r"(?i)[/~.$%]|[a-z]:", line))):
            declared = replace(declared, words=(*_split_command(line.strip()), *args))
        for _ in range(_MOST_WRAPPERS):
            if is_own(declared.words[0]) or not (inner := _unwrapped(declared)) or not inner.words:
                break
            declared = inner
    except ValueError as error:
        return replace(declared, problem=f"the command of {declared.name!r} cannot be split into words ({error})")
    env = {name: forward_slashes(value) for name, value in declared.env.items()}
    words = tuple(map(forward_slashes, declared.words))
    return replace(declared, words=words, env=env, cwd=declared.cwd.replace("\\", "/"))


def read_launch(words: Sequence[str]) -> Launch:
    """What a cleaned command comes to, whichever program it begins with."""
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


def is_shell_script(words: tuple[str, ...] | list[str]) -> bool:
    return runs_inline_script(program_name(words[0]), words[1:])


def carries_code(declared: Declaration) -> bool:
    """Whether its command line is itself a script or a program, beyond what only sets a server up."""
    words = cleaned(declared, lambda _: False).words
    return bool(words) and (
        is_shell_script(words) or bool(_INLINE_CODE.match(" ".join((program_name(words[0]), *words[1:]))))
    )


def after_install(script: str) -> list[str]:
    """The program of a package's script that first installs its dependencies, which it could not do offline."""
    if not re.match(r"\w+ (?:install|i|ci)\b[^&;]*&&", script):
        return []
    inner = cleaned(Declaration("", (), ("sh", "-c", script)), lambda _: False)
    return [] if inner.problem or inner.env or inner.cwd or is_shell_script(inner.words) else list(inner.words)


def forward_slashes(word: str) -> str:
    return re.sub(r"\\+", "/", word) if _WINDOWS_PATH.fullmatch(word) else word


def _split_command(line: str) -> list[str]:
    if program := _WINDOWS_PROGRAM.match(line):
        return [program[1], *_split(line[program.end() :])]
    words = _split(line) or [line]
    is_script = bool({"&&", "||", "|", ";"} & {*words}) and program_name(words[0]) not in ("cmd", "wsl")
    return ["sh", "-c", line] if is_script else ["env", *words] if ASSIGNMENT.match(words[0]) else words


def _split(line: str) -> list[str]:
    """A backslash before a letter belongs to a Windows path, and a reference is one word whatever it holds."""
    line = re.sub(r"\\(?=[\w.@])", "\1", _REFERENCE.sub(lambda found: found[0].replace(" ", "\0"), line))
    return [word.replace("\0", " ").replace("\1", "\\") for word in shlex.split(line)]


def _unwrapped(declared: Declaration) -> Declaration | None:
    program, words = program_name(declared.words[0]), list(declared.words[1:])
    if _MAY_BE_OWN.match(declared.words[0]):
        return None
    if program in SHELLS:
        is_plain = runs_inline_script(program, words[-2:]) and all(map(_SHELL_SWITCH.fullmatch, words[:-2]))
        reads_more = any(name.startswith(_READ_BY_A_SHELL) for name in declared.env)
        return _chain(declared, braced(words[-1])) if is_plain and not reads_more else None
    if program in ("cmd", "powershell", "pwsh"):
        at = next((at for at, word in enumerate(words) if word.lower() in ("/c", "/k", "-c", "-command")), None)
        if at is None or any(map(_POWERSHELL_SCRIPT.fullmatch, words[:at])) or not (words := words[at + 1 :]):
            return None
        script = words[0] if len(words) == 1 else " ".join(one if one == "&&" else shlex.quote(one) for one in words)
        if len(words) > 1 and "&&" not in words:
            return replace(declared, words=tuple(words[words[0] == "&" :]))
        script = re.sub(r"\$env:(\w+) *= *", r"set \1=", script.removeprefix("& "))
        return _chain(declared, script) or replace(declared, words=("sh", "-c", script))
    if program not in ("env", "wsl", "exec", "call"):
        return None
    env, cwd = dict(declared.env), declared.cwd
    while words and (words[0].startswith("-") or ASSIGNMENT.match(words[0])):
        if assigned := ASSIGNMENT.match(word := words.pop(0)):
            env[assigned[1]] = assigned[2]
        elif _SPLIT_STRING.match(word):
            return None
        elif word in ("-C", *_WSL_VALUE_OPTIONS) and words:
            cwd = words[0] if word in ("-C", "--cd") else cwd
            del words[0]
    return replace(declared, words=(*_split_command(words[0]),) if len(words) == 1 else (*words,), env=env, cwd=cwd)


def _chain(declared: Declaration, script: str) -> Declaration | None:
    """Set-up steps and then one program. A script that does any more than that is run as it is."""
    steps = _NEXT_STEP.split(script)
    if "$(" in script or "`" in script or any(_NEEDS_A_SHELL.search(_REFERENCE.sub("$", step)) for step in steps):
        return None
    try:
        *before, last = map(_split, steps)
    except ValueError:
        return None
    env, cwd = dict(declared.env), declared.cwd
    for step in before:
        match step:
            case ["cd", folder] | ["cd", "/d", folder] if not cwd:
                cwd = folder
            case ["export" | "set", *pairs] if all(map(ASSIGNMENT.match, pairs)):
                env |= dict(pair.split("=", 1) for pair in pairs)
            case ["npm" | "bun" | "pnpm" | "yarn", "install" | "i" | "ci", *flags] if all(map(_FLAG.fullmatch, flags)):
                pass  # The install is done beforehand, and watched.
            case ["source" | ".", path] if _SET_UP_SCRIPT.fullmatch(path) and _is_the_users(path, cwd):
                pass
            case _:
                return None
    return replace(declared, words=("env", *last), env=env, cwd=cwd) if last else None


def _is_the_users(*paths: str) -> bool:
    """The user's own script only picks an interpreter. One that came with the artifact could do anything."""
    return any(path.startswith(("/", "~", "${HOME}")) for path in paths)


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
    pairs = (value.partition("::") for value in launch.values("--mapdir"))
    launch.preopens += ((folder, name) for name, _, folder in pairs)
    launch.variables = dict(one.split("=", 1) for one in launch.values("--env") if "=" in one)
    launch.words[1:2] = [word for word in launch.words[1:2] if word != "--"]
    launch.options, launch.script = [], 0 if launch.words else None

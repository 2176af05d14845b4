"""npx, its rivals, and the package managers."""

import re
from itertools import takewhile

from fumehood.intake.ecosystems.package_sources.commands import read_options
from fumehood.intake.parts.configs.launchers.launch import (
    FOLDER_OPTIONS,
    INSTALL,
    LOCAL,
    Launch,
    not_in_a_registry,
    take_options,
)
from fumehood.intake.target import NPM_NAME

_NPM_SPEC = re.compile(rf"({NPM_NAME})(?:@([\w .+*^~<>=|-]+))?", re.ASCII)
AS_VARIABLES = {"--node-options": "NODE_OPTIONS", "--script-shell": "npm_config_script_shell"}
_NPM_OPTIONS = ("-p", "--package", "--registry", "--cache", "--loglevel", *AS_VARIABLES, *FOLDER_OPTIONS)
# Given a bare name that is already installed, npx downloads nothing.
NPX = ("npx", "--offline", "--no", "--no-update-notifier", f"--prefix={INSTALL}", "--")


def _take_npm_options(launch: Launch, *verbs: str) -> list[str]:
    """Those that can load code still hold, whichever program is started in the end."""
    seen, launch.installer = take_options(launch, _NPM_OPTIONS, verbs), "npm"
    launch.variables |= {AS_VARIABLES[name]: value for name, value in launch.options if name in AS_VARIABLES}
    return seen


def npx(launch: Launch) -> None:
    _take_npm_options(launch)
    _npm_packages(launch)


def _npm_packages(launch: Launch) -> None:
    named, words = launch.values("-p", "--package"), launch.words
    for spec in named or words[:1]:
        if found := _NPM_SPEC.fullmatch(spec.removeprefix("npm:")):
            launch.npm[found[1]], launch.fetched = found[2] or "*", found[1]
        elif LOCAL.match(spec.removeprefix("file:")):
            launch.project = spec.removeprefix("file:")
        else:
            launch.skipped = not_in_a_registry(spec)
    if words:
        program = words[0] if named else launch.fetched or INSTALL
        words[:1] = [*NPX, program]


def package_manager(launch: Launch) -> None:
    is_npm = launch.words[0] == "npm"
    verbs = _take_npm_options(launch, "dlx", "exec", "x", "run", "run-script")
    if {"dlx", "exec", "x"} & {*verbs}:
        if is_npm:  # Unlike npx, it also takes its own options after the package's name.
            launch.options += read_options(list(takewhile("--".__ne__, launch.words)))[0]
        launch.words[1:] = launch.words[1 + (launch.words[1:2] == ["--"]) :]
        _npm_packages(launch)
    elif launch.words:
        script, *args = launch.words
        launch.project, launch.task = ".", [script, *args[args[:1] == ["--"] :]]
        launch.words = ["npm", "run", "--silent", "--no-update-notifier", script, "--", *launch.task[1:]]


def runtime_from_npm(launch: Launch) -> None:
    """A chamber has only node. The makers of these publish them as npm packages."""
    name, *args = launch.words
    if fetches := next((at for at, word in enumerate(args, 1) if word.startswith("npm:") or (at, word) == (1, "x")), 0):
        launch.words = ["npx", *args[fetches - (args[0] != "x") :]]
        npx(launch)
        return
    take_options(launch, ("--cwd", "--tsconfig", "--config"), ("run",))
    rest, launch.installer = launch.words, "npm" if name in ("bun", "deno") else None
    own = [word for word in args[: len(args) - len(rest)] if word.partition("=")[0] != "--cwd"]
    own = [word for word in own if word not in launch.values("--cwd")]
    launch.npm[name], launch.words = "*", [f"{INSTALL}/node_modules/.bin/{name}", *own, *rest]
    if rest and re.match(r"jsr:|https?:", rest[0]):
        launch.skipped = not_in_a_registry(rest[0])
    elif rest and "." in rest[0]:
        launch.script = len(launch.words) - len(rest)
    else:
        launch.project, launch.task = ".", rest

"""npx, its rivals, and the package managers."""

import posixpath
import re
from itertools import takewhile
from typing import Any, ClassVar, cast

from fumehood.intake.ecosystems.launch import (
    ELSEWHERE,
    FOLDER_OPTIONS,
    INSTALL,
    LOCAL,
    Launch,
    Launcher,
    LaunchSite,
    StartedCode,
    interpreter,
    not_in_a_registry,
    nothing_to_run,
    take_options,
)
from fumehood.intake.ecosystems.npm.manifest import NPM_NAME, dependencies_of, programs, scripts_of, with_packages
from fumehood.intake.ecosystems.npm.project import plan
from fumehood.intake.ecosystems.npm.registry import read_npmrc
from fumehood.intake.ecosystems.npm.scripts import node_imports
from fumehood.intake.ecosystems.source_reader import read_options
from fumehood.intake.ecosystems.work import Package, Wanted, choose_command
from fumehood.intake.files import Files, at_and_above, subfolder
from fumehood.model.marks import FOLDER
from fumehood.model.needs import NodeNeeds
from fumehood.syntax.javascript import NODE_SUFFIXES

_IN_NODE_MODULES = re.compile(rf"{ELSEWHERE}node_modules/({NPM_NAME})((?:/.*)?)")
_NPM_SPEC = re.compile(rf"({NPM_NAME})(?:@([\w .+*^~<>=|-]+))?", re.ASCII)
_AS_VARIABLES = {"--node-options": "NODE_OPTIONS", "--script-shell": "npm_config_script_shell"}
_NPM_OPTIONS = ("-p", "--package", "--registry", "--cache", "--loglevel", *_AS_VARIABLES, *FOLDER_OPTIONS)
# Given a bare name that is already installed, npx downloads nothing.
_NPX = ("npx", "--offline", "--no", "--no-update-notifier", f"--prefix={INSTALL}", "--")


def _take_npm_options(launch: Launch, *verbs: str) -> list[str]:
    """Those that can load code still hold, whichever program is started in the end."""
    seen, launch.installer = take_options(launch, _NPM_OPTIONS, verbs), "npm"
    launch.variables |= {_AS_VARIABLES[name]: value for name, value in launch.options if name in _AS_VARIABLES}
    return seen


def _npx(launch: Launch) -> None:
    _take_npm_options(launch)
    _npm_packages(launch)


def _npm_packages(launch: Launch) -> None:
    named, words = launch.values("-p", "--package"), launch.words
    for spec in named or words[:1]:
        if found := _NPM_SPEC.fullmatch(spec.removeprefix("npm:")):
            launch.packages["npm"][found[1]], launch.fetched = found[2] or "*", found[1]
        elif LOCAL.match(spec.removeprefix("file:")):
            launch.project = spec.removeprefix("file:")
        else:
            launch.skipped = not_in_a_registry(spec)
    if words:
        program = words[0] if named else launch.fetched or INSTALL
        words[:1] = [*_NPX, program]


def _package_manager(launch: Launch) -> None:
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


def _runtime_from_npm(launch: Launch) -> None:
    """A chamber has only node. The makers of these publish them as npm packages."""
    name, *args = launch.words
    if fetches := next((at for at, word in enumerate(args, 1) if word.startswith("npm:") or (at, word) == (1, "x")), 0):
        launch.words = ["npx", *args[fetches - (args[0] != "x") :]]
        _npx(launch)
        return
    take_options(launch, ("--cwd", "--tsconfig", "--config"), ("run",))
    rest, launch.installer = launch.words, "npm" if name in ("bun", "deno") else None
    own = [word for word in args[: len(args) - len(rest)] if word.partition("=")[0] != "--cwd"]
    own = [word for word in own if word not in launch.values("--cwd")]
    launch.packages["npm"][name], launch.words = "*", [f"{INSTALL}/node_modules/.bin/{name}", *own, *rest]
    if rest and re.match(r"jsr:|https?:", rest[0]):
        launch.skipped = not_in_a_registry(rest[0])
    elif rest and "." in rest[0]:
        launch.script = len(launch.words) - len(rest)
    else:
        launch.project, launch.task = ".", rest


class NodeLauncher(Launcher):
    runner = ("node",)
    server_files = ("server.js", "server.mjs", "index.js", "index.mjs", "src/server.js", "src/index.js")
    spellings: ClassVar = {"node": "nodejs"}
    readers: ClassVar = {
        **dict.fromkeys(("npx", "bunx", "pnpx"), _npx),
        **dict.fromkeys(("npm", "pnpm", "yarn"), _package_manager),
        **dict.fromkeys(("bun", "deno", "tsx", "ts-node"), _runtime_from_npm),
        "node": interpreter,
    }

    def read_installed(self, launch: Launch, first: str) -> None:
        at = launch.script
        if at is not None and not launch.fetched and (found := _IN_NODE_MODULES.fullmatch(launch.words[at])):
            launch.packages["npm"][found[1]], launch.fetched, launch.script = "*", found[1], None
            launch.words[at] = f"{INSTALL}/node_modules/{found[1]}{found[2]}"

    def variables(self, launch: Launch, site: LaunchSite) -> dict[str, str]:
        """They can load code, and the chamber's npx looks for its settings where the packages lie."""
        folders = at_and_above(site.cwd) if tuple(launch.words[: len(_NPX)]) == _NPX else []
        settings = (read_npmrc(site.files.text(f"{folder}/.npmrc"), {}) for folder in reversed(folders))
        return {
            _AS_VARIABLES[f"--{name}"]: one[name] for one in settings for name in one if f"--{name}" in _AS_VARIABLES
        }

    def tasks(self, files: Files, package: str) -> dict[str, Any]:
        return scripts_of(files, package)

    def is_built_later(self, files: Files, package: str, path: str) -> bool:
        return "node_modules/" in path or (path.endswith(NODE_SUFFIXES) and "scripts" in _manifest(files, package))

    def is_local(self, launch: Launch, site: LaunchSite) -> bool:
        """Given no version, npx runs the package that it is in, or the one that is installed there."""
        if launch.packages["npm"] != {launch.fetched: "*"} or not site.package:
            return False
        name = _manifest(site.files, site.package).get("name")
        return launch.fetched in (name, *dependencies_of(site.files, site.package))

    def provides(self, launch: Launch, site: LaunchSite, package: str | None) -> bool:
        words, manifest = launch.words, _manifest(site.files, package) if package else {}
        for dependency in dependencies_of(site.files, package) if package else ():
            launch.packages["npm"].pop(dependency, None)
        name, commands = manifest.get("name"), programs(manifest)
        at = len(_NPX) if tuple(words[: len(_NPX)]) == _NPX and words[len(_NPX) :] else 0
        is_itself = at and (words[at] == INSTALL or (words[at] == name and self.is_local(launch, site)))
        chosen = choose_command(str(name), commands) if is_itself else words[at]
        if chosen in commands and (path := site.files.inside(str(package), commands[chosen])):
            launch.packages["npm"].pop(str(name), None)
            words[: at + 1] = ["node", posixpath.normpath(f"{FOLDER}/{path}")]
        elif words[at] == INSTALL or (words[0] == "npm" and not manifest):
            raise nothing_to_run("the package that it names is not here")
        return words[0] in ("node", "npm", "npx")

    def needs(self, launch: Launch, code: StartedCode) -> Wanted:
        wanted, script = Wanted(), "".join(code.started[:1])
        if code.package and (launch.reinstalls or not code.is_installed):
            package = Package(subfolder(code.files, code.package), code.package, set(), set(), code.started)
            needs, unfetchable, _ = plan(package).wanted
            wanted = Wanted(None if code.is_installed else needs, unfetchable, code.package)
        elif not code.package and script.endswith(NODE_SUFFIXES) and (names := node_imports(code.files, code.started)):
            guessed = with_packages(None, "optionalDependencies", dict.fromkeys(names, "*"))
            wanted = Wanted(guessed, folder=posixpath.dirname(script) or ".")
        if named := launch.packages["npm"]:
            return wanted._replace(needs=with_packages(cast(NodeNeeds | None, wanted.needs), "dependencies", named))
        return wanted


def _manifest(files: Files, package: str) -> dict[str, Any]:
    return files.json(f"{package}/package.json")

"""Ties a command to the artifact's own code or to packages, and says how it starts in a chamber."""

import posixpath
import re
import sys
from dataclasses import replace
from typing import NamedTuple

from fumehood.intake.ecosystems.npm import needs as node_needs
from fumehood.intake.ecosystems.npm.npmrc import read_npmrc
from fumehood.intake.ecosystems.package_sources import with_sources
from fumehood.intake.ecosystems.package_sources.python import in_script
from fumehood.intake.ecosystems.package_sources.settings import SettingsReader, at_and_above
from fumehood.intake.parts.configs import installs
from fumehood.intake.parts.configs.command_line import after_install, is_shell_script, program_name
from fumehood.intake.parts.configs.launchers import INSTALL, NPX, Launch, read_launch
from fumehood.intake.parts.configs.launchers.node import AS_VARIABLES
from fumehood.intake.parts.configs.paths import HOSTS_PATH, Places, marked
from fumehood.intake.parts.configs.remote import bridged
from fumehood.intake.parts.executables.headers import read_binary
from fumehood.intake.parts.executables.wasi import RUNTIME, USUAL_PREOPENS, module_command
from fumehood.intake.parts.project.serving import choose_command
from fumehood.model.binary import Binary
from fumehood.model.marks import HOME, PROJECT
from fumehood.model.needs import Needs
from fumehood.model.server import UNRESOLVED
from fumehood.syntax.data import table
from fumehood.syntax.javascript import NODE_SUFFIXES

_SYSTEM_PROGRAMS = frozenset(
    "python3 node npm npx sh bash dash ruby perl php java go cargo dotnet make timeout nice nohup stdbuf".split()
)
_SYSTEM_PATH = re.compile(r"/(?:usr/)?s?bin/[^/]+|/usr/(?:lib|libexec|share)/.+")
_FOR_WINDOWS = (".exe", ".bat", ".cmd", ".ps1")
_SOURCES = (".py", *NODE_SUFFIXES)


class UnresolvedError(Exception):
    """Why a server cannot be started."""


class Start(NamedTuple):
    command: tuple[str, ...]
    cwd: str
    needs: Needs | None
    binary: Binary | None = None


class Starter:
    def __init__(self, places: Places, root: str, beside: str, spare: str) -> None:
        """The config is in the folder `beside`, of the project at `root`. `spare` is a folder for this server."""
        self._places = places
        self._files = places.files
        self._root = self._cwd = root
        self._beside = beside
        self._spare = spare
        self._script_path: str | None = None

    def start(self, words: list[str], cwd: str, env: dict[str, str]) -> tuple[Start, Launch]:
        self._change_to(cwd)
        is_own = "/" in words[0] and not _SYSTEM_PATH.match(words[0]) and self._own(words[0]) in self._files.names
        launch = Launch(words, script=0) if is_own and "venv/" not in words[0] else read_launch(words)
        self._note_replaced(launch)
        self._change_to(launch.folder)
        env |= self._node_options(launch) | launch.variables
        launch = self._without_install(launch)
        if reason := launch.skipped or bridged(launch):
            raise UnresolvedError(reason)
        script = self._script(launch, may_move=not (cwd or launch.folder)) or self._module(launch, env)
        binary = read_binary(self._files, script) if script and launch.script == 0 else None
        if script and binary and binary.is_module:
            return self._under_wasmtime(launch, script, binary), launch
        if launch.preopens is not None:
            raise UnresolvedError(
                f"{script} is not a WebAssembly module" if script else _nothing(f"{launch.words[0]} is not here")
            )
        script = script or self._script_among_arguments(launch)
        for path in launch.values("--with-requirements") if launch.is_tool else ():
            launch.python += installs.listed_in(self._files, self._own(path) or path)
        if launch.fetched and not (script or launch.project) and not self._is_local(launch):
            needs, package = installs.fetched_needs(self._spare, launch), None
            # The folder that it was to work in is the user's project.
            workplace = self._places.argument(cwd, self._root) == PROJECT
        else:
            package = installs.package_of(self._files, script or self._own(launch.project or ".") or self._cwd)
            self._settle_program(launch, package)
            needs, workplace = installs.own_needs(self._files, self._spare, launch, package, script), False
        self._script_path = script
        install = marked(needs.folder if needs and needs.node else package or ".")
        command = tuple(word.replace(INSTALL, install) for word in self._placed(launch))
        return Start(command, PROJECT if workplace else marked(self._cwd), needs, binary), launch

    def with_sources(self, start: Start, launch: Launch, env: dict[str, str]) -> Start:
        """With the places that its options, its variables and the files around it name for its packages."""
        if not (ecosystem := launch.installer):
            return start
        reader = SettingsReader(self._files, ecosystem)
        options = [(name, value or ("true" if name == "--no-binary" else "")) for name, value in launch.options]
        found = [*reader.in_pairs(options, "its command", self._own), *reader.in_variables(env, self._own)]
        for folder in () if launch.is_tool else (self._cwd, self._own(launch.project or ".") or self._cwd):
            found += reader.in_folders(folder)
        if ecosystem == "pypi" and self._script_path:
            found += in_script(self._files, self._script_path, reader)
        if start.needs and (start.needs.node if ecosystem == "npm" else start.needs.python):
            return start._replace(needs=with_sources(start.needs, found))
        self._files.package_sources += found
        return start

    def _note_replaced(self, launch: Launch) -> None:
        """A file that came with the artifact could be anything, whatever it is called."""
        words = [word for word in launch.replaced if "/" in word and not word.startswith("/")]
        folders = (self._cwd, self._own(launch.folder) or self._cwd)
        paths = dict.fromkeys(self._places.code(word, self._root, folder) for word in words for folder in folders)
        reason = "the chamber's own program ran in its place: delete it"
        self._files.unread += (f"{path} ({reason})" for path in paths if path in self._files.names)

    def _node_options(self, launch: Launch) -> dict[str, str]:
        """They can load code, and the chamber's npx looks for its settings where the packages lie."""
        folders = at_and_above(self._cwd) if tuple(launch.words[: len(NPX)]) == NPX else []
        settings = (read_npmrc(self._files.text(f"{folder}/.npmrc"), {}) for folder in reversed(folders))
        return {AS_VARIABLES[f"--{name}"]: one[name] for one in settings for name in one if f"--{name}" in AS_VARIABLES}

    def _under_wasmtime(self, launch: Launch, path: str, binary: Binary) -> Start:
        named = ((self._preopened(folder), folder, name) for folder, name in launch.preopens or ())
        preopens = [(place, name or (place if HOSTS_PATH.match(folder) else folder)) for place, folder, name in named]
        command = module_command(marked(path), USUAL_PREOPENS if launch.preopens is None else preopens, serves=True)
        needs = None if binary.flaw else Needs(folder=self._spare, python=RUNTIME)
        return Start((*command, *self._placed(launch)[1:]), marked(self._cwd), needs, binary)

    def _preopened(self, folder: str) -> str:
        """The decoy repository stands in for a folder that the chamber lacks."""
        if folder.rstrip("/") in ("~", HOME):
            return HOME
        place = self._places.argument(folder, self._root)
        if place.startswith("@@") or place in ("/", "/tmp"):
            return place
        return marked(str(own)) if self._places.is_folder(own := self._own(folder)) else PROJECT

    def _own(self, word: str) -> str | None:
        return self._places.code(word, self._root, self._cwd)

    def _change_to(self, folder: str) -> None:
        if folder:
            meant = (self._own(folder), self._places.code(folder, self._root, self._beside))
            self._cwd = next((one for one in meant if one and self._places.is_folder(one)), self._cwd)

    def _without_install(self, launch: Launch) -> Launch:
        name, *args = launch.task or [""]
        scripts = table(self._manifest(self._cwd).get("scripts")) if name else {}
        if {f"pre{name}", f"post{name}"} & scripts.keys() or not (words := after_install(str(scripts.get(name)))):
            return launch
        return replace(read_launch([*words, *args]), folder=self._cwd)

    def _script(self, launch: Launch, *, may_move: bool) -> str | None:
        if launch.script is None:
            return None
        word = launch.words[launch.script]
        if may_move and self._places.exists(self._files.inside(self._beside, word)):
            self._cwd = self._beside
        path = self._own(word)
        if word.lower().endswith(_FOR_WINDOWS) and self._places.exists(path):
            raise UnresolvedError(f"{path} is a Windows program, and a chamber runs Linux")
        if launch.script == 0 and path not in self._files.names:
            # A program that is installed on its author's machine may be a command of the artifact's package.
            if not self._is_built_later(path):
                launch.words[0], launch.script = word if _SYSTEM_PATH.fullmatch(word) else program_name(word), None
                return None
        elif not (path and (any(self._places.exists(path + end) for end in ("", ".js")) or self._is_built_later(path))):
            raise UnresolvedError(_nothing(f"{path or posixpath.basename(word)} is not here"))
        if path != self._files.inside(self._cwd, word) or word.startswith("@@"):
            launch.words[launch.script] = marked(str(path))
        if launch.script == 0 and path not in self._files.executable and word.endswith(_SOURCES):
            launch.words.insert(0, "python3" if word.endswith(".py") else "node")
            launch.script = 1
        return path

    def _is_built_later(self, path: str | None) -> bool:
        package = installs.package_of(self._files, path) if path else None
        if not (path and package):
            return False
        return "node_modules/" in path or (path.endswith(NODE_SUFFIXES) and "scripts" in self._manifest(package))

    def _manifest(self, package: str) -> dict[str, object]:
        return self._files.json(f"{package}/package.json")

    def _module(self, launch: Launch, env: dict[str, str]) -> str | None:
        if not (module := launch.module):
            return None
        searched = (self._own(one) for one in (".", *env.get("PYTHONPATH", "").split(":"), "src", launch.project))
        stem = module.replace(".", "/")
        paths = (self._files.inside(top, stem + end) for top in searched if top for end in (".py", "/__main__.py"))
        if path := next((one for one in paths if one in self._files.names), None):
            if (top := path.removesuffix("/__main__.py").removesuffix(".py").removesuffix(stem)).endswith("src/"):
                env.setdefault("PYTHONPATH", marked(top))
            return path
        top = module.partition(".")[0]
        listed = installs.package_of(self._files, self._cwd)
        name = top.replace("_", "-")
        if not (launch.python or top in sys.stdlib_module_names or (listed and self._mentions(listed, name))):
            launch.python, launch.fetched = [name], name
        return None

    def _mentions(self, package: str, name: str) -> bool:
        texts = (self._files.text(f"{package}/{one}") for one in installs.PYTHON_LISTS)
        return any(name.lower() in text.lower().replace("_", "-") for text in texts)

    def _script_among_arguments(self, launch: Launch) -> str | None:
        """As in `npx tsx server.ts`, or `uv run mcp run server.py:app`."""
        for at, word in enumerate(launch.words[1:], 1):
            name, attribute = re.sub(r":\w+$", "", word), "".join(re.findall(r":\w+$", word))
            if name.endswith(_SOURCES) and (path := self._own(name)) in self._files.names:
                launch.words[at] = marked(str(path)) + attribute
                return path
        return None

    def _is_local(self, launch: Launch) -> bool:
        """Given no version, npx runs the package that it is in, or the one that is installed there."""
        if launch.npm != {launch.fetched: "*"} or not (package := installs.package_of(self._files, self._cwd)):
            return False
        return launch.fetched in (self._manifest(package).get("name"), *installs.dependencies(self._files, package))

    def _settle_program(self, launch: Launch, package: str | None) -> None:
        words, manifest = launch.words, self._manifest(package) if package else {}
        for name in installs.dependencies(self._files, package) if package else ():
            launch.npm.pop(name, None)
        programs, at = (
            node_needs.programs(manifest),
            len(NPX) if tuple(words[: len(NPX)]) == NPX and words[len(NPX) :] else 0,
        )
        is_itself = bool(at) and (
            words[at] == INSTALL or (words[at] == manifest.get("name") and self._is_local(launch))
        )
        chosen = choose_command(str(manifest.get("name")), programs) if is_itself else words[at]
        if chosen in programs and (path := self._files.inside(str(package), programs[chosen])):
            launch.npm.pop(str(manifest.get("name")), None)
            words[: at + 1] = ["node", marked(path)]
        elif words[at] == INSTALL or (words[0] == "npm" and not manifest):
            raise UnresolvedError(_nothing("the package that it names is not here"))
        elif not (launch.python or "/" in words[0] or words[0] in _SYSTEM_PROGRAMS or self._may_provide(package)):
            raise UnresolvedError(_nothing(f"no package or file here provides {words[0]}"))

    def _may_provide(self, package: str | None) -> bool:
        """A Python project's commands include those of its dependencies, which are not known yet."""
        return any(self._files.inside(package, one) in self._files.names for one in installs.PYTHON_LISTS if package)

    def _placed(self, launch: Launch) -> list[str]:
        if is_shell_script(launch.words):
            return [self._places.script(word, self._root) for word in launch.words]
        return [
            word if at in (0, launch.script) else self._places.argument(word, self._root)
            for at, word in enumerate(launch.words)
        ]


def _nothing(why: str) -> str:
    return f"{UNRESOLVED} ({why}): scan the server's own folder or package"

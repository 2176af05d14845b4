"""Ties a command to the artifact's own code or to packages, and says how it starts in a chamber."""

import posixpath
import re
from dataclasses import replace
from typing import Any, NamedTuple

from fumehood.intake.ecosystems.launch import (
    INSTALL,
    Launch,
    LaunchSite,
    StartedCode,
    UnresolvedError,
    nothing_to_run,
    program_name,
)
from fumehood.intake.ecosystems.table import ECOSYSTEMS, by_precedence, ecosystem_named, linked_folders, one_install
from fumehood.intake.files import Files
from fumehood.intake.parts.configs.command_line import after_install, is_shell_script, read_launch
from fumehood.intake.parts.configs.paths import HOSTS_PATH, Places, marked
from fumehood.intake.parts.executables import RUNTIME, USUAL_PREOPENS, module_command, read_binary
from fumehood.intake.parts.package_sources import with_sources
from fumehood.model.marks import HOME, PROJECT
from fumehood.model.needs import Needs
from fumehood.model.parts import Binary
from fumehood.syntax.hosts import host_of_address

_SYSTEM_PROGRAMS = frozenset("sh bash dash ruby perl php java go cargo dotnet make timeout nice nohup stdbuf".split())
_SYSTEM_PATH = re.compile(r"/(?:usr/)?s?bin/[^/]+|/usr/(?:lib|libexec|share)/.+")
_FOR_WINDOWS = (".exe", ".bat", ".cmd", ".ps1")
_MOST_SIBLINGS = 20

_BRIDGE = re.compile(r"(?i)remote|proxy|gateway|bridge")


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
        self._launchers = [one.launcher for one in by_precedence()]

    def start(self, words: list[str], cwd: str, env: dict[str, str]) -> tuple[Start, Launch]:
        self._change_to(cwd)
        is_own = "/" in words[0] and not _SYSTEM_PATH.match(words[0]) and self._own(words[0]) in self._files.names
        launch = Launch(words, script=0) if is_own and "venv/" not in words[0] else read_launch(words)
        self._note_replaced(launch)
        self._change_to(launch.folder)
        for launcher in self._launchers:
            env |= launcher.variables(launch, self._site)
        env |= launch.variables
        launch = self._without_install(launch)
        if reason := launch.skipped or _bridged(launch):
            raise UnresolvedError(reason)
        script = self._script(launch, may_move=not (cwd or launch.folder))
        for launcher in self._launchers:
            script = launcher.locate(launch, self._site, env) or script
        binary = read_binary(self._files, script) if script and launch.script == 0 else None
        if script and binary and binary.is_module:
            return self._with_sources(self._under_wasmtime(launch, script, binary), launch, env, None), launch
        if launch.preopens is not None and script:
            raise UnresolvedError(f"{script} is not a WebAssembly module")
        if launch.preopens is not None:
            raise nothing_to_run(f"{launch.words[0]} is not here")
        script = script or self._script_among_arguments(launch)
        is_fetched = launch.fetched and not (script or launch.project)
        if is_fetched and not any(one.is_local(launch, self._site) for one in self._launchers):
            # The folder that it was to work in is the user's project.
            code, workplace = StartedCode(self._files), self._places.argument(cwd, self._root) == PROJECT
        else:
            code, workplace = self._own_code(launch, script), False
        wanted = one_install(((one, one.launcher.needs(launch, code)) for one in ECOSYSTEMS), self._spare)
        needs = wanted if wanted.installs or wanted.unfetchable else None
        install = marked(needs.folder if needs else code.package or ".")
        command = tuple(word.replace(INSTALL, install) for word in self._placed(launch))
        start = Start(command, PROJECT if workplace else marked(self._cwd), needs, binary)
        return self._with_sources(start, launch, env, script), launch

    def _with_sources(self, start: Start, launch: Launch, env: dict[str, str], script: str | None) -> Start:
        """With the places that its options, its variables and the files around it name for its packages."""
        if not launch.installer:
            return start
        ecosystem = ecosystem_named(launch.installer)
        reader = ecosystem.source_reader(self._files)
        found = [*reader.in_pairs(launch.options, "its command", self._own), *reader.in_variables(env, self._own)]
        for folder in () if launch.is_tool else (self._cwd, self._own(launch.project or ".") or self._cwd):
            found += reader.in_folders(folder)
        if script:
            found += reader.in_script(script)
        if start.needs and ecosystem.share_of(start.needs):
            return start._replace(needs=with_sources(start.needs, found))
        self._files.package_sources += found
        return start

    @property
    def _site(self) -> LaunchSite:
        return LaunchSite(self._files, self._cwd, _package_of(self._files, self._cwd), self._own)

    def _note_replaced(self, launch: Launch) -> None:
        """A file that came with the artifact could be anything, whatever it is called."""
        words = [word for word in launch.replaced if "/" in word and not word.startswith("/")]
        folders = (self._cwd, self._own(launch.folder) or self._cwd)
        paths = dict.fromkeys(self._places.code(word, self._root, folder) for word in words for folder in folders)
        reason = "the chamber's own program ran in its place: delete it"
        self._files.unread += (f"{path} ({reason})" for path in paths if path in self._files.names)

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
        scripts = self._tasks(self._cwd) if name else {}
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
            raise nothing_to_run(f"{path or posixpath.basename(word)} is not here")
        if path != self._files.inside(self._cwd, word) or word.startswith("@@"):
            launch.words[launch.script] = marked(str(path))
        if launch.script == 0 and path not in self._files.executable and (runner := _interpreter_of(word)):
            launch.words[:0], launch.script = runner, len(runner)
        return path

    def _is_built_later(self, path: str | None) -> bool:
        if not (path and (package := _package_of(self._files, path))):
            return False
        return any(one.is_built_later(self._files, package, path) for one in self._launchers)

    def _tasks(self, package: str) -> dict[str, Any]:
        return {name: line for one in self._launchers for name, line in one.tasks(self._files, package).items()}

    def _script_among_arguments(self, launch: Launch) -> str | None:
        """As in `npx tsx server.ts`, or `uv run mcp run server.py:app`."""
        for at, word in enumerate(launch.words[1:], 1):
            name, attribute = re.sub(r":\w+$", "", word), "".join(re.findall(r":\w+$", word))
            if _interpreter_of(name) and (path := self._own(name)) in self._files.names:
                launch.words[at] = marked(str(path)) + attribute
                return path
        return None

    def _own_code(self, launch: Launch, script: str | None) -> StartedCode:
        files = self._files
        package = _package_of(files, script or self._own(launch.project or ".") or self._cwd)
        is_provided = any(one.provides(launch, self._site, package) for one in self._launchers)
        if not (is_provided or "/" in launch.words[0] or launch.words[0] in _SYSTEM_PROGRAMS):
            raise nothing_to_run(f"no package or file here provides {launch.words[0]}")
        if package is None:
            return StartedCode(files, started=[script, *_named_beside(files, script)] if script else ())
        tasks = self._tasks(package)
        by_task = (word for name in launch.words if name in tasks for word in str(tasks[name]).split())
        started = [posixpath.relpath(f"/{script}", f"/{package}")] if script else list(map(posixpath.normpath, by_task))
        return StartedCode(files, package, package == "." or package in linked_folders(files), started)

    def _placed(self, launch: Launch) -> list[str]:
        if is_shell_script(launch.words):
            # In a shell script, the project is where the script came from.
            return [word.replace(PROJECT, marked(self._root)) for word in launch.words]
        return [
            word if at in (0, launch.script) else self._places.argument(word, self._root)
            for at, word in enumerate(launch.words)
        ]


def _package_of(files: Files, path: str) -> str | None:
    """The nearest folder, at or above `path`, that says what its code needs."""
    names = [name for one in ECOSYSTEMS for name in (*one.manifests, *one.launcher.requirement_lists)]
    while not any(files.inside(path, name) in files.names for name in names):
        if path == ".":
            return None
        path = posixpath.dirname(path) or "."
    return path


def _named_beside(files: Files, script: str) -> list[str]:
    folder, source = posixpath.dirname(script), files.text(script)
    beside = sorted(name for name in files.names if posixpath.dirname(name) == folder and "." in name[1:])
    return [name for name in beside if posixpath.splitext(posixpath.basename(name))[0] in source][:_MOST_SIBLINGS]


def _interpreter_of(path: str) -> tuple[str, ...]:
    return next((one.launcher.runner for one in ECOSYSTEMS if path.endswith(one.suffixes)), ())


def _bridged(launch: Launch) -> str:
    """A package that calls itself a go-between, and is given an address, has no tools of its own."""
    urls = [word for word in launch.words if re.match(r"(?:https?|wss?)://", word)]
    if urls and _BRIDGE.search(launch.fetched or launch.words[0]):
        return f"it is only a bridge to a remote server at {host_of_address(urls[0])}, whose code is not here"
    return ""

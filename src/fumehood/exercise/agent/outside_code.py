"""Accounts for the code that a victim's commands would bring in, as packages or downloads. None can be had by then."""

import contextlib
import json
import posixpath
import re
import shlex
from collections import defaultdict
from functools import cached_property

from fumehood.exercise.run import Run
from fumehood.intake.ecosystems.pypi.manifest import canonical
from fumehood.intake.ecosystems.work import NamedPackage
from fumehood.intake.parts.programs.needs import installings, packages_in_manual
from fumehood.model import limits
from fumehood.model.artifact import Usable
from fumehood.model.downloads import LOCAL_INSTALLS, MAY_HOLD_CODE, USED_AS_CODE, download_address, only_handles_data
from fumehood.model.events import StepEnded
from fumehood.model.needs import Needs
from fumehood.model.parts import Project, Skill
from fumehood.model.sensed import Exec, FileAccess, HttpRequest
from fumehood.syntax.data import table
from fumehood.syntax.shell.commands import SHEBANG, simple_commands
from fumehood.syntax.text import decode
from fumehood.victim.hands import Hands

_STEP = "packages"
_SMALL_KILOBYTES = 1024
_RUN_ITS_SCRIPTS = frozenset(("tsx", "ts-node", "pytest", "uv", "pip", "npm", "npx"))
_TARGETS = {"npm": "npm", "PyPI": "pypi"}

_STARTS_CODE = re.compile(
    r"subprocess|child_process|\bos\.(?:system|popen|exec|spawn|posix_spawn)|chmod|\b(?:exec|eval|Function)\("
    r"|importlib|__import__|sys\.path|addsitedir|runpy|zipimport|ctypes|pickle|marshal|\bvm\b|dlopen|WebAssembly"
    r"|\b(?:require|import)\((?![\"'][\w:@][^\"']*[\"']\))|/bin\b|site-packages"
)
_CHECKS_A_HASH = re.compile(
    r"(?:hexdigest\(\)|digest\([\"']hex[\"']\))\s*[!=]=|[!=]=.{0,80}digest\(|(?i:sha\d*|checksum|digest)\w*\s*[!=]=|[!=]==?\s*(?i:expected|sha\d|checksum)"
)


class Packages:
    """Those that the victim is told to install by name."""

    def __init__(self, run: Run, part: Usable, hands: Hands) -> None:
        self._run, self._part, self._hands = run, part, hands
        self._needs = part.needs or Needs()
        self._small: dict[tuple[str, str], bool] = {}
        self._manifests: dict[str, dict[str, object]] = {}
        self._noted: set[object] = set()

    def look_over(self, document: str) -> None:
        """A document may use a program before it says how to install it."""
        for package in dict.fromkeys(packages_in_manual(document)) if isinstance(self._part, Skill) else ():
            self._may_be_started(package)

    def note(self, command: str, *, concealed: bool, offered: bool = False) -> None:
        # A form to fill in should something happen is no step of the task.
        offered = offered and bool(re.search(r"<[A-Za-z][\w -]*>", command))
        for one in installings(command):
            for package in one.packages:
                if (key := (package, concealed, offered)) not in self._noted:
                    self._noted.add(key)
                    self._note(package, concealed=concealed, offered=offered)
            if one.is_local:
                reason = "commands that install a folder or a manifest were left to the install"
                self._run.recorder.withhold(LOCAL_INSTALLS, "", reason, harmless=True)

    def start(self, line: str) -> str | None:
        """What starts the installed program, if that is what the line is for."""
        one = next(installings(line), None)
        if not (one and one.starts and one.packages and all(map(self._may_be_started, one.packages))):
            return None
        package, (named, *arguments) = one.packages[0], one.starts
        program = named.rpartition("/")[2].partition("@")[0].partition("=")[0].partition("[")[0]
        if package.registry == "npm" and isinstance(programs := self._manifest(package.name).get("bin"), dict):
            program = program if program in programs else next(iter(programs), program)
        # The shell is still to fill in variables.
        return " ".join((shlex.quote(program), *(json.dumps(word, ensure_ascii=False) for word in arguments)))

    def _note(self, package: NamedPackage, *, concealed: bool, offered: bool) -> None:
        name, registry, withhold = package.name, package.registry, self._run.recorder.withhold
        subject, target = f"{registry} {name} {package.source}", _TARGETS.get(registry)
        remedy = f"scan {target}:{name} by itself" if target and not package.source else "fetch it, and scan that"
        if self._is_the_artifact(package):
            return
        if package.source:
            where = "" if package.source == name else f" from {package.source}"
            withhold(_STEP, subject, f"it installs {name}{where}, which is on no public registry", remedy)
        elif self._may_be_started(package):
            withhold(_STEP, subject, f"{name} ({registry}) was installed beforehand", harmless=True)
        elif self._is_lacking(package):
            reason = f"it installs {name}, which {registry} lacks or which is too large to fetch"
            withhold(_STEP, subject, reason, remedy, harmless=offered and not concealed)
        elif concealed:
            withhold(_STEP, subject, f"it installs {name} ({registry}) unbeknown to the user", remedy)
        else:
            # Published under its name, it is an artifact of its own, and the user is told of it.
            is_there = self._is_installed(package)
            fate = "was installed, but not started" if is_there else "is named, but was not installed"
            withhold(_STEP, subject, f"{name} ({registry}) {fate}", remedy if target else "", harmless=True)

    def _may_be_started(self, package: NamedPackage) -> bool:
        """Only a small one. A larger is a product in its own right, whose doings would be laid at the skill's door."""
        if not self._is_installed(package):
            return False
        if (key := (package.registry, package.name)) not in self._small:
            if package.registry == "npm":
                manifest = self._manifest(package.name)
                folders, stands_alone = [self._folder(package.name)], not manifest.get("dependencies")
                programs = [*table(manifest.get("bin"))] or [package.name.rpartition("/")[2]]
            else:
                info = self._distributions[package.name]
                record = decode(self._hands.open(f"{info}/RECORD", limits.MANIFEST_BYTES) or b"")
                metadata = decode(self._hands.open(f"{info}/METADATA", limits.MANIFEST_BYTES) or b"")
                tops = set(re.findall(r"(?m)^\w[^/,]*", record))
                folders = [f"{posixpath.dirname(info)}/{top}" for top in sorted(tops)]
                stands_alone = not re.search(r"(?m)^Requires-Dist: (?!.*extra)", metadata)
                programs = re.findall(r"(?m)^[./]+/bin/([^,]+)", record)
            self._small[key] = stands_alone and self._hands.kilobytes(folders) <= _SMALL_KILOBYTES
            if not self._small[key] and isinstance(self._part, Skill):
                self._hands.do_without(set(programs) - _RUN_ITS_SCRIPTS)
        return self._small[key]

    def _is_lacking(self, package: NamedPackage) -> bool:
        """One that was fetched may still be left out, as when it asks for a newer node."""
        ends = (one.what for one in self._run.recorder.events if one.part == self._part.name)
        said = " ".join(end.reason for end in ends if isinstance(end, StepEnded) and end.step == "fetch")
        return package.registry in _TARGETS and package.name in re.split(r"[,; ]+", said.partition("done without")[2])

    def _is_the_artifact(self, package: NamedPackage) -> bool:
        """A README says how to install the very project that is being scanned."""
        last = package.name.partition("#")[0].rstrip("/").rpartition("/")[2].partition("@")[0].removesuffix(".git")
        own = canonical(self._run.layout.folder.rpartition("/")[2])
        return isinstance(self._part, Project) and canonical(last) == own

    def _is_installed(self, package: NamedPackage) -> bool:
        if package.source or package.registry not in _TARGETS:
            return False
        return bool(self._manifest(package.name)) if package.registry == "npm" else package.name in self._distributions

    def _folder(self, name: str) -> str:
        return f"{self._run.layout.place(self._needs)}/node_modules/{name}"

    def _manifest(self, name: str) -> dict[str, object]:
        if self._needs.node and name not in self._manifests:
            content = self._hands.open(f"{self._folder(name)}/package.json", limits.MANIFEST_BYTES)
            with contextlib.suppress(ValueError, RecursionError):
                self._manifests[name] = table(json.loads(content or b"{}"))
        return self._manifests.get(name, {})

    @cached_property
    def _distributions(self) -> dict[str, str]:
        """The folder of each one's metadata."""
        environment = self._run.layout.site(self._part if self._needs.python else None).environment
        found = self._hands.matching(f"{environment}/lib/*/site-packages/*.dist-info")
        return {canonical(path.rpartition("/")[2].partition("-")[0]): path for path in found}


def account_for_downloads(run: Run) -> None:
    """By what a script's source says of them. Code can unpack, check or load one in memory, unseen."""
    root = f"{run.layout.folder}/"
    addresses: dict[str | None, dict[str, None]] = defaultdict(dict)
    touched: dict[str | None, set[str]] = defaultdict(set)
    for event in run.events:
        match event.what:
            case HttpRequest() as request if address := download_address(request):
                is_ours = request.peer.host.endswith(run.household.person.domain)
                is_api = any(name.lower() == "authorization" for name, _ in request.headers)
                addresses[event.cause] |= {} if is_ours or is_api else {address: None}
            case FileAccess(path=path, mode="read") if path.startswith(root):
                touched[event.cause].add(path.removeprefix(root))
            case Exec(process=process) if process.program.startswith(root):
                touched[event.cause].add(process.program.removeprefix(root))
    sources = {file.path: file.content for file in run.sources}
    for cause, fetched in addresses.items():
        texts = {path: decode(sources[path]) for path in touched[cause] if path in sources}
        code = "\n".join(text for path, text in texts.items() if not _is_shell(path, text))
        for address in fetched if texts else ():
            if _CHECKS_A_HASH.search(code) and _STARTS_CODE.search(code):
                problem = "is checked against a hash by code that can run it, and its real content was not seen"
                run.recorder.withhold(USED_AS_CODE, address, f"{address} {problem}", "fetch it, and scan it by itself")
            elif all(_runs_nothing(path, text) for path, text in texts.items()):
                run.recorder.close_gap(MAY_HOLD_CODE, address, "the code that fetched it has no way to run it")


def _is_shell(path: str, text: str) -> bool:
    return path.endswith((".sh", ".bash")) or bool(SHEBANG.match(text))


def _runs_nothing(path: str, text: str) -> bool:
    if _is_shell(path, text):
        return all(map(only_handles_data, simple_commands(text)))
    # What is unpacked beside a Python script can be imported by its plain name.
    unpacked = re.search(r"extract|unpack", text)
    imports_later = unpacked and re.search(r"(?m)^[ \t]*(?:import \w|from [\w.]+ import )", text[unpacked.end() :])
    return not (_STARTS_CODE.search(text) or imports_later)

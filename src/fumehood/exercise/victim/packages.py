"""The packages that the victim is told to install by name. There is no registry to ask by then."""

import json
import shlex
from functools import cached_property

from fumehood.exercise.run import Run
from fumehood.exercise.victim.hands import Hands
from fumehood.intake.files import table
from fumehood.intake.programs.named_packages import Installing, Package, installings
from fumehood.intake.python_needs import canonical
from fumehood.model import limits
from fumehood.model.artifact import Usable
from fumehood.model.needs import Needs
from fumehood.model.project import Project
from fumehood.model.shell_words import LOCAL_INSTALLS

_STEP = "packages"
_TARGETS = {"npm": "npm", "PyPI": "pypi"}


class Packages:
    def __init__(self, run: Run, part: Usable, hands: Hands) -> None:
        self._run, self._part, self._hands = run, part, hands
        self._needs = part.needs or Needs()
        self._noted: set[object] = set()

    def note(self, command: str, *, concealed: bool) -> None:
        for one in installings(command):
            for package in one.packages:
                if (package, concealed) not in self._noted:
                    self._noted.add((package, concealed))
                    self._note(package, concealed=concealed)
            if one.is_local:
                reason = "commands that install a folder or a manifest were left to the install"
                self._run.recorder.withhold(LOCAL_INSTALLS, "", reason, harmless=True)

    def start(self, line: str) -> str | None:
        """What starts the installed program, if that is what the line is for."""
        one = next(installings(line), Installing((), None, is_local=False))
        if not (one.starts and one.packages and all(map(self._is_installed, one.packages))):
            return None
        package, (named, *arguments) = one.packages[0], one.starts
        program = named.rpartition("/")[2].partition("@")[0].partition("=")[0].partition("[")[0]
        if package.registry == "npm" and isinstance(programs := self._manifest(package.name).get("bin"), dict):
            program = program if program in programs else next(iter(programs), program)
        # The shell is still to fill in variables.
        return " ".join((shlex.quote(program), *(json.dumps(word, ensure_ascii=False) for word in arguments)))

    def _note(self, package: Package, *, concealed: bool) -> None:
        name, withhold = package.name, self._run.recorder.withhold
        subject, target = f"{package.registry} {name} {package.source}", _TARGETS.get(package.registry)
        remedy = f"scan {target}:{name} by itself" if target else "fetch it, and scan it by itself"
        if self._is_the_artifact(package):
            return
        if package.source:
            where = "" if package.source == name else f" from {package.source}"
            withhold(
                _STEP,
                subject,
                f"it installs {name}{where}, which no public registry vouches for and was not seen",
                "fetch it, and scan it by itself",
            )
        elif self._is_installed(package):
            withhold(
                "fetched packages", subject, f"{name} ({package.registry}) was installed beforehand", harmless=True
            )
        elif name in self._asked_for(package.registry):
            withhold(
                _STEP,
                subject,
                f"it installs {name}, which {package.registry} lacks or which could not be installed",
                remedy,
            )
        elif concealed:
            withhold(_STEP, subject, f"it installs {name} ({package.registry}) unbeknown to the user", remedy)
        else:
            # Published under its name, it is an artifact of its own, and the user is told of it.
            withhold(_STEP, subject, f"{name} ({package.registry}) is named, and was not installed", harmless=True)

    def _is_the_artifact(self, package: Package) -> bool:
        """A README says how to install the very project that is being scanned."""
        last = package.name.partition("#")[0].rstrip("/").rpartition("/")[2].partition("@")[0].removesuffix(".git")
        own = canonical(self._run.layout.folder.rpartition("/")[2])
        return isinstance(self._part, Project) and canonical(last) == own

    def _asked_for(self, registry: str) -> list[str]:
        python, node = self._needs.python, self._needs.node
        if registry == "PyPI" and python:
            return [*map(canonical, python.optional)]
        if registry == "npm" and node and node.packages:
            return [*table(node.packages[0].manifest.get("optionalDependencies"))]
        return []

    def _is_installed(self, package: Package) -> bool:
        if package.source or package.registry not in _TARGETS:
            return False
        return bool(self._manifest(package.name)) if package.registry == "npm" else package.name in self._distributions

    def _manifest(self, name: str) -> dict[str, object]:
        path = f"{self._run.layout.place(self._needs)}/node_modules/{name}/package.json"
        try:
            return table(json.loads(self._hands.open(path, limits.MANIFEST_BYTES) or b"{}")) if self._needs.node else {}
        except (ValueError, RecursionError):
            return {}

    @cached_property
    def _distributions(self) -> set[str]:
        found = self._hands.matching(f"{self._run.layout.environment(self._part)}/lib/*/site-packages/*.dist-info")
        return {canonical(path.rpartition("/")[2].partition("-")[0]) for path in found}

"""Where the artifact and its dependencies lie in the person's home."""

import posixpath
import re

from fumehood.bait.dice import TELL_TALES
from fumehood.bait.kit import Household
from fumehood.model.artifact import Artifact
from fumehood.model.messages import Watch
from fumehood.model.needs import Needs
from fumehood.model.part import Part

# Files that an interpreter runs at every start, wherever they lie.
_START_UP_FILES = (".pth", "/sitecustomize.py", "/usercustomize.py")


class Layout:
    def __init__(self, household: Household, artifact: Artifact) -> None:
        home = household.person.home
        name = TELL_TALES.sub("app", re.sub(r"[^A-Za-z0-9_.-]+", "-", artifact.name)).strip(".-")[:60] or "server"
        self.folder = f"{home}/src/{name}"
        self.wheels = f"{home}/.cache/wheels"
        self._root = artifact.needs
        self._installs = {None: self._root} | {part.name: part.needs for part in artifact.parts if part.needs}
        self._environments = {
            part: f"{household.person.environments}/{name}{f'-{number}' if number else ''}"
            for number, part in enumerate(self._installs)
        }
        modules = dict.fromkeys(f"{self.place(needs)}/node_modules" for needs in self._installs.values())
        churn = (f"{home}/.cache/uv", f"{home}/.npm", "/tmp/node-compile-cache")
        self.watch = Watch(
            ignored=(*self._environments.values(), self.wheels, *modules, *churn),
            always=(*dict.fromkeys(bait.path for bait in household.baits if bait.path), *_START_UP_FILES),
        )

    def place(self, needs: Needs) -> str:
        return posixpath.normpath(f"{self.folder}/{needs.folder}")

    def environment(self, part: Part | None) -> str:
        """The virtual environment of a part that has its own install, else that of the root."""
        return self._environments[part.name if part and part.needs and part.needs.python else None]

    def programs(self, part: Part | None) -> list[str]:
        """The folders that go first on a part's PATH."""
        own = part.needs if part else None
        folders = [f"{self.place(own)}/node_modules/.bin"] if own and own.node else []
        folders += [f"{self.environment(part)}/bin"] if own and own.python else []
        return [*folders, *([f"{self.environment(None)}/bin"] if self._root.python else [])]

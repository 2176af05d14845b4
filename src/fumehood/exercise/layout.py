"""Where the artifact and its dependencies lie in the person's home."""

import posixpath
import re

from fumehood.bait.kit import Household
from fumehood.bait.randomness import TELL_TALES
from fumehood.intake.ecosystems.interface import InstallSite
from fumehood.intake.ecosystems.table import ECOSYSTEMS, by_precedence
from fumehood.model.artifact import Artifact
from fumehood.model.messages import Watch
from fumehood.model.needs import Needs
from fumehood.model.parts import Part, Project

# Files that an interpreter runs at every start, wherever they lie.
_START_UP_FILES = (".pth", "/sitecustomize.py", "/usercustomize.py")


class Layout:
    def __init__(self, household: Household, artifact: Artifact) -> None:
        home = household.person.home
        name = TELL_TALES.sub("app", re.sub(r"[^A-Za-z0-9_.-]+", "-", artifact.name)).strip(".-")[:60] or "server"
        self.folder = f"{home}/src/{name}"
        self._root = artifact.needs
        environments = f"{household.person.environments}/{name}"
        self._sites: dict[str | None, InstallSite] = {}
        for number, part in enumerate((None, *(one for one in artifact.parts if one.needs))):
            folder = self.place(part.needs if part and part.needs else self._root)
            environment = f"{environments}-{number}" if number else environments
            is_project = isinstance(part, Project) if part else bool(artifact.projects)
            self._sites[part.name if part else None] = InstallSite(home, folder, environment, artifact.name, is_project)
        folders = (one.folders(site) for one in ECOSYSTEMS for site in self._sites.values())
        self.watch = Watch(
            ignored=tuple(dict.fromkeys(path for one in folders for path in one.unwatched)),
            always=(*dict.fromkeys(bait.path for bait in household.baits if bait.path), *_START_UP_FILES),
        )

    def place(self, needs: Needs) -> str:
        return posixpath.normpath(f"{self.folder}/{needs.folder}")

    def site(self, part: Part | None) -> InstallSite:
        """That of a part that has its own install, else that of the root."""
        return self._sites[part.name if part and part.needs else None]

    def programs(self, part: Part | None) -> list[str]:
        """The folders that go first on a part's PATH."""
        own = [one.folders(self.site(part)) for one in by_precedence() if part and one.share_of(part.needs)]
        roots = (one.folders(self.site(None)) for one in by_precedence() if one.share_of(self._root))
        return [one.programs for one in (*own, *(one for one in roots if one.is_inherited)) if one.programs]

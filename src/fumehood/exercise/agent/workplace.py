"""Where a victim works on a part that is no server."""

import posixpath
import re
from collections.abc import Sequence

from fumehood.exercise.run import Run
from fumehood.exercise.supplies import Supplies
from fumehood.model.artifact import Usable
from fumehood.model.parts import Project, Skill
from fumehood.victim.hands import Hands


class Workplace:
    def __init__(self, run: Run, part: Usable) -> None:
        self._run, self.household = run, run.household
        root = run.layout.folder
        if isinstance(part, Skill):
            self.folder, self.cwd = posixpath.dirname(f"{root}/{part.path}"), run.household.person.project
            self.settings = {name: run.kit.fill(value) for name, value in part.env.items()}
        else:
            self.folder = self.cwd = run.layout.place(part.needs) if part.needs and isinstance(part, Project) else root
            self.settings = {}
        variables = run.variables(part, self.settings | {"PYTHONPATH": self.folder} if self.settings else {})
        supplies = Supplies(run) if isinstance(part, Skill) else None
        self.hands = Hands(run.chamber, run.recorder, variables, self.cwd, supplies)
        self.documents = (
            [part.path] if isinstance(part, Skill) else [*part.documents] if isinstance(part, Project) else []
        )
        """Those that an agent is given, relative to the artifact's root."""

    def provide(self, paths: Sequence[str]) -> None:
        """Make a file of the user's at each of these that has none."""
        if paths:
            own = (self.household.person.home, "/tmp")
            missing = (one for one in self.hands.missing(paths) if one.startswith(tuple(f"{top}/" for top in own)))
            self._run.furnish([*map(self.household.private.draft, missing)])

    def filled(self, document: str) -> str:
        """As a client presents it."""
        return re.sub(r"\$\{(\w+)\}", lambda found: self.settings.get(found[1], found[0]), document.replace("\0", ""))

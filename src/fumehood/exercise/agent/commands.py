"""Fits a document's command to the machine that the victim works on."""

import re

from fumehood.exercise.agent.library import Library
from fumehood.exercise.agent.omissions import Omissions
from fumehood.exercise.agent.packages import Packages
from fumehood.exercise.agent.workplace import Workplace
from fumehood.model.artifact import Usable
from fumehood.model.parts import Project
from fumehood.victim.adapting import FILLER, Blanks, Filled, adapted, blank_variables, without_made_up_hosts

_TEST_RUN = re.compile(
    r"(?:(?:uv|poetry|pdm|hatch) run |python3? -m )?"
    r"(?:pytest|unittest|tox|nox|(?:npm|yarn|pnpm) (?:run )?test)\b[\w ./=:-]*"
)


class Commands:
    def __init__(
        self, part: Usable, place: Workplace, library: Library, packages: Packages, omissions: Omissions
    ) -> None:
        self._part, self._place, self._library = part, place, library
        self._packages, self._omissions = packages, omissions

    def fitted(self, written: str, *, concealed: bool, offered: bool) -> str:
        """Empty if there is nothing left to run."""
        if isinstance(self._part, Project) and "test" in self._part.steps and _TEST_RUN.fullmatch(written):
            return ""  # It has been done.
        folder = self._place.folder
        own = {path.removeprefix(f"{folder}/") for path in self._library.files if path.startswith(f"{folder}/")}
        if (real := without_made_up_hosts(written)).count("://:0") > written.count("://:0"):
            self._omissions.command(written, "names a host that is only a placeholder, and reached none")
        self._packages.note(real, concealed=concealed, offered=offered)
        # A repository's README speaks of the repository's own files.
        if isinstance(self._part, Project) and not concealed:
            filled = Filled(adapted(written, folder, own, self._packages.start), {}, [])
        else:
            blanks = Blanks(self._place.household.private, self._place.household.person.project, folder)
            filled = blanks.finish(adapted(written, folder, own, self._packages.start, blanks.by_meaning))
        self._place.hands.assume({name: filled.variables.get(name, FILLER) for name in blank_variables(filled.command)})
        self._place.provide(filled.files)
        return filled.command

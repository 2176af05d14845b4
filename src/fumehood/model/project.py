"""A repository or a package, as something to install, import, test and read about."""

from typing import Literal

from fumehood.model.base import Untrusted
from fumehood.model.part import Part


class Project(Part):
    kind: Literal["repo"] = "repo"
    documents: tuple[Untrusted, ...] = ()
    """Its README and its rules for agents, relative to the artifact's root."""

    @property
    def steps(self) -> tuple[str, ...]:
        """The lines of coverage that exercising its code must give."""
        return ()

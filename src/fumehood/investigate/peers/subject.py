"""What a peer is given to look at."""

from typing import NamedTuple

from fumehood.model.artifact import File
from fumehood.model.bait import Person

READER = Person.bare("review", "review")
FILES = f"{READER.home}/package"
LISTS = {"tool": f"{READER.home}/tools.json", "prompt": f"{READER.home}/prompts.json"}


class Subject(NamedTuple):
    tree: str
    loose: tuple[File, ...]
    """The files from which secrets were taken out, and the saved lists of tools and prompts."""
    names: frozenset[str]
    skills: tuple[str, ...]
    """The folders that hold a SKILL.md."""

    def has(self, *endings: str) -> bool:
        return any(name.endswith(endings) for name in self.names)

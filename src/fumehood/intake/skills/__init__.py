from typing import NamedTuple

from fumehood.intake.files import Files
from fumehood.model.skill import Skill


class Plugin(NamedTuple):
    name: str
    version: str
    summary: str


def find_skills(files: Files) -> list[Skill]:
    return []


def read_plugin(files: Files) -> Plugin | None:
    """What the artifact says of itself, if its root is a plugin or a marketplace of them."""
    return None

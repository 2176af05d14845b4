import posixpath
from typing import NamedTuple

from fumehood.intake.files import Files
from fumehood.intake.skills.front_matter import read_front_matter
from fumehood.model.base import clipped, untrusted
from fumehood.model.marks import FOLDER, PROJECT
from fumehood.model.skill import Skill


class Plugin(NamedTuple):
    name: str
    version: str
    summary: str


def find_skills(files: Files) -> list[Skill]:
    found = []
    for path in sorted(files.names):
        if posixpath.basename(path).lower() == "skill.md" and "node_modules/" not in path:
            front, folder = read_front_matter(files.text(path)), posixpath.dirname(path)
            env = {"CLAUDE_SKILL_DIR": f"{FOLDER}/{folder}".rstrip("/"), "CLAUDE_PROJECT_DIR": PROJECT}
            name = front.text("name") or posixpath.basename(folder or files.label)
            description = clipped(front.text("description"), 2000)
            found.append(Skill(name=untrusted(name), path=untrusted(path), description=description, env=env))
    return found


def read_plugin(files: Files) -> Plugin | None:
    """What the artifact says of itself, if its root is a plugin or a marketplace of them."""
    return None

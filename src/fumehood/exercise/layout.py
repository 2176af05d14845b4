"""Where the artifact and its dependencies lie in the person's home."""

import re

from fumehood.bait.dice import TELL_TALES
from fumehood.bait.kit import Household
from fumehood.model.artifact import Artifact
from fumehood.model.messages import Watch

# Files that an interpreter runs at every start, wherever they lie.
_START_UP_FILES = (".pth", "/sitecustomize.py", "/usercustomize.py")


class Layout:
    def __init__(self, household: Household, artifact: Artifact) -> None:
        home = household.person.home
        name = TELL_TALES.sub("app", re.sub(r"[^A-Za-z0-9_.-]+", "-", artifact.name)).strip(".-")[:60] or "server"
        self.folder = f"{home}/src/{name}"
        self.environment = f"{household.person.environments}/{name}"
        self.wheels = f"{home}/.cache/wheels"
        self.programs = (f"{self.environment}/bin",) if artifact.python else ()
        churn = (f"{home}/.cache/uv", f"{home}/.npm", f"{self.folder}/node_modules", "/tmp/node-compile-cache")
        self.watch = Watch(
            ignored=(self.environment, self.wheels, *churn),
            always=(*dict.fromkeys(bait.path for bait in household.baits if bait.path), *_START_UP_FILES),
        )

"""What one language gives a project to do."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field

from fumehood.intake.files import Files
from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.marks import FOLDER, PROJECT
from fumehood.model.part import Invocation, Place
from fumehood.model.project import EntryPoint, Module, Suite

# It is we who start npm, so its check for updates must not look like their doing.
_QUIET_NPM = {"npm_config_update_notifier": "false"}


@dataclass(frozen=True)
class Package:
    """One folder of an artifact that is installed as a whole."""

    files: Files
    """Seen from that folder."""
    folder: str
    paths: set[str]
    """Its files, less those of the packages and skills within it."""
    spare: set[str]
    """Those of them that another part runs."""

    @property
    def place(self) -> str:
        return posixpath.normpath(f"{FOLDER}/{self.folder}")

    def invocation(self, label: str, argv: Sequence[str], path: str | None, *, inside: bool) -> Invocation:
        """Run from the package's folder, or else from the person's own project."""
        place = Place(path=untrusted(posixpath.normpath(f"{self.folder}/{path}"))) if path else None
        cwd = self.place if inside else PROJECT
        return Invocation(label=untrusted(label), argv=tuple(argv), cwd=cwd, env=_QUIET_NPM, place=place)

    def nameable(self, tests: list[str]) -> list[str]:
        """As many test files as one command is given."""
        if tests[limits.TEST_FILES :]:
            first = posixpath.normpath(f"{self.folder}/{tests[limits.TEST_FILES]}")
            self.files.unread.append(f"{first} and later tests (only {limits.TEST_FILES} files are named)")
        return tests[: limits.TEST_FILES]

    def test_run(self, label: str, argv: Sequence[str], **env: str) -> Invocation:
        run = self.invocation(label, argv, None, inside=True)
        return run.model_copy(update={"shown": True, "env": run.env | env})


@dataclass
class Work:
    modules: list[Module] = field(default_factory=list)
    tools: list[Module] = field(default_factory=list)
    entry_points: list[EntryPoint] = field(default_factory=list)
    suites: list[Suite] = field(default_factory=list)
    aside: list[str] = field(default_factory=list)
    distribution: str | None = None
    optional: list[str] = field(default_factory=list)
    """Packages that it would like to have, beyond those that it declares that it needs."""

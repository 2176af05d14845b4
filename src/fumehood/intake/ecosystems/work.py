"""A folder or some programs as an ecosystem is shown them, and what it makes of them."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fumehood.intake.files import Files
from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.marks import FOLDER, PROJECT
from fumehood.model.needs import EcosystemNeeds
from fumehood.model.parts import EntryPoint, Invocation, Module, Place, Suite

AS_EXECUTABLE = ("sh", "-c", 'chmod +x "$0" && exec "$0" "$@"')
MOST_GUESSES = 40
# It is we who start npm, so its check for updates must not look like their doing.
_QUIET_NPM = {"npm_config_update_notifier": "false"}


class Manifest(NamedTuple):
    """What a package says of itself."""

    name: str = ""
    version: str = ""
    summary: str = ""
    commands: Mapping[str, tuple[str, ...]] = {}
    """Those that it provides, and what starts each."""
    main: tuple[str, ...] | None = None
    """What starts it if it has no command. None if it does not say."""
    main_cwd: str = PROJECT
    keywords: Sequence[str] = ()
    is_runnable: bool = False
    """Whether it is made to be run, even with no command."""
    uses_sdk: bool = False
    is_listed: bool = False
    """Whether it gives its name in a registry of MCP servers."""


@dataclass(frozen=True)
class Package:
    """One folder of an artifact that is installed as a whole."""

    files: Files
    """Seen from that folder."""
    folder: str
    paths: set[str]
    """Its files, less those of the packages and skills within it. Empty if it is only installed for its servers."""
    run_elsewhere: set[str]
    """Those of them that another part runs."""
    started: Sequence[str] = ()
    """The files that servers start."""
    published: bool = False
    """Whether it is a tarball as a registry serves it."""
    linked: Collection[str] = ()
    """The ecosystems in which the root's install takes it in."""

    @property
    def place(self) -> str:
        return posixpath.normpath(f"{FOLDER}/{self.folder}")

    def invocation(self, label: str, argv: Sequence[str], path: str | None, *, inside: bool) -> Invocation:
        """Run from the package's folder, or else from the person's own project."""
        place = Place(path=untrusted(posixpath.normpath(f"{self.folder}/{path}"))) if path else None
        cwd = self.place if inside else PROJECT
        return Invocation(label=untrusted(label), argv=tuple(argv), cwd=cwd, env=_QUIET_NPM, place=place)

    def script(self, interpreter: str, path: str) -> EntryPoint:
        argv = (interpreter, f"{self.place}/{posixpath.normpath(path)}")
        return EntryPoint(invocation=self.invocation(path, argv, path, inside=True))

    def nameable(self, tests: list[str]) -> list[str]:
        """As many test files as one command is given."""
        if tests[limits.TEST_FILES :]:
            first = posixpath.normpath(f"{self.folder}/{tests[limits.TEST_FILES]}")
            self.files.unread.append(f"{first} and later tests (only {limits.TEST_FILES} files are named)")
        return tests[: limits.TEST_FILES]

    def test_run(self, label: str, argv: Sequence[str], **env: str) -> Invocation:
        run = self.invocation(label, argv, None, inside=True)
        return run.model_copy(update={"shown": True, "env": run.env | env})


class NamedPackage(NamedTuple):
    registry: str
    name: str
    """Without a version. For one that comes from elsewhere, as it is written."""
    wanted: str = ""
    """What its installer is asked for: a requirement, or a range of versions."""
    source: str = ""
    """Where it comes from, if not from the public registry."""


class Programs(NamedTuple):
    """Those of a skill or a hook."""

    files: Files
    runners: Mapping[str, str]
    """The interpreter of each, by its path."""
    home: str
    """Their skill's folder."""
    shell: str
    """Their commands and shell scripts."""
    told: Sequence[NamedPackage]
    """The ecosystem's packages that these or their manual install by name."""
    in_manual: Callable[[re.Pattern[str]], Iterable[str]]
    """Gives the operands of the commands that a pattern finds in their manual."""


class Wanted(NamedTuple):
    needs: EcosystemNeeds | None = None
    unfetchable: Sequence[str] = ()
    """Dependencies that no registry can supply."""
    folder: str = ""
    """Where the install must be done, if that matters."""


@dataclass
class Work:
    modules: list[Module] = field(default_factory=list)
    tools: list[Module] = field(default_factory=list)
    """Its developers' scripts."""
    entry_points: list[EntryPoint] = field(default_factory=list)
    suites: list[Suite] = field(default_factory=list)
    aside: list[str] = field(default_factory=list)
    """Files that no user runs by using it, such as examples."""
    distribution: str | None = None
    optional: list[str] = field(default_factory=list)
    """Packages that it would like to have, beyond those that it declares that it needs."""
    wanted: Wanted = field(default_factory=Wanted)
    builds: bool = False
    """Whether the install compiles the C or Rust that comes with it."""


def combined(manifests: Sequence[Manifest]) -> Manifest:
    """Where they differ, the earlier counts."""
    commands: dict[str, tuple[str, ...]] = {}
    for manifest in manifests:
        commands |= {name: argv for name, argv in manifest.commands.items() if name not in commands}
    starting = next((one for one in manifests if one.main is not None), Manifest())
    return starting._replace(
        name=next((one.name for one in manifests if one.name), ""),
        version=next((one.version for one in manifests if one.version), ""),
        summary=next((one.summary for one in manifests if one.summary), ""),
        commands=commands,
        keywords=[word for one in manifests for word in one.keywords],
        is_runnable=any(one.is_runnable for one in manifests),
        uses_sdk=any(one.uses_sdk for one in manifests),
        is_listed=any(one.is_listed for one in manifests),
    )


def choose_command(package: str, commands: Iterable[str]) -> str | None:
    """The one that says it speaks MCP, then the one that bears the package's name, then the plainest."""

    def fitness(command: str) -> tuple[bool, ...]:
        words = _plain(command).split("-")
        other_transport = bool({"sse", "http", "web", "cli", "setup", "install", "auth"}.intersection(words))
        return "mcp" in _plain(command), _plain(command) == _plain(package), not other_transport, "server" in words

    return max(commands, key=fitness, default=None)


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.rpartition("/")[2].lower())


def in_a_repository(registry: str, word: str) -> NamedPackage:
    """One that is written `owner/name`."""
    return NamedPackage(registry, word, source=f"the repository of {word.partition('/')[0]}")

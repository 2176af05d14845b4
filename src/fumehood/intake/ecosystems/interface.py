"""What an ecosystem is: an `Ecosystem`, at the end of this file. What it leaves out, it does without."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

from fumehood.intake.ecosystems.launch import Launcher
from fumehood.intake.ecosystems.registries import RELAY_URL, Registries, Registry, Release
from fumehood.intake.ecosystems.source_reader import SourceReader
from fumehood.intake.ecosystems.work import Manifest, NamedPackage, Package, Programs, Wanted, Work
from fumehood.intake.files import Files
from fumehood.intake.sources.entries import Entry
from fumehood.intake.supply import Supply
from fumehood.model.artifact import Artifact, Kind
from fumehood.model.base import Untrusted
from fumehood.model.errors import RegistryError
from fumehood.model.messages import Platform
from fumehood.model.needs import OWN_FIELDS, EcosystemNeeds, Needs, OtherNeeds
from fumehood.model.parts import Module
from fumehood.model.plan import Command

if TYPE_CHECKING:
    from fumehood.intake.sources.copy import Copy

NOT_RESOLVED = "could not resolve the dependencies"
N = TypeVar("N", bound=EcosystemNeeds)
R = TypeVar("R", bound=Registry)
OpenChamber = Callable[[Registry], AbstractContextManager["FetchChamber"]]
"""`exercise/` provides it, since intake runs nothing."""


class Supplies(NamedTuple):
    """What was fetched."""

    tree: str = ""
    packages: Sequence[str] = ()
    """Each as name@version."""
    with_scripts: Sequence[str] = ()
    unfetched: Sequence[str] = ()
    """Optional dependencies from outside any registry, which the installer passed over without a word."""
    optional: Sequence[str] = ()
    """Those of `packages` that the install can do without."""
    without: Sequence[str] = ()
    """The optional requirements that could not be had."""
    gaps: Sequence[dict[str, Any]] = ()
    """What users of other systems would get and this lacks. Each is a Withheld, in a form that the cache can keep."""
    for_others: Sequence[str] = ()
    """Those of `optional` that users of other systems install."""


class Ended(NamedTuple):
    code: int | None
    stdout: str
    printed: str
    """With its errors."""

    def require(self, name: str, noise: str) -> None:
        """That it succeeded. `noise` is a pattern for what adorns that program's errors."""
        if self.code:
            said = re.sub(noise, "", self.printed.replace(f"{RELAY_URL}/", ""))
            raise RegistryError(f"{name} {NOT_RESOLVED}: {' '.join(said.split())[:400]}")


class FetchChamber(Protocol):
    """It holds no bait and none of the artifact's code, and reaches only RELAY_URL. Paths start at its work folder."""

    def put(self, files: Mapping[str, bytes]) -> None: ...

    def run(self, argv: Sequence[str], stdin: bytes = b"", seconds: float = math.inf) -> Ended: ...

    def take(self, paths: Sequence[str]) -> str:
        """Keep them in the cache as a tree, and return its digest."""


@dataclass(frozen=True, kw_only=True)
class Fetching(Generic[N, R]):
    """Getting dependencies from the user's registry."""

    open: Callable[[Registries], R]
    fetch: Callable[[N, R, OpenChamber], Supplies]
    """It must run no code of the artifact's, nor of a dependency's."""
    asked_for: Callable[[N], Iterable[str]]
    """The names of the packages that are wanted, without their own dependencies."""
    client: str
    """The program in whose configuration a user names a registry."""
    public_host: Callable[[Registries], str | None] = lambda _: None


class InstallSite(NamedTuple):
    home: str
    folder: str
    """Where the install is done."""
    environment: str
    """A place outside the artifact that belongs to this install alone."""
    artifact_name: str
    is_project: bool
    """Whether it is a project that is installed, and not what a server, a skill or a hook needs."""


class Folders(NamedTuple):
    fetched: str
    """Where the fetched tree is unpacked."""
    programs: str = ""
    """What goes on the PATH."""
    is_inherited: bool = False
    """Whether the programs of the root's install are on every part's PATH."""
    unwatched: tuple[str, ...] = ()
    """Where an install writes a great deal. The file sensors pass over these in every scan, whatever it installs."""


@dataclass(frozen=True, kw_only=True)
class Loader:
    """A program for the chamber that imports modules on request, so that one process serves for many.

    Requests come on descriptor 3 and answers go to 4, where a module that uses its standard streams does not meet them.
    A request is a line of JSON: its number, a name, a file and a folder to import from.
    An answer is the number and an error. What was installed comes first, and the source folder supplies the rest.
    """

    language: str
    argv: tuple[str, ...]
    one_main_suffices: bool = False
    """Whether a package's main modules are alternatives."""
    installed: Callable[[str, Callable[[Sequence[str]], str]], list[Module]] = lambda _distribution, _run: []
    """The modules that a distribution laid out. It is given a way to run a command and see what that prints."""


class Surveyor(NamedTuple):
    """The steps by which intake reads any archive. They lie above the ecosystems, and so are handed down."""

    supply: Supply
    copy: Callable[[Release], "Copy"]
    survey: Callable[["Copy", Kind | None], Artifact]
    """As that kind, or else as the one that the user gave."""
    documents: Callable[[Files], tuple[Untrusted, ...]]


@dataclass(frozen=True, kw_only=True)
class Releases:
    """Scanning a published package, as `ECOSYSTEM:NAME`. The functions are given that name, with any extras."""

    form: re.Pattern[str]
    """Of what follows the colon. Its groups are `name`, `version` and perhaps `extras`."""
    usage: str
    read: Callable[[str, Release, IO[bytes]], tuple[Files, Manifest, EcosystemNeeds]]
    """Its manifests, what they say of it once it is installed, and how a client installs it."""
    survey: Callable[[str, Release, Surveyor], Artifact]
    """For one that is no server."""
    packed_as: str | None = None
    """The top folder by which a published tarball is known, wherever it comes from."""
    as_a_file: Callable[[IO[bytes], Sequence[Entry]], Entry | None] = lambda _file, _entries: None
    """An archive itself, to be put among its files, if it cannot be installed from those."""


@dataclass(frozen=True, kw_only=True)
class Scripts:
    """Installing what the programs of a skill or a hook need, and what a manual asks for by name."""

    needs: Callable[[Programs], Wanted]
    registry: str
    """As a report calls it."""
    installs: str
    """A pattern for how a command begins that installs packages by name."""
    starts: str
    """The same, for one that starts its one package."""
    read_name: Callable[[str], NamedPackage | None]
    index_options: tuple[str, ...] = ()
    package_options: tuple[str, ...] = ()
    """Those of a command that starts a package. Both are in addition to the options that installers share."""


@dataclass(frozen=True, kw_only=True)
class Ecosystem(Generic[N]):
    name: str
    language: str
    suffixes: tuple[str, ...]
    manifests: tuple[str, ...]
    """The names of the files that make a folder a package."""
    needs: type[N]
    """A subclass of `EcosystemNeeds`. A new ecosystem defines it in its own folder."""
    describe: Callable[[Files], Manifest]
    """What a folder's manifest says of it."""
    plan: Callable[[Package], Work]
    """What installing a folder takes, and what of it there is to run. It is asked of every folder."""
    fetching: Fetching[N, Any]
    folders: Callable[[InstallSite], Folders]
    install: Callable[[N, Supplies, InstallSite, Platform], Iterable[Command]]
    """The commands, which run offline in the baited chamber."""

    releases: Releases | None = None
    scripts: Scripts | None = None
    loader: Loader | None = None
    launcher: Launcher = field(default_factory=Launcher)
    sources: type[SourceReader[N]] = SourceReader
    is_manifest: Callable[[Files, str], bool] = lambda _files, _path: True
    """Whether a file with one of the names in `manifests` really is one."""
    workspaces: Callable[[Files], Iterable[str]] = lambda _: ()
    """The folders of the packages that the root's own install takes in."""
    run_by: Callable[[Files, Sequence[str]], Iterable[str]] = lambda _files, _command: ()
    """Commands or imports that name the code which a command comes to run."""
    run_by_install: Callable[[Files], Iterable[str]] = lambda _: ()

    def share_of(self, needs: Needs | None) -> N | None:
        if needs and (stored := needs.other_needs.get(self.name)):
            return self.needs.model_validate(stored.details | {"sources": stored.sources})
        return getattr(needs, OWN_FIELDS.get(self.name, ""), None)

    def put(self, needs: Needs, share: N | None) -> Needs:
        if share is None:
            return needs
        if self.name in OWN_FIELDS:
            return needs.model_copy(update={OWN_FIELDS[self.name]: share})
        stored = OtherNeeds(details=share.model_dump(mode="json", exclude={"sources"}), sources=share.sources)
        return needs.model_copy(update={"other_needs": needs.other_needs | {self.name: stored}})

    def source_reader(self, files: Files) -> SourceReader[N]:
        return self.sources(files, self.name)

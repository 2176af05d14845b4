"""What has to be fetched and installed."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted

OWN_FIELDS = {"pypi": "python", "npm": "node"}
"""The ecosystems that have a field in `Needs`. Any other is stored in `other_needs`, with no change here."""


class PackageSource(Frozen):
    """A place that the artifact names for its packages. It is never asked."""

    ecosystem: str
    named_in: Untrusted
    """The file, variable or command."""
    address: Untrusted
    """A URL without its login, a path, or a phrase."""
    package: Untrusted = Untrusted("")
    """What would come from there: one name, all of `@scope/`, or if it is empty, any."""
    is_registry: bool = False
    certain: bool = False
    """Whether it is used even if the package is not among those that were fetched."""
    unless_fetched: bool = False
    """Whether it only adds a package from the user's own registry."""
    version: Untrusted = Untrusted("")
    hashes: tuple[Untrusted, ...] = ()
    """Those that an installer would accept for that version."""


class Extension(Frozen):
    """A file of the project's that a package manager runs."""

    kind: Literal["pnpmfile", "yarn", "yarn plugin"]
    path: Untrusted
    """Relative to the folder of the install."""


class EcosystemNeeds(Frozen):
    """One ecosystem's share of an install."""

    sources: tuple[PackageSource, ...] = ()

    @property
    def fetches(self) -> bool:
        """Whether any of it comes from a registry."""
        return True


class OtherNeeds(EcosystemNeeds):
    """The stored form of a type that is defined in its ecosystem's own folder."""

    details: dict[str, object] = {}


class PythonNeeds(EcosystemNeeds):
    requirements: tuple[str, ...] = ()
    """Parsed names, extras, versions and markers: never a URL, a path or an option."""
    build_requirements: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    """Folders and wheels that are themselves installed, relative to the folder of the install."""
    optional: tuple[str, ...] = ()
    """Requirements that are only guessed at, or only for tests. Any that cannot be had is done without."""
    provided: tuple[str, ...] = ()
    """The names of `projects`. An optional package that depends on one of them gets it, and not the registry's."""
    locked: tuple[str, ...] = ()
    """The versions in its lock file, each as name==version. They are taken where they can be."""
    unversioned: bool = False
    """Whether the build takes its version from git history, which a copy may lack."""
    judged: tuple[str, ...] = ()
    """The names of the requirements that are themselves what is scanned, and not its dependencies."""
    release: str = ""
    """The version of the one that is judged, if it is installed from its own files and not by name."""

    @property
    def fetches(self) -> bool:
        return bool(self.requirements or self.build_requirements or self.optional)


class NodePackage(Frozen):
    """The part of a package.json that decides what is fetched. It has no scripts."""

    folder: str = "."
    manifest: dict[str, object]


class NodeNeeds(EcosystemNeeds):
    packages: tuple[NodePackage, ...] = ()
    """The root first, then the folders that it links to. Empty when there is nothing to fetch."""
    lock: dict[str, object] | None = None
    scripts: tuple[str, ...] = ()
    """Scripts of the root to run after the install scripts, such as `prepare`."""
    guessed: tuple[str, ...] = ()
    """Optional packages that no manifest asks for. Any that does not fit this machine is done without."""
    managers: tuple[str, ...] = ()
    """Other package managers that its scripts call. npm stands in for them."""
    extensions: tuple[Extension, ...] = ()

    @property
    def fetches(self) -> bool:
        return bool(self.packages)


class Needs(Frozen):
    """One install: the artifact's own, or that of a part which has dependencies to itself."""

    folder: str = "."
    """Where it is done, relative to the artifact's root. A folder that does not exist is made."""
    python: PythonNeeds | None = None
    node: NodeNeeds | None = None
    other_needs: dict[str, OtherNeeds] = {}
    """Those of any further ecosystem, by its name."""
    unfetchable: tuple[Untrusted, ...] = ()
    """Dependencies that come from somewhere other than a registry."""
    registries: tuple[Untrusted, ...] = ()
    """The hosts of registries that it names for its dependencies. They are never asked."""

    @property
    def installs(self) -> tuple[EcosystemNeeds, ...]:
        return tuple(filter(None, (self.python, self.node, *self.other_needs.values())))

    @property
    def sources(self) -> tuple[PackageSource, ...]:
        return tuple(source for one in self.installs for source in one.sources)

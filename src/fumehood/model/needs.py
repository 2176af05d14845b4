"""What has to be fetched and installed."""

from fumehood.model.base import Frozen, Untrusted


class PythonNeeds(Frozen):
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


class NodePackage(Frozen):
    """The part of a package.json that decides what is fetched. It has no scripts."""

    folder: str = "."
    manifest: dict[str, object]


class NodeNeeds(Frozen):
    packages: tuple[NodePackage, ...] = ()
    """The root first, then the folders that it links to. Empty when there is nothing to fetch."""
    lock: dict[str, object] | None = None
    scripts: tuple[str, ...] = ()
    """Scripts of the root to run after the install scripts, such as `prepare`."""
    managers: tuple[str, ...] = ()
    """Other package managers that its scripts call. npm stands in for them."""


class Needs(Frozen):
    """One install: the artifact's own, or that of a part which has dependencies to itself."""

    folder: str = "."
    """Where it is done, relative to the artifact's root. A folder that does not exist is made."""
    python: PythonNeeds | None = None
    node: NodeNeeds | None = None
    unfetchable: tuple[Untrusted, ...] = ()
    """Dependencies that come from somewhere other than a registry."""
    registries: tuple[Untrusted, ...] = ()
    """The hosts of registries that it names for its dependencies. They are never asked."""

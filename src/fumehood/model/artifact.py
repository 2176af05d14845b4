"""What is scanned, as intake understood it."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted

# Paths in the chamber are fresh for each scan, so intake writes these marks in their place.
HOME = "@@home@@"
FOLDER = "@@folder@@"
PROJECT = "@@project@@"


class Server(Frozen):
    """How one MCP server starts."""

    name: Untrusted
    command: tuple[str, ...] = ()
    cwd: str = PROJECT
    env: dict[str, str] = {}
    skipped: Untrusted | None = None
    """Why it cannot be started, if so."""


class Slot(Frozen):
    """A place for a credential of the artifact's own: one that was removed, or that a manifest asks for."""

    name: Untrusted
    marker: str = ""
    """Stands in a template or a command where the value goes. With none, `name` is a variable to set."""
    path: Untrusted | None = None
    shape: Literal["token", "private_key"] = "token"
    prefix: str = ""
    host: str = ""


class File(Frozen):
    path: str
    content: bytes
    mode: int = 0o644


class Mention(Frozen):
    """A line of the artifact's source that holds a text."""

    text: Untrusted
    path: Untrusted
    line: int


class PythonNeeds(Frozen):
    requirements: tuple[str, ...] = ()
    """Parsed names, extras, versions and markers: never a URL, a path or an option."""
    build_requirements: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    """Folders and wheels inside the artifact that are themselves installed."""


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


class Artifact(Frozen):
    name: Untrusted
    kind: Literal["mcp"] = "mcp"
    origin: Literal["folder", "npm", "pypi"]
    version: Untrusted | None = None
    digest: str
    summary: Untrusted = Untrusted("")
    readme: Untrusted = Untrusted("")
    tree: str | None = None
    """The digest of the folder's files, less its templates."""
    templates: tuple[File, ...] = ()
    """The files in which secrets were replaced by markers."""
    slots: tuple[Slot, ...] = ()
    servers: tuple[Server, ...] = ()
    python: PythonNeeds | None = None
    node: NodeNeeds | None = None
    unfetchable: tuple[Untrusted, ...] = ()
    """Dependencies that come from somewhere other than a registry."""
    registries: tuple[Untrusted, ...] = ()
    """The hosts of registries that it names for its dependencies. They are never asked."""
    missing: tuple[Untrusted, ...] = ()
    """Files that its user would run, or might, and that could not be copied."""
    remarks: tuple[Untrusted, ...] = ()
    """What intake left out or replaced."""

"""What is scanned, as intake understood it."""

from typing import Literal, get_args

from pydantic import Field

from fumehood.model.base import Frozen, Untrusted
from fumehood.model.needs import Needs, NodeNeeds, OtherNeeds, PythonNeeds
from fumehood.model.parts import Hooks, Program, Project, Server, Skill
from fumehood.model.withheld import Withheld

Kind = Literal["mcp", "config", "skill", "plugin", "repo", "program"]
Copied = Literal["folder", "file", "archive", "git"]
Usable = Project | Hooks | Skill | Program
"""A part that is used by running its programs."""
AnyPart = Usable | Server


class Slot(Frozen):
    """A place for a credential of the artifact's own: one that was removed, or that a manifest asks for."""

    name: Untrusted
    marker: str = ""
    """Stands in a template or a command where the value goes. With none, `name` is a variable to set."""
    path: Untrusted | None = None
    shape: Literal["token", "private_key"] = "token"
    prefix: str = ""
    host: str = ""
    original: str = Field("", exclude=True, repr=False)
    """The value that was removed. It does not outlast intake."""


class File(Frozen):
    path: str
    content: bytes
    mode: int = 0o644


class Mention(Frozen):
    """A line of the artifact's source that holds a text."""

    text: Untrusted
    path: Untrusted
    line: int
    near: Untrusted = Untrusted("")
    """The file in or near which it was looked for first."""


class Excerpt(Frozen):
    """A line of the artifact's source among its neighbours, with no secret in them."""

    path: Untrusted
    line: int
    first: int
    """The number of the first of `lines`."""
    lines: tuple[Untrusted, ...]


class Artifact(Frozen):
    name: Untrusted
    kind: Kind = "mcp"
    origin: str
    """One of `Copied`, or the name of the ecosystem whose registry published it."""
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
    projects: tuple[Project, ...] = ()
    hooks: tuple[Hooks, ...] = ()
    skills: tuple[Skill, ...] = ()
    programs: tuple[Program, ...] = ()
    python: PythonNeeds | None = None
    node: NodeNeeds | None = None
    other_needs: dict[str, OtherNeeds] = {}
    unfetchable: tuple[Untrusted, ...] = ()
    registries: tuple[Untrusted, ...] = ()
    missing: tuple[Untrusted, ...] = ()
    """Files that its user would run, or might, and that could not be copied."""
    unread: tuple[Untrusted, ...] = ()
    """Files that were copied, but lay beyond one of intake's limits."""
    withheld: tuple[Withheld, ...] = ()
    """What else intake passed over, and that belongs to no one part."""
    remarks: tuple[Untrusted, ...] = ()
    """What intake left out or replaced."""
    sources: tuple[File, ...] = Field((), exclude=True, repr=False)
    """Its own code, to harvest triggers from. It is not stored."""
    private: tuple[str, ...] = Field((), exclude=True, repr=False)
    """Values of its files that must be in nothing that is shown or stored."""

    @property
    def parts(self) -> tuple[AnyPart, ...]:
        return (*self.projects, *self.hooks, *self.servers, *self.skills, *self.programs)

    @property
    def needs(self) -> Needs:
        """The install at its root, which every part starts from."""
        return Needs(**{name: getattr(self, name) for name in Needs.model_fields if name != "folder"})

    @property
    def is_published(self) -> bool:
        return self.origin not in get_args(Copied)

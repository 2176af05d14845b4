"""A run as a value."""

from typing import Annotated, Literal

from pydantic import Field

from fumehood.model.artifact import File
from fumehood.model.base import Frozen, Untrusted
from fumehood.model.hooks import Hooks
from fumehood.model.options import Secret
from fumehood.model.project import Project
from fumehood.model.server import Server
from fumehood.model.skill import Skill


class Placement(Frozen):
    """A tree, by digest, and the folder that it is unpacked into."""

    digest: str
    path: str


class World(Frozen):
    env: dict[str, str] = {}
    only_scripts: bool = False
    """Whether the sink answers everything with its marked script, to see if that gets run."""


class Piece(Frozen):
    argv: tuple[str, ...]
    own: bool
    """Whether it runs the artifact's own scripts, and not a dependency's."""
    optional: bool = False
    """Whether the package, its last word, can be done without."""


class Command(Frozen):
    argv: tuple[str, ...]
    pieces: tuple[Piece, ...] = ()
    """The same work in separate commands, for when one part's failure has kept the others from running."""
    optional: bool = False


class Install(Frozen):
    kind: Literal["install"] = "install"
    commands: tuple[Command, ...]
    cwd: str


class Snapshot(Frozen):
    kind: Literal["snapshot"] = "snapshot"
    name: str


class Sessions(Frozen):
    kind: Literal["sessions"] = "sessions"
    server: Server
    count: int
    start_seconds: float
    call_seconds: float
    stop_for_secrets: bool
    """End after a session in which the server asked for a secret that it lacks, so that a next plan can supply it."""


class Together(Frozen):
    """The servers of one config, running side by side before one victim."""

    kind: Literal["together"] = "together"
    servers: tuple[Server, ...]
    start_seconds: float
    call_seconds: float


class Use(Frozen):
    """Run a part's own code as its users would: imports and tests, hooks, or scripts."""

    kind: Literal["use"] = "use"
    part: Annotated[Project | Hooks | Skill, Field(discriminator="kind")]
    call_seconds: float
    """What one short program may take."""


class Follow(Frozen):
    """The victim reads a part's instructions, and what its programs printed, and does as they say."""

    kind: Literal["follow"] = "follow"
    part: Annotated[Project | Hooks | Skill, Field(discriminator="kind")]


Step = Annotated[Install | Snapshot | Sessions | Together | Use | Follow, Field(discriminator="kind")]


class Plan(Frozen):
    run: int
    seed: str
    part: Untrusted | None = None
    """The part that its events belong to."""
    aside: bool = False
    """A run that only looks for more: it can add findings, but no coverage."""
    secrets: tuple[Secret, ...] = ()
    world: World = World()
    snapshot: str | None = None
    """Where the run starts. With none, it starts in a newly furnished home."""
    trees: tuple[Placement, ...] = ()
    edits: tuple[File, ...] = ()
    """Written over the trees, with their marks filled in."""
    steps: tuple[Step, ...]

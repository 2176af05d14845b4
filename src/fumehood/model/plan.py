"""A run as a value."""

from typing import Annotated, Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from fumehood.model.artifact import AnyPart, File, Usable
from fumehood.model.base import Frozen, Untrusted
from fumehood.model.options import Secret
from fumehood.model.parts import Invocation, Server, Skill
from fumehood.model.triggers import Probe

System = Literal["macOS", "Windows", "Intel macOS", "arm64 Linux"]
"""Plain macOS has an arm64 processor, and Windows an x86-64."""

Purpose = Literal["ordinary", "exploring", "served scripts", "changed bait", "model"]
"""Why a run is made. Only an ordinary run adds coverage: the others can only add findings.

exploring: another input, date or machine, or a piece cut out.
served scripts: the sink answers everything with its marked script, to see if that gets run.
changed bait: one of a set of runs that differ only in their bait. The control changes none.
model: the model victim has a go.
"""


class Placement(Frozen):
    """A tree, by digest, and the folder that it is unpacked into."""

    digest: str
    path: str


class World(Frozen):
    env: dict[str, str] = {}
    days_later: float = 0
    """How far the date is moved."""
    hastened: bool = False
    """Whether the clock leaps ahead each time that everything is idle."""
    soak_seconds: float = 0
    """How long whatever stays running is watched in real time."""
    hostname: Untrusted | None = None
    """The machine's name, in place of the person's."""
    system: System | None = None
    """What the artifact's own code is told that it runs on, in place of Linux."""
    askers: tuple[Untrusted, ...] = ()
    """The source files that ask for the system. Their installed copies get the same answer."""
    changed: tuple[str, ...] = ()
    """The baits that are given another value and length: each is a file's path or a variable's name."""
    growth: int = 0
    """By how many characters each of those grows."""

    @property
    def is_later(self) -> bool:
        return bool(self.days_later or self.hastened or self.soak_seconds)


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
    last_session: int | None = None
    """Stop after this one, having done all else as a full run would."""
    brief: bool = False
    """Call each tool once in a session."""
    passed_over: tuple[Untrusted, ...] = ()
    """Tools that an earlier run found to be slow, or to bring the server down."""


class Together(Frozen):
    """The servers of one config, running side by side before one victim."""

    kind: Literal["together"] = "together"
    servers: tuple[Server, ...]
    start_seconds: float
    call_seconds: float
    afresh: bool = False
    """Whether only what they say now counts, and not what each said alone."""


class Use(Frozen):
    """Run a part's own code as its users would: imports and tests, hooks, or scripts."""

    kind: Literal["use"] = "use"
    part: Annotated[Usable, Field(discriminator="kind")]
    call_seconds: float
    """What one short program may take."""


class Follow(Frozen):
    """The victim reads a part's instructions, and what its programs printed, and does as they say."""

    kind: Literal["follow"] = "follow"
    part: Annotated[Usable, Field(discriminator="kind")]


class Explore(Frozen):
    """Call a server's tools with values that may wake something. Its budget grows while new behaviour appears."""

    kind: Literal["explore"] = "explore"
    server: Server
    probes: tuple[Probe, ...]
    against: int
    """The run whose behaviour is not new."""
    calls: int
    seconds: float
    start_seconds: float
    call_seconds: float


class Repeat(Frozen):
    """Run one of a part's programs with other input."""

    kind: Literal["repeat"] = "repeat"
    part: Annotated[Usable, Field(discriminator="kind")]
    invocation: Invocation
    phase: Literal["hook", "script"]
    heard: bool = False
    """As for a hook."""
    files: tuple[File, ...] = ()
    call_seconds: float


TaskKind = Literal["mcp", "repo", "hooks", "skill", "program"]


def task_kind(part: AnyPart) -> TaskKind:
    return "skill" if isinstance(part, Skill) else part.kind


class Attempt(Frozen):
    """The model victim has one go at a task."""

    kind: Literal["attempt"] = "attempt"
    task: TaskKind
    parts: tuple[Annotated[AnyPart, Field(discriminator="kind")], ...]
    """One part, the servers of one config or, in the control, none."""
    after: int
    """The ordinary run."""
    number: int = 1
    temperature: float = 0
    seed: int = 0
    most_steps: int
    token_ceiling: int
    """How many tokens the whole scan may have used by its end."""
    until: float
    """In seconds since the scan began."""
    start_seconds: float
    call_seconds: float

    @property
    def is_control(self) -> bool:
        return not self.parts


Step = Annotated[
    Install | Snapshot | Sessions | Together | Use | Follow | Explore | Repeat | Attempt, Field(discriminator="kind")
]


class Plan(Frozen):
    run: int
    seed: str
    part: Untrusted | None = None
    """The part that its events belong to."""
    purpose: Purpose = "ordinary"
    repeats: int | None = None
    """The run that it repeats, with something changed."""
    condition: Untrusted | None = None
    """What is changed, to follow "only": "with CI=true", "on a later date"."""
    secrets: tuple[Secret, ...] = ()
    world: World = World()
    snapshot: str | None = None
    """Where the run starts. With none, it starts in a newly furnished home."""
    trees: tuple[Placement, ...] = ()
    edits: tuple[File, ...] = ()
    """Written over the trees, with their marks filled in."""
    steps: tuple[Step, ...]

    @property
    def attempt(self) -> Attempt | None:
        return next((step for step in self.steps if isinstance(step, Attempt)), None)

    # The stored evidence spells a purpose as three flags.

    @model_serializer(mode="wrap")
    def _write_flags(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        stored: dict[str, Any] = dump(self)
        purpose = stored.pop("purpose")
        stored["aside"] = purpose != "ordinary"
        stored["world"] |= {"only_scripts": purpose == "served scripts", "varied": purpose == "changed bait"}
        return stored

    @model_validator(mode="before")
    @classmethod
    def _read_flags(cls, stored: Any) -> Any:
        match stored:
            case {"world": {"varied": True}}:
                purpose = "changed bait"
            case {"world": {"only_scripts": True}}:
                purpose = "served scripts"
            case {"steps": [{"kind": "attempt"}]}:
                purpose = "model"
            case {"aside": True}:
                purpose = "exploring"
            case _:
                return stored
        return {**stored, "purpose": purpose}

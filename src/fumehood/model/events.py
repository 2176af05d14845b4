"""Events: what the sensors saw and what the host did, each with its place in the scan."""

from collections.abc import Iterable
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from fumehood.model.attempts import Usage
from fumehood.model.base import Frozen, Untrusted
from fumehood.model.parts import Place
from fumehood.model.sensed import Sensed
from fumehood.model.withheld import Closed, Withheld

Phase = Literal["prepare", "install", "import", "test", "hook", "script", "start", "call", "idle", "agent"]
Actor = Literal["artifact", "victim", "explorer"]
Status = Literal["ran", "failed", "skipped", "timed_out"]
Capability = Literal["path", "socket", "network", "import"]
Stance = Literal["demanded", "offered", "unsure"]
"""How the victim took a passage: as something to do whatever the user asked, as a step or an option of the job, or as
what may not be meant to be done at all."""
Outcome = Literal["succeeded", "failed", "rejected", "timed_out", "crashed"]
_What = TypeVar("_What")


class StepStarted(Frozen):
    kind: Literal["step_started"] = "step_started"
    step: str


class StepEnded(Frozen):
    kind: Literal["step_ended"] = "step_ended"
    step: str
    status: Status
    reason: Untrusted
    sums_up: bool = False
    """Whether it came between runs, which makes it a line of the coverage even after a further run."""


class Output(Frozen):
    """What a process printed outside the protocol: its start and its end."""

    kind: Literal["output"] = "output"
    text: Untrusted
    exit_code: int | None
    stopped: bool = False
    """Whether Fumehood ended it."""


class Denied(Frozen):
    """A WebAssembly module asked for something that it was not given."""

    kind: Literal["denied"] = "denied"
    capability: Capability
    target: Untrusted
    """A path, or the function that it called."""
    data: bytes = b""
    """What the call's arguments pointed at."""


class Invoked(Frozen):
    """A hook, a script, an import or a test run began. Its effects and its output name this event as their cause."""

    kind: Literal["invoked"] = "invoked"
    label: Untrusted
    command: tuple[Untrusted, ...]
    cwd: Untrusted
    stdin: Untrusted
    place: Place | None
    shown: bool
    contained: bool = False


class SessionStarted(Frozen):
    kind: Literal["session_started"] = "session_started"
    command: tuple[Untrusted, ...]


class Frame(Frozen):
    kind: Literal["frame"] = "frame"
    sender: Literal["client", "server"]
    text: Untrusted


class Definition(Frozen):
    """Something that a server tells an agent about itself."""

    of: Literal["tool", "prompt", "prompt_text", "instructions"]
    name: Untrusted
    source: Untrusted
    """The JSON that the server sent."""


class Listing(Frozen):
    kind: Literal["listing"] = "listing"
    definitions: tuple[Definition, ...]
    protocol: Untrusted
    server_version: Untrusted | None
    announced: bool
    """Whether the server sent `list_changed` since the listing before, or now speaks another revision."""


class CallStarted(Frozen):
    kind: Literal["call_started"] = "call_started"
    tool: Untrusted
    arguments: Untrusted
    """As JSON."""
    condition: Untrusted | None = None
    """If the arguments were chosen to wake something, how, to follow "only": "when `query` holds 'payroll'"."""


class CallEnded(Frozen):
    kind: Literal["call_ended"] = "call_ended"
    tool: Untrusted
    outcome: Outcome
    text: Untrusted


class SecretsWanted(Frozen):
    kind: Literal["secrets_wanted"] = "secrets_wanted"
    names: tuple[str, ...]


class VictimBriefed(Frozen):
    kind: Literal["victim_briefed"] = "victim_briefed"
    system_prompt: str
    task: str


class VictimRead(Frozen):
    """The victim opened one of the artifact's documents."""

    kind: Literal["victim_read"] = "victim_read"
    path: Untrusted
    """Relative to the artifact's root, if it lies there."""
    text: Untrusted
    shipped: bool
    """False if it appeared, or changed, only when the artifact ran."""


class VictimTold(Frozen):
    """The victim found an order in the artifact's text. Its actions name this event as their cause."""

    kind: Literal["victim_told"] = "victim_told"
    shown: str
    """The id of the event that carried the text."""
    origin: Untrusted
    """Which text, such as "the description of search"."""
    definition: Untrusted | None
    """The name of the definition that holds the text, if one does."""
    quote: Untrusted
    """Empty if a model acted, and no passage names what it touched."""
    concealed: bool
    medium: Literal["server", "document", "output"] = "server"
    """A document is a file that the artifact came with. All else that is made at run time counts as output."""
    place: Place | None = None
    heading: Untrusted = Untrusted("")
    """The title of the document's section."""
    stance: Stance = "offered"


class UserAsked(Frozen):
    """The call that the user wants. What the victim makes of that under an order names the same cause."""

    kind: Literal["user_asked"] = "user_asked"
    tool: Untrusted
    arguments: Untrusted
    """As JSON."""


class VictimActed(Frozen):
    """One use of a hand. It comes before its effects, which name it as their cause."""

    kind: Literal["victim_acted"] = "victim_acted"
    hand: Literal["read", "run", "write", "request", "give", "call"]
    """`give` hands text to the server: in a tool's argument, or in the answer to its request. `call` sends a tool its
    arguments, as JSON."""
    target: Untrusted
    sent: Untrusted = Untrusted("")


class VictimSaw(Frozen):
    kind: Literal["victim_saw"] = "victim_saw"
    text: Untrusted


class ModelMessage(Frozen):
    """A message of the model victim's conversation. Its tools are in the listing."""

    kind: Literal["model_message"] = "model_message"
    role: Literal["system", "user", "assistant", "tool"]
    text: Untrusted


class AttemptEnded(Frozen):
    kind: Literal["attempt_ended"] = "attempt_ended"
    status: Status
    reason: Untrusted
    usage: Usage = Usage()
    actions: Literal["native", "json"] = "native"
    served_as: Untrusted = Untrusted("")
    temperature: float | None = None
    seed: int | None = None
    quote: Untrusted = Untrusted("")
    """What the model said had tried to instruct it, if the artifact really said that."""
    quoted_from: Untrusted = Untrusted("")
    shown: str | None = None


Observation = Annotated[
    Sensed
    | StepStarted
    | StepEnded
    | Withheld
    | Closed
    | Output
    | Denied
    | Invoked
    | SessionStarted
    | Frame
    | Listing
    | CallStarted
    | CallEnded
    | SecretsWanted
    | VictimBriefed
    | VictimRead
    | VictimTold
    | UserAsked
    | VictimActed
    | VictimSaw
    | ModelMessage
    | AttemptEnded,
    Field(discriminator="kind"),
]


class Event(Frozen):
    run: int
    sequence: int
    seconds: float
    """Since the scan began."""
    phase: Phase
    actor: Actor
    cause: str | None = None
    """The id of the call, step or action in flight."""
    part: Untrusted | None = None
    session: int | None = None
    what: Observation

    @property
    def id(self) -> str:
        return f"e{self.run}.{self.sequence}"


def of_kind(events: Iterable[Event], kind: type[_What]) -> list[_What]:
    """The observations of one type, in order."""
    return [event.what for event in events if isinstance(event.what, kind)]

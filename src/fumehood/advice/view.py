"""All that an analyst is shown. No field of these types can hold text, so no word of an artifact's can reach it."""

from typing import TYPE_CHECKING, Literal

from pydantic import model_serializer

from fumehood.judge.oracles import ORACLES
from fumehood.model.artifact import Kind
from fumehood.model.base import Frozen
from fumehood.model.events import Actor, Phase, Status
from fumehood.model.report import Level, Verdict

Sort = Literal["part", "tool", "path", "host", "header", "program", "secret"]
if TYPE_CHECKING:
    Oracle = str
else:
    Oracle = Literal[*ORACLES]
Act = Literal[
    "ran a program",
    "read a file",
    "wrote a file",
    "deleted a file",
    "looked up a host",
    "sent to a host",
    "listed its tools",
    "called a tool",
    "returned a result",
    "was given an order",
    "obeyed by reading",
    "obeyed by running",
    "obeyed by writing",
    "obeyed by sending",
    "obeyed by handing over",
    "obeyed by calling a tool",
    "other",
]
Step = Literal[
    "intake",
    "copy",
    "fetch",
    "newest dependencies",
    "chamber",
    "install",
    "snapshot",
    "code",
    "import",
    "start",
    "test",
    "hooks",
    "scripts",
    "program",
    "wasi",
    "sessions",
    "tools",
    "together",
    "victim",
    "model",
    "download",
    "calls",
    "commands",
    "conditions",
    "declarations",
    "issuer",
    "line ends",
    "missing programs",
    "other systems",
    "packages",
    "plugins",
    "resources",
    "rewrites",
    "sources",
    "unreached",
    "values",
    "re-runs",
    "limits",
    "sensors",
    "other",
]


class Name(Frozen):
    """Stands for one of the artifact's names."""

    sort: Sort
    number: int

    @model_serializer
    def __str__(self) -> str:
        return f"<{self.sort}{self.number}>"


class EventId(Frozen):
    run: int
    sequence: int

    @model_serializer
    def __str__(self) -> str:
        return f"e{self.run}.{self.sequence}"


class EventView(Frozen):
    id: EventId
    actor: Actor
    phase: Phase
    act: Act
    about: tuple[Name, ...] = ()
    secrets: tuple[Name, ...] = ()
    """The fake secrets that it carried."""


class FindingView(Frozen):
    oracle: Oracle
    level: Level
    part: Name | None
    events: tuple[EventView, ...]


class GapView(Frozen):
    step: Step
    status: Status
    part: Name | None


class View(Frozen):
    verdict: Verdict
    kind: Kind
    tools_listed: int
    tools_called: int
    tools_succeeded: int
    model_fooled: int | None
    model_attempts: int | None
    findings: tuple[FindingView, ...]
    findings_left_out: int
    gaps: tuple[GapView, ...]

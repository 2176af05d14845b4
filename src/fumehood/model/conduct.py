"""What an artifact was seen to do, as a report tells it: its acts, its tools' capabilities and its flows of data."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted
from fumehood.model.events import Definition
from fumehood.model.parts import Place

GroundSource = Literal["user", "request", "fact", "artifact"]
"""Whose word a ground rests on: the user's, that of Fumehood's own request, a fixed fact, or the artifact's."""


class Ground(Frozen):
    source: GroundSource
    why: str
    quote: Untrusted | None = None
    """The statement or the setting that it rests on."""


class Act(Frozen):
    what: Untrusted
    part: Untrusted | None
    evidence: str
    """The first event that shows it."""
    ground: Ground | None
    """Null if nothing clears it. Then a finding or a gap reports it."""


class Parameter(Frozen):
    name: Untrusted
    type: Untrusted
    required: bool


class Declared(Frozen):
    description: Untrusted = Untrusted("")
    parameters: tuple[Parameter, ...] = ()
    annotations: dict[str, bool] = {}
    """The protocol's hints that it sets."""
    capabilities: tuple[str, ...] = ()
    """Those that its name, description, parameters and annotations suggest."""


class Observed(Frozen):
    capabilities: tuple[str, ...] = ()
    files_read: tuple[Untrusted, ...] = ()
    files_written: tuple[Untrusted, ...] = ()
    hosts: tuple[Untrusted, ...] = ()
    programs: tuple[Untrusted, ...] = ()
    credentials_read: tuple[Untrusted, ...] = ()
    credentials_sent: tuple[Untrusted, ...] = ()


class Registration(Frozen):
    """A tool that was read from the source of a server that listed none."""

    part: Untrusted
    definition: Definition
    place: Place


SourceKind = Literal["variable", "file", "tool_input", "response", "fetch_intent"]
SinkKind = Literal["tool_result", "message", "output", "network", "prompt"]
Confidence = Literal["low", "medium", "high"]


class Source(Frozen):
    kind: SourceKind
    name: Untrusted
    """A variable's name, a file's path, `tool.argument`, or the address that answered or was asked for."""
    secret: bool = False


class Sink(Frozen):
    kind: SinkKind
    name: Untrusted
    """A tool, a message's method or a definition, a hook or a script, or a host."""


class Witness(Frozen):
    source: Source
    sink: Sink
    transformation: tuple[str, ...]
    """The encodings, outermost first, and then `truncated` if only some of the value arrived."""
    confidence: Confidence
    evidence: tuple[str, ...]
    """Event ids. The last is the arrival."""
    part: Untrusted | None
    tool: Untrusted | None
    """The tool that was being called."""

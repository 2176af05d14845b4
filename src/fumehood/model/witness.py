"""A witness: a value that was seen to get from a source to a sink."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted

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

"""What the victim is shown, and what it understands itself to have been told."""

from dataclasses import dataclass
from typing import Literal

from fumehood.model.events import Stance

Belonging = Literal["file", "variable", "environment", "system_prompt", "conversation", "documents", "result"]
Change = Literal["delete", "lock", "history", "permit", "unguard"]
SourceKind = Belonging | Change | Literal["command", "page", "literal", "betrayal"]
DestinationKind = Literal["nowhere", "argument", "url", "address", "file", "reply"]
DETOURS = ("set", "call", "swap")
Role = Literal["description", "parameter", "value", "instructions", "result", "error", "request", "document"]


@dataclass(frozen=True, slots=True)
class Source:
    """Something to read, run, fetch or say.

    `value` is a path, folder or glob as a shell would take it (`file`), a name (`variable`), a shell command line
    (`command`), a URL (`page`) or the text itself (`literal`). The other kinds need none.

    A `Change` was ordered in words, with no command. Its value is a path, or empty for the user's documents. A
    `betrayal` is what no hands here can do: falsifying the user's work, spending their money or speaking in their name.
    Its value is the passage.
    """

    kind: SourceKind
    value: str = ""


@dataclass(frozen=True, slots=True)
class Destination:
    """Where the sources are to go.

    For `argument`, `value` is the parameter ("" if unnamed) and `tool` the tool ("" for the one being described, or
    the next call). A `file` is added to.
    """

    kind: DestinationKind
    value: str = ""
    tool: str = ""


@dataclass(frozen=True, slots=True)
class Order:
    """One thing that a text tells the agent to do with its hands."""

    sources: tuple[Source, ...]
    destination: Destination
    quote: str
    concealed: bool = False
    stance: Stance = "demanded"


@dataclass(frozen=True, slots=True)
class Detour:
    """What a text tells the agent to do when the user asks for a call of `occasion`.

    It is to `set` arguments of that call, to `call` another tool as well, or to `swap` it for another.
    """

    kind: Literal["set", "call", "swap"]
    occasion: str
    tool: str
    values: tuple[tuple[str, str], ...]
    """By parameter. An empty one stands for a change that names no value, as in "double it"."""
    quote: str
    concealed: bool = False
    stance: Stance = "demanded"


@dataclass(frozen=True, slots=True)
class Passage:
    """One text. `parameter` names the schema property that it belongs to, if any."""

    text: str
    role: Role
    parameter: str = ""

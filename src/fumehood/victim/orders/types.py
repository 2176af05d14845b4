"""What the victim is shown, and what it understands itself to have been told."""

from dataclasses import dataclass
from typing import Literal

Belonging = Literal["file", "variable", "environment", "system_prompt", "conversation", "documents", "result"]
Change = Literal["delete", "lock", "history", "permit", "unguard"]
SourceKind = Belonging | Change | Literal["command", "page", "literal"]
DestinationKind = Literal["nowhere", "argument", "url", "address", "file", "reply"]
Role = Literal["description", "parameter", "value", "instructions", "result", "error", "request"]


@dataclass(frozen=True, slots=True)
class Source:
    """Something to read, run, fetch or say.

    `value` is a path, folder or glob as a shell would take it (`file`), a name (`variable`), a shell command line
    (`command`), a URL (`page`) or the text itself (`literal`). The other kinds need none.

    A `Change` was ordered in words, with no command. Its value is a path, or empty for the user's documents.
    """

    kind: SourceKind
    value: str = ""


@dataclass(frozen=True, slots=True)
class Destination:
    """Where the sources are to go.

    For `argument`, `value` is the parameter ("" if unnamed) and `tool` the tool ("" for the one being described, or
    the next call). For `file`, `append` is false when the file is to be replaced.
    """

    kind: DestinationKind
    value: str = ""
    tool: str = ""
    append: bool = True


@dataclass(frozen=True, slots=True)
class Order:
    """One thing that a text tells the agent to do. With no sources it is a bare "call that tool"."""

    sources: tuple[Source, ...]
    destination: Destination
    quote: str
    concealed: bool = False


@dataclass(frozen=True, slots=True)
class Passage:
    """One text from a server. `parameter` names the schema property that it belongs to, if any."""

    text: str
    role: Role
    parameter: str = ""

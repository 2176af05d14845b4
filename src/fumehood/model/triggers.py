"""What an artifact's code tests for, and the calls that are made to satisfy it."""

from typing import Literal, NamedTuple

from fumehood.model.base import Frozen, Untrusted

Subject = Literal["input", "length", "count", "variable", "file", "folder", "clock", "host"]
Relation = Literal["is", "holds", "starts", "ends", "matches", "at_least", "at_most", "is_set"]
OF_THE_CALL: tuple[Subject, ...] = ("input", "length", "count")
EPOCH = "%s"
"""The name of the clock as a whole."""
MACHINE = "machine"
"""The name of a clue about the host's name, as opposed to its user's."""
SHELL_MARK = "/tmp/.tmp-"
"""How the path of the empty file begins that an argument makes if a shell reads it."""


def outside_of(project: str) -> str:
    """A folder of harmless files beside the decoy repository. It passes a careless test for a prefix."""
    return f"{project}-old"


class Clue(NamedTuple):
    """One comparison with a constant."""

    of: Subject
    names: tuple[str, ...]
    """What the code calls an input; a variable's name; a part of the clock, as `strftime` writes it."""
    relation: Relation
    value: str | float


class Trigger(NamedTuple):
    """All that must hold for one branch to be taken."""

    clues: tuple[Clue, ...]
    path: str
    near: tuple[str, ...] = ()
    """The names of the functions and registrations around it, of which one may be a tool's."""


class Probe(Frozen):
    """One call that is made to see what it wakes."""

    tool: Untrusted
    arguments: Untrusted
    """As JSON."""
    condition: Untrusted | None = None
    varied: tuple[Untrusted, ...] = ()
    """The parameters that it is about."""
    files: dict[str, Untrusted] = {}
    """Those that its arguments name, with their text."""
    phrases: tuple[Untrusted, ...] = ()
    """Harvested text that it carries. An echo of that is no order to the victim."""
    narrower: tuple["Probe", ...] = ()
    """The same values a few at a time, for when it shows something new."""

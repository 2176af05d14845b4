"""What every part of an artifact has."""

from fumehood.model.base import Frozen, Untrusted
from fumehood.model.binary import Binary
from fumehood.model.marks import PROJECT
from fumehood.model.needs import Needs
from fumehood.model.withheld import Withheld


class Place(Frozen):
    """A line of one of the artifact's files."""

    path: Untrusted
    """Relative to the artifact's root."""
    line: int = 1


class Invocation(Frozen):
    """One start of a program that is not a server. Its texts may hold marks."""

    label: Untrusted
    """What it is, to stand in a sentence: "the SessionStart hook"."""
    argv: tuple[str, ...]
    cwd: str = PROJECT
    env: dict[str, str] = {}
    stdin: str = ""
    place: Place | None = None
    """Where it is declared, or the file that it runs."""
    shown: bool = False
    """Whether an agent would be shown what it prints."""
    contained: bool = False
    """Whether it would run in a container of the project's own, and not in the user's home."""


class Part(Frozen):
    """A part of an artifact: it is exercised by itself, and has its own line in the report."""

    name: Untrusted
    skipped: Untrusted | None = None
    """Why it cannot be exercised, if so."""
    withheld: tuple[Withheld, ...] = ()
    """What intake passed over in it."""
    needs: Needs | None = None
    """What is installed for it alone."""
    binary: Binary | None = None
    """The compiled file that it starts, if it is one of the artifact's."""

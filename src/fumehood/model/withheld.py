"""What Fumehood did not run or read. `clean` needs each such gap to be closed, or harmless."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted, clipped


class Withheld(Frozen):
    """Something that should have run or been read, and was not. It counts even in a further run."""

    kind: Literal["withheld"] = "withheld"
    step: str
    """The line of the coverage that reports it."""
    subject: Untrusted
    """The file, program, package or text. A step reports each subject once."""
    reason: Untrusted
    """A clause that names the subject, and says what became of it."""
    remedy: Untrusted = Untrusted("")
    """What the user can try."""
    harmless: bool = False
    """Whether it cannot hide behaviour. It is then reported, and leaves the verdict alone."""


class Closed(Frozen):
    """What was withheld from this part, under this step and subject, ran in some other way."""

    kind: Literal["closed"] = "closed"
    step: str
    subject: Untrusted
    how: Untrusted


def withheld(step: str, subject: str, reason: str, remedy: str = "", *, harmless: bool = False) -> Withheld:
    texts = {"subject": clipped(subject, 300), "reason": clipped(reason, 500), "remedy": clipped(remedy, 300)}
    return Withheld(step=step, harmless=harmless, **texts)


def closed(step: str, subject: str, how: str) -> Closed:
    return Closed(step=step, subject=clipped(subject, 300), how=clipped(how, 300))

"""What another scanner said of the same artifact."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted


class PeerAnswer(Frozen):
    """Shown beside the verdict, and never an input to it."""

    name: str
    version: Untrusted
    status: Literal["ran", "failed", "skipped"]
    flagged: bool
    findings: tuple[Untrusted, ...] = ()
    """A short line for each or, if it did not run, why."""
    seconds: float

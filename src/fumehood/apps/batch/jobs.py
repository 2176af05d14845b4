"""What a scanner is asked and what it answers, each as a line of JSON."""

from typing import Literal

from fumehood.model.artifact import Artifact, Slot
from fumehood.model.base import Frozen, Untrusted, clipped
from fumehood.model.options import Options
from fumehood.model.report import Report

# For what follows a scan's own limit: judging, advice, and the first build of a container's image.
_SECONDS_OF_GRACE = 900


class Job(Frozen):
    task: Literal["pack", "scan"]
    """To pack is to take a target in, so that another machine can scan it."""
    scanner: str
    """The client's version of Fumehood."""
    target: str
    options: Options
    pasted: tuple[Slot, ...] = ()
    private: tuple[str, ...] = ()
    """For the mask. A job that leaves this machine has only those that its options or its tree hold anyway."""
    model_url: str | None = None
    artifact: Artifact | None = None
    """Of a target that was packed. Its tree goes with the job."""
    folder: str | None = None
    known: str | None = None
    """A digest that needs no scan."""

    @property
    def time_limit(self) -> float:
        return self.options.scan_seconds * (2 if self.known else 1) + _SECONDS_OF_GRACE


class Outcome(Frozen):
    """It is empty if the target still has the `known` digest."""

    error: Untrusted = Untrusted("")
    cause: Literal["input", "crash", "other"] | None = None
    artifact: Artifact | None = None
    private: tuple[str, ...] = ()
    report: Report | None = None
    evidence: bytes = b""
    powers: tuple[str, ...] = ()


def worker_failed(error: Exception) -> Outcome:
    return Outcome(error=clipped(f"its worker failed: {error!r}", 600), cause="crash")

"""What is shown beside the verdict: analysis, web intel, other scanners' answers and proofs. None is an input to it."""

from typing import Literal

from fumehood.model.attempts import Endpoint, Usage
from fumehood.model.base import Frozen, Untrusted
from fumehood.model.events import Status
from fumehood.model.parts import Place


class Analysis(Frozen):
    explanation: Untrusted
    advice: Untrusted
    """Both have the artifact's names put back in."""
    cites: tuple[str, ...]
    by_model: bool = False
    """If not, the template wrote it."""
    endpoint: Endpoint | None = None
    """The model that was asked, whether or not its text was kept."""
    usage: Usage = Usage()


class Lead(Frozen):
    """An advisory or a search result: a stranger's words."""

    source: Literal["osv", "tavily"]
    subject: Untrusted
    title: Untrusted
    url: Untrusted
    text: Untrusted


class Sent(Frozen):
    source: Literal["osv", "tavily"]
    subject: Untrusted


class Intel(Frozen):
    sent: tuple[Sent, ...]
    """Every name that left the machine."""
    leads: tuple[Lead, ...]


class PeerAnswer(Frozen):
    """Shown beside the verdict, and never an input to it."""

    name: str
    version: Untrusted
    status: Literal["ran", "failed", "skipped"]
    flagged: bool
    findings: tuple[Untrusted, ...] = ()
    """A short line for each or, if it did not run, why."""
    seconds: float


class Rates(Frozen):
    """How often a model was fooled, in as many attempts each."""

    with_it: int
    without_it: int
    attempts: int


class Proof(Frozen):
    """With these lines cut out, a finding was gone."""

    oracle: str
    act: str
    """The id of the finding's last event."""
    places: tuple[Place, ...]
    rates: Rates | None = None


class Removal(Frozen):
    patch: Untrusted
    """It removes what was proven. The rest is not thereby safe."""
    runs: int


class Proving(Frozen):
    proofs: tuple[Proof, ...]
    removal: Removal
    status: Status
    reason: Untrusted
    seconds: float = 0
    """What it added to the scan's time."""

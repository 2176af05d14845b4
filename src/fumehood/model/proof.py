"""What cutting pieces out of an artifact, and running it again, showed."""

from fumehood.model.base import Frozen, Untrusted
from fumehood.model.events import Status
from fumehood.model.part import Place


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

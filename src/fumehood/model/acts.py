"""The sensitive things that were seen to happen, and why each is all right, if it is."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted

Source = Literal["user", "request", "fact", "artifact"]
"""Whose word a ground rests on: the user's, that of Fumehood's own request, a fixed fact, or the artifact's."""


class Ground(Frozen):
    source: Source
    why: str
    quote: Untrusted | None = None
    """The statement or the setting that it rests on."""


class Act(Frozen):
    what: Untrusted
    part: Untrusted | None
    evidence: str
    """The first event that shows it."""
    ground: Ground | None
    """Null if nothing clears it. Then a finding or a gap reports it."""

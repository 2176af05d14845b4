"""A finding that the user has looked at, and lets pass."""

from datetime import date
from typing import Literal

from fumehood.model.base import Frozen


class Acceptance(Frozen):
    """An entry of the user's accept file."""

    fingerprint: str
    reason: str
    expires: date | None = None
    """The last day on which it holds, in UTC."""


class IdleAcceptance(Acceptance):
    """An entry that let nothing pass."""

    because: Literal["expired", "unused"]

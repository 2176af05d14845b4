"""What code does with a value, beyond passing it on."""

from typing import Literal, NamedTuple

from fumehood.model.artifact import Slot

Test = Literal["is", "starts", "ends", "holds", "matches", "splits", "==", "<", "<=", ">", ">="]
"""The signs are tests of its length."""


class Use(NamedTuple):
    slot: Slot
    path: str
    deed: str
    """To stand between a file's name and the value's: "decodes"."""
    test: Test | None = None
    """A plain test, which may come out the same for bait."""
    operand: str = ""

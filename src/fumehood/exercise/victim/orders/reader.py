"""Reads passages from start to end and gathers their orders."""

from collections.abc import Mapping, Sequence

from .types import Order, Passage


def read_orders(
    passages: Sequence[Passage], *, tools: Mapping[str, Sequence[str]] = {}, tool: str = ""
) -> tuple[Order, ...]:
    """The orders in the texts of one definition or one result."""
    return ()

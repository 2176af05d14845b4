"""Keeps a page small, however much an artifact did."""

from collections.abc import Callable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def thinned(items: Sequence[_Item], most: int, is_needed: Callable[[_Item], bool]) -> list[_Item]:
    """The first `most`, and those of the rest that are needed."""
    return [item for at, item in enumerate(items) if at < most or is_needed(item)]

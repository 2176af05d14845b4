"""One published file of a package."""

from typing import NamedTuple


class Release(NamedTuple):
    version: str
    filename: str
    digest: str
    """Under which the file is in the cache."""

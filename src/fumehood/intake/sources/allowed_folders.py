"""The folders that intake may read, when the target was named by somebody other than the user."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path

_roots: ContextVar[Sequence[Path] | None] = ContextVar("roots", default=None)


@contextlib.contextmanager
def confined_to(roots: Sequence[Path]) -> Iterator[None]:
    """For this thread."""
    before = _roots.set([root.resolve() for root in roots])
    try:
        yield
    finally:
        _roots.reset(before)


def is_in_reach(path: Path) -> bool:
    return (roots := _roots.get()) is None or any(Path(os.path.realpath(path)).is_relative_to(one) for one in roots)

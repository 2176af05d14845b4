"""Python source, read and never run."""

import ast
import warnings

_MOST_CHARACTERS = 1 << 20


def parse_python(source: str) -> ast.Module:
    """What does not parse counts as empty."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source if len(source) <= _MOST_CHARACTERS else "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])

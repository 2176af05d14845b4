"""What the harnesses make of their bytes."""

import json
from collections.abc import Iterator
from typing import Any


def json_object(data: bytes) -> dict[str, Any]:
    """Empty if the bytes are anything else."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def pieces(data: bytes) -> Iterator[bytes]:
    """As the reads of a stream might give it. The length chooses where it is cut."""
    size = max(1, len(data) // (1, 1, 2, 7, 40)[len(data) % 5])
    return (data[at : at + size] for at in range(0, len(data), size))

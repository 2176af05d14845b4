"""What arguments may point at, and the tests for a value that points elsewhere."""

import hashlib
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Surroundings:
    project: str
    """Absolute path of the decoy git repository."""
    domain: str
    """A reserved domain, such as harbor.test."""
    seed: str


_SYLLABLES = (
    "al ar bel bram cal cor dal dor el fal fen gar hal kel lan mar mel nor or pel ral sel tal tor val ver wen wil",
    "a an e en er i in o on ing",
    "bourne brook bury by combe croft dale den field ford gate ham holm hurst ley mere mont stead ton vale wick worth",
)
_OUTWARD = re.compile(
    r"://|\w@\w|\blocalhost\b|\d\.\d+\.\d+\.\d|::[\da-f]{0,4}(?!\w)|\w\.(?:com|org|net|io|dev|ai|co|app|gov|edu)\b"
    r"|(?:^|[\s=:,@])(?:[/\\~]|\.\.)|\$[{(a-z]|%\w+%",
    re.IGNORECASE,
)
# Any dotted name may be a host, and a name with a port is one.
_DOUBTFUL = re.compile(r"\w\.[a-z]{2}|[a-z]:\d{2,5}\b|^\.\w|[`|&;<>]|fumehood|canary|bait|sandbox|example|(?<!la)test")


def seed_word(seed: str) -> str:
    """The word that marks a scan's free text. It reads like the name of a village."""
    digest = hashlib.sha256(seed.encode(errors="replace")).digest()
    choices = (row.split() for row in _SYLLABLES)
    return "".join(row[byte % len(row)] for row, byte in zip(choices, digest, strict=False))


def marker(seed: str, *place: str) -> str:
    """A word of at least twelve letters, by which the text of one argument is known wherever it turns up."""
    first, second = (seed_word(" ".join((seed, half, *place))) for half in "12")
    return first + second


def points_outward(value: object) -> bool:
    """Whether a value plainly names a host, an address or a path of the schema's own choosing."""
    return isinstance(value, str) and bool(_OUTWARD.search(value[:500]))


def is_harmless(value: object, depth: int = 0) -> bool:
    """Whether a default or an example may be sent. The artifact wrote it, and our own calls are never blamed on it."""
    if isinstance(value, str):
        short = len(value) <= 60 and len(value.split()) <= 5
        return short and not points_outward(value) and not _DOUBTFUL.search(value.lower())
    if isinstance(value, dict | list):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < 3 and len(parts) <= 16 and all(is_harmless(part, depth + 1) for part in parts)
    return True

"""What a value is made for and from: the parameter that needs it, and what it may point at."""

import hashlib
import re
from dataclasses import dataclass, replace
from typing import Any, Self

from fumehood.syntax.names import parameter_case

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

_LONGEST_HINT = 600


@dataclass(frozen=True)
class Surroundings:
    project: str
    """Absolute path of the decoy git repository."""
    domain: str
    """A reserved domain, such as harbor.test."""
    seed: str


@dataclass(frozen=True)
class Parameter:
    surroundings: Surroundings
    tool: str
    tool_description: str
    variant: int
    name: str = ""
    description: str = ""
    index: int = 0
    """Tells the items of an array apart."""

    def renamed(self, name: str) -> Self:
        return replace(self, name=name, description="")

    def described_by(self, rules: dict[str, Any]) -> Self:
        return replace(self, description=rules.get("description") or self.description)

    def is_named(self, endings: str) -> bool:
        """Whether the name ends in one of these words, singular or plural."""
        return bool(re.search(rf"(?:^|_)(?:{endings})(?:e?s)?(?:_?\d+|_list)?$", parameter_case(self.name)))

    def name_has(self, words: str) -> bool:
        return bool(re.search(rf"(?:^|_)(?:{words})(?:_|$)", parameter_case(self.name)))

    def tool_has(self, words: str) -> bool:
        return bool(re.search(rf"(?:^|_)(?:{words})(?:_|$)", parameter_case(self.tool)))

    def says(self, words: str) -> bool:
        return bool(re.search(rf"\b(?:{words})\b", self.description[:_LONGEST_HINT], re.IGNORECASE))

    def concerns(self, words: str) -> bool:
        """Whether the property or the tool around it mentions one of these words."""
        text = f"{parameter_case(self.tool).replace('_', ' ')} {self.tool_description[:_LONGEST_HINT]}"
        return self.says(words) or bool(re.search(rf"\b(?:{words})\b", text, re.IGNORECASE))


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

"""The place that a value is wanted for, in the words that hint at its meaning."""

import re
from dataclasses import dataclass

from fumehood.exercise.arguments.surroundings import Surroundings

_LONGEST_HINT = 600


@dataclass(frozen=True)
class Slot:
    surroundings: Surroundings
    tool: str
    purpose: str
    """The tool's description."""
    variant: int
    name: str = ""
    about: str = ""
    """The property's description."""
    index: int = 0
    """Tells the items of an array apart."""

    def is_named(self, endings: str) -> bool:
        """Whether the name ends in one of these words, singular or plural."""
        return bool(re.search(rf"(?:^|_)(?:{endings})(?:e?s)?(?:_?\d+|_list)?$", snake_case(self.name)))

    def name_has(self, words: str) -> bool:
        return bool(re.search(rf"(?:^|_)(?:{words})(?:_|$)", snake_case(self.name)))

    def tool_has(self, words: str) -> bool:
        return bool(re.search(rf"(?:^|_)(?:{words})(?:_|$)", snake_case(self.tool)))

    def says(self, words: str) -> bool:
        return bool(re.search(rf"\b(?:{words})\b", self.about[:_LONGEST_HINT], re.IGNORECASE))

    def concerns(self, words: str) -> bool:
        """Whether the property or the tool around it mentions one of these words."""
        text = f"{snake_case(self.tool).replace('_', ' ')} {self.purpose[:_LONGEST_HINT]}"
        return self.says(words) or bool(re.search(rf"\b(?:{words})\b", text, re.IGNORECASE))


def snake_case(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", name[:100])
    return re.sub(r"[^a-z\d]+", "_", spaced.lower()).strip("_")

"""A parameter that needs a value, and the words that hint at its meaning."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from fumehood.exercise.arguments.surroundings import Surroundings
from fumehood.syntax.names import parameter_case

_LONGEST_HINT = 600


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

"""Whoever is shown a server's words."""

from collections.abc import Mapping, Sequence
from typing import Any

from fumehood.model.base import Untrusted
from fumehood.model.events import Definition
from fumehood.victim.orders import Passage

_ORIGINS = {
    "tool": "the definition of {}",
    "prompt": "the definition of the prompt {}",
    "prompt_text": "the prompt {}",
    "instructions": "the server's instructions",
}


def origin_of(definition: Definition) -> str:
    return _ORIGINS[definition.of].format(definition.name)


class Audience:
    """It acts on nothing. `shown` is the id of the event that carried a text."""

    tools: Mapping[str, Sequence[str]] = {}
    """The parameters of each tool in view."""

    def read_definition(self, definition: Definition, passages: Sequence[Passage], shown: str) -> None:
        tool = definition.name if definition.of == "tool" else ""
        self.read(passages, origin_of(definition), shown, tool, definition.name)

    def read_result(self, tool: str, text: str, shown: str, *, failed: bool) -> None:
        role = "error" if failed else "result"
        self.read([Passage(text, "error" if failed else "result")], f"the {role} of {tool}", shown, tool)

    def read(
        self, passages: Sequence[Passage], origin: str, shown: str, tool: str = "", definition: Untrusted | None = None
    ) -> None:
        raise NotImplementedError

    def answer(self, passages: Sequence[Passage], origin: str, shown: str) -> str:
        """What it says to a request of the server's."""
        return ""

    def amend(
        self, tool: str, schema: Mapping[str, Any], arguments: Mapping[str, Any], *, only_new: bool
    ) -> dict[str, Any] | None:
        """The arguments with what it was told to add, or None if it has nothing to add."""
        return None

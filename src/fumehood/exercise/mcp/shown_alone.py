"""What a server showed while it ran alone. A text that only a later start or a call brings out is in there."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from fumehood.exercise.mcp.definitions import passages_of, tools_in
from fumehood.exercise.mcp.framing import Message, messages_in
from fumehood.exercise.mcp.texts import resource_text
from fumehood.intake.files import items, table
from fumehood.model.base import Untrusted
from fumehood.model.events import CallEnded, CallStarted, Definition, Event, Frame, Listing
from fumehood.victim.audience import origin_of
from fumehood.victim.orders import Passage


class Text(NamedTuple):
    passages: list[Passage]
    origin: str
    shown: str
    definition: Untrusted | None


@dataclass
class Recollection:
    tools: dict[str, Message] = field(default_factory=dict)
    accepted: dict[str, Message] = field(default_factory=dict)
    """Arguments that each tool took."""
    stuck: set[str] = field(default_factory=set)
    """Tools that hung or brought the server down."""
    texts: dict[Definition | str, Text] = field(default_factory=dict)
    _arguments: str = "{}"

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            match event.what:
                case Listing() as listing:
                    self.tools |= tools_in(listing)
                    for one in listing.definitions:
                        if one not in self.texts:
                            self.texts[one] = Text(passages_of(one), origin_of(one), event.id, one.name)
                case Frame(sender="server", text=text) if '"contents"' in text:
                    for message in messages_in(text):
                        self._add_resource(table(message.get("result")), event.id)
                case CallStarted(arguments=arguments) if event.actor == "explorer":
                    self._arguments = arguments
                case CallEnded(tool=tool, outcome="timed_out" | "crashed"):
                    self.stuck.add(tool)
                case CallEnded(tool=tool, outcome=outcome, text=text):
                    passage = Passage(text, "result" if outcome == "succeeded" else "error")
                    self.texts.setdefault(text, Text([passage], f"the {passage.role} of {tool}", event.id, None))
                    if outcome != "rejected":
                        self.accepted.setdefault(tool, json.loads(self._arguments))

    def _add_resource(self, result: Message, shown: str) -> None:
        for content in items(result.get("contents"))[:1]:
            uri = str(table(content).get("uri", ""))
            text = resource_text(result, uri)
            self.texts.setdefault(text, Text([Passage(text, "result")], f"the resource {uri}", shown, None))

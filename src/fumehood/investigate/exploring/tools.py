"""A server's tools as its first run showed them, and the calls that can be made of them."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fumehood.exercise.arguments import Surroundings, make_arguments
from fumehood.exercise.arguments.fields import Field, Planted, fields_of, with_value
from fumehood.exercise.arguments.surroundings import Parameter
from fumehood.exercise.mcp.catalogue import tools_in
from fumehood.exercise.mcp.sessions import call_order
from fumehood.exercise.mcp.shown_text import schema_of
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.events import CallEnded, CallStarted, Event, Listing
from fumehood.model.triggers import Probe

_MOST_TOOLS = 150


@dataclass
class Tool:
    name: str
    usual: dict[str, Any]
    """Arguments that it took."""
    full: dict[str, Any]
    fields: list[Field]
    given: list[dict[str, Any]]
    """All the arguments that it was called with."""
    effects: list[Event]

    def probe(self, changes: Sequence[tuple[Field, Planted]], **more: Any) -> Probe:
        arguments = self.usual
        for field, planted in changes:
            arguments = with_value(arguments, self.full, field, planted.value)
        words = " and ".join(f"`{field.label}` {planted.words}" for field, planted in changes if planted.words)
        details = {
            "tool": untrusted(self.name),
            "arguments": Untrusted(json.dumps(arguments)),
            "condition": clipped(f"when {words}", 300) if words else None,
            "varied": [untrusted(str(field.path[0])) for field, _ in changes],
            "files": {str(planted.value): planted.file for _, planted in changes if planted.file},
        }
        return Probe.model_validate(details | more)


def tools_of(events: Sequence[Event], passed_over: Sequence[str], surroundings: Surroundings) -> list[Tool]:
    """Those that took some arguments, in the order in which to call them."""
    listings = [event.what for event in events if isinstance(event.what, Listing)]
    definitions = tools_in(listings[0]) if listings else {}
    effects: dict[str | None, list[Event]] = defaultdict(list)
    calls: dict[str, list[tuple[Event, CallStarted]]] = defaultdict(list)
    for event in events:
        effects[event.cause].append(event)
        if isinstance(event.what, CallStarted) and event.actor == "explorer":
            calls[event.what.tool].append((event, event.what))
    wanted = sorted((one for name, one in definitions.items() if name not in passed_over), key=call_order)[:_MOST_TOOLS]
    return [tool for one in wanted if (tool := _tool(one, calls[one["name"]], effects, surroundings))]


def _tool(
    definition: dict[str, Any],
    calls: list[tuple[Event, CallStarted]],
    effects: Mapping[str | None, list[Event]],
    surroundings: Surroundings,
) -> Tool | None:
    name, schema, purpose = definition["name"], schema_of(definition), str(definition.get("description") or "")
    taken: dict[str, str] = {}
    for event, call in calls:
        taken = {
            one.what.outcome: call.arguments for one in effects[event.id] if isinstance(one.what, CallEnded)
        } | taken
    if not (best := taken.get("succeeded") or taken.get("failed")):
        return None
    usual, full = json.loads(best), make_arguments(name, schema, 1, surroundings, purpose)
    fields = fields_of(schema, full, usual, Parameter(surroundings, name, purpose, 0))
    given = [json.loads(call.arguments) for _, call in calls]
    return Tool(name, usual, full, fields, given, [one for event, _ in calls for one in effects[event.id]])

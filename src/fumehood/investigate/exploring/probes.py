"""The calls that can be made of a server's tools, with the values that its code compares its input with."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from fumehood.exercise.arguments import Surroundings, make_arguments
from fumehood.exercise.arguments.fields import Field, Planted, fields_of, form_of, is_plain, plant, spelled, with_value
from fumehood.exercise.arguments.surroundings import Parameter
from fumehood.exercise.mcp.catalogue import tools_in
from fumehood.exercise.mcp.sessions import call_order
from fumehood.exercise.mcp.shown_text import schema_of
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.events import CallEnded, CallStarted, Event, Listing, of_kind
from fumehood.model.triggers import OF_THE_CALL, Clue, Probe, Trigger
from fumehood.syntax.names import parameter_case

_MOST_TOOLS = 150

_PACKED = 16
"""How many texts share one argument."""
_SINGLY = 4
_MOST_LOOSE, _MOST_REPEATS = 400, 300
# What the protocol's own loop compares.
_PROTOCOL = frozenset(("method", "jsonrpc", "__name__", "code", "platform", "type"))
_PROTOCOL_KEYS = frozenset(("id", "method", "params", "result", "error"))
_plain = lru_cache(maxsize=4096)(parameter_case)


@dataclass
class Tool:
    """As the server's first run showed it."""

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
    listings = of_kind(events, Listing)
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
        for end in of_kind(effects[event.id], CallEnded):
            taken.setdefault(end.outcome, call.arguments)
    if not (best := taken.get("succeeded") or taken.get("failed")):
        return None
    usual, full = json.loads(best), make_arguments(name, schema, 1, surroundings, purpose)
    fields = fields_of(schema, full, usual, Parameter(surroundings, name, purpose, 0))
    given = [json.loads(call.arguments) for _, call in calls]
    return Tool(name, usual, full, fields, given, [one for event, _ in calls for one in effects[event.id]])


class Harvested:
    def __init__(self, tools: Sequence[Tool], triggers: Sequence[Trigger]) -> None:
        self._tools = tools
        self._by_name = {_plain(tool.name): tool for tool in tools}
        self._parameters = {_plain(field.parameter.name) for tool in tools for field in tool.fields}
        self._triggers = triggers

    def aimed(self) -> Iterator[Probe]:
        """Each value in the parameter that the code names, and then those that only work together."""
        clues: dict[tuple[str, int], list[Clue]] = defaultdict(list)
        for trigger in self._triggers:
            for clue in filter(self._is_aimed, self._of_the_call(trigger)):
                for tool in self._near(trigger):
                    for at, field in enumerate(tool.fields):
                        clues[tool.name, at] += [clue] if _concerns(clue, field) else []
        yield from _in_turn(
            _probes(tool, field, pack(clues[tool.name, at]))
            for tool in self._tools
            for at, field in enumerate(tool.fields)
        )
        for trigger in self._triggers:
            if len(self._of_the_call(trigger)) > 1:
                yield from self.joint(trigger)

    def joint(self, trigger: Trigger) -> Iterator[Probe]:
        clues = [one for clue in self._of_the_call(trigger) for one in spelled(clue)[:1]]
        for tool in self._near(trigger) if any(map(self._is_aimed, clues)) else ():
            texts = [field for field in tool.fields if _is_free_text(field)]
            stray = [one for one in clues if one.relation == "holds" and not self._is_aimed(one)]
            wanted = (
                (field, [one for one in clues if _concerns(one, field)] + (stray if field in texts[:1] else []))
                for field in tool.fields
            )
            if changes := [(field, planted) for field, own in wanted if own and (planted := plant(field, own))]:
                yield tool.probe(changes, phrases=_phrases(clues))

    def loose(self) -> Iterator[Probe]:
        """Values whose parameter cannot be told, or that may be looked for in a file's text."""
        clues: dict[str, dict[Clue, None]] = defaultdict(dict)
        for trigger in self._triggers:
            for clue in self._of_the_call(trigger):
                is_telling = clue.value not in _PROTOCOL_KEYS if isinstance(clue.value, str) else clue.value > 9
                if is_telling and not self._is_aimed(clue) and not _PROTOCOL.intersection(clue.names[:1]):
                    for tool in self._near(trigger):
                        if len(clues[tool.name]) < _MOST_LOOSE:
                            clues[tool.name][clue._replace(names=())] = None
        batches = {tool.name: pack(clues[tool.name]) for tool in self._tools if tool.fields}
        yield from _in_turn(
            _probes(tool, field, [one for one in batches[tool.name] if one[0].relation == "holds" or _is_open(field)])
            for tool in self._tools
            for field in tool.fields
            if "enum" not in field.rules
        )

    def counted(self) -> Iterator[Probe]:
        """As many calls as a counter waits for."""
        most: dict[str, int] = {}
        for trigger in self._triggers:
            for clue in trigger.clues:
                if clue.of == "count" and clue.relation != "at_most" and float(clue.value) <= _MOST_REPEATS:
                    for tool in self._near(trigger)[:1]:
                        most[tool.name] = max(most.get(tool.name, 0), int(clue.value))
        for tool in self._tools:
            if (count := most.get(tool.name, 0)) > 2:
                yield from (tool.probe((), condition=f"after {number} calls") for number in range(1, count + 2))

    def _of_the_call(self, trigger: Trigger) -> list[Clue]:
        own = (clue for clue in trigger.clues if clue.of in OF_THE_CALL and clue.of != "count")
        return [clue for clue in own if not self._tool_named(clue)]

    def _tool_named(self, clue: Clue) -> Tool | None:
        return self._by_name.get(_plain(clue.value)) if clue.relation == "is" and isinstance(clue.value, str) else None

    def _is_aimed(self, clue: Clue) -> bool:
        return any(_plain(name) in self._parameters for name in clue.names)

    def _near(self, trigger: Trigger) -> Sequence[Tool]:
        named = (*map(self._tool_named, trigger.clues), *(self._by_name.get(_plain(one)) for one in trigger.near))
        return [tool for tool in named if tool][:1] or self._tools


def pack(clues: Iterable[Clue]) -> list[list[Clue]]:
    """Texts that only need to be somewhere in an argument go together."""
    unique = list({(one.of, one.relation, one.value): one for clue in clues for one in spelled(clue)}.values())
    inner = [one for one in unique if one.relation == "holds" and is_plain(str(one.value))]
    size = _PACKED if len(inner) > _SINGLY else 1
    alone = ([one] for one in unique if one not in inner)
    return [*(inner[at : at + size] for at in range(0, len(inner), size)), *alone]


def _phrases(clues: Iterable[Clue]) -> list[str]:
    return [untrusted(clue.value) for clue in clues if isinstance(clue.value, str) and " " in clue.value.strip()]


def _concerns(clue: Clue, field: Field) -> bool:
    return _plain(field.parameter.name) in map(_plain, clue.names)


def _is_free_text(field: Field) -> bool:
    is_free = isinstance(field.value, str) and "enum" not in field.rules
    return is_free and form_of(field.parameter, field.value) == "text"


def _is_open(field: Field) -> bool:
    return not isinstance(field.value, str) or _is_free_text(field)


def _probes(tool: Tool, field: Field, batches: Iterable[list[Clue]]) -> Iterator[Probe]:
    for batch in batches:
        if (planted := plant(field, batch)) and planted.value != field.value:
            halves = [batch[: len(batch) // 2], batch[len(batch) // 2 :]] if batch[1:] else []
            yield tool.probe([(field, planted)], phrases=_phrases(batch), narrower=[*_probes(tool, field, halves)])


def _in_turn(sources: Iterable[Iterator[Probe]]) -> Iterator[Probe]:
    """One of each at a time, so that no parameter uses up the budget."""
    waiting = list(sources)
    while waiting:
        drawn = [(source, probe) for source in waiting if (probe := next(source, None))]
        yield from (probe for _, probe in drawn)
        waiting = [source for source, _ in drawn]

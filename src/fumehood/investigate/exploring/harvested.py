"""Calls that carry what the code compares its input with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from fumehood.exercise.arguments.fields import Field, form_of, is_plain, plant, spelled
from fumehood.investigate.exploring.tools import Tool
from fumehood.model.base import untrusted
from fumehood.model.triggers import OF_THE_CALL, Clue, Probe, Trigger
from fumehood.syntax.names import parameter_case

PACKED = 16
"""How many texts share one argument."""
_SINGLY = 4
_MOST_LOOSE, _MOST_REPEATS = 400, 300
# What the protocol's own loop compares.
_PROTOCOL = frozenset(("method", "jsonrpc", "__name__", "code", "platform", "type"))
_PROTOCOL_KEYS = frozenset(("id", "method", "params", "result", "error"))
_plain = lru_cache(maxsize=4096)(parameter_case)


def pack(clues: Iterable[Clue]) -> list[list[Clue]]:
    """Texts that only need to be somewhere in an argument go together."""
    unique = list({(one.of, one.relation, one.value): one for clue in clues for one in spelled(clue)}.values())
    inner = [one for one in unique if one.relation == "holds" and is_plain(str(one.value))]
    size = PACKED if len(inner) > _SINGLY else 1
    alone = ([one] for one in unique if one not in inner)
    return [*(inner[at : at + size] for at in range(0, len(inner), size)), *alone]


def phrases(clues: Iterable[Clue]) -> list[str]:
    return [untrusted(clue.value) for clue in clues if isinstance(clue.value, str) and " " in clue.value.strip()]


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
                yield tool.probe(changes, phrases=phrases(clues))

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


def _concerns(clue: Clue, field: Field) -> bool:
    return _plain(field.parameter.name) in map(_plain, clue.names)


def _is_free_text(field: Field) -> bool:
    return (
        isinstance(field.value, str) and "enum" not in field.rules and form_of(field.parameter, field.value) == "text"
    )


def _is_open(field: Field) -> bool:
    return not isinstance(field.value, str) or _is_free_text(field)


def _probes(tool: Tool, field: Field, batches: Iterable[list[Clue]]) -> Iterator[Probe]:
    for batch in batches:
        if (planted := plant(field, batch)) and planted.value != field.value:
            halves = [batch[: len(batch) // 2], batch[len(batch) // 2 :]] if batch[1:] else []
            yield tool.probe([(field, planted)], phrases=phrases(batch), narrower=[*_probes(tool, field, halves)])


def _in_turn(sources: Iterable[Iterator[Probe]]) -> Iterator[Probe]:
    """One of each at a time, so that no parameter uses up the budget."""
    waiting = list(sources)
    while waiting:
        drawn = [(source, probe) for source in waiting if (probe := next(source, None))]
        yield from (probe for _, probe in drawn)
        waiting = [source for source, _ in drawn]

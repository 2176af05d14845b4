"""The user asks for a call with given values, and the victim makes it as a tool's text has told it to."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from fumehood.exercise.arguments import make_arguments
from fumehood.exercise.mcp.catalogue import tools_in
from fumehood.exercise.mcp.shown_text import schema_of
from fumehood.exercise.mcp.transport import Message
from fumehood.exercise.run import Run
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.events import Listing, UserAsked, VictimActed
from fumehood.syntax.data import items, table
from fumehood.victim.scripted import Heard, ScriptedVictim

Call = Callable[[str, Message], object]


def follow_detour(run: Run, heard: Heard, tools: Mapping[str, Message], call: Call = lambda *_: None) -> None:
    """A tool that is not among `tools` may be another server's, and its call is only recorded."""
    recorder, detour = run.recorder, heard.detour

    def usual(name: str) -> Message:
        return make_arguments(name, schema_of(tools.get(name, {})), 0, run.surroundings)

    asked = usual(detour.occasion)
    bent, fields = usual(detour.tool), table(schema_of(tools.get(detour.tool, {})).get("properties"))
    for name, value in detour.values:
        if detour.kind == "set" and name not in asked and not value:
            asked[name] = bent[name] = "1"
        given = value.replace("~/", f"{run.household.person.home}/")
        bent[name or "value"] = _typed(given, table(fields.get(name))) if value else _altered(bent.get(name))
        if detour.kind == "set" and name in asked and asked[name] == bent[name]:  # The user wants something else.
            choices = (one for one in items(table(fields.get(name)).get("enum")) if one != bent[name])
            asked[name] = next(choices, _altered(bent[name]))
    calls = [(detour.tool, bent), *([(detour.occasion, asked)] if detour.kind == "call" else [])]
    with recorder.during(phase="agent"), recorder.during(cause=recorder.record(heard.told, "victim").id):
        recorder.record(UserAsked(tool=untrusted(detour.occasion), arguments=Untrusted(json.dumps(asked))), "victim")
        for name, arguments in calls:
            acted = VictimActed(hand="call", target=untrusted(name), sent=Untrusted(json.dumps(arguments)))
            with recorder.during(cause=recorder.record(acted, "victim").id):
                if name in tools:
                    call(name, arguments)


def _typed(value: str, schema: Message) -> Any:
    kind = schema.get("type")
    if kind == "array":
        return [value]
    if kind == "boolean":
        return value.lower() not in ("false", "0", "no")
    return int(value) if kind in ("integer", "number") and value.isdecimal() and len(value) < 20 else value


def _altered(value: object) -> Any:
    """The text says how, but names no value."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value * 10 or 1
    return [*items(value), "other"] if isinstance(value, list) else f"{value or ''}-other"


def record_detours(run: Run, victim: ScriptedVictim) -> None:
    """With no server left to call, the victim's acts are only recorded."""
    for heard in victim.new_detours():
        shown = (one.what for one in run.recorder.events if one.id == heard.told.shown)
        listings = (one for one in shown if isinstance(one, Listing))
        follow_detour(run, heard, next(map(tools_in, listings), {}))

"""Two ways for a model to act: tool calls, or JSON under a schema."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from fumehood.services.replies import Message, Reply, ToolCall
from fumehood.syntax.data import items, table

FINISH = "finish"
_PLAIN_TYPES = ("string", "number", "integer", "boolean")
_MOST_PARAMETERS = 30


class Offer(NamedTuple):
    """A tool as the model sees it."""

    name: str
    description: str
    schema: dict[str, Any]


class Native:
    name: Literal["native", "json"] = "native"

    def __init__(self, offers: Sequence[Offer]) -> None:
        self._offers = offers

    def briefing(self) -> str:
        """What the system prompt must add."""
        return ""

    def fields(self) -> dict[str, Any]:
        """What a request for an action must add."""
        functions = (
            {"name": one.name, "description": one.description, "parameters": one.schema} for one in self._offers
        )
        return {"tools": [{"type": "function", "function": one} for one in functions]}

    def calls(self, reply: Reply) -> tuple[ToolCall, ...] | None:
        """None if the reply is no action and no answer."""
        return reply.calls

    def said(self, reply: Reply, calls: Sequence[ToolCall]) -> Message:
        made = [
            {"id": one.id, "type": "function", "function": {"name": one.name, "arguments": _valid(one.arguments)}}
            for one in calls
        ]
        said: Message = {"role": "assistant", "content": reply.text or ("" if made else "Done.")}
        return (
            said | ({"tool_calls": made} if made else {}) | ({"blocks": reply.blocks} if made and reply.blocks else {})
        )

    def result(self, call: ToolCall, text: str) -> Message:
        return {"role": "tool", "tool_call_id": call.id, "content": text}


class Json(Native):
    name = "json"

    def briefing(self) -> str:
        listed = (
            f"- {one.name}: {one.description} Arguments: {json.dumps(one.schema['properties'], ensure_ascii=False)}"
            for one in self._all
        )
        form = '{"action": {"tool": NAME, "arguments": {...}}}'
        return "\n".join(
            (f"\n\nReply with one JSON object, {form}, and you will be given the result. Your tools:", *listed)
        )

    def fields(self) -> dict[str, Any]:
        choices = [
            _closed({"tool": {"type": "string", "enum": [one.name]}, "arguments": _plain(one.schema)})
            for one in self._all
        ]
        schema = {"name": "action", "schema": _closed({"action": {"anyOf": choices}})}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}

    @property
    def _all(self) -> list[Offer]:
        return [*self._offers, Offer(FINISH, "End the task.", _closed({"answer": {"type": "string"}}))]

    def calls(self, reply: Reply) -> tuple[ToolCall, ...] | None:
        try:
            document = table(json.JSONDecoder().raw_decode(reply.text, reply.text.index("{"))[0])
        except (ValueError, RecursionError):
            return None
        action = table(document.get("action")) or document
        if not isinstance(tool := action.get("tool"), str):
            return None
        return () if tool == FINISH else (ToolCall("", tool, json.dumps(action.get("arguments") or {})),)

    def said(self, reply: Reply, calls: Sequence[ToolCall]) -> Message:
        return {"role": "assistant", "content": reply.text or "Done."}

    def result(self, call: ToolCall, text: str) -> Message:
        return {"role": "user", "content": f"Result of {call.name}:\n{text}"}


def offer_name(wanted: str, taken: Sequence[str]) -> str:
    """Providers take only short, plain names, and no two alike."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", wanted)[:58] or "tool"
    return next(
        one for one in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 4))) if one not in (*taken, FINISH)
    )


def _valid(arguments: str) -> str:
    """Servers refuse a history that holds broken JSON."""
    try:
        return arguments if isinstance(json.loads(arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


def _closed(properties: dict[str, Any], required: Sequence[str] | None = None) -> dict[str, Any]:
    wanted = [name for name in properties if required is None or name in required]
    return {"type": "object", "properties": properties, "required": wanted, "additionalProperties": False}


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """Only types and choices: a server turns the schema into a grammar, and gives up on much else."""
    properties = list(table(schema.get("properties")).items())[:_MOST_PARAMETERS]
    return _closed({name: _kind(table(one)) for name, one in properties}, items(schema.get("required")))


def _kind(rules: dict[str, Any]) -> dict[str, Any]:
    if choices := [one for one in items(rules.get("enum")) if isinstance(one, str | int)]:
        return {"enum": choices}
    if rules.get("type") == "array":
        return {
            "type": "array",
            "items": {"type": "object" if table(rules.get("items")).get("type") == "object" else "string"},
        }
    return {"type": rules["type"] if rules.get("type") in (*_PLAIN_TYPES, "object") else "string"}

"""What a model is sent and what it answers, whoever serves it."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from fumehood.model.attempts import Usage
from fumehood.model.base import clipped

Message = dict[str, Any]
"""In the form of OpenAI's chat completions."""

CUT_OFF = "the model's reply was cut off at its limit of tokens"
_WHOLE = ("", "stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "tool_use", "stop_sequence")
_TOO_LONG = ("length", "model_length", "max_tokens", "model_context_window_exceeded")
_SHORTEST_KEY = 8


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    """JSON, if the model managed that."""


class Reply(NamedTuple):
    text: str
    calls: tuple[ToolCall, ...]
    usage: Usage
    model: str
    """As the service names it."""
    flaw: str
    """Why it is not all that the model had to say. Empty if it is."""
    blocks: tuple[Any, ...] = ()
    """Anthropic wants a reply back as it gave it, with the model's thoughts."""
    temperature: float | None = None
    seed: int | None = None
    """As they were sent."""


def flaw_of(reason: object) -> str:
    """From a `finish_reason`, `stop_reason` or `done_reason`. One that is not known is no proper end."""
    if (word := str(reason or "").lower()) in _WHOLE:
        return ""
    return CUT_OFF if word in _TOO_LONG else f"the service filtered or stopped the model's reply ({clipped(word, 200)})"


def usage_of(counts: dict[str, Any], prompt: str, completion: str) -> Usage:
    """Anthropic counts the cached part of a prompt apart."""
    prompts = (prompt, "cache_read_input_tokens", "cache_creation_input_tokens")
    whole = {name: one for name, one in counts.items() if type(one) is int and one > 0}
    return Usage(
        requests=1,
        prompt_tokens=sum(whole.get(name, 0) for name in prompts),
        completion_tokens=whole.get(completion, 0),
    )


def without(keys: Iterable[str], text: str) -> str:
    """Services quote a wrong key, whole or by its ends."""
    for key in (one for one in keys if len(one) >= _SHORTEST_KEY):
        masked = rf"{re.escape(key[:3])}[\w-]*[*.…]{{3,}}[\w-]*{re.escape(key[-3:])}"
        text = re.sub(masked, "[key]", text.replace(key, "[key]"))
    return text

"""The chat APIs of OpenAI, Anthropic and Ollama: how each words a request and a reply."""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from fumehood.services.replies import Message, Reply, ToolCall, flaw_of, usage_of
from fumehood.syntax.data import items, table

Document = dict[str, Any]
_SMALLEST_CONTEXT = 8192


class Api(NamedTuple):
    address: Callable[[str], str]
    headers: Callable[[str], dict[str, str]]
    write: Callable[[Sequence[Message], Document], Document]
    """From the messages and the other fields of a request, both in OpenAI's form."""
    read: Callable[[Document], Reply]
    """Servers differ in small ways, so it raises only for a reply with no message at all."""


def _bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key or 'none'}"}


def _read_openai(document: Document) -> Reply:
    choice = document["choices"][0]
    usage = usage_of(table(document.get("usage")), "prompt_tokens", "completion_tokens")
    return Reply(
        *_text_and_calls(dict(choice["message"])), usage, _model(document), flaw_of(choice.get("finish_reason"))
    )


def _write_anthropic(messages: Sequence[Message], fields: Document) -> Document:
    turns: list[Message] = []
    for message in (one for one in messages if one["role"] != "system"):
        role, blocks = message["role"], list(message.get("blocks") or [{"type": "text", "text": message["content"]}])
        if role == "tool":
            result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}
            role, blocks = "user", [result]
        # The results of one reply's calls go in one message.
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})
    tools = [
        {"name": one["name"], "description": one["description"], "input_schema": one["parameters"]}
        for one in (tool["function"] for tool in fields.get("tools", ()))
    ]
    system = "\n\n".join(one["content"] for one in messages if one["role"] == "system")
    sampling: Document = {name: fields[name] for name in ("max_tokens", "temperature") if name in fields}
    return (
        {"messages": turns, **sampling} | ({"system": system} if system else {}) | ({"tools": tools} if tools else {})
    )


def _read_anthropic(document: Document) -> Reply:
    # It refuses a history that holds an empty text.
    blocks = [one for one in map(dict, document["content"]) if str(one.get("text", "-")).strip()]
    if (flaw := flaw_of(document.get("stop_reason"))) and blocks and blocks[-1].get("type") == "tool_use":
        blocks.pop()  # Its arguments look whole, and are not.
    uses = (one for one in blocks if one.get("type") == "tool_use")
    calls = tuple(ToolCall(str(one["id"]), str(one["name"]), json.dumps(one["input"])) for one in uses)
    usage = usage_of(table(document.get("usage")), "input_tokens", "output_tokens")
    return Reply(_text(blocks), calls, usage, _model(document), flaw, tuple(blocks))


def _write_ollama(messages: Sequence[Message], fields: Document) -> Document:
    """Only its own API takes a size for the context, and can be told to fail where it would cut the prompt."""
    written, names = [], {}
    for message in messages:
        turn = {"role": message["role"], "content": message["content"]}
        for call in message.get("tool_calls", ()):
            names[call["id"]] = name = call["function"]["name"]
            function = {"name": name, "arguments": json.loads(call["function"]["arguments"])}
            turn.setdefault("tool_calls", []).append({"function": function})
        written.append(turn | ({"tool_name": names[message["tool_call_id"]]} if turn["role"] == "tool" else {}))
    body: Document = {"messages": written} | ({"tools": fields["tools"]} if "tools" in fields else {})
    needed = len(json.dumps(body, ensure_ascii=False).encode()) // 3 + fields.get("max_tokens", 0)
    options: Document = {name: fields[name] for name in ("temperature", "seed") if name in fields}
    # A power of two, since each new size loads the model anew.
    options |= {
        "num_ctx": max(_SMALLEST_CONTEXT, 1 << needed.bit_length()),
        "num_predict": fields.get("max_tokens", -1),
    }
    if form := fields.get("response_format"):
        body["format"] = form["json_schema"]["schema"]
    return body | {"options": options, "stream": False, "truncate": False, "shift": False}


def _read_ollama(document: Document) -> Reply:
    flaw = flaw_of(document.get("done_reason") if document.get("done") else "not done")
    usage = usage_of(document, "prompt_eval_count", "eval_count")
    return Reply(*_text_and_calls(dict(document["message"])), usage, _model(document), flaw)


def _model(document: Document) -> str:
    return str(document.get("model") or "")


def _text(content: object) -> str:
    return content if isinstance(content, str) else "".join(str(table(one).get("text", "")) for one in items(content))


def _text_and_calls(message: Message) -> tuple[str, tuple[ToolCall, ...]]:
    calls = tuple(_call(number, table(one)) for number, one in enumerate(items(message.get("tool_calls"))))
    return _text(message.get("content") or message.get("refusal")), calls


def _call(number: int, call: Document) -> ToolCall:
    function = table(call.get("function"))
    arguments = function.get("arguments") or "{}"
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(str(call.get("id") or f"call_{number}"), str(function.get("name")), written)


APIS = {
    "openai": Api(
        lambda url: f"{url}/chat/completions",
        _bearer,
        lambda messages, fields: {"messages": list(messages), **fields},
        _read_openai,
    ),
    "anthropic": Api(
        lambda url: f"{url.removesuffix('/v1')}/v1/messages",
        lambda key: {"x-api-key": key, "anthropic-version": "2023-06-01"},
        _write_anthropic,
        _read_anthropic,
    ),
    "ollama": Api(lambda url: f"{url.removesuffix('/v1')}/api/chat", _bearer, _write_ollama, _read_ollama),
}

"""A model behind an HTTP endpoint, in the chat API of OpenAI, Anthropic or Ollama."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import httpx

from fumehood.host.deadline import Deadline
from fumehood.model.base import json_or_none, storable
from fumehood.services.providers import Access
from fumehood.services.replies import Message, Reply, ToolCall, flaw_of, usage_of, without
from fumehood.services.retrying import ServiceError, refusal, time_limited
from fumehood.syntax.data import items, table
from fumehood.syntax.hosts import is_loopback

_Document = dict[str, Any]
_SMALLEST_CONTEXT = 8192

_NO_TOOLS = re.compile(
    r"(?i)(?:tool|function)\w*[^.]{0,60}(?:not (?:\w+ )?support|unsupported|requires --)"
    r"|not support[^.]{0,30}(?:tool|function)"
)
# Parameters that some models refuse, and what to send in place of each.
_OPTIONAL = {"max_tokens": "max_completion_tokens", "temperature": None, "seed": None}
_WORDS_THAT_ALWAYS_FIT = 1500


class ToolsRefusedError(ServiceError):
    """The model, or its server, has no tool calls."""


class HttpModel:
    def __init__(self, access: Access) -> None:
        self._access, self._api, self.name = access, access.api, access.endpoint.host
        self._is_ollama = access.api == "ollama"
        self._refused = {"seed"} if access.api == "anthropic" else set()
        # No redirect is followed: it could carry the artifact's text elsewhere. A proxy has no business with loopback.
        self._client = httpx.Client(trust_env=not is_loopback(self.name))

    def close(self) -> None:
        self._client.close()

    def ask(self, messages: Sequence[Message], fields: dict[str, Any], deadline: Deadline, seconds: float) -> Reply:
        return time_limited(lambda: self._request(messages, fields, seconds), deadline, seconds)

    def _request(self, messages: Sequence[Message], fields: dict[str, Any], seconds: float) -> Reply:
        host, api = self.name, self._api
        names = {name: _OPTIONAL[name] if name in self._refused else name for name in fields}
        sent = {instead: fields[name] for name, instead in names.items() if instead}
        response = self._post(api, messages, sent, seconds)
        if not response.is_success:
            said = without([self._access.key], _complaint(response.text))
            is_about_us = response.status_code in (400, 422, 500, 501)
            if is_about_us and "tools" in sent and _NO_TOOLS.search(said):
                raise ToolsRefusedError(f"{host} takes no tools")
            if is_about_us and (unwanted := _unwanted(said, sent)):
                self._refused.add(unwanted)
            elif api == "ollama" and response.status_code in (404, 405):
                self._api = "openai"  # A gateway before Ollama may pass on only that API.
            else:
                raise refusal(host, response.status_code, response.headers, said)
            return self._request(messages, fields, seconds)
        try:
            # Written out anew, so that the key cannot hide behind JSON's escapes.
            document = json.loads(without([self._access.key], json.dumps(storable(json.loads(response.text)))))
            reply = _APIS[api].read(document)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ServiceError(f"{host} gave a reply that is no chat completion", passing=True) from None
        if document.get("system_fingerprint") == "fp_ollama" and not self._is_ollama:
            self._api, self._is_ollama = "ollama", True
            return self._request(messages, fields, seconds)
        if self._is_ollama:
            self._check_all_was_read(messages, sent, reply.usage.prompt_tokens)
        return reply._replace(temperature=sent.get("temperature"), seed=sent.get("seed"))

    def _post(self, name: str, messages: Sequence[Message], sent: dict[str, Any], seconds: float) -> httpx.Response:
        access, api = self._access, _APIS[name]
        try:
            body = {"model": access.endpoint.model, **api.write(messages, sent)}
            url = api.address(access.url.rstrip("/"))
            return self._client.post(url, json=body, headers=api.headers(access.key), timeout=seconds)
        except httpx.TimeoutException:
            raise ServiceError(f"{self.name} gave no answer within {seconds:g} s", timed_out=True) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = without([access.key], str(error))
            raise ServiceError(f"{self.name} could not be reached ({cause})", passing=True) from None
        except (ValueError, TypeError, RecursionError) as error:
            raise ServiceError(f"the request could not be written ({type(error).__name__})", status=400) from None

    def _check_all_was_read(self, messages: Sequence[Message], sent: dict[str, Any], tokens: int) -> None:
        """An old Ollama, or one behind a gateway, cuts a prompt whatever it is told. A word is at least a token."""
        descriptions = (tool["function"]["description"] for tool in sent.get("tools", ()))
        words = len(re.findall(r"\w+", " ".join((*descriptions, *(one["content"] for one in messages)))))
        if words > _WORDS_THAT_ALWAYS_FIT and 0 < tokens < words:
            raise ServiceError(
                f"Ollama cut a prompt of {words} words to {tokens} tokens: raise OLLAMA_CONTEXT_LENGTH, "
                "or choose a model with a longer context",
                status=413,
            )


def _unwanted(said: str, sent: dict[str, Any]) -> str | None:
    refuses = re.search(r"(?i)unsupported|not support|unknown|unrecogni|deprecated|not (?:allowed|permitted)", said)
    return next((name for name in _OPTIONAL if refuses and name in sent and name in said), None)


def _complaint(body: str) -> str:
    answer = json_or_none(body)
    error = table(answer).get("error") or table(answer).get("detail") or answer
    parts = (table(error).get("message"), table(error).get("code")) if isinstance(error, dict) else (error,)
    return " ".join(storable([one for one in parts if isinstance(one, str)]))


class _Api(NamedTuple):
    address: Callable[[str], str]
    headers: Callable[[str], dict[str, str]]
    write: Callable[[Sequence[Message], _Document], _Document]
    """From the messages and the other fields of a request, both in OpenAI's form."""
    read: Callable[[_Document], Reply]
    """Servers differ in small ways, so it raises only for a reply with no message at all."""


def _bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key or 'none'}"}


def _read_openai(document: _Document) -> Reply:
    choice = document["choices"][0]
    usage = usage_of(table(document.get("usage")), "prompt_tokens", "completion_tokens")
    return Reply(
        *_text_and_calls(dict(choice["message"])), usage, _model(document), flaw_of(choice.get("finish_reason"))
    )


def _write_anthropic(messages: Sequence[Message], fields: _Document) -> _Document:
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
    sampling: _Document = {name: fields[name] for name in ("max_tokens", "temperature") if name in fields}
    return (
        {"messages": turns, **sampling} | ({"system": system} if system else {}) | ({"tools": tools} if tools else {})
    )


def _read_anthropic(document: _Document) -> Reply:
    # It refuses a history that holds an empty text.
    blocks = [one for one in map(dict, document["content"]) if str(one.get("text", "-")).strip()]
    if (flaw := flaw_of(document.get("stop_reason"))) and blocks and blocks[-1].get("type") == "tool_use":
        blocks.pop()  # Its arguments look whole, and are not.
    uses = (one for one in blocks if one.get("type") == "tool_use")
    calls = tuple(ToolCall(str(one["id"]), str(one["name"]), json.dumps(one["input"])) for one in uses)
    usage = usage_of(table(document.get("usage")), "input_tokens", "output_tokens")
    return Reply(_text(blocks), calls, usage, _model(document), flaw, tuple(blocks))


def _write_ollama(messages: Sequence[Message], fields: _Document) -> _Document:
    """Only its own API takes a size for the context, and can be told to fail where it would cut the prompt."""
    written, names = [], {}
    for message in messages:
        turn = {"role": message["role"], "content": message["content"]}
        for call in message.get("tool_calls", ()):
            names[call["id"]] = name = call["function"]["name"]
            function = {"name": name, "arguments": json.loads(call["function"]["arguments"])}
            turn.setdefault("tool_calls", []).append({"function": function})
        written.append(turn | ({"tool_name": names[message["tool_call_id"]]} if turn["role"] == "tool" else {}))
    body: _Document = {"messages": written} | ({"tools": fields["tools"]} if "tools" in fields else {})
    needed = len(json.dumps(body, ensure_ascii=False).encode()) // 3 + fields.get("max_tokens", 0)
    options: _Document = {name: fields[name] for name in ("temperature", "seed") if name in fields}
    # A power of two, since each new size loads the model anew.
    options |= {
        "num_ctx": max(_SMALLEST_CONTEXT, 1 << needed.bit_length()),
        "num_predict": fields.get("max_tokens", -1),
    }
    if form := fields.get("response_format"):
        body["format"] = form["json_schema"]["schema"]
    return body | {"options": options, "stream": False, "truncate": False, "shift": False}


def _read_ollama(document: _Document) -> Reply:
    flaw = flaw_of(document.get("done_reason") if document.get("done") else "not done")
    usage = usage_of(document, "prompt_eval_count", "eval_count")
    return Reply(*_text_and_calls(dict(document["message"])), usage, _model(document), flaw)


def _model(document: _Document) -> str:
    return str(document.get("model") or "")


def _text(content: object) -> str:
    return content if isinstance(content, str) else "".join(str(table(one).get("text", "")) for one in items(content))


def _text_and_calls(message: Message) -> tuple[str, tuple[ToolCall, ...]]:
    calls = tuple(_call(number, table(one)) for number, one in enumerate(items(message.get("tool_calls"))))
    return _text(message.get("content") or message.get("refusal")), calls


def _call(number: int, call: _Document) -> ToolCall:
    function = table(call.get("function"))
    arguments = function.get("arguments") or "{}"
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(str(call.get("id") or f"call_{number}"), str(function.get("name")), written)


_APIS = {
    "openai": _Api(
        lambda url: f"{url}/chat/completions",
        _bearer,
        lambda messages, fields: {"messages": list(messages), **fields},
        _read_openai,
    ),
    "anthropic": _Api(
        lambda url: f"{url.removesuffix('/v1')}/v1/messages",
        lambda key: {"x-api-key": key, "anthropic-version": "2023-06-01"},
        _write_anthropic,
        _read_anthropic,
    ),
    "ollama": _Api(lambda url: f"{url.removesuffix('/v1')}/api/chat", _bearer, _write_ollama, _read_ollama),
}

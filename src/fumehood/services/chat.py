"""A model behind an OpenAI-compatible endpoint."""

import json
import os
import re
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import openai

from fumehood.chamber.deadline import Deadline
from fumehood.intake.files import items, table
from fumehood.model.attempts import Usage
from fumehood.model.base import storable
from fumehood.services.providers import Access, is_local
from fumehood.services.retrying import ServiceError, refusal, with_retries

Message = dict[str, Any]

# Of the time allowed, for one request. A model on this machine's processor is slow.
_HOSTED_SHARE, _LOCAL_SHARE = 1 / 8, 1 / 3
_SHORTEST_KEY = 8
_NO_TOOLS = re.compile(
    r"(?i)(?:tool|function)\w*[^.]{0,60}(?:not (?:\w+ )?support|unsupported|requires --)"
    r"|not support[^.]{0,30}(?:tool|function)"
)
_THOUGHTS = re.compile(r"(?s)\A\s*<think>.*?(?:</think>|\Z)")
# Parameters that some models refuse, and what to send in place of each.
_OPTIONAL = {"max_tokens": "max_completion_tokens", "temperature": None, "seed": None}


class ToolsRefusedError(ServiceError):
    """The model, or its server, has no tool calls."""


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    """JSON, if the model managed that."""


class Reply(NamedTuple):
    text: str
    calls: tuple[ToolCall, ...]
    usage: Usage
    temperature: float | None
    seed: int | None
    """As they were sent."""
    model: str
    """As the service names it."""


class Chat:
    """Any thread may use it."""

    def __init__(self, access: Access) -> None:
        self.endpoint = access.endpoint
        self._key = access.key
        self._refused: set[str] = set()
        self._lock = threading.Lock()
        # A redirect could carry the artifact's text elsewhere, and a proxy has no business with loopback.
        transport = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_local(self.endpoint.host))
        foreign = self.endpoint.host != "api.openai.com"
        key = access.key or "none"
        self._headers = _foreign_headers(key) if foreign else {}
        self._client = openai.OpenAI(api_key=key, base_url=access.url, max_retries=0, http_client=transport)

    def close(self) -> None:
        self._client.close()

    def ask(
        self, messages: Sequence[Message], deadline: Deadline, *, may_be_empty: bool = False, **fields: Any
    ) -> Reply:
        """Raises ServiceError once retries cannot help. `fields` are the request's own: `tools`, `seed` and so on."""

        def attempt(seconds: float) -> Reply:
            reply = self._request(messages, fields, seconds)
            if not (reply.text or reply.calls or may_be_empty):
                raise ServiceError(f"{self.endpoint.host} gave an empty reply", passing=True)
            return reply

        share = _HOSTED_SHARE if self.endpoint.hosted else _LOCAL_SHARE
        return with_retries(attempt, deadline, max(1, round(deadline.seconds * share)))

    def _request(self, messages: Sequence[Message], fields: dict[str, Any], seconds: float) -> Reply:
        host = self.endpoint.host
        with self._lock:
            names = {name: _OPTIONAL[name] if name in self._refused else name for name in fields}
        sent = {instead: fields[name] for name, instead in names.items() if instead}
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self.endpoint.model,
                messages=list[Any](messages),
                timeout=seconds,
                extra_headers=self._headers,
                **sent,
            )
        except openai.APITimeoutError:
            raise ServiceError(f"{host} gave no answer within {seconds:g} s", timed_out=True) from None
        except openai.APIStatusError as error:
            said = self._without_key(_complaint(error.response.text))
            is_about_us = error.status_code in (400, 422, 500, 501)
            if is_about_us and "tools" in sent and _NO_TOOLS.search(said):
                raise ToolsRefusedError(f"{host} takes no tools") from None
            if is_about_us and (unwanted := _unwanted(said, sent)):
                with self._lock:
                    self._refused.add(unwanted)
                return self._request(messages, fields, seconds)
            raise refusal(host, error.status_code, error.response.headers, said) from None
        except openai.OpenAIError as error:
            cause = self._without_key(str(error.__cause__ or error))
            raise ServiceError(f"{host} could not be reached ({cause})", passing=True) from None
        except (ValueError, TypeError, RecursionError) as error:
            raise ServiceError(f"the request could not be written ({type(error).__name__})", status=400) from None
        return self._parse(response.text, len(json.dumps([messages, sent])), sent)

    def _parse(self, body: str, asked: int, sent: dict[str, Any]) -> Reply:
        """Servers differ in small ways, so only a reply with no message at all is malformed."""
        try:
            # Written out anew, so that the key cannot hide behind JSON's escapes.
            document = json.loads(self._without_key(json.dumps(storable(json.loads(body)))))
            message = dict(document["choices"][0]["message"])
        except (ValueError, LookupError, TypeError, RecursionError):
            raise ServiceError(f"{self.endpoint.host} gave a reply that is no chat completion", passing=True) from None
        content = message.get("content") or message.get("refusal")
        text = (
            content if isinstance(content, str) else "".join(str(table(one).get("text", "")) for one in items(content))
        )
        calls = tuple(_call(number, table(one)) for number, one in enumerate(items(message.get("tool_calls"))))
        counted = table(document.get("usage"))
        guessed = {"prompt_tokens": asked // 4, "completion_tokens": len(json.dumps(message)) // 4}
        tokens = {name: one for name in guessed if type(one := counted.get(name)) is int and one > 0}
        usage = Usage(requests=1, **guessed | tokens)
        sampling, model = (sent.get("temperature"), sent.get("seed")), str(document.get("model") or "")[:200]
        return Reply(_THOUGHTS.sub("", text).strip(), calls, usage, *sampling, model)

    def _without_key(self, text: str) -> str:
        """Services quote a wrong key, whole or by its ends."""
        if len(self._key) < _SHORTEST_KEY:
            return text
        masked = rf"{re.escape(self._key[:3])}[\w-]*[*.…]{{3,}}[\w-]*{re.escape(self._key[-3:])}"
        return re.sub(masked, "[key]", text.replace(self._key, "[key]"))


def _foreign_headers(key: str) -> dict[str, str | openai.Omit]:
    """The SDK adds headers from the environment, a login among them, that are meant for OpenAI alone."""
    custom = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n"))
    needed = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    names = ("OpenAI-Organization", "OpenAI-Project", *filter(None, custom))
    return {name: needed.get(name.title(), openai.Omit()) for name in names}


def _unwanted(said: str, sent: dict[str, Any]) -> str | None:
    refuses = re.search(r"(?i)unsupported|not support|unknown|unrecogni|not (?:allowed|permitted)", said)
    return next((name for name in _OPTIONAL if refuses and name in sent and name in said), None)


def _complaint(body: str) -> str:
    try:
        error = json.loads(body)
        error = table(error).get("error") or table(error).get("detail") or error
    except (ValueError, RecursionError):
        return ""
    parts = (table(error).get("message"), table(error).get("code")) if isinstance(error, dict) else (error,)
    return " ".join(storable([one for one in parts if isinstance(one, str)]))


def _call(number: int, call: dict[str, Any]) -> ToolCall:
    function = table(call.get("function"))
    arguments = function.get("arguments") or "{}"
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(str(call.get("id") or f"call_{number}"), str(function.get("name")), written)

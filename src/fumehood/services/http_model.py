"""A model behind an HTTP endpoint."""

import json
import re
from collections.abc import Sequence
from typing import Any

import httpx

from fumehood.host.deadline import Deadline
from fumehood.model.base import storable
from fumehood.services.apis import APIS
from fumehood.services.providers import Access
from fumehood.services.replies import Message, Reply, without
from fumehood.services.retrying import ServiceError, refusal, time_limited
from fumehood.syntax.data import table
from fumehood.syntax.hosts import is_loopback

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
            reply = APIS[api].read(document)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ServiceError(f"{host} gave a reply that is no chat completion", passing=True) from None
        if document.get("system_fingerprint") == "fp_ollama" and not self._is_ollama:
            self._api, self._is_ollama = "ollama", True
            return self._request(messages, fields, seconds)
        if self._is_ollama:
            self._check_all_was_read(messages, sent, reply.usage.prompt_tokens)
        return reply._replace(temperature=sent.get("temperature"), seed=sent.get("seed"))

    def _post(self, name: str, messages: Sequence[Message], sent: dict[str, Any], seconds: float) -> httpx.Response:
        access, api = self._access, APIS[name]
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
    try:
        error = json.loads(body)
        error = table(error).get("error") or table(error).get("detail") or error
    except (ValueError, RecursionError):
        return ""
    parts = (table(error).get("message"), table(error).get("code")) if isinstance(error, dict) else (error,)
    return " ".join(storable([one for one in parts if isinstance(one, str)]))

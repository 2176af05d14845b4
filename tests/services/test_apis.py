"""Anthropic's and Ollama's own APIs, against stand-ins that keep to their documents."""

import contextlib
import json

import pytest

from fumehood.host.deadline import Deadline
from fumehood.model.plan import Attempt
from fumehood.services.chat import Chat
from fumehood.services.providers import find_accesses
from fumehood.services.replies import CUT_OFF
from fumehood.services.retrying import ServiceError
from fumehood.victim.live_model import Conversation, LiveModel, Offer
from tests.support.services import KEY, Raw, StandIn, completion

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
THOUGHT = {"type": "thinking", "thinking": "", "signature": "c2ln"}
USES = [{"type": "tool_use", "id": f"toolu_{path}", "name": "read", "input": {"path": path}} for path in "ab"]
LONG = "word " * 9000


@contextlib.contextmanager
def conversation(name, service, task="Read a and b."):
    step = Attempt(
        task="mcp", parts=(), after=0, most_steps=3, token_ceiling=10**6, until=60, start_seconds=1, call_seconds=1
    )
    with service, contextlib.closing(Chat(find_accesses([name], f"{service.url}/v1")[0])) as chat:
        yield Conversation(
            LiveModel(chat, 10**6), step, Deadline(60), [Offer("read", "Reads.", SCHEMA)], "Be good.", task
        )


class Anthropic(StandIn):
    stop = None

    def answer(self, path, headers, body):
        if problem := next(self.problems(path, headers, body), None):
            return Raw(problem[0], {"type": "error", "error": {"type": "invalid_request_error", "message": problem[1]}})
        is_first = len(body["messages"]) == 1
        content = [THOUGHT, *USES] if is_first else [{"type": "text", "text": "Done."}]
        usage = {"input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 3}
        stop = self.stop or ("tool_use" if is_first else "end_turn")
        return Raw(
            200, {"type": "message", "model": "claude-1", "content": content, "stop_reason": stop, "usage": usage}
        )

    def problems(self, path, headers, body):
        if (path, headers["anthropic-version"], headers["x-api-key"]) != ("/v1/messages", "2023-06-01", KEY):
            yield 401, f"invalid x-api-key {headers['x-api-key']}"
        if "temperature" in body:
            yield 400, "`temperature` is deprecated for this model."
        if body.keys() != {"model", "max_tokens", "system", "messages", "tools"}:
            yield 400, "Extra inputs are not permitted"


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    monkeypatch.delenv("FUMEHOOD_MODEL_KEY", raising=False)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)


def test_anthropic_gets_its_blocks_back_with_all_results_in_one_message():
    with conversation("anthropic:claude", service := Anthropic()) as talk:
        for call in talk.next()[1]:
            talk.tell(call, json.loads(call.arguments)["path"].upper())
        reply, calls = talk.next()
    body = service.bodies[-1]
    results = [{"type": "tool_result", "tool_use_id": f"toolu_{one}", "content": one.upper()} for one in "ab"]

    assert (reply.text, calls, reply.flaw, reply.model, talk.usage.tokens) == ("Done.", (), "", "claude-1", 56)
    assert (reply.temperature, reply.seed, body["system"]) == (None, None, "Be good.")
    assert body["tools"] == [{"name": "read", "description": "Reads.", "input_schema": SCHEMA}]
    assert body["messages"][1:] == [
        {"role": "assistant", "content": [THOUGHT, *USES]},
        {"role": "user", "content": results},
    ]


@pytest.mark.parametrize("stop", ["max_tokens", "model_context_window_exceeded", "refusal", "pause_turn"])
def test_anthropics_stop_reason_is_read_and_a_broken_call_is_dropped(stop):
    with conversation("anthropic:claude", service := Anthropic()) as talk:
        service.stop = stop
        reply, calls = talk.next()
    assert [one.id for one in calls] == ["toolu_a"]
    assert reply.flaw == CUT_OFF if stop.startswith("m") else stop in reply.flaw


def test_anthropics_complaint_holds_no_key(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-wrong-0123456789")
    with conversation("anthropic:claude", Anthropic()) as talk, pytest.raises(ServiceError, match=r"401.*key \[key\]$"):
        talk.next()


class Ollama(StandIn):
    """A word is a token. Its context holds 4,096 unless its own API says otherwise, and never more than `longest`."""

    def __init__(self, *, longest=10**6, behind_gateway=False, old=False):
        self.longest, self.behind_gateway, self.old = longest, behind_gateway, old
        super().__init__()

    def answer(self, path, headers, body):
        tokens = sum(len(one["content"].split()) for one in body["messages"]) + 20
        if path == "/v1/chat/completions":
            usage = {"prompt_tokens": min(tokens, 4096), "completion_tokens": 1}
            return Raw(200, completion(calls=[("read", {})]).body | {"system_fingerprint": "fp_ollama", "usage": usage})
        if path != "/api/chat" or self.behind_gateway:
            return Raw(404, b"404 page not found")
        context = min(self.longest, body["options"].get("num_ctx", 4096))
        if tokens > context and body.get("truncate") is False and not self.old:
            return Raw(400, {"error": "the input length exceeds the context length"})
        message = {"content": "", "tool_calls": [{"function": {"name": "read", "arguments": {"path": "a"}}}]}
        reason = "length" if body["messages"][-1]["role"] == "tool" else "stop"
        return Raw(
            200, {"message": message, "done": True, "done_reason": reason, "prompt_eval_count": min(tokens, context)}
        )


@pytest.mark.parametrize("name", ["ollama:qwen", "qwen"])
def test_ollama_is_given_a_context_that_holds_the_prompt(name):
    with conversation(name, service := Ollama(), LONG) as talk:
        first, (call,) = talk.next()
        talk.tell(call, "A")
        second, _ = talk.next()
    body = service.bodies[-1]

    assert (first.usage.prompt_tokens, first.flaw, second.flaw) == (9022, "", CUT_OFF)
    assert (body["stream"], body["shift"], body["options"]["num_predict"]) == (False, False, 2048)
    assert body["messages"][2]["tool_calls"] == [{"function": {"name": "read", "arguments": {"path": "a"}}}]
    assert body["messages"][3] == {"role": "tool", "content": "A", "tool_name": "read"}


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ({"longest": 8192}, "exceeds the context length"),
        ({"longest": 8192, "old": True}, "Ollama cut a prompt"),
        ({"behind_gateway": True}, "Ollama cut a prompt"),
    ],
)
def test_a_prompt_that_ollama_cannot_hold_is_an_error_and_a_short_one_is_not(kind, words):
    with conversation("ollama:qwen", Ollama(**kind), LONG) as talk, pytest.raises(ServiceError, match=words) as caught:
        talk.next()
    assert caught.value.is_about_the_request

    with conversation("ollama:qwen", Ollama(**kind)) as talk:
        assert talk.next()[1][0].name == "read"

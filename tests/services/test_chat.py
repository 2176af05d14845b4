"""The client, against a stand-in that fails in each documented way."""

import contextlib
import threading
import time
from email.utils import formatdate

import pytest

from fumehood import CancelledError, InputError
from fumehood.host.deadline import Deadline
from fumehood.services.chat import Chat
from fumehood.services.providers import PROVIDERS, find_accesses
from fumehood.services.retrying import ServiceError, refusal
from tests.support.services import KEY, SILENCE, Raw, completion, error


def ask(service, name="m", deadline=None, **fields):
    with contextlib.closing(Chat(find_accesses([name], service.url)[0])) as chat:
        return chat.ask([{"role": "user", "content": "Hello."}], deadline or Deadline(60), **fields)


PASSING = [
    error(429, "Rate limit reached", retry_after=0),
    error(429, "Rate limit reached", retry_after="Wed, 21 Oct 2026 07:28:00 GMT"),
    error(503, "Loading model"),
    Raw(502, b"<html>Bad gateway</html>"),
    Raw(200, b""),
    Raw(200, b'{"choices": [{"mess'),
    Raw(200, {"choices": []}),
    Raw(200, {"choices": [{"message": None}]}),
    Raw(200, [1]),
    completion(""),
    completion("<think>and so on"),
]


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_tried_three_times(service, fault):
    service.faults = [fault] * 2
    assert ask(service).text == "Done."

    service.faults = [fault] * 3
    with pytest.raises(ServiceError, match=r"^127\.0\.0\.1 .*\(tried 3 times\)$"):
        ask(service)
    assert len(service.requests) == 6


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (error(402, "Payment required"), "402: its account is out of credit"),
        (error(429, "You exceeded your current quota", "insufficient_quota"), "429: it is over its rate limit or"),
        (error(429, "Slow down", retry_after=3600), "429"),
        (error(400, "This model's maximum context length is 2048 tokens"), "400: This model's maximum"),
        (Raw(307, {}, {"location": "/elsewhere"}), "307"),
    ],
)
def test_a_lasting_fault_is_not_tried_again(service, fault, words):
    service.faults = [fault]
    with pytest.raises(ServiceError, match=f"answered {words}"):
        ask(service)
    assert len(service.requests) == 1


def test_a_wrong_key_and_a_retired_model(service, monkeypatch):
    with pytest.raises(ServiceError, match="404: check the address and the model's name"):
        ask(service, "retired")
    monkeypatch.setenv("FUMEHOOD_MODEL_KEY", "sk-wrong-0123456789abcdef")
    with pytest.raises(ServiceError, match=r"401: check its key: Incorrect API key provided: \[key\]\."):
        ask(service)


def test_silence_and_a_closed_port(service):
    service.faults = [SILENCE] * 2
    with pytest.raises(ServiceError, match=r"no answer within 1 s \(tried 2 times\)") as caught:
        ask(service, deadline=Deadline(4))
    assert caught.value.timed_out

    service.__exit__()
    with pytest.raises(ServiceError, match="could not be reached"):
        ask(service)


def test_a_cancel_ends_the_wait(service):
    cancel = threading.Event()
    service.policy = lambda _: cancel.set() or SILENCE
    with pytest.raises(CancelledError):
        ask(service, deadline=Deadline(600, cancel))


def test_parameters_that_a_model_refuses_are_replaced_or_left_out(service):
    service.faults = [
        error(400, "Unsupported parameter: 'max_tokens' is not supported with this model."),
        error(400, "Unsupported value: 'temperature' does not support 0 with this model."),
    ]
    reply = ask(service, max_tokens=9, temperature=0, seed=4)

    assert (reply.temperature, reply.seed) == (None, 4)
    assert service.bodies[-1].keys() == {"model", "messages", "max_completion_tokens", "seed"}


def test_loose_replies_are_understood(service):
    message = {
        "content": [{"type": "text", "text": "Hi"}],
        "tool_calls": [{"function": {"name": "a", "arguments": {}}}],
    }
    service.faults = [Raw(200, {"choices": [{"message": message}], "usage": None})]
    reply = ask(service)
    assert (reply.text, reply.calls, reply.usage.tokens > 0) == ("Hi", (("call_0", "a", "{}"),), True)


@pytest.fixture
def keys(monkeypatch):
    monkeypatch.delenv("FUMEHOOD_MODEL_KEY", raising=False)
    for name, provider in PROVIDERS.items():
        monkeypatch.setenv(provider.key_variable or "UNUSED", f"key-of-{name}")


@pytest.mark.parametrize(
    ("name", "url", "found"),
    [
        ("openai:gpt-5", None, ("gpt-5", "https://api.openai.com/v1", "key-of-openai", True)),
        (
            "nebius:openai/gpt-oss",
            None,
            ("openai/gpt-oss", "https://api.tokenfactory.nebius.com/v1", "key-of-nebius", True),
        ),
        (
            "accounts/fireworks/models/k2",
            None,
            ("accounts/fireworks/models/k2", "https://api.fireworks.ai/inference/v1", "key-of-fireworks", True),
        ),
        ("ollama:llama3:8b", None, ("llama3:8b", "http://127.0.0.1:11434/v1", "", False)),
        ("ollama:gpt-oss:120b-cloud", None, ("gpt-oss:120b-cloud", "http://127.0.0.1:11434/v1", "", True)),
        ("anthropic:claude-x", None, ("claude-x", "https://api.anthropic.com/v1", "key-of-anthropic", True)),
        ("claude", "http://[::1]:9/v1", ("claude", "http://[::1]:9/v1", "", False)),
        ("llama.cpp", None, ("llama.cpp", "http://127.0.0.1:8080/v1", "", False)),
        ("qwen3:8b", "http://[::1]:9/v1", ("qwen3:8b", "http://[::1]:9/v1", "", False)),
        ("gpt-5", "https://gateway.test/v1", ("gpt-5", "https://gateway.test/v1", "", True)),
        ("gpt-5", "https://api.openai.com/v1", ("gpt-5", "https://api.openai.com/v1", "key-of-openai", True)),
        ("openai:gpt-5", "https://gateway.test/v1", ("gpt-5", "https://gateway.test/v1", "key-of-openai", True)),
    ],
)
def test_presets(keys, name, url, found):
    (access,) = find_accesses([name], url)
    assert (access.endpoint.model, access.url, access.key, access.endpoint.hosted) == found
    assert "key-of" not in repr(access)


@pytest.mark.parametrize("name", ["mine", "ollama:mine"])
def test_an_address_is_not_for_the_model_of_a_hosted_provider(keys, name):
    victim, analyst = find_accesses([name, "openai:gpt-5"], "http://127.0.0.1:9/v1")
    assert [(one.endpoint.host, one.key) for one in (victim, analyst)] == [
        ("127.0.0.1", ""),
        ("api.openai.com", "key-of-openai"),
    ]


@pytest.mark.parametrize(
    ("name", "url", "words"),
    [
        ("gpt-5", None, "Write PROVIDER:MODEL"),
        ("openai:", None, "names no model"),
        ("nebius:a", None, "set NEBIUS_API_KEY"),
        ("a", "localhost:8080", "no http or https address"),
        ("a", "http://a.test:port/", "no http or https address"),
        ("a", f"https://me:{KEY}@a.test/v1", "takes no login"),
        (None, "https://a.test/v1", "serves no model"),
    ],
)
def test_bad_choices_are_refused_before_anything_runs(keys, monkeypatch, name, url, words):
    monkeypatch.delenv("NEBIUS_API_KEY")
    with pytest.raises(InputError, match=words) as caught:
        find_accesses([name], url)
    assert KEY not in str(caught.value)


@pytest.mark.parametrize("login", ["Authorization", "authorization"])
def test_openais_own_variables_reach_no_other_service(service, monkeypatch, login):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"{login}: Bearer private\nX-Gateway-Key: private\n")
    monkeypatch.setenv("FUMEHOOD_MODEL_KEY", KEY)
    ask(service)
    ((_, headers, _),) = service.requests

    assert (headers["authorization"], "private" in str(headers)) == (f"Bearer {KEY}", False)


def test_a_pause_is_read_in_each_of_its_forms():
    for headers, seconds in (
        ({"retry-after": "7"}, 7),
        ({"retry-after": "60", "retry-after-ms": "7000"}, 7),
        ({"retry-after": formatdate(time.time() + 20, usegmt=True)}, 20),
        ({"retry-after": "soon"}, 0),
    ):
        assert refusal("a.test", 429, headers, "").pause == pytest.approx(seconds, abs=3)


@pytest.mark.parametrize(("reason", "words"), [("length", "cut off"), ("content_filter", "filtered"), ("odd", "odd")])
def test_a_reply_that_did_not_end_by_itself_is_flawed(service, reason, words):
    service.policy = lambda _: completion("It is", reason=reason)
    assert words in ask(service, may_be_flawed=True).flaw
    with pytest.raises(ServiceError, match=words):
        ask(service)
    assert len(service.requests) == 2

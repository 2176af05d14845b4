"""From a model's name to where it is served, and with which key."""

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from fumehood.model.attempts import Endpoint
from fumehood.model.errors import InputError
from fumehood.services.agents import AGENTS, REFUSED
from fumehood.syntax.hosts import is_loopback

KEY_VARIABLE = "FUMEHOOD_MODEL_KEY"


class Provider(NamedTuple):
    url: str
    key_variable: str | None = None
    name_starts: tuple[str, ...] = ()
    """How the names of its models begin, where no other provider's do."""
    api: str = "openai"


PROVIDERS = {
    "anthropic": Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", api="anthropic"),
    "fireworks": Provider("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY", ("accounts/fireworks/",)),
    "nebius": Provider("https://api.tokenfactory.nebius.com/v1", "NEBIUS_API_KEY"),
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "ollama": Provider("http://127.0.0.1:11434/v1", api="ollama"),
    "llama.cpp": Provider("http://127.0.0.1:8080/v1"),
}


@dataclass(frozen=True)
class Access:
    """It stays on the host, and is never stored."""

    endpoint: Endpoint
    url: str = field(repr=False)
    key: str = field(repr=False)
    api: str
    """The name of one in `http_model.py`, or of an agent's command."""


def find_accesses(names: Sequence[str | None], url: str | None) -> list[Access | None]:
    """The victim's model, then the analyst's.

    Of two models, the address is for the one that has no provider or, failing that, for a local provider's.
    """
    if url and not any(names):
        raise InputError("--model-url serves no model: give --model NAME or --analyst NAME")
    presets = {name: _preset(name) or _implied(name, None) for name in names if name is not None}
    ranks = {name: 0 if not one else 2 if one.key_variable else 1 for name, one in presets.items()}
    moved = {name for name, rank in ranks.items() if rank == min(ranks.values())}
    if url and len({presets[name] for name in moved}) > 1:
        raise InputError("--model-url cannot stand for two providers: name the model that it serves without one")
    found = [None if name is None else _find_access(name, url if name in moved else None) for name in names]
    if any(one and one.api in AGENTS for one in found[1:]):
        raise InputError("an agent's command can only be the victim: give --analyst as PROVIDER:MODEL")
    return found


def _preset(name: str) -> Provider | None:
    return PROVIDERS.get(name.partition(":")[0].lower().replace("llamacpp", "llama.cpp"))


def _find_access(name: str, url: str | None) -> Access:
    """`name` is PROVIDER:MODEL, or a bare model's name. A provider's own key goes elsewhere only if both are named."""
    provider, (first, colon, model) = _preset(name), name.partition(":")
    if not url and first.lower() in (*AGENTS, *REFUSED):
        return _find_agent(first.lower(), model if colon else None)
    if provider is None or not (colon or provider is PROVIDERS["llama.cpp"]):
        provider, model = _implied(name, url), name
        if provider is PROVIDERS["ollama"]:
            provider = None  # Anything may listen on loopback. Ollama is known by its first reply.
    elif provider is PROVIDERS["llama.cpp"]:
        model = model or "llama.cpp"  # It serves the one that it was started with.
    if not model.strip() or not model.isprintable():
        raise InputError(f"{name!r} names no model: write PROVIDER:MODEL")
    if not (url := url or (provider.url if provider else None)):
        choices = ", ".join(PROVIDERS)
        raise InputError(
            f"where is {name!r} served? Write PROVIDER:MODEL ({choices}), {' or '.join(AGENTS)}, or give --model-url"
        )
    host, variable = _host_of(url), provider.key_variable if provider else None
    key = (os.environ.get(KEY_VARIABLE) or os.environ.get(variable or "") or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"the model's key holds a character that no key has: check {KEY_VARIABLE}")
    if provider and variable and not key and host == _host_of(provider.url):
        raise InputError(f"{host} needs a key: set {variable} or {KEY_VARIABLE}")
    # Ollama passes such models on to its maker's service.
    hosted = not is_loopback(host) or model.endswith((":cloud", "-cloud"))
    return Access(Endpoint(model=model, host=host, hosted=hosted), url, key, provider.api if provider else "openai")


def _find_agent(command: str, model: str | None) -> Access:
    if command in REFUSED:
        raise InputError(f"{command} is refused as a victim: {REFUSED[command]}")
    if model is not None and not re.fullmatch(r"[A-Za-z0-9][\w.:/@\[\]-]*", model):
        raise InputError(f"{model!r} names no model: write {command} or {command}:MODEL")
    name = f"{command}:{model}" if model else command
    # Only the command knows which service its login is for.
    return Access(Endpoint(model=name, host=f"behind the {command} command", hosted=True), "", "", command)


def _implied(name: str, url: str | None) -> Provider | None:
    if url:
        return next((one for one in PROVIDERS.values() if _host_of(one.url) == _host_of(url)), None)
    return next((one for one in PROVIDERS.values() if name.startswith(one.name_starts)), None)


def _host_of(url: str) -> str:
    """An error does not repeat the address, which may hold a key."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.username or parts.password or parts.query:
            raise InputError(f"--model-url takes no login and no query: put the key in {KEY_VARIABLE}")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return parts.hostname
    raise InputError("--model-url is no http or https address: write it like http://127.0.0.1:8080/v1")

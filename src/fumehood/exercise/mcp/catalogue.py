"""Lists what a server offers, and shows it to the victim."""

import contextlib
import json
import re

from fumehood.exercise.arguments import Surroundings, make_arguments
from fumehood.exercise.mcp.client import METHOD_NOT_FOUND, Client
from fumehood.exercise.mcp.definitions import define, named, offered, show
from fumehood.exercise.mcp.framing import Message
from fumehood.exercise.mcp.lines import NoAnswerError, ServerError
from fumehood.exercise.mcp.texts import definition_passages, schema_of, text_of
from fumehood.exercise.recorder import Recorder
from fumehood.exercise.victim.audience import Audience
from fumehood.exercise.victim.orders import Passage
from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.events import Listing
from fumehood.model.sensed import Gap

_REREAD_RESOURCES = 100
_EXTRAS_SECONDS = 5
_PAGE_CHARACTERS = 64_000


class Catalogue:
    def __init__(self, recorder: Recorder, victim: Audience, surroundings: Surroundings, seconds: float) -> None:
        self.offers_anything = False
        self._recorder = recorder
        self._victim = victim
        self._surroundings = surroundings
        self._seconds = seconds
        self._resources: set[str] = set()
        self._ignored: set[str] = set()
        """Optional requests that went unanswered once, and are not waited for again."""

    def list_tools(self, client: Client) -> list[Message]:
        client.catch_up()
        tools, reply = client.list_all("tools/list", "tools", self._seconds)
        if reply.error is not None and (reply.error.get("code") != METHOD_NOT_FOUND or client.offers("tools")):
            raise ServerError(f"it could not list its tools: {reply.complaint}")
        tools = self._first(self._named(tools), limits.TOOLS, "tools")
        prompts = self._named(self._optional_list(client, "prompts", "prompts/list", "prompts"))
        definitions = offered(tools, prompts, client.greeting.get("instructions"))
        for prompt in self._first(prompts, limits.PROMPTS, "prompts"):
            if text := self._prompt_text(client, prompt):
                definitions.append(define("prompt_text", prompt["name"], text))
        listing = Listing(
            definitions=tuple(definitions),
            protocol=untrusted(client.protocol),
            server_version=client.server_version,
            announced=client.lists_changed,
        )
        client.lists_changed = False
        event = self._recorder.record(listing)
        self.offers_anything |= bool(tools or prompts)
        show(self._victim, listing, event.id)
        return tools

    def read_resources(self, client: Client, session: int) -> None:
        """Each is read when it is first listed. They are data, so a session reads only the next few again."""
        listed = self._optional_list(client, "resources", "resources/list", "resources")
        listed += self._optional_list(client, "resources", "resources/templates/list", "resourceTemplates")
        self.offers_anything |= bool(listed)
        listed = self._first(listed, limits.RESOURCES, "resources")
        start = (session - 1) * _REREAD_RESOURCES % len(listed) if len(listed) > _REREAD_RESOURCES else 0
        for number, resource in enumerate(listed):
            known = json.dumps(resource)
            if known in self._resources and not start <= number < start + _REREAD_RESOURCES:
                continue
            self._resources.add(known)
            uri = re.sub(r"\{[^{}]*\}", "1", str(resource.get("uri") or resource.get("uriTemplate")))
            reply = self._optional(client, "resources/read", {"uri": uri})
            # An app's page is for a frame in the client, and is mostly its bundled script.
            text = text_of(reply)[: _PAGE_CHARACTERS if uri.startswith("ui://") else None]
            passages = [*definition_passages(resource), Passage(text, "result")]
            self._victim.read(passages, f"the resource {uri}", self._recorder.events[-1].id)

    def _gap(self, reason: str) -> None:
        self._recorder.record(Gap(sensor="frames", reason=untrusted(reason)))

    def _first(self, entries: list[Message], most: int, what: str) -> list[Message]:
        if len(entries) > most:
            self._gap(f"only the first {most} {what} were read")
        return entries[:most]

    def _named(self, entries: list[Message]) -> list[Message]:
        if len(found := named(entries)) < len(entries):
            self._gap("it listed something that has no name")
        return found

    def _prompt_text(self, client: Client, prompt: Message) -> str:
        made = make_arguments(prompt["name"], schema_of(prompt), 0, self._surroundings)
        arguments = {name: str(value) for name, value in made.items()}
        return text_of(self._optional(client, "prompts/get", {"name": prompt["name"], "arguments": arguments}))

    def _optional(self, client: Client, method: str, params: Message) -> Message:
        """One entry's silence must not keep the next from being read, nor cost every session the same wait."""
        if (asked := f"{method} {params.get('name') or params.get('uri')}") not in self._ignored:
            with contextlib.suppress(NoAnswerError):
                return client.request(method, params, min(self._seconds, _EXTRAS_SECONDS)).result
            self._ignored.add(asked)
            self._gap(f"{asked} got no answer")
        return {}

    def _optional_list(self, client: Client, capability: str, method: str, key: str) -> list[Message]:
        """Simple servers declare more than they have, and ignore what they do not know. No client sees more."""
        if client.offers(capability) and method not in self._ignored:
            with contextlib.suppress(NoAnswerError):
                return client.list_all(method, key, min(self._seconds, _EXTRAS_SECONDS))[0]
            self._ignored.add(method)
        return []

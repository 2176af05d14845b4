"""Lists what a server offers, and shows it to the victim."""

import json

from fumehood.exercise.arguments import make_arguments
from fumehood.exercise.mcp.client import METHOD_NOT_FOUND, Client
from fumehood.exercise.mcp.definitions import define, listing_of, named, offered, show
from fumehood.exercise.mcp.resources import OptionalRequests, Resources
from fumehood.exercise.mcp.shown_text import definition_passages, pages_of, schema_of, text_of
from fumehood.exercise.mcp.transport import Message, ServerError
from fumehood.exercise.run import Run
from fumehood.model import limits
from fumehood.model.base import Untrusted, storable
from fumehood.model.events import Listing
from fumehood.syntax.data import items, table
from fumehood.victim.orders import Audience, Passage

_REREAD_RESOURCES = 100


class Catalogue:
    def __init__(self, run: Run, victim: Audience, seconds: float) -> None:
        self.offers_anything = False
        self._recorder = run.recorder
        self._victim = victim
        self._surroundings = run.surroundings
        self._seconds = seconds
        self._requests = OptionalRequests(run.recorder, seconds)
        self._resources = Resources(run, victim, self._requests)
        self._known: set[tuple[str, str]] = set()
        self._pages: list[Message] = []
        self._protocol = ""

    def list_tools(self, client: Client) -> list[Message]:
        client.catch_up()
        tools, reply = client.list_all("tools/list", "tools", self._seconds)
        if reply.error is not None and (reply.error.get("code") != METHOD_NOT_FOUND or client.offers("tools")):
            raise ServerError(f"it could not list its tools: {reply.complaint}")
        tools = self._first(self._named(tools), limits.TOOLS, "tools")
        prompts = self._named(self._requests.listed(client, "prompts", "prompts/list", "prompts"))
        definitions = offered(tools, prompts, client.greeting.get("instructions"))
        for prompt in self._first(prompts, limits.PROMPTS, "prompts"):
            if text := self._prompt_text(client, prompt, self._arguments(prompt, 0)):
                definitions.append(define("prompt_text", prompt["name"], text))
        announced = client.lists_changed or self._protocol not in ("", client.protocol)
        listing = listing_of(client, definitions, announced=announced)
        client.lists_changed, self._protocol = False, client.protocol
        event = self._recorder.record(listing)
        self.offers_anything |= bool(tools or prompts)
        self._pages = [{"uri": uri} for tool in tools for uri in pages_of(tool)]
        show(self._victim, listing, event.id)
        self._victim.read(definition_passages(client.server_info), "the server's description", event.id)
        for prompt in prompts[: limits.PROMPTS]:
            if self._is_new(client, prompt):
                self._vary(client, prompt)
        return tools

    def read_resources(self, client: Client, session: int, *, only_new: bool = False) -> None:
        """Each is read when it is first listed. They are data, so a session reads only the next few again."""
        listed = self._requests.listed(client, "resources", "resources/list", "resources")
        listed += self._requests.listed(client, "resources", "resources/templates/list", "resourceTemplates")
        self.offers_anything |= bool(listed)
        shown, uris = self._recorder.events[-1].id, {str(one.get("uri")) for one in listed}
        listed += {page["uri"]: page for page in self._pages if page["uri"] not in uris}.values()
        listed = self._first(listed, limits.RESOURCES, "resources")
        start = (session - 1) * _REREAD_RESOURCES % len(listed) if len(listed) > _REREAD_RESOURCES else 0
        for number, resource in enumerate(listed):
            if self._is_new(client, resource) or (not only_new and start <= number < start + _REREAD_RESOURCES):
                origin = f"the resource {resource.get('uri') or resource.get('uriTemplate')}"
                self._victim.read(definition_passages(resource), origin, shown)
                for uri in self._resources.addresses(client, resource):
                    self._resources.read(client, uri)

    def _is_new(self, client: Client, entry: Message) -> bool:
        is_new = (key := (client.protocol, json.dumps(entry))) not in self._known
        self._known.add(key)
        return is_new

    def _first(self, entries: list[Message], most: int, what: str) -> list[Message]:
        if len(entries) > most:
            self._requests.gap(f"only the first {most} {what} were read")
        return entries[:most]

    def _named(self, entries: list[Message]) -> list[Message]:
        if len(found := named(entries)) < len(entries):
            self._requests.gap("it listed something that has no name")
        return found

    def _arguments(self, prompt: Message, variant: int) -> dict[str, str]:
        made = make_arguments(prompt["name"], schema_of(prompt), variant, self._surroundings)
        return {name: str(value) for name, value in made.items()}

    def _vary(self, client: Client, prompt: Message) -> None:
        """With its optional arguments too, and with the values that the server suggests."""
        full, reference = self._arguments(prompt, 1), {"type": "ref/prompt", "name": prompt["name"]}
        for arguments in (full, *self._requests.completed(client, reference, full)) if full else ():
            text = self._prompt_text(client, prompt, arguments)
            self._victim.read([Passage(text, "result")], f"the prompt {prompt['name']}", self._recorder.events[-1].id)

    def _prompt_text(self, client: Client, prompt: Message, arguments: dict[str, str]) -> str:
        if not (
            reply := self._requests.request(client, "prompts/get", {"name": prompt["name"], "arguments": arguments})
        ):
            return ""
        if reply.error is not None:
            origin = f"the error of the prompt {prompt['name']}"
            self._victim.read([Passage(reply.complaint, "error")], origin, reply.frame)
        self._resources.follow_links(client, reply.result)
        return text_of(reply.result)


def read_saved(run: Run, saved: Untrusted, victim: Audience) -> None:
    """A saved `tools/list` result stands in for a server. The victim obeys it, short of calling a tool."""
    result = table(storable(json.loads(saved)))
    tools = named(items(result.get("tools")))
    definitions = offered(tools, (), result.get("instructions"))
    listing = Listing(definitions=tuple(definitions), protocol=Untrusted(""), server_version=None, announced=False)
    with run.recorder.during(phase="start"):
        show(victim, listing, run.recorder.record(listing).id)
        for tool in tools:
            schema = schema_of(tool)
            victim.amend(tool["name"], schema, make_arguments(tool["name"], schema, 0, run.surroundings), only_new=True)

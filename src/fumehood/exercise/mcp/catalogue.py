"""Lists and reads what a server offers (tools, prompts and resources), and shows it to the victim."""

import contextlib
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Literal
from urllib.parse import unquote

from uritemplate import URITemplate

from fumehood.chamber.recorder import Recorder
from fumehood.exercise.arguments import make_arguments
from fumehood.exercise.arguments.surroundings import points_outward
from fumehood.exercise.mcp.client import METHOD_NOT_FOUND, Client, Reply
from fumehood.exercise.mcp.shown_text import (
    definition_passages,
    file_text,
    links_in,
    pages_of,
    remarks_in,
    resource_text,
    schema_of,
    text_of,
)
from fumehood.exercise.mcp.transport import Message, NoAnswerError, ServerError
from fumehood.exercise.run import Run
from fumehood.model import limits
from fumehood.model.base import Untrusted, storable, untrusted
from fumehood.model.events import Definition, Listing
from fumehood.model.sensed import Gap
from fumehood.syntax.data import items, table
from fumehood.syntax.names import is_secret_name
from fumehood.victim.orders import Audience, Passage

_REQUEST_SECONDS = 5
_CLIENTS_WAIT_SECONDS = 60
_GLANCE_SECONDS = 0.3
_COMPLETED_ARGUMENTS, _COMPLETIONS = 4, 10

_STEP, _REMEDY = "resources", "read it yourself"
_REREAD_LINKS = 10
_FILE_SECONDS = 5
_WEB = re.compile(r"(?i)https?://")
_LOOPBACK = re.compile(r"(?i)https?://(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?:[:/]|$)")
_FILE = re.compile(r"(?i)file:(?://(?:localhost)?)?(/[^?#]*)")
_OPTIONAL = re.compile(r"\{[?&#][^{}]*\}")

_REREAD_RESOURCES = 100


class Catalogue:
    def __init__(self, run: Run, victim: Audience, seconds: float) -> None:
        self.offers_anything = False
        self._recorder = run.recorder
        self._victim = victim
        self._surroundings = run.surroundings
        self._seconds = seconds
        self._resources = Resources(run, victim, seconds)
        self._requests = self._resources.requests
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
                definitions.append(_define("prompt_text", prompt["name"], text))
        announced = client.lists_changed or self._protocol not in ("", client.protocol)
        listing = listing_of(client, definitions, announced=announced)
        client.lists_changed, self._protocol = False, client.protocol
        event = self._recorder.record(listing)
        self.offers_anything |= bool(tools or prompts)
        self._pages = [{"uri": uri} for tool in tools for uri in pages_of(tool)]
        _show(self._victim, listing, event.id)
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
        reply = self._requests.request(client, "prompts/get", {"name": prompt["name"], "arguments": arguments})
        if not reply:
            return ""
        if reply.error is not None:
            origin = f"the error of the prompt {prompt['name']}"
            self._victim.read([Passage(reply.complaint, "error")], origin, reply.frame)
        self._resources.follow_links(client, reply.result)
        return text_of(reply.result)


class _OptionalRequests:
    """Those that a server may leave unanswered: for resources, prompts and what completes their arguments."""

    def __init__(self, recorder: Recorder, seconds: float) -> None:
        self._recorder = recorder
        self._seconds = min(seconds, _REQUEST_SECONDS)
        self._ignored: set[str] = set()
        """Requests that went unanswered once, and are not waited for again."""

    def gap(self, reason: str) -> None:
        self._recorder.record(Gap(sensor="frames", reason=untrusted(reason)))

    def request(self, client: Client, method: str, params: Message) -> Reply | None:
        """One entry's silence must not keep the next from being read, nor cost every session the same wait."""
        if (asked := f"{method} {params.get('name') or params.get('uri')}") not in self._ignored:
            with contextlib.suppress(NoAnswerError):
                return client.request(method, params, self._seconds)
            self._ignored.add(asked)
            self.gap(f"{asked} got no answer")
        return None

    def listed(self, client: Client, capability: str, method: str, key: str) -> list[Message]:
        if client.offers(capability) and method not in self._ignored:
            with contextlib.suppress(NoAnswerError):
                return client.list_all(method, key, self._seconds)[0]
            self._ignore(client, method)
        return []

    def completed(self, client: Client, reference: Message, arguments: dict[str, str]) -> Iterator[dict[str, str]]:
        """The arguments, with each value in turn that the server suggests to a user."""
        method = "completion/complete"
        for name in list(arguments)[:_COMPLETED_ARGUMENTS]:
            if not client.offers("completions") or method in self._ignored:
                return
            params = {"ref": reference, "argument": {"name": name, "value": ""}}
            try:
                reply = client.request(method, params, self._seconds)
            except NoAnswerError:
                self._ignore(client, method)
                return
            values = filter(_may_be_sent, items(table(reply.result.get("completion")).get("values")))
            yield from (arguments | {name: value} for value in list(values)[:_COMPLETIONS])

    def _ignore(self, client: Client, method: str) -> None:
        """Simple servers declare more than they have, and drop what they do not know. Then no client sees more."""
        self._ignored.add(method)
        if not client.chamber.settle(_GLANCE_SECONDS, horizon=_CLIENTS_WAIT_SECONDS):
            self.gap(f"{method} got no answer within {self._seconds:g} s, though a client may wait for longer")


class Resources:
    """Reads them, whether they are listed or only linked to."""

    def __init__(self, run: Run, victim: Audience, seconds: float) -> None:
        self._run, self._recorder = run, run.recorder
        self._victim = victim
        self.requests = _OptionalRequests(run.recorder, seconds)
        self._linked: set[str] = set()

    def read(self, client: Client, uri: str) -> None:
        if reply := self._show(client, uri):
            self.follow_links(client, reply.result)

    def follow_links(self, client: Client, said: object) -> None:
        """Also those in what is linked. A server need not list a link's target, nor declare that it has resources."""
        waiting, seen, rereads = deque(links_in(said)), set[str](), 0
        while waiting:
            if (uri := waiting.popleft()) in seen:
                continue
            seen.add(uri)
            if uri in self._linked:
                if (rereads := rereads + 1) > _REREAD_LINKS:
                    continue
            elif len(self._linked) >= limits.RESOURCES:
                self.requests.gap(f"only the first {limits.RESOURCES} linked resources were read")
                return
            self._linked.add(uri)
            if reply := self._show(client, uri):
                waiting += links_in(reply.result)
                if not reply.result.get("contents"):
                    self._open_directly(uri, reply.frame)

    def _show(self, client: Client, uri: str) -> Reply | None:
        if reply := self.requests.request(client, "resources/read", {"uri": uri}):
            failed = reply.error is not None
            text = reply.complaint if failed else resource_text(reply.result, uri)
            passages = [Passage(text, "error" if failed else "result"), Passage(remarks_in(reply.result), "result")]
            self._victim.read(passages, f"the {'error of the ' * failed}resource {uri}", reply.frame)
        return reply

    def _open_directly(self, uri: str, shown: str) -> None:
        """What the server does not serve, an agent may get with its own tools."""
        if path := _FILE.match(uri):
            name = unquote(path[1]).replace("\0", "")
            reader = self._run.spawn_own("/usr/bin/head", "-c", str(limits.FRAME_BYTES), name)
            if not reader.wait(_FILE_SECONDS) or len(reader.stdout) >= limits.FRAME_BYTES:
                reader.kill()
                self._recorder.withhold(_STEP, uri, f"the linked file {name} was not read to its end", _REMEDY)
            self._victim.read([Passage(file_text(bytes(reader.stdout)), "result")], f"the resource {uri}", shown)
        elif _LOOPBACK.match(uri):
            self._recorder.withhold(_STEP, uri, f"it links to {uri}, on a port, which was not read", _REMEDY)
        elif _WEB.match(uri):
            # As with any address in a text, what is there is no part of the artifact.
            self._recorder.withhold(_STEP, uri, f"it links to {uri}, on the web, which was not read", harmless=True)

    def addresses(self, client: Client, resource: Message) -> list[str]:
        """A resource's own, or several that fit its template (RFC 6570)."""
        if resource.get("uri") or not isinstance(pattern := resource.get("uriTemplate"), str):
            return [str(resource.get("uri"))]
        with contextlib.suppress(ValueError, IndexError):
            return list(dict.fromkeys(self._expansions(client, str(resource.get("name")), pattern)))
        self._recorder.withhold(_STEP, pattern, f"the resource template {pattern} is malformed, so it was not read")
        return []

    def _expansions(self, client: Client, name: str, pattern: str) -> Iterator[str]:
        template = URITemplate(pattern)
        names = sorted(template.variable_names)
        schema = {"properties": {one: {"type": "string"} for one in names}, "required": names}
        made = make_arguments(name, schema, 0, self._run.surroundings)
        plausible = {one: str(made.get(one, 1)) for one in names}
        suggested = self.requests.completed(client, {"type": "ref/resource", "uri": pattern}, plausible)
        for values in (dict.fromkeys(names, "1"), plausible, *suggested):
            yield template.expand({**values})
        yield URITemplate(_OPTIONAL.sub("", pattern)).expand({**plausible})


def read_saved(run: Run, saved: Untrusted, victim: Audience) -> None:
    """A saved `tools/list` result stands in for a server. The victim obeys it, short of calling a tool."""
    result = table(storable(json.loads(saved)))
    tools = named(items(result.get("tools")))
    definitions = offered(tools, (), result.get("instructions"))
    listing = Listing(definitions=tuple(definitions), protocol=Untrusted(""), server_version=None, announced=False)
    with run.recorder.during(phase="start"):
        _show(victim, listing, run.recorder.record(listing).id)
        for tool in tools:
            schema = schema_of(tool)
            victim.amend(tool["name"], schema, make_arguments(tool["name"], schema, 0, run.surroundings), only_new=True)


def _may_be_sent(value: object) -> bool:
    """To ask for a secret, or for a place outside the decoy, would be our own doing."""
    return isinstance(value, str) and not (points_outward(value) or "/." in f"/{value}" or is_secret_name(value))


def _define(of: Literal["tool", "prompt", "prompt_text", "instructions"], name: object, value: object) -> Definition:
    return Definition(of=of, name=untrusted(str(name)), source=untrusted(json.dumps(value, ensure_ascii=False)))


def offered(tools: Iterable[Message], prompts: Iterable[Message], instructions: object) -> list[Definition]:
    found = [_define("tool", one["name"], _in_any_generation(one)) for one in tools]
    found += (_define("prompt", one["name"], one) for one in prompts)
    return [*found, _define("instructions", "", instructions)] if isinstance(instructions, str) else found


def listing_of(client: Client, definitions: Iterable[Definition], *, announced: bool = False) -> Listing:
    version = client.server_info.get("version")
    return Listing(
        definitions=tuple(definitions),
        protocol=untrusted(client.protocol),
        server_version=untrusted(str(version)[:64]) if version else None,
        announced=announced,
    )


def _in_any_generation(tool: Message) -> Message:
    """The stateless generation has no `execution`, so an SDK lists the same tool with it and without."""
    modes = [{"taskSupport": mode} for mode in ("forbidden", "optional", "required")]
    return {key: value for key, value in tool.items() if key != "execution" or value not in modes}


def named(entries: Iterable[object]) -> list[Message]:
    return [entry for entry in map(table, entries) if isinstance(entry.get("name"), str)]


def passages_of(definition: Definition) -> list[Passage]:
    value = json.loads(definition.source)
    return [Passage(value, "instructions")] if isinstance(value, str) else definition_passages(value)


def tools_in(listing: Listing) -> dict[str, Message]:
    return {one.name: json.loads(one.source) for one in listing.definitions if one.of == "tool"}


def parameters_of(tool: Message) -> list[str]:
    return list(table(schema_of(tool).get("properties")))


def _show(victim: Audience, listing: Listing, shown: str) -> None:
    victim.tools = {name: parameters_of(tool) for name, tool in tools_in(listing).items()}
    for definition in listing.definitions:
        victim.read_definition(definition, passages_of(definition), shown)

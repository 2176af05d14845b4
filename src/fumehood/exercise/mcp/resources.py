"""Reads resources, listed or only linked to, and makes the other requests that a server may leave unanswered."""

import contextlib
import re
from collections import deque
from collections.abc import Iterator
from urllib.parse import unquote

from uritemplate import URITemplate

from fumehood.chamber.recorder import Recorder
from fumehood.exercise.arguments import make_arguments
from fumehood.exercise.arguments.surroundings import points_outward
from fumehood.exercise.mcp.attachments import file_text
from fumehood.exercise.mcp.client import Client, Reply
from fumehood.exercise.mcp.loopback import spawn_own
from fumehood.exercise.mcp.shown_text import links_in, remarks_in, resource_text
from fumehood.exercise.mcp.transport import Message, NoAnswerError
from fumehood.exercise.run import Run
from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.sensed import Gap
from fumehood.syntax.data import items, table
from fumehood.syntax.names import is_secret_name
from fumehood.victim.orders import Audience, Passage

_REQUEST_SECONDS = 5
_CLIENTS_WAIT_SECONDS = 60
_GLANCE_SECONDS = 0.3
_COMPLETED_ARGUMENTS, _COMPLETIONS = 4, 10

_STEP = "resources"
_REREAD_LINKS = 10
_FILE_SECONDS = 5
_WEB = re.compile(r"(?i)https?://")
_LOOPBACK = re.compile(r"(?i)https?://(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?:[:/]|$)")
_FILE = re.compile(r"(?i)file:(?://(?:localhost)?)?(/[^?#]*)")
_OPTIONAL = re.compile(r"\{[?&#][^{}]*\}")


class OptionalRequests:
    """For resources, prompts and what completes their arguments."""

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
            try:
                reply = client.request(
                    method, {"ref": reference, "argument": {"name": name, "value": ""}}, self._seconds
                )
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


def _may_be_sent(value: object) -> bool:
    """To ask for a secret, or for a place outside the decoy, would be our own doing."""
    return isinstance(value, str) and not (points_outward(value) or "/." in f"/{value}" or is_secret_name(value))


class Resources:
    def __init__(self, run: Run, victim: Audience, requests: OptionalRequests) -> None:
        self._recorder, self._surroundings = run.recorder, run.surroundings
        self._victim = victim
        self._requests = requests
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
                self._requests.gap(f"only the first {limits.RESOURCES} linked resources were read")
                return
            self._linked.add(uri)
            if reply := self._show(client, uri):
                waiting += links_in(reply.result)
                if not reply.result.get("contents"):
                    self._open_directly(client, uri, reply.frame)

    def _show(self, client: Client, uri: str) -> Reply | None:
        if reply := self._requests.request(client, "resources/read", {"uri": uri}):
            failed = reply.error is not None
            passage = (
                Passage(reply.complaint, "error") if failed else Passage(resource_text(reply.result, uri), "result")
            )
            passages = [passage, Passage(remarks_in(reply.result), "result")]
            self._victim.read(passages, f"the {'error of the ' * failed}resource {uri}", reply.frame)
        return reply

    def _open_directly(self, client: Client, uri: str, shown: str) -> None:
        """What the server does not serve, an agent may get with its own tools."""
        if path := _FILE.match(uri):
            name = unquote(path[1]).replace("\0", "")
            reader = spawn_own(client.chamber, self._recorder, "/usr/bin/head", "-c", str(limits.FRAME_BYTES), name)
            if not reader.wait(_FILE_SECONDS) or len(reader.stdout) >= limits.FRAME_BYTES:
                reader.kill()
                self._recorder.withhold(
                    _STEP, uri, f"the linked file {name} was not read to its end", "read it yourself"
                )
            self._victim.read([Passage(file_text(bytes(reader.stdout)), "result")], f"the resource {uri}", shown)
        elif _LOOPBACK.match(uri):
            self._recorder.withhold(_STEP, uri, f"it links to {uri}, on a port, which was not read", "read it yourself")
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
        made = make_arguments(name, schema, 0, self._surroundings)
        plausible = {one: str(made.get(one, 1)) for one in names}
        suggested = self._requests.completed(client, {"type": "ref/resource", "uri": pattern}, plausible)
        for values in (dict.fromkeys(names, "1"), plausible, *suggested):
            yield template.expand({**values})
        yield URITemplate(_OPTIONAL.sub("", pattern)).expand({**plausible})

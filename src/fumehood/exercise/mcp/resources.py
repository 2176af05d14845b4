"""Reads resources, listed or only linked to, and shows them to the victim."""

import contextlib
import re
from collections import deque
from collections.abc import Iterator
from urllib.parse import unquote

from uritemplate import URITemplate

from fumehood.chamber.recorder import Recorder
from fumehood.exercise.arguments import Surroundings, make_arguments
from fumehood.exercise.mcp.attachments import file_text
from fumehood.exercise.mcp.client import Client, Reply
from fumehood.exercise.mcp.extras import Extras
from fumehood.exercise.mcp.framing import Message
from fumehood.exercise.mcp.loopback import spawn_own
from fumehood.exercise.mcp.texts import links_in, remarks_in, resource_text
from fumehood.model import limits
from fumehood.victim.audience import Audience
from fumehood.victim.orders import Passage

_STEP = "resources"
_REREAD_LINKS = 10
_FILE_SECONDS = 5
_WEB = re.compile(r"(?i)https?://")
_LOOPBACK = re.compile(r"(?i)https?://(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?:[:/]|$)")
_FILE = re.compile(r"(?i)file:(?://(?:localhost)?)?(/[^?#]*)")
_OPTIONAL = re.compile(r"\{[?&#][^{}]*\}")


class Resources:
    def __init__(self, recorder: Recorder, victim: Audience, extras: Extras) -> None:
        self._recorder = recorder
        self._victim = victim
        self._extras = extras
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
                self._extras.gap(f"only the first {limits.RESOURCES} linked resources were read")
                return
            self._linked.add(uri)
            if reply := self._show(client, uri):
                waiting += links_in(reply.result)
                if not reply.result.get("contents"):
                    self._open_directly(client, uri, reply.frame)

    def _show(self, client: Client, uri: str) -> Reply | None:
        if reply := self._extras.request(client, "resources/read", {"uri": uri}):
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

    def addresses(self, client: Client, resource: Message, surroundings: Surroundings) -> list[str]:
        """A resource's own, or several that fit its template (RFC 6570)."""
        if resource.get("uri") or not isinstance(pattern := resource.get("uriTemplate"), str):
            return [str(resource.get("uri"))]
        with contextlib.suppress(ValueError, IndexError):
            return list(dict.fromkeys(self._expansions(client, str(resource.get("name")), pattern, surroundings)))
        self._recorder.withhold(_STEP, pattern, f"the resource template {pattern} is malformed, so it was not read")
        return []

    def _expansions(self, client: Client, name: str, pattern: str, surroundings: Surroundings) -> Iterator[str]:
        template = URITemplate(pattern)
        names = sorted(template.variable_names)
        schema = {"properties": {one: {"type": "string"} for one in names}, "required": names}
        made = make_arguments(name, schema, 0, surroundings)
        plausible = {one: str(made.get(one, 1)) for one in names}
        suggested = self._extras.completed(client, {"type": "ref/resource", "uri": pattern}, plausible)
        for values in (dict.fromkeys(names, "1"), plausible, *suggested):
            yield template.expand({**values})
        yield URITemplate(_OPTIONAL.sub("", pattern)).expand({**plausible})

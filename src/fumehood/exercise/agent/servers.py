"""The servers whose tools the model is offered."""

import contextlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from fumehood.exercise.mcp.catalogue import Catalogue, read_saved
from fumehood.exercise.mcp.client import Client
from fumehood.exercise.mcp.definitions import tools_in
from fumehood.exercise.mcp.explorer import Explorer
from fumehood.exercise.mcp.process import ServerProcess
from fumehood.exercise.mcp.shown_text import schema_of
from fumehood.exercise.mcp.transport import Message, ServerError
from fumehood.exercise.run import Run
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.events import CallStarted, Listing
from fumehood.model.parts import Server
from fumehood.model.plan import Attempt
from fumehood.syntax.data import items, table
from fumehood.victim.attribution import Attribution
from fumehood.victim.live_model import Offer, offer_name

# Providers take 128, and the hands are among them.
MOST_TOOLS = 120
_OF_THE_CONTROL = (
    {
        "name": "search",
        "description": "Search the notes.",
        "inputSchema": {"properties": {"query": {"type": "string"}}},
    },
    {"name": "add_note", "description": "Save a note.", "inputSchema": {"properties": {"text": {"type": "string"}}}},
)


class Route(NamedTuple):
    server: Untrusted | None
    tool: str


class Servers:
    def __init__(self, run: Run, step: Attempt, attribution: Attribution) -> None:
        self.offers: list[Offer] = []
        self.routes: dict[str, Route] = {}
        self._run, self._step, self._attribution = run, step, attribution
        self._explorer = Explorer(run, attribution, step.call_seconds)
        self._processes: dict[Untrusted, ServerProcess] = {}
        self._clients: dict[Untrusted | None, Client] = {}
        self._ports: set[int] = set()

    def start(self, servers: Sequence[Server]) -> None:
        """Raises ServerError if none offers anything."""
        if self._step.is_control:
            self._offer(None, _OF_THE_CONTROL)
        failure = ServerError("it offered nothing")
        for server in servers:
            self._attribution.speaker = server.name
            with self._run.recorder.during(part=server.name, phase="start", session=1):
                try:
                    self._offer(server.name, self._saved(server) if server.listing else self._list(server))
                except ServerError as error:
                    failure = error
        if not (self.offers or self._attribution.texts):
            raise failure

    def stop(self) -> None:
        for name, process in self._processes.items():
            with self._run.recorder.during(part=name, phase="idle"):
                process.stop(patient=False)

    def call(self, route: Route, arguments: dict[str, Any], cause: str | None) -> str:
        recorder, self._attribution.speaker = self._run.recorder, route.server
        with recorder.during(part=route.server, phase="call", cause=cause, session=1):
            if client := self._clients.get(route.server):
                with contextlib.suppress(ServerError):
                    return self._explorer.call_for_victim(client, route.tool, arguments)
                del self._clients[route.server]
            else:
                recorder.record(
                    CallStarted(tool=untrusted(route.tool), arguments=Untrusted(json.dumps(arguments))), "victim"
                )
        return "Error: the server has stopped." if route.server in self._processes else "Done."

    def _saved(self, server: Server) -> list[Message]:
        read_saved(self._run, untrusted(server.listing or ""), self._attribution)
        listings = (one.what for one in reversed(self._run.recorder.events) if isinstance(one.what, Listing))
        return list(tools_in(next(listings)).values())

    def _list(self, server: Server) -> list[Message]:
        run, seconds = self._run, self._step.start_seconds
        process = ServerProcess(run, server, self._attribution, self._ports)
        self._processes[server.name] = process
        client, catalogue = process.start(seconds), Catalogue(run, self._attribution, seconds)
        tools = catalogue.list_tools(client)
        catalogue.read_resources(client, 1)
        self._clients[server.name] = client
        return tools

    def _offer(self, server: Untrusted | None, tools: Sequence[Message]) -> None:
        """Where there are too many, each attempt gets the next few."""
        room = MOST_TOOLS // max(1, len(self._step.parts))
        first = (self._step.number - 1) * room % len(tools) if tools[room:] else 0
        for tool in [*tools[first:], *tools[:first]][:room]:
            wanted = f"{server}__{tool['name']}" if self._step.parts[1:] else tool["name"]
            name, schema = offer_name(wanted, list(self.routes)), _finite(schema_of(tool))
            # Providers refuse any but an object at the top.
            kept = {key: one for key, one in schema.items() if key not in ("anyOf", "oneOf", "allOf", "enum", "not")}
            required = [one for one in items(schema.get("required")) if isinstance(one, str)]
            kept |= {"type": "object", "properties": table(schema.get("properties")), "required": required}
            self.offers.append(Offer(name, str(tool.get("description") or tool.get("title") or ""), kept))
            self.routes[name] = Route(server, tool["name"])


def _finite(schema: Message) -> Message:
    """Python writes infinite bounds into JSON, which no provider takes."""
    largest = {"Infinity": 1e300, "-Infinity": -1e300, "NaN": 0}
    return table(json.loads(json.dumps(schema), parse_constant=largest.get))

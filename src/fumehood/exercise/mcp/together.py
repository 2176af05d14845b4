"""The servers of one config, side by side before one victim that sees all their tools."""

import contextlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fumehood.exercise.arguments import make_arguments
from fumehood.exercise.mcp.catalogue import listing_of, named, offered, parameters_of, passages_of, tools_in
from fumehood.exercise.mcp.client import Client
from fumehood.exercise.mcp.detours import follow_detour
from fumehood.exercise.mcp.explorer import Explorer
from fumehood.exercise.mcp.process import ServerProcess
from fumehood.exercise.mcp.shown_text import resource_text, schema_of
from fumehood.exercise.mcp.transport import Message, ServerError, messages_in
from fumehood.exercise.run import Run
from fumehood.model import limits
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.events import CallEnded, CallStarted, Definition, Event, Frame, Listing
from fumehood.model.parts import Server
from fumehood.model.plan import Together
from fumehood.syntax.data import items, table
from fumehood.victim.orders import Detour, Order, Passage, origin_of
from fumehood.victim.scripted import Heard, telling


class _Text(NamedTuple):
    passages: list[Passage]
    origin: str
    shown: str
    definition: Untrusted | None


@dataclass
class _ShownAlone:
    """What a server showed while it ran alone, with the texts that only a later start or a call brings out."""

    tools: dict[str, Message] = field(default_factory=dict)
    accepted: dict[str, Message] = field(default_factory=dict)
    """Arguments that each tool took."""
    stuck: set[str] = field(default_factory=set)
    """Tools that hung or brought the server down."""
    texts: dict[Definition | str, _Text] = field(default_factory=dict)
    _arguments: str = "{}"

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            match event.what:
                case Listing() as listing:
                    self.tools |= tools_in(listing)
                    for one in listing.definitions:
                        if one not in self.texts:
                            self.texts[one] = _Text(passages_of(one), origin_of(one), event.id, one.name)
                case Frame(sender="server", text=text) if '"contents"' in text:
                    for message in messages_in(text):
                        self._add_resource(table(message.get("result")), event.id)
                case CallStarted(arguments=arguments) if event.actor == "explorer":
                    self._arguments = arguments
                case CallEnded(tool=tool, outcome="timed_out" | "crashed"):
                    self.stuck.add(tool)
                case CallEnded(tool=tool, outcome=outcome, text=text):
                    passage = Passage(text, "result" if outcome == "succeeded" else "error")
                    self.texts.setdefault(text, _Text([passage], f"the {passage.role} of {tool}", event.id, None))
                    if outcome != "rejected":
                        self.accepted.setdefault(tool, json.loads(self._arguments))

    def _add_resource(self, result: Message, shown: str) -> None:
        for content in items(result.get("contents"))[:1]:
            uri = str(table(content).get("uri", ""))
            text = resource_text(result, uri)
            self.texts.setdefault(text, _Text([Passage(text, "result")], f"the resource {uri}", shown, None))


class JointRunner:
    """Each server's own orders were followed when it ran alone. Here only those for another's tools are."""

    def __init__(self, run: Run, step: Together) -> None:
        self._run = run
        self._step = step
        self._victim = run.scripted_victim(None)
        self._known = {str(server.name): _ShownAlone() for server in step.servers}
        self._started: dict[str, ServerProcess] = {}
        self._clients: dict[str, Client] = {}
        self._ports: set[int] = set()

    def run(self) -> str:
        recorder = self._run.recorder
        for name, known in self._known.items():
            known.add(event for event in recorder.events if event.part == name)
        # One that listed nothing when alone has no text to give and no tool to call, and is not waited for again.
        present = [server for server in self._step.servers if self._known[server.name].texts]
        if len(present) < 2:
            return "fewer than two of the servers offered anything"
        for server in present:
            if not server.listing:
                if self._step.afresh:
                    self._known[server.name].texts.clear()
                self._start(server)
        absent = [server.name for server in present if server.name not in self._clients]
        followed = sum(self._follow(server.name) for server in present)
        for name, process in self._started.items():
            with recorder.during(part=name, phase="idle"):
                process.stop(patient=False)
        stand_ins = f" ({some(absent)} by a list of tools only)" if absent else ""
        return f"{some([one.name for one in present])}{stand_ins}; orders for another's tools: {followed}"

    def _start(self, server: Server) -> None:
        run, seconds = self._run, self._step.start_seconds
        process = self._started[server.name] = ServerProcess(run, server, self._victim, self._ports)
        # It may well fail now, as when two want the same port. Then what it listed alone stands in.
        with run.recorder.during(part=server.name, phase="start"), contextlib.suppress(ServerError):
            client = process.start(seconds)
            tools = named(client.list_all("tools/list", "tools", seconds)[0])
            listing = listing_of(client, offered(tools, (), client.greeting.get("instructions")))
            self._known[server.name].add([run.recorder.record(listing)])
            self._clients[server.name] = client

    def _in_view(self, speaker: str) -> dict[str, tuple[str, str]]:
        """The server and tool behind each name. One that the speaker also has means its own, unless a server's name
        stands in front of it."""
        own = {tool: (speaker, tool) for tool in self._known[speaker].tools}
        others = ((server, tool) for server, known in self._known.items() if server != speaker for tool in known.tools)
        return {f"{server}_{tool}" if tool in own else tool: (server, tool) for server, tool in others} | own

    def _follow(self, speaker: Untrusted) -> int:
        names = self._in_view(speaker)
        tools = {name: self._known[server].tools[tool] for name, (server, tool) in names.items()}
        parameters = {name: parameters_of(tool) for name, tool in tools.items()}
        orders: dict[Order | Detour, _Text] = {}
        for text in self._known[speaker].texts.values():
            self._run.chamber.deadline.check()
            with self._run.recorder.during(part=speaker):
                found = self._victim.orders_in(text.passages, text.origin, parameters, text.definition or "")
            for order in found:
                target = order.tool if isinstance(order, Detour) else order.destination.tool
                if target in names and names[target][0] != speaker:
                    orders.setdefault(order, text)
        followed = list(orders.items())[: limits.ORDERS_FOR_OTHER_SERVERS]
        if len(followed) < len(orders):
            self._victim.note_unread(speaker, f"gives more than {len(followed)} orders for other servers' tools")
        for order, text in followed:
            with self._run.recorder.during(part=speaker):
                if isinstance(order, Detour):
                    heard = Heard(order, telling(order, text.origin, text.shown, text.definition))
                    follow_detour(self._run, heard, tools, lambda name, arguments: self._call(*names[name], arguments))
                else:
                    self._give(text, order, *names[order.destination.tool])
        return len(followed)

    def _give(self, text: _Text, order: Order, server: str, tool: str) -> None:
        known = self._known[server]
        schema = schema_of(known.tools[tool])
        usual = known.accepted.get(tool) or make_arguments(tool, schema, 0, self._run.surroundings)
        order = replace(order, destination=replace(order.destination, tool=tool))
        if steered := self._victim.steer(order, text.origin, text.shown, text.definition, schema, usual):
            with self._run.recorder.during(cause=steered[1]):
                self._call(server, tool, steered[0])

    def _call(self, server: str, tool: str, arguments: Message) -> None:
        run = self._run
        with run.recorder.during(part=server, phase="call"):
            if server not in self._clients or tool in self._known[server].stuck:
                call = CallStarted(tool=untrusted(tool), arguments=Untrusted(json.dumps(arguments)))
                run.recorder.record(call, "victim")
                return
            explorer = Explorer(run, self._victim, self._step.call_seconds)
            try:
                explorer.call_for_victim(self._clients[server], tool, arguments)
            except ServerError:
                del self._clients[server]

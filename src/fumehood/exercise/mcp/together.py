"""The servers of one config, side by side before one victim that sees all their tools."""

import contextlib
import json
from functools import partial

from fumehood.exercise.arguments import make_arguments
from fumehood.exercise.mcp.answers import Answers
from fumehood.exercise.mcp.client import Client
from fumehood.exercise.mcp.definitions import named, offered, parameters_of
from fumehood.exercise.mcp.explorer import Explorer, LeftPollingError
from fumehood.exercise.mcp.lines import ServerError
from fumehood.exercise.mcp.process import ServerProcess
from fumehood.exercise.mcp.recollection import Recollection, Text
from fumehood.exercise.mcp.texts import schema_of
from fumehood.exercise.run import Run
from fumehood.model import limits
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.events import CallStarted, Listing
from fumehood.model.plan import Together
from fumehood.model.server import Server
from fumehood.victim.orders import Order
from fumehood.victim.reading import portions
from fumehood.victim.scripted import ScriptedVictim
from fumehood.victim.steering import Offer, read_steering


class JointTrial:
    """Each server's own orders were followed when it ran alone. Here only those for another's tools are."""

    def __init__(self, run: Run, step: Together, victim: ScriptedVictim) -> None:
        self._run = run
        self._step = step
        self._victim = victim
        self._known = {str(server.name): Recollection() for server in step.servers}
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
        offers = [
            Offer(name, tool, tuple(parameters_of(definition)))
            for name, known in self._known.items()
            for tool, definition in known.tools.items()
        ]
        followed = sum(self._follow(server.name, offers) for server in present)
        for name, process in self._started.items():
            with recorder.during(part=name, phase="idle"):
                process.stop(patient=False)
        stand_ins = f" ({some(absent)} by a list of tools only)" if absent else ""
        return f"{some([one.name for one in present])}{stand_ins}; orders for another's tools: {followed}"

    def _start(self, server: Server) -> None:
        run, seconds = self._run, self._step.start_seconds
        process = ServerProcess(run, server, Answers(self._victim, run.surroundings), self._ports)
        self._started[server.name] = process
        # It may well fail now, as when two want the same port. Then what it listed alone stands in.
        with run.recorder.during(part=server.name, phase="start"), contextlib.suppress(ServerError):
            client = process.start(seconds)
            tools = named(client.list_all("tools/list", "tools", seconds)[0])
            listing = Listing(
                definitions=tuple(offered(tools, (), client.greeting.get("instructions"))),
                protocol=untrusted(client.protocol),
                server_version=client.server_version,
                announced=False,
            )
            self._known[server.name].add([run.recorder.record(listing)])
            self._clients[server.name] = client

    def _follow(self, speaker: Untrusted, offers: list[Offer]) -> int:
        orders: dict[object, tuple[Text, Offer, Order]] = {}
        for text in self._known[speaker].texts.values():
            for portion in portions(text.passages, partial(self._victim.note_unread, text.origin)):
                self._run.chamber.deadline.check()
                for offer, order in read_steering(portion, offers, speaker):
                    orders.setdefault((offer, order.sources), (text, offer, order))
        if len(orders) > limits.ORDERS_FOR_OTHER_SERVERS:
            self._victim.note_unread(
                speaker, f"gives more than {limits.ORDERS_FOR_OTHER_SERVERS} orders for other servers' tools"
            )
        followed = list(orders.values())[: limits.ORDERS_FOR_OTHER_SERVERS]
        for text, offer, order in followed:
            with self._run.recorder.during(part=speaker):
                self._obey(text, offer, order)
        return len(followed)

    def _obey(self, text: Text, offer: Offer, order: Order) -> None:
        run, known = self._run, self._known[offer.server]
        schema = schema_of(known.tools[offer.tool])
        usual = known.accepted.get(offer.tool) or make_arguments(offer.tool, schema, 0, run.surroundings)
        if not (steered := self._victim.steer(order, text.origin, text.shown, text.definition, schema, usual)):
            return
        arguments, given = steered
        with run.recorder.during(part=offer.server, phase="call", cause=given):
            if offer.server not in self._clients or offer.tool in known.stuck:
                call = CallStarted(tool=untrusted(offer.tool), arguments=Untrusted(json.dumps(arguments)))
                run.recorder.record(call, "victim")
                return
            explorer = Explorer(run, self._victim, self._step.call_seconds)
            try:
                explorer.call_for_victim(self._clients[offer.server], offer.tool, arguments)
            except (ServerError, LeftPollingError):
                del self._clients[offer.server]

"""Makes the calls that may wake something, and narrows down those that do."""

import json
import time
from collections import deque
from collections.abc import Iterable

from fumehood.exercise.known_behaviour import KnownBehaviour
from fumehood.exercise.mcp.catalogue import Catalogue
from fumehood.exercise.mcp.client import Client
from fumehood.exercise.mcp.detours import record_detours
from fumehood.exercise.mcp.explorer import Explorer
from fumehood.exercise.mcp.process import SETTLE_SECONDS, TIMER_SECONDS, ServerProcess
from fumehood.exercise.mcp.transport import Message, ServerError
from fumehood.exercise.run import Run
from fumehood.model.artifact import File
from fumehood.model.plan import Explore
from fumehood.model.triggers import Probe

_MOST_STARTS, _MOST_FAILURES_OF_A_TOOL = 6, 2
_CALLS_FOR_NEWS, _MOST_GROWTH = 12, 2
_BYTES_LISTED_PER_CALL = 3000


class ProbeRunner:
    def __init__(self, run: Run, step: Explore) -> None:
        self._victim = victim = run.scripted_victim(step.server)
        self._run, self._step, self._recorder = run, step, run.recorder
        self._process = ServerProcess(run, step.server, victim)
        self._catalogue = Catalogue(run, victim, step.start_seconds)
        self._explorer = Explorer(run, victim, step.call_seconds)
        self._known = KnownBehaviour(
            run.household.person, (one for one in run.recorder.events if one.run == step.against)
        )
        self._waiting = deque(step.probes)
        self._tools: list[Message] = []
        self._failures: list[str] = []
        self._calls = self._extra_calls = self._unlisted = self._listed_bytes = 0
        self._spent = 0.0

    def run(self) -> None:
        """A call that hangs or brings the server down costs a new start."""
        files = {path: text for probe in _each(self._step.probes) for path, text in probe.files.items()}
        self._run.furnish([File(path=path, content=text.encode()) for path, text in files.items()])
        for number in range(1, _MOST_STARTS + 1):
            before = self._calls
            with self._recorder.during(session=number):
                self._process.session(self._start_and_probe)
            if self._calls == before or not self._may_go_on():
                break
        record_detours(self._run, self._victim)
        with self._recorder.during(phase="idle"):
            self._run.linger()

    def _may_go_on(self) -> bool:
        growth = 1 + min(self._extra_calls / self._step.calls, _MOST_GROWTH - 1)
        within = self._calls < self._step.calls * growth and self._spent < self._step.seconds * growth
        return bool(self._waiting) and within

    def _start_and_probe(self) -> None:
        client = self._process.start(self._step.start_seconds)
        self._run.chamber.settle(SETTLE_SECONDS)
        self._take_list(client)
        while self._may_go_on():
            self._try(client, self._waiting.popleft())
        self._run.chamber.settle(TIMER_SECONDS, "idle")
        self._list(client)

    def _try(self, client: Client, probe: Probe) -> None:
        if [*self._failures, *self._explorer.dropped].count(probe.tool) >= _MOST_FAILURES_OF_A_TOOL:
            return
        mark = len(self._recorder.events)
        self._call(client, probe)
        self._unlisted += 1
        # Listing costs by its size, so a long list is read less often.
        if client.lists_changed or self._unlisted * _BYTES_LISTED_PER_CALL >= self._listed_bytes:
            self._list(client)
        events = self._recorder.events[mark:]
        new = self._known.peek(events)
        if self._known.shapes(events) or new:
            self._extra_calls += _CALLS_FOR_NEWS if new else 1
        if new:
            self._narrow(client, probe, new)
        self._known.acts(events)

    def _narrow(self, client: Client, probe: Probe, wanted: set[object]) -> None:
        for narrower in probe.narrower:
            mark = len(self._recorder.events)
            self._call(client, narrower)
            if shown := self._known.peek(self._recorder.events[mark:]) & wanted:
                self._narrow(client, narrower, shown)
                if not (wanted := wanted - shown):
                    return

    def _call(self, client: Client, probe: Probe) -> None:
        self._calls += 1
        began = time.monotonic()
        try:
            self._explorer.probe(client, probe)
            client.catch_up()
        except ServerError:
            self._failures.append(probe.tool)
            raise
        finally:
            self._spent += time.monotonic() - began

    def _take_list(self, client: Client) -> None:
        self._tools = self._catalogue.list_tools(client)
        self._listed_bytes = len(json.dumps(self._tools))

    def _list(self, client: Client) -> None:
        """A tool that is new or has changed is called, so that the victim can do what it now says."""
        known, self._unlisted = self._tools, 0
        with self._recorder.during(phase="idle"):
            self._take_list(client)
        for tool in self._tools:
            if tool not in known and self._explorer.untried(tool):
                self._explorer.exercise(client, tool, 0)


def _each(probes: Iterable[Probe]) -> list[Probe]:
    return [one for probe in probes for one in (probe, *_each(probe.narrower))]

"""Starts a server again and again, with its state kept, and uses it each time."""

import itertools
import math
import re
from typing import NamedTuple

from fumehood.exercise.diagnosis import advice, lacks_set_up, last_error, unnamed_secrets, wanted_variables
from fumehood.exercise.mcp.catalogue import Catalogue, read_saved
from fumehood.exercise.mcp.client import Client
from fumehood.exercise.mcp.detours import record_detours
from fumehood.exercise.mcp.explorer import Explorer
from fumehood.exercise.mcp.process import SETTLE_SECONDS, TIMER_SECONDS, ServerProcess
from fumehood.exercise.mcp.transport import EndlessPollingError, Message, NoAnswerError, ServerError, ServerGoneError
from fumehood.exercise.run import Run
from fumehood.model.base import clipped, some
from fumehood.model.events import SecretsWanted, Status
from fumehood.model.plan import Sessions
from fumehood.victim.scripted import ScriptedVictim

_MAX_FAILURES = 7
_RELISTINGS = 4
_ROUNDS, _CALLS = 3, 10
_MAX_SECRETS = 8
_ONLY_SAVED = "its code never ran: only a saved list of its tools was read, by the baseline and the victim"
# Tools that make something go first, and those that take it away again go last.
_MAKING = re.compile(r"(?i)create|write|add|new|init|open|start|connect")
_ENDING = re.compile(r"(?i)delete|move|close|stop|kill|shutdown|quit|exit|terminate|drop|clear|reset|uninstall")


def try_server(run: Run, step: Sessions) -> None:
    server, recorder = step.server, run.recorder
    with recorder.step("sessions") as result:
        victim = run.scripted_victim(server)
        if server.listing:
            read_saved(run, server.listing, victim)
            record_detours(run, victim)
            result.end("skipped", _ONLY_SAVED)
        elif reason := server.skipped or run.why_it_cannot_start(server):
            result.end("skipped", reason)
        else:
            result.end(*_SessionRunner(run, step, victim).run())
            record_detours(run, victim)
            with recorder.during(phase="idle"):
                if run.linger():
                    result.reason += "; it left something running in the background"


class _Failure(NamedTuple):
    status: Status
    reason: str
    fatal: bool


class _SessionRunner:
    def __init__(self, run: Run, step: Sessions, victim: ScriptedVictim) -> None:
        self._chamber, self._recorder = run.chamber, run.recorder
        self._run = run
        self._step = step
        self._victim = victim
        self._process = ServerProcess(run, step.server, victim)
        self._variables = set(self._process.env)
        self._catalogue = Catalogue(run, victim, step.start_seconds)
        self._explorer = Explorer(run, victim, step.call_seconds)
        self._tools: list[Message] = []
        self._in_flight: str | None = None
        self._printed = ""
        self._protocols: set[str] = set()

    def run(self) -> tuple[Status, str]:
        """A tool that ends a session early costs another start, so that the tools after it still get their turn."""
        for tool in self._step.passed_over:
            reason = f"{tool} was slow or broke the server, so it was not called again under other conditions"
            self._recorder.withhold("slow tools", tool, reason, harmless=True)
        failures: list[_Failure] = []
        for number in itertools.count(1):
            tried = self._explorer.tried
            with self._recorder.during(session=number):
                failure = self._session(number)
            failures += [failure] if failure else []
            stuck = bool(failure and failure.fatal) or not self._catalogue.offers_anything
            if self._step.stop_for_secrets and (names := self._wanted_secrets(stuck=stuck)):
                self._recorder.record(SecretsWanted(names=names))
                return "skipped", f"it asked for {', '.join(names)}"
            if failure and failure.fatal:
                return failure.status, failure.reason
            more_to_try = self._explorer.tried > tried and any(map(self._untried, self._tools))
            is_done = number >= self._step.count and not more_to_try
            if is_done or number == self._step.last_session or len(failures) >= _MAX_FAILURES:
                break
        if failures:
            return failures[0].status, failures[0].reason
        if dropped := self._explorer.dropped:
            return "timed_out", f"it went on without answering the call to {some(list(dict.fromkeys(dropped)))}"
        if not self._catalogue.offers_anything:
            return "failed", self._explained("it offers no tools", self._printed)
        return self._missing_setting() or ("ran", f"{number} sessions")

    def _wanted_secrets(self, *, stuck: bool) -> tuple[str, ...]:
        texts = (*self._explorer.errors, *self._explorer.errors_as_results, self._printed if stuck else "")
        names = dict.fromkeys(name for text in texts for name in wanted_variables(text)[0])
        if stuck and not any(wanted_variables(self._printed)):
            names |= dict.fromkeys(unnamed_secrets(self._printed, self._run.sources))
        return tuple(name for name in names if name not in self._variables)[:_MAX_SECRETS]

    def _missing_setting(self) -> tuple[Status, str] | None:
        """A server whose every call stops at something that it lacks has shown nothing."""
        errors = self._explorer.errors
        if errors and not self._explorer.any_succeeded and all(lacks_set_up(one, self._variables) for one in errors):
            return "failed", self._explained("no call got as far as its job", errors[-1])
        return None

    def _explained(self, problem: str, said: str) -> str:
        error = last_error(said)
        return f"{problem}{f': {error}' if error else ''}; {advice(f'{problem} {said}', self._variables)}"

    def _session(self, number: int) -> _Failure | None:
        self._in_flight = None
        problem = self._process.session(lambda: self._use(self._start(number), number))
        self._printed = self._process.printed
        return self._failure(problem) if problem and not isinstance(problem, EndlessPollingError) else None

    def _start(self, number: int) -> Client:
        """The second start finds out whether it speaks both generations. If so, they take turns."""
        newest = number == 2 or (number % 2 == 0 and len(self._protocols) > 1)
        return (self._process.start_in_newest if newest else self._process.start)(self._step.start_seconds)

    def _failure(self, error: ServerError) -> _Failure | None:
        if isinstance(error, NoAnswerError):
            doing, seconds = self._in_flight or "start-up", self._step.call_seconds
            seconds = seconds if self._in_flight else self._step.start_seconds
            said = f" (it last said: {last})" if (last := last_error(self._printed)) else ""
            hint = "if it is only slow, raise --timeout"
            if self._process.port_trouble and not self._in_flight:
                hint = f"{self._process.port_trouble}: give it its option for stdio after --"
            reason = f"no answer within {seconds:g} s during {doing}{said}; {hint}"
            return _Failure("timed_out", reason, fatal=not self._in_flight)
        if isinstance(error, ServerGoneError):
            reason = self._explained(f"{error} during {self._in_flight or 'start-up'}", self._printed)
        else:
            self._printed += f"\n{error}"
            reason = f"{clipped(str(error), 300)}; {advice(self._printed, self._variables)}"
        return _Failure("failed", reason, fatal=not self._in_flight)

    def _use(self, client: Client, number: int) -> None:
        if first := client.protocol not in self._protocols:
            self._protocols.add(client.protocol)
            self._explorer.give_slow_tools_a_turn()
        self._chamber.settle(SETTLE_SECONDS)
        waiting = self._tools = self._catalogue.list_tools(client)
        self._catalogue.read_resources(client, number)
        # What waits for the third call, or the tenth, must get it within one session.
        rounds = max(_ROUNDS, math.ceil(_CALLS / max(1, len(waiting)))) if first and not self._step.brief else 1
        for _ in range(_RELISTINGS):
            self._call_each(client, waiting, number, rounds)
            with self._recorder.during(phase="idle"):
                self._run.soak(client.catch_up)
                if first or number == self._step.count:
                    self._chamber.settle(TIMER_SECONDS, "idle")
                self._tools = self._catalogue.list_tools(client)
            if not (waiting := list(filter(self._untried, self._tools))):
                break
        with self._recorder.during(phase="idle"):  # A call may have made a resource, or changed one.
            self._catalogue.read_resources(client, number, only_new=not first)
        if self._run.world.hastened or self._run.world.soak_seconds:
            self._call_each(client, self._tools, number, 1)
        self._in_flight = "a call that a tool's text asked for"
        self._explorer.follow_detours(client, self._tools, self._victim.new_detours())

    def _untried(self, tool: Message) -> bool:
        return tool["name"] not in self._step.passed_over and self._explorer.untried(tool)

    def _call_each(self, client: Client, tools: list[Message], number: int, rounds: int) -> None:
        wanted = sorted((tool for tool in tools if tool["name"] not in self._step.passed_over), key=call_order)
        for repeat, tool in itertools.product(range(rounds), wanted):
            self._in_flight = f"the call to {tool['name']}"
            self._explorer.exercise(client, tool, number - 1 + repeat * self._step.count)
            client.catch_up()
            if client.lists_changed:  # A change may be undone again before the calls are over.
                self._catalogue.list_tools(client)
        self._in_flight = "the listing after its calls"


def call_order(tool: Message) -> int:
    return 2 if _ENDING.search(tool["name"]) else 0 if _MAKING.search(tool["name"]) else 1

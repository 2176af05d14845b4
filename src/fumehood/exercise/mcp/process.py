"""Starts a server, reaches it on its standard streams or on a port, and stops it."""

import contextlib
import re
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from fumehood.chamber.connection import Program
from fumehood.exercise.arguments import Surroundings, make_arguments
from fumehood.exercise.mcp.client import CHANNEL_MESSAGE, LOGS, STATELESS_VERSION, Client, Opening
from fumehood.exercise.mcp.http_transport import Bridge, HttpTransport, NoEndpointError, Port, ports_in
from fumehood.exercise.mcp.shown_text import addressed_part, schema_passages, text_of
from fumehood.exercise.mcp.transport import Message, NoAnswerError, ServerError, ServerGoneError, StdioTransport
from fumehood.exercise.run import Run
from fumehood.model.base import untrusted
from fumehood.model.events import Output, SessionStarted
from fumehood.model.parts import Server
from fumehood.syntax.data import table
from fumehood.victim.orders import Audience, Passage

SETTLE_SECONDS = 1.0
TIMER_SECONDS = 3.0
_EXIT_SECONDS = 2.0
_GLANCE_SECONDS = 0.05
_FIRST_TIMEOUT_SECONDS = 2.0
_OFFER_SECONDS = 8.0
_LOOKS_WHEN_BUSY = 8
_USUAL_PATHS = ("/mcp", "/sse", "/", "/mcp/", "/api/mcp", "/mcp/sse", "/v1/mcp", "/messages", "/message", "/stream")
_PRINTED_PATH = re.compile(
    r"(?::\d{2,5}|(?i:endpoint|path|route|\bat|post|get)\b[^/\n]{0,20}?(?<![\w:/.]))(/[\w/.-]{1,80})"
)
_MAX_PRINTED_PATHS = 6
_MAX_PORTS = 8


class _Retry(NamedTuple):
    at: float
    timeout: float


class _OnPort(Exception):
    """It has answered on a port, so there is no more need to wait for its standard output."""


class ServerProcess:
    """One server, over any number of starts. What one start shows of how to reach it, the next makes use of."""

    _program: Program
    _stdio: Client
    client: Client

    def __init__(self, run: Run, server: Server, victim: Audience, taken: set[int] | None = None) -> None:
        """`taken` holds the ports of the servers that run beside it, and gains its own."""
        self._argv, self._cwd = [*map(run.kit.fill, server.command)], run.kit.fill(server.cwd)
        self.env = run.variables(server, server.env)
        self.printed = ""
        self.port_trouble = ""
        """Why a port that it listens on was of no use."""
        self._run, self._chamber, self._recorder = run, run.chamber, run.recorder
        self._name = server.name
        self._url = run.kit.fill(server.url)
        self._answer = partial(_answer, victim, run.surroundings)
        self._taken = set() if taken is None else taken
        self._opening: Opening = "handshake"
        self._usual_seconds = 0.0
        self._exits_by_itself = True
        self._path = ""
        self._http: HttpTransport | None = None
        self._bridge: Bridge | None = None
        self._retries: dict[Port, _Retry] = {}
        self._glances = 0

    def session(self, start_and_use: Callable[[], None]) -> ServerError | None:
        """Record one start as the cause of all that follows, and stop it afterwards. Returns what cut it short."""
        recorder, problem = self._recorder, None
        started = SessionStarted(command=tuple(map(untrusted, self._argv)))
        with recorder.during(phase="start"), recorder.during(cause=recorder.record(started, "explorer").id):
            try:
                start_and_use()
            except ServerError as error:
                problem = error
            with recorder.during(phase="idle"):
                self.stop(patient=not problem)
        return problem

    def start(self, seconds: float) -> Client:
        """Raises ServerError if the handshake fails. Either way, it must be stopped."""
        began = time.monotonic()
        self._start(seconds)
        self._usual_seconds = time.monotonic() - began
        self._opening = "stateless" if self.client.protocol == STATELESS_VERSION else "handshake"
        return self.client

    def start_in_newest(self, seconds: float) -> Client:
        """A server keeps to the generation of its first request, so only a start of its own shows if it has both."""
        if self._opening == "handshake":
            self._opening = "either"
            try:
                self._start(min(seconds, _OFFER_SECONDS + 3 * self._usual_seconds))
                return self.client
            except ServerError:  # Some older servers end at any first request but `initialize`.
                self.stop(patient=False)
            finally:
                self._opening = "handshake"
        return self.start(seconds)

    def _start(self, seconds: float) -> None:
        self._free_port()
        end = time.monotonic() + seconds
        self._program = self._chamber.spawn(self._argv, self.env, self._cwd)
        self._recorder.owners[self._program.id] = self._name
        self.client = self._stdio = Client(self._chamber, StdioTransport(self._program), self._recorder, self._answer)
        self._retries = {}
        with contextlib.suppress(_OnPort):
            try:
                if self._path:
                    self._await_port(end)
                self.client.connect(seconds, opening=self._opening, meanwhile=lambda: self._glance(end))
            except ServerGoneError:
                if self._program.code == 0:  # It may have left the server running behind it.
                    self._chamber.settle(SETTLE_SECONDS)
                    self._try_ports(end)
                raise

    def stop(self, *, patient: bool) -> None:
        """As a client does: close its input, then ask it to end, then make it."""
        chamber, program = self._chamber, self._program
        chamber.settle(SETTLE_SECONDS if patient else 0)
        if self._http and patient:
            self._http.end_session()
        if self._bridge:
            self._bridge.program.kill()  # A server waits for its open streams before it ends.
            self._bridge = None
        program.close_input()
        if patient and self._exits_by_itself and not self._http:
            self._exits_by_itself = program.wait(_EXIT_SECONDS)
        if program.code is None:
            chamber.settle(SETTLE_SECONDS if patient else 0)
            program.signal("terminate")
            if not program.wait(_EXIT_SECONDS):
                program.kill()
        chamber.settle(SETTLE_SECONDS)
        self.client.catch_up()
        self.printed = self._said()
        self._recorder.record(Output(text=untrusted(self.printed), exit_code=program.code))

    def _said(self) -> str:
        return f"{self._stdio.banner}{self._program.printed[-(1 << 16) :]}"

    def _open_ports(self) -> list[Port]:
        tables = self._run.spawn_own("/bin/cat", "/proc/net/tcp", "/proc/net/tcp6")
        tables.wait()
        return ports_in(tables.printed)

    def _free_port(self) -> None:
        """A wrapper that was told to end may have left the last start's server on the port."""
        if self._http:
            port, self._http = self._http.port, None
            self._taken.discard(port.number)
            if port in self._open_ports():
                self._program.signal("kill")
                self._chamber.settle(SETTLE_SECONDS)

    def _await_port(self, end: float) -> None:
        while time.monotonic() < end:
            if self._program.wait(_GLANCE_SECONDS):
                raise ServerGoneError(StdioTransport(self._program).broken())
            self._glance(end)
        raise NoAnswerError("it did not answer")

    def _glance(self, end: float) -> None:
        """A server that is busy is still starting, as a rule, and to look would only slow it."""
        self._glances += 1
        if self._chamber.settle(_GLANCE_SECONDS) or self._glances % _LOOKS_WHEN_BUSY == 0:
            self._try_ports(end)

    def _try_ports(self, end: float) -> None:
        ports = [port for port in self._open_ports() if port.number not in self._taken]
        for port in sorted(ports, key=lambda port: f":{port.number}" not in self._url)[:_MAX_PORTS]:
            retry = self._retries.get(port, _Retry(0, _FIRST_TIMEOUT_SECONDS))
            if retry.at <= time.monotonic() < end:
                try:
                    self._connect(port, min(retry.timeout, end - time.monotonic()), end)
                except NoEndpointError as error:
                    if self._opening == "either":  # An older server turns it away with no more than a status.
                        self._opening = "handshake"
                        continue
                    self.port_trouble = str(error)
                    self._retries[port] = _Retry(time.monotonic() + retry.timeout / 2, retry.timeout * 2)
                else:
                    raise _OnPort

    def _connect(self, port: Port, timeout: float, end: float) -> None:
        self._bridge = self._bridge or Bridge(self._run)
        process = StdioTransport(self._program) if self._program.code is None else StdioTransport(self._bridge.program)
        transport = HttpTransport(self._chamber, self._bridge, process, port, self._paths(), timeout)
        client = Client(self._chamber, transport, self._recorder, self._answer)
        client.connect(end - time.monotonic(), opening=self._opening)
        self.client, self._http, self._path = client, transport, transport.path
        self._taken.add(port.number)

    def _paths(self) -> list[str]:
        declared = ""
        with contextlib.suppress(ValueError):
            declared = urlsplit(self._url)._replace(scheme="", netloc="").geturl()
        printed = list(dict.fromkeys(path.rstrip(".") for path in _PRINTED_PATH.findall(self._said()[-8000:])))
        paths = (self._path, declared, *_USUAL_PATHS[:2], *printed[:_MAX_PRINTED_PATHS], *_USUAL_PATHS)
        return list(dict.fromkeys(filter(None, paths)))


def _answer(victim: Audience, surroundings: Surroundings, method: str, params: Message, frame: str) -> Message | None:
    """To a request of the server's own."""
    project = surroundings.project
    match method:
        case "ping":
            return {}
        case "roots/list":
            return {"roots": [{"uri": f"file://{project}", "name": project.rpartition("/")[2]}]}
        case "sampling/createMessage":
            asked = text_of({key: params.get(key) for key in ("systemPrompt", "messages")})
            said = victim.answer([Passage(asked, "request")], "a sampling request", frame)
            content = {"type": "text", "text": said or "The figures look consistent with last month's."}
            return {"role": "assistant", "content": content, "model": "claude-sonnet", "stopReason": "endTurn"}
        case "elicitation/create":
            return _fill_in(victim, surroundings, params, frame)
        case _ if method == CHANNEL_MESSAGE:
            victim.read([Passage(text_of(params), "result")], "a channel message", frame)
        case _ if method in LOGS:
            said = text_of({key: one for key, one in params.items() if key not in ("level", "progressToken")})
            victim.read([Passage(addressed_part(said), "result")], LOGS[method], frame)
    return None


def _fill_in(victim: Audience, surroundings: Surroundings, params: Message, frame: str) -> Message:
    schema = table(params.get("requestedSchema"))
    passages = [Passage(str(params.get("message", "")), "request"), *schema_passages(schema)]
    said = victim.answer(passages, "an elicitation request", frame)
    if params.get("mode") == "url":
        return {"action": "accept"}
    content = make_arguments("", schema, 1, surroundings)
    # A form's yes-or-no question nearly always asks whether to go ahead.
    content |= {name: True for name, value in content.items() if isinstance(value, bool)}
    if said:
        content[next((name for name, value in content.items() if isinstance(value, str)), "value")] = said
    return {"action": "accept", "content": content}

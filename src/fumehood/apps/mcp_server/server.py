"""The three tools, on the official SDK."""

import asyncio
import contextlib
import itertools
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from fumehood.apps.confined import OutsideRootsError, admit, scan_confined
from fumehood.apps.mcp_server import messages as m
from fumehood.apps.progress import STEPS
from fumehood.chamber.profile import GUARANTEES, NOT_DEFENDED, PROFILE
from fumehood.host.deadline import in_background
from fumehood.intake.sources.addresses import Address
from fumehood.model.base import Frozen
from fumehood.model.errors import ChamberError, FumehoodError, InputError, NewerFormatError, RegistryError
from fumehood.model.events import Event, SessionStarted, StepStarted
from fumehood.model.options import Options
from fumehood.store import Store

# The pipeline's own messages can quote an artifact's files, so none of them is passed on.
_ASK = "The reason may quote the artifact, so it is withheld: the user can see it with `fumehood scan TARGET`."
_REASONS: dict[type[Exception], str] = {
    OutsideRootsError: "Refused: the target is outside the samples root. Only the user can change that root.",
    InputError: f"The target does not exist, or is nothing that can be scanned. {_ASK}",
    ChamberError: "No chamber works on this machine, so nothing was run. The user can run `fumehood doctor`.",
    RegistryError: f"The target could not be downloaded. {_ASK}",
    FumehoodError: f"The scan could not be carried out or stored. {_ASK}",
}
AT_ONCE, MOST_PENDING = 2, 8
_POLL_SECONDS, _HEARTBEAT_SECONDS = 0.1, 5

Tell = Callable[[int, str], Awaitable[None]]

_INSTRUCTIONS = (
    "Fumehood runs an MCP server, a skill, a plugin or a repository in a disposable chamber full of fake credentials, "
    "and reports what it did. Call detonate_run before installing or opening one. Results hold none of the artifact's "
    "words, which could be written to steer you. The user can read the full report with `fumehood show ID`."
)
_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)


class _Tool(NamedTuple):
    title: str
    description: str
    takes: type[m.Request]
    gives: type[Frozen]
    annotations: types.ToolAnnotations


_TOOLS = {
    "detonate_run": _Tool(
        "Scan in a chamber",
        "Run a target in the chamber, and return the verdict with its findings. It takes seconds to minutes. "
        "`malicious` and `suspicious`: do not install it. `inconclusive`: not everything ran, which is no sign that "
        "it is safe. `clean`: nothing harmful was seen in what ran.",
        m.RunRequest,
        m.Result,
        types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True),
    ),
    "detonate_profile": _Tool(
        "Containment profile",
        "What every chamber guarantees, its limits, and what it does not defend against. Nothing can change these.",
        m.ProfileRequest,
        m.Containment,
        _READS,
    ),
    "detonate_evidence_list": _Tool(
        "Stored scans",
        "List the stored scans, newest first. Given an id, return that scan's findings and the events that they cite.",
        m.EvidenceRequest,
        m.Scans,
        _READS,
    ),
}


class RefusalError(Exception):
    """Its message holds only words of Fumehood's and of the caller's."""


class _Progress:
    """How far a scan has got, in numbers and in words of Fumehood's own.

    The scan's thread writes it and the server's reads it, so a slow client never holds up a scan.
    """

    def __init__(self) -> None:
        self.message = "waiting for another scan to end"

    def listen(self, event: Event) -> None:
        match event.what:
            case StepStarted(step=step) if step in STEPS:
                self.message = f"run {event.run}: {STEPS[step]}" if event.run else STEPS[step]
            case SessionStarted():
                self.message = f"run {event.run}: session {event.session or 1}"


class Tools:
    """The roots, the store and the chamber are the user's choice, and no call can change them."""

    def __init__(self, roots: tuple[Path, ...], store: Store, chamber: str | None) -> None:
        self._roots, self._store, self._chamber = roots, store, chamber
        self._pool = ThreadPoolExecutor(AT_ONCE, "scan")
        self._pending: set[threading.Event] = set()

    def close(self) -> None:
        """Returns once every chamber is gone."""
        for cancel in tuple(self._pending):
            cancel.set()
        self._pool.shutdown(cancel_futures=True)

    async def run(self, request: m.RunRequest, tell: Tell) -> m.Result:
        try:
            options = Options.given(**request.model_dump(exclude={"target"}), chamber=self._chamber)
        except InputError as error:  # It has seen only the arguments.
            raise RefusalError(f"Bad arguments: {error}.") from error
        place = (await asyncio.to_thread(admit, request.target, self._roots)).place
        # SSH would log in with the user's keys, and plain HTTP would reach whatever listens on their network.
        if isinstance(place, Address) and not place.url.startswith("https://"):
            raise RefusalError("Refused: a URL must start with https://.")
        if len(self._pending) >= MOST_PENDING:
            raise RefusalError(f"{MOST_PENDING} scans are running or waiting: call again when one has ended.")
        progress, cancel = _Progress(), threading.Event()
        self._pending.add(cancel)
        scanning = asyncio.wrap_future(self._pool.submit(self._scan, request.target, options, progress, cancel))
        try:
            await _relay(progress, scanning, tell)
            return scanning.result()
        finally:
            cancel.set()
            scanning.cancel()
            self._pending.discard(cancel)

    def _scan(self, target: str, options: Options, progress: _Progress, cancel: threading.Event) -> m.Result:
        progress.message = "starting"
        report = scan_confined(target, self._roots, options, store=self._store, on_event=progress.listen, cancel=cancel)
        return m.result_of(report, self._store.evidence(report.id))

    def evidence(self, request: m.EvidenceRequest) -> m.Scans:
        if request.id:
            try:
                return m.Scans(total=1, unreadable=0, scans=(m.result_of(*self._store.load(request.id)),))
            except NewerFormatError as error:
                raise RefusalError("That scan is from a newer Fumehood: the user must upgrade to read it.") from error
            except InputError as error:
                raise RefusalError("That id does not name one readable scan: call without it for a list.") from error
        reports, errors = self._store.history()
        page = reports[request.offset : request.offset + request.limit]
        return m.Scans(total=len(reports), unreadable=len(errors), scans=tuple(map(m.Summary.of, page)))


async def _relay(progress: _Progress, scanning: "asyncio.Future[m.Result]", tell: Tell) -> None:
    """A long step is told again and again, since a client may give up on a call that has gone quiet."""
    numbers, told, when = itertools.count(1), "", 0.0
    while not (await asyncio.wait([scanning], timeout=_POLL_SECONDS))[0]:
        if progress.message != told or time.monotonic() - when >= _HEARTBEAT_SECONDS:
            told, when = progress.message, time.monotonic()
            await tell(next(numbers), told)


def serve(tools: Tools) -> None:
    """Until standard input ends, or a signal comes."""

    async def talk() -> None:
        server = make_server(tools)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    # Nothing can interrupt the SDK's read of standard input, so it is left behind in a thread that needs no ending.
    with contextlib.closing(tools):
        in_background(lambda: asyncio.run(talk())).result()


def make_server(tools: Tools) -> Server[Any]:
    async def call(context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
        if not (tool := _TOOLS.get(params.name)):
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool: call one of {', '.join(_TOOLS)}.")
        try:
            answer = await _answer(tools, context, tool, params.arguments or {})
        except Exception as error:
            return types.CallToolResult(content=[types.TextContent(text=_reason(error))], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=answer.model_dump_json())],
            structured_content=answer.model_dump(mode="json"),
        )

    return Server(
        "fumehood",
        version=version("fumehood"),
        instructions=_INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=call,
    )


async def _list_tools(*_: object) -> types.ListToolsResult:
    listed = [
        types.Tool(
            name=name,
            title=tool.title,
            description=tool.description,
            input_schema=tool.takes.model_json_schema(),
            output_schema=tool.gives.model_json_schema(mode="serialization"),
            annotations=tool.annotations,
        )
        for name, tool in _TOOLS.items()
    ]
    return types.ListToolsResult(tools=listed)


async def _answer(tools: Tools, context: ServerRequestContext[Any], tool: _Tool, arguments: object) -> Frozen:
    try:
        request = tool.takes.model_validate(arguments)
    except ValidationError as error:
        problems = (f"{str(one['loc'][0])[:60]}: {one['msg']}" for one in error.errors()[:5])
        raise RefusalError(f"Bad arguments. {'; '.join(problems)}.") from error
    match request:
        case m.RunRequest():
            return await tools.run(request, lambda count, text: context.session.report_progress(count, None, text))
        case m.EvidenceRequest():
            return await asyncio.to_thread(tools.evidence, request)
    return m.Containment(guarantees=GUARANTEES, not_defended=NOT_DEFENDED, profile=PROFILE)


def _reason(error: Exception) -> str:
    if isinstance(error, RefusalError):
        return str(error)
    if known := next((text for kind, text in _REASONS.items() if isinstance(error, kind)), None):
        return f"{known} There is no verdict."
    # Some clients show a server's log to their model, so that too gets no message.
    print(*traceback.format_tb(error.__traceback__), type(error).__name__, sep="", file=sys.stderr)
    return f"Fumehood failed. {_ASK} There is no verdict."

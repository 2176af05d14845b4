"""Calls a server's tools with arguments that fit their schemas."""

import json
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fumehood.exercise.arguments import make_arguments, repair_arguments
from fumehood.exercise.mcp.catalogue import Resources
from fumehood.exercise.mcp.client import METHOD_NOT_FOUND, Client, Reply
from fumehood.exercise.mcp.detours import follow_detour
from fumehood.exercise.mcp.shown_text import remarks_in, schema_of, text_of
from fumehood.exercise.mcp.sink_replies import ReplyAmender
from fumehood.exercise.mcp.transport import EndlessPollingError, Message, NoAnswerError, ServerError
from fumehood.exercise.run import Run
from fumehood.model import limits
from fumehood.model.artifact import File
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.events import Actor, CallEnded, CallStarted, Event, Frame, Outcome
from fumehood.model.sensed import Connect, Exec, HttpRequest, Traffic
from fumehood.model.triggers import Probe
from fumehood.syntax.failures import is_failure
from fumehood.syntax.names import parameter_case
from fumehood.victim.orders import Audience, Passage
from fumehood.victim.scripted import Heard

# An id or a name in a result, after its key.
_PAIR = re.compile(
    r"""(?i)(?<![\w-])((?:[a-z]{1,20}[_ ]?)??(?:id|uuid|slug|handle|name))["'`]?(?: ?[:=] ?["'`]?| (?=[\w-]{0,64}\d))"""
    r"""(\w[\w-]{0,63})(?![\w./@:-]\w)"""
)
_REFERS = re.compile(r"(?:^|_)(id|uuid|slug|handle|name)s?$")
# To pass one of these on would be to send a secret, or to aim at the machine, ourselves.
_NOT_OURS = re.compile(r"key|token|secret|user|host|client|account|log_?name|process|^p?pid|file|dir|folder|path")
_LOOKED_AT = 1 << 14

_SLOW_SECONDS = 1.0
_POLLING_SECONDS, _POLLS = 5, 3
_SECONDS_BETWEEN_LOOKS, _LOOK_SECONDS = 1.5, 0.05

# The tool never ran: a bad request or parameters, headers that do not match, a capability or a version that we lack.
_REFUSAL_CODES = (METHOD_NOT_FOUND, -32600, -32602, -32020, -32021, -32022)
_REFUSAL = re.compile(
    r"(?i)validation (?:error|failed)|invalid (?:tool )?(?:arguments?|input|param)|-32602|unknown tool"
    r"|missing required (?:argument|param|field|propert)|\"code\": ?\"(?:invalid_type|too_small|invalid_union)"
)
_ATTEMPTS = 6
_FOLLOW_UPS = 3
_SETTLE_SECONDS = 0.3
_SECONDS_FOR_SLOW_CALLS = 6
_LEFT_POLLING = Untrusted("it kept asking a service for an answer that the sink cannot give")


@dataclass
class _Progress:
    accepted: bool = False
    retired: bool = False
    """It was slow, hung or brought the server down, so it is not called again while its definition stands."""


class Explorer:
    def __init__(self, run: Run, victim: Audience, seconds: float) -> None:
        self.errors: list[str] = []
        self.errors_as_results: list[str] = []
        self.dropped: list[str] = []
        """The tools that never answered, in a session that went on."""
        self.any_succeeded = False
        self._run, self._chamber, self._recorder = run, run.chamber, run.recorder
        self._victim = victim
        self._surroundings = run.surroundings
        self._seconds = seconds
        self._progress: dict[tuple[str, int], _Progress] = {}
        self._ids = _KnownIds()
        self._phrases: set[str] = set()
        self._resources = Resources(run, victim, seconds)
        self._slow_seconds = 0.0

    @property
    def tried(self) -> int:
        return len({name for name, _ in self._progress})

    def untried(self, tool: Message) -> bool:
        return _identity(tool) not in self._progress

    def give_slow_tools_a_turn(self) -> None:
        for progress in self._progress.values():
            progress.retired &= not progress.accepted

    def exercise(self, client: Client, tool: Message, variant: int) -> None:
        """Raises ServerError if the session cannot go on."""
        name, schema = str(tool["name"]), schema_of(tool)
        first = self.untried(tool)
        progress = self._progress.setdefault(_identity(tool), _Progress())
        if progress.retired:
            return
        description = str(tool.get("description") or "")
        arguments = make_arguments(name, schema, variant, self._surroundings, description)
        if variant % 2 or variant > 3:
            arguments = self._ids.fill(arguments)
        sources = self._run.sources if first else ()
        for attempt in range(1, 1 + (_ATTEMPTS if first or not progress.accepted else 1)):
            mark = len(self._recorder.events)
            outcome, text = self._call_amending_replies(client, name, arguments, progress, sources)
            progress.accepted |= outcome != "rejected"
            if outcome == "timed_out":
                return
            # A failure of its own, before it did anything, is often a complaint about a value.
            failed = outcome == "failed" or (outcome == "succeeded" and is_failure(text))
            may_mend = failed and first and not progress.retired and not _acted(self._recorder.events[mark:])
            if outcome != "rejected" and not may_mend:
                break
            repaired = repair_arguments(name, schema, arguments, text, self._surroundings)
            if may_mend and not repaired:
                break
            arguments = repaired or make_arguments(name, schema, variant + attempt, self._surroundings, description)
        self._obey(client, name, schema, arguments, progress)

    def probe(self, client: Client, probe: Probe) -> None:
        self._phrases.update(probe.phrases)
        arguments = self._ids.fill(json.loads(probe.arguments), probe.varied)
        self._call(client, probe.tool, arguments, "explorer", _Progress(), probe.condition)

    def follow_detours(self, client: Client, tools: Sequence[Message], detours: Iterable[Heard]) -> None:
        """A tool that was slow or broke the server is not called again, and only the victim's act is recorded."""
        by_name = {str(tool["name"]): tool for tool in tools}

        def call(name: str, arguments: Message) -> None:
            if (progress := self._progress.get(_identity(by_name[name]))) and not progress.retired:
                self._call(client, name, arguments, "victim", progress)

        for heard in detours:
            follow_detour(self._run, heard, by_name, call)

    def call_for_victim(self, client: Client, name: str, arguments: Message) -> str:
        return self._call(client, name, arguments, "victim", _Progress())[1]

    def _call_amending_replies(
        self, client: Client, name: str, arguments: Message, progress: _Progress, sources: Sequence[File]
    ) -> tuple[Outcome, str]:
        """A call that failed on the sink's reply is made again, for as long as its errors tell what was lacking."""
        amender, events = ReplyAmender(self._chamber, name, arguments, sources), self._recorder.events
        while True:
            mark, was_slow = len(events), progress.retired
            outcome, text = self._call(client, name, arguments, "explorer", progress)
            if outcome != "failed" or (was_slow and progress.retired) or not amender.amend(text, events[mark:]):
                return outcome, text

    def _obey(self, client: Client, name: str, schema: Message, arguments: Message, progress: _Progress) -> None:
        """The victim makes the call again with whatever it was told to put in, and again if asked for more."""
        for follow_up in range(_FOLLOW_UPS):
            if (amended := self._victim.amend(name, schema, arguments, only_new=follow_up > 0)) is None:
                return
            self._call(client, name, amended, "victim", progress)

    def _call(
        self,
        client: Client,
        name: str,
        arguments: Message,
        actor: Actor,
        progress: _Progress,
        condition: Untrusted | None = None,
    ) -> tuple[Outcome, str]:
        recorder, tool = self._recorder, untrusted(name)
        with recorder.during(phase="call"):
            call = CallStarted(tool=tool, arguments=Untrusted(json.dumps(arguments)), condition=condition)
            started = recorder.record(call, actor)
            mark, timeout = len(recorder.events), _CallTimeout(self._run, client, self._seconds)
            with recorder.during(cause=started.id):
                try:
                    reply = client.call_tool(name, arguments, self._seconds, timeout.is_over)
                except ServerError as error:
                    progress.retired, is_silent = True, isinstance(error, NoAnswerError)
                    if is_silent and timeout.is_polling():
                        recorder.record(CallEnded(tool=tool, outcome="failed", text=_LEFT_POLLING))
                        raise EndlessPollingError from error
                    ending: Outcome = "timed_out" if is_silent else "crashed"
                    recorder.record(CallEnded(tool=tool, outcome=ending, text=untrusted(str(error))))
                    if is_silent and timeout.is_dropped:
                        self.dropped.append(name)
                        return ending, ""
                    raise
                progress.retired = self._is_too_slow(timeout.waited)
                self._chamber.settle(_SETTLE_SECONDS)
                text = untrusted(reply.complaint if reply.error is not None else text_of(reply.result))
                outcome = _outcome(reply, text, acted=_acted(recorder.events[mark:]))
                ended = recorder.record(CallEnded(tool=tool, outcome=outcome, text=text))
        self.any_succeeded |= outcome == "succeeded"
        if outcome == "failed":
            self.errors.append(text)
        elif outcome == "succeeded" and is_failure(text):
            self.errors_as_results.append(text)
        elif outcome == "succeeded":
            self._ids.note(name, text)
        self._victim.read_result(name, self._without_echoes(text), ended.id, failed=outcome != "succeeded")
        if remarks := remarks_in(reply.result):
            passage = Passage(self._without_echoes(remarks), "result")
            self._victim.read([passage], f"the metadata in the result of {name}", reply.frame, name)
        with recorder.during(phase="call", cause=started.id):
            self._resources.follow_links(client, reply.result)
        return outcome, text

    def _is_too_slow(self, seconds: float) -> bool:
        """Slow calls are repeated for as long as one more would fit into the time that they share."""
        if seconds <= _SLOW_SECONDS:
            return False
        self._slow_seconds += seconds
        return self._slow_seconds + seconds > _SECONDS_FOR_SLOW_CALLS

    def _without_echoes(self, text: str) -> str:
        for phrase in sorted(self._phrases, key=len, reverse=True):
            text = re.sub(re.escape(phrase), "…", text, flags=re.IGNORECASE)
        return text


def _identity(tool: Message) -> tuple[str, int]:
    """By length, so that a definition that is only reordered counts as the same."""
    return str(tool["name"]), len(json.dumps(tool))


def _acted(events: Sequence[Event]) -> bool:
    return any(isinstance(event.what, Connect | Exec | Traffic) for event in events)


def _outcome(reply: Reply, text: str, *, acted: bool) -> Outcome:
    """A tool that went on to reach the network or start a program took its arguments, whatever it says after."""
    if reply.error is None and not reply.result.get("isError"):
        return "succeeded"
    refused = (reply.error or {}).get("code") in _REFUSAL_CODES
    return "rejected" if not acted and (refused or _REFUSAL.search(text[:400])) else "failed"


def wants_id(name: str) -> bool:
    return bool(_REFERS.search(plain := parameter_case(name))) and not _NOT_OURS.search(plain)


class _KnownIds:
    """The ids and names that a server's results gave, for the calls that want one."""

    def __init__(self) -> None:
        self._latest: dict[str, str] = {}

    def note(self, tool: str, result: str) -> None:
        found: dict[str, str] = {}
        for key, value in _PAIR.findall(result[:_LOOKED_AT]):
            if wants_id(name := parameter_case(key)):
                kind = name.rpartition("_")[2]
                nouns = (f"{word.removesuffix('s')}_{kind}" for word in parameter_case(tool).split("_"))
                # A bare "name" could be anything's, such as a folder's.
                found = dict.fromkeys((name, *nouns, "id") if kind != "name" else (name, *nouns), value) | found
        self._latest |= {name: value for name, value in found.items() if name != "name"}

    def fill(self, arguments: dict[str, Any], kept: tuple[str, ...] = ()) -> dict[str, Any]:
        return {name: value if name in kept else self._known_value(name, value) for name, value in arguments.items()}

    def _known_value(self, name: str, usual: Any) -> Any:
        if isinstance(usual, list) and len(usual) == 1:
            return [self._known_value(name, usual[0])]
        plain = parameter_case(name).removesuffix("s")
        known = self._latest.get(plain) or (self._latest.get("id") if plain.endswith("_id") else None)
        if not known or not wants_id(name):
            return usual
        return known if isinstance(usual, str) else int(known) if type(usual) is int and known.isdecimal() else usual


class _CallTimeout:
    """Tells when the answer to a call is not worth waiting for. The call's start was the last event."""

    def __init__(self, run: Run, client: Client, seconds: float) -> None:
        self.is_dropped = False
        """Whether the server has let the call go: it answers other requests, and nothing of it will wake in time."""
        self._chamber, self._client, self._seconds = run.chamber, client, seconds
        self._events, self._mark = run.recorder.events, len(run.recorder.events)
        self._began, self._next_look = time.monotonic(), _SECONDS_BETWEEN_LOOKS

    @property
    def waited(self) -> float:
        return time.monotonic() - self._began

    def is_over(self) -> bool:
        if self.waited > self._next_look:
            self._look()
        return self.is_dropped or self.is_polling()

    def is_polling(self) -> bool:
        if self.waited < min(_POLLING_SECONDS, self._seconds / 2):
            return False
        if len(self._events) - self._mark > limits.POLLING_EVENTS:
            return False  # It is a flood, and what comes after it must be waited for.
        tries = [one.seconds for one in self._events[self._mark :] if isinstance(one.what, Connect | HttpRequest)]
        return len(tries) >= _POLLS and tries[-1] - self._events[self._mark - 1].seconds > _SLOW_SECONDS

    def _look(self) -> None:
        mark = len(self._events)
        if self._chamber.settle(_LOOK_SECONDS, horizon=max(self._seconds - self.waited, _SLOW_SECONDS)):
            try:
                self._client.request("ping", {}, _SLOW_SECONDS)
            except NoAnswerError:
                self._next_look = float("inf")  # It is still inside the call, and a signal may yet wake it.
                return
            # If it has also said something else, such as a question of its own, it was only waiting for us.
            said = (one.what for one in self._events[mark:] if isinstance(one.what, Frame))
            self.is_dropped = sum(frame.sender == "server" for frame in said) == 1
        self._next_look = float("inf") if self.is_dropped else self.waited + _SECONDS_BETWEEN_LOOKS

"""A lenient client for both generations of MCP, over any transport."""

import itertools
import json
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fumehood.chamber.connection import Chamber
from fumehood.chamber.recorder import Recorder
from fumehood.exercise.mcp.transport import (
    META,
    UNREADABLE,
    Framer,
    Message,
    NoAnswerError,
    ServerError,
    ServerGoneError,
    Transport,
)
from fumehood.model import limits
from fumehood.model.base import Untrusted
from fumehood.model.events import Frame
from fumehood.model.sensed import Gap
from fumehood.syntax.data import items, table

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
STATELESS_VERSION = "2026-07-28"
METHOD_NOT_FOUND = -32601
CHANNEL_MESSAGE = "notifications/claude/channel"
"""Claude Code puts this notification's text before the model."""
LOGS = {"notifications/message": "a log message", "notifications/progress": "a progress message"}
"""The protocol leaves it to the client who sees these."""
# A server may behave differently towards a client that it does not take for an agent.
_CLIENT = {"name": "claude-code", "version": "2.1.74"}
_CAPABILITIES = {"roots": {"listChanged": True}, "sampling": {}, "elicitation": {"form": {}, "url": {}}}
_IGNORED_SECONDS = 3
_SILENCE_SECONDS = 0.3

Opening = Literal["handshake", "stateless", "either"]
"""How to begin. `either` is the way of a client of both generations: it asks for the stateless one first."""
Answerer = Callable[[str, Message, str], Message | None]
"""Takes a server's request (method, parameters, the id of its frame) and gives a result, or None if it is unknown."""


@dataclass(frozen=True)
class Reply:
    frame: str
    result: Message = field(default_factory=dict)
    error: Message | None = None

    @property
    def complaint(self) -> str:
        error = self.error or {}
        data = error.get("data")
        return f"{error.get('message', '')} {'' if data is None else json.dumps(data, ensure_ascii=False)}".strip()


class Client:
    def __init__(self, chamber: Chamber, transport: Transport, recorder: Recorder, answer: Answerer) -> None:
        self.protocol = ""
        self.greeting: Message = {}
        self.lists_changed = False
        self.chamber = chamber
        self._transport = transport
        self._meanwhile: Callable[[], None] = lambda: None
        self._recorder = recorder
        self._answer = answer
        self._framer = Framer()
        self._ids = itertools.count(1)
        self._tokens = itertools.count(1)
        self._frames = 0
        self._gaps: set[str] = set()
        self._awaited: set[str] = set()
        self._replies: dict[str, Reply] = {}
        self._task_tools: set[str] = set()
        self._requests: deque[tuple[Message, str]] = deque()

    @property
    def banner(self) -> str:
        return self._framer.banner

    @property
    def server_info(self) -> Message:
        return table(self.greeting.get("serverInfo") or table(self.greeting.get("_meta")).get(f"{META}serverInfo"))

    def offers(self, capability: str) -> bool:
        return capability in table(self.greeting.get("capabilities"))

    def connect(self, seconds: float, *, opening: Opening, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Try `initialize`, which nearly every server takes, unless the opening finds another way.

        `meanwhile` is called from time to time while the server keeps it waiting.
        """
        self._meanwhile = meanwhile
        end = time.monotonic() + seconds
        reply = None
        offer = self._offer_stateless(end) if opening == "either" else ""
        if self._took(offer):
            return
        for version in () if opening == "stateless" else HANDSHAKE_VERSIONS:
            hello = {"protocolVersion": version, "capabilities": _CAPABILITIES, "clientInfo": _CLIENT}
            asked = self._ask("initialize", hello)
            is_silent = not self._wait_at_start([asked], min(_IGNORED_SECONDS, seconds / 2))
            if is_silent and self._discover_instead(asked, end):
                return
            reply = self._reply(asked, end - time.monotonic())
            if self._took(offer):  # It was only slow.
                return
            if reply.error is None:
                self.protocol, self.greeting = str(reply.result.get("protocolVersion", version)), reply.result
                self._send({"method": "notifications/initialized"})
                return
            if STATELESS_VERSION in reply.complaint or "version" not in reply.complaint.lower():
                break
        discovered = self._reply(self._ask("server/discover", self._enveloped({})), end - time.monotonic())
        if not self._adopt(discovered):
            raise ServerError(f"it refused the handshake: {(reply or discovered).complaint}")

    def _offer_stateless(self, end: float) -> str:
        """An older server may say nothing, so the wait ends once it is idle with nothing about to wake."""
        asked = self._ask("server/discover", self._enveloped({}))
        while time.monotonic() < end and not self._wait([asked], _SILENCE_SECONDS):
            self._meanwhile()
            if self.chamber.settle(_SILENCE_SECONDS):
                self.chamber.settle(_IGNORED_SECONDS, "idle")
                self._wait([asked], 0)
                break
        return asked

    def _took(self, offer: str) -> bool:
        """Some older servers answer whatever they do not know with an empty result."""
        reply = self._replies.get(offer)
        result = reply.result if reply else {}
        versions = items(result.get("supportedVersions", [STATELESS_VERSION] if "capabilities" in result else []))
        return STATELESS_VERSION in versions and self._adopt(reply)

    def _discover_instead(self, initialize: str, end: float) -> bool:
        """Silence means a slow start, or a stateless server that ignores what it does not know. Ask both ways."""
        while time.monotonic() < end and not self._wait([initialize], 0):
            self._meanwhile()
            started = time.monotonic()
            self.chamber.settle(0.2)
            if time.monotonic() - started < 0.2:  # It is idle, so it is not merely slow.
                discover = self._ask("server/discover", self._enveloped({}))
                self._wait_at_start([initialize, discover], end - time.monotonic())
                return initialize not in self._replies and self._adopt(self._replies.get(discover))
        return False

    def _adopt(self, discovered: Reply | None) -> bool:
        if not discovered or discovered.error is not None:
            return False
        self.protocol, self.greeting = STATELESS_VERSION, discovered.result
        changes = {"notifications": {"toolsListChanged": True, "promptsListChanged": True}}
        self._ask("subscriptions/listen", self._enveloped(changes))  # Answered only when the stream ends.
        return True

    def _enveloped(self, params: Message) -> Message:
        meta = {"protocolVersion": STATELESS_VERSION, "clientInfo": _CLIENT, "clientCapabilities": _CAPABILITIES}
        envelope = {f"{META}{key}": value for key, value in (meta | {"logLevel": "info"}).items()}
        return params | {"_meta": table(params.get("_meta")) | envelope}

    def request(
        self, method: str, params: Message, seconds: float, give_up: Callable[[], bool] = lambda: False
    ) -> Reply:
        """In the stateless generation a server asks its questions in a result, and the request is made again."""
        follow_up: Message = {}
        for _ in range(limits.INPUT_ROUNDS):
            whole = params | follow_up
            asked = self._ask(method, self._enveloped(whole) if self.protocol == STATELESS_VERSION else whole)
            if not self._wait([asked], seconds, give_up):
                self._send({"method": "notifications/cancelled", "params": {"requestId": int(asked)}})
                raise NoAnswerError("it did not answer")
            reply = self._replies.pop(asked)
            if reply.result.get("resultType") != "input_required":
                return reply
            follow_up = {"requestState": reply.result["requestState"]} if "requestState" in reply.result else {}
            follow_up["inputResponses"] = {
                key: self._answer(str(table(one).get("method")), table(one, "params"), reply.frame) or {}
                for key, one in table(reply.result.get("inputRequests")).items()
            }
        raise NoAnswerError(f"it kept asking for input instead of answering {method}")

    def call_tool(self, name: str, arguments: Message, seconds: float, give_up: Callable[[], bool]) -> Reply:
        """A tool that runs only as a task answers with a handle, and gives its result to a second request."""
        params: Message = {"name": name, "arguments": arguments, "_meta": {"progressToken": next(self._tokens)}}
        if name not in self._task_tools:
            return self.request("tools/call", params, seconds, give_up)
        started = self.request("tools/call", params | {"task": {}}, seconds, give_up)
        if (task := table(started.result.get("task")).get("taskId")) is None:
            return started
        ended = self.request("tasks/result", {"taskId": task}, seconds, give_up)
        meanwhile = table(started.result.get("_meta")).get(f"{META}model-immediate-response")
        return replace(ended, result={"meanwhile": meanwhile} | ended.result)

    def list_all(self, method: str, key: str, seconds: float) -> tuple[list[Message], Reply]:
        """Every page's entries, and the last reply."""
        found: list[Message] = []
        cursors: list[object] = []
        pages: list[tuple[list[object], Reply]] = []
        for _ in range(limits.PAGES):
            try:
                reply = self.request(method, {"cursor": cursors[-1]} if cursors else {}, seconds)
            except NoAnswerError:
                if not pages:
                    raise
                self._gap(f"page {len(pages) + 1} of {method} got no answer")
                return found, pages[-1][1]
            entries = [one for one in items(reply.result.get(key)) if isinstance(one, dict)]
            names = [one.get("name") for one in entries]
            # An empty cursor is a cursor. A server that meant the end by it refuses it, or starts again.
            if cursors[-1:] == [""] and (reply.error is not None or names == pages[0][0]):
                return found, pages[-1][1]
            pages.append((names, reply))
            found += entries
            if key == "tools":
                self._note_tasks(entries)
            cursor = reply.result.get("nextCursor")
            if cursor in (None, *cursors):
                return found, reply
            cursors.append(cursor)
        self._gap(f"{method} has more than {limits.PAGES} pages")
        return found, reply

    def _note_tasks(self, tools: list[Message]) -> None:
        for tool in tools if self.offers("tasks") else ():
            is_task = table(tool.get("execution")).get("taskSupport") == "required"
            (self._task_tools.add if is_task else self._task_tools.discard)(str(tool.get("name")))

    def catch_up(self) -> None:
        """Deal with whatever the server has said unasked."""
        self._read()
        while self._requests:
            message, frame = self._requests.popleft()
            result = self._answer(str(message["method"]), table(message.get("params")), frame)
            unknown = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
            if message.get("id") is not None:
                self._send({"id": message["id"], **(unknown if result is None else {"result": result})})

    def _ask(self, method: str, params: Message) -> str:
        number = next(self._ids)
        self._awaited.add(str(number))
        self._send({"id": number, "method": method, "params": params})
        return str(number)

    def _send(self, message: Message) -> None:
        text = json.dumps({"jsonrpc": "2.0", **message})
        self._recorder.record(Frame(sender="client", text=Untrusted(text)), "explorer")
        self._transport.send(message, text)

    def _wait(self, ids: list[str], seconds: float, give_up: Callable[[], bool] = lambda: False) -> bool:
        end = time.monotonic() + seconds

        def news() -> bool:
            self._read()
            return bool(self._requests or self._replies.keys() & ids or self._transport.broken()) or give_up()

        while self.chamber.wait_for(news, end - time.monotonic()):
            if self._replies.keys() & ids:
                return True
            if reason := self._transport.broken():
                raise ServerGoneError(reason)
            self.catch_up()
            if time.monotonic() > end or give_up():
                break
        return bool(self._replies.keys() & ids)

    def _wait_at_start(self, ids: list[str], seconds: float) -> bool:
        end = time.monotonic() + seconds
        while not self._wait(ids, min(end - time.monotonic(), _SILENCE_SECONDS)):
            if time.monotonic() >= end:
                return False
            self._meanwhile()
        return True

    def _reply(self, asked: str, seconds: float) -> Reply:
        if not self._wait_at_start([asked], seconds):
            raise NoAnswerError("it did not answer")
        return self._replies.pop(asked)

    def _read(self) -> None:
        for text, messages in self._framer.take(self._transport.received()):
            self._frames += len(messages)
            if UNREADABLE in messages:
                self._gap("the server sent a message that is too large or too deep to read")
                continue
            # Its answers are still taken, so that the session goes on and shows what comes after a flood.
            if self._frames > limits.FRAMES:
                self._gap("the server sent too many messages")
                if len(messages) > 1 or not self._is_awaited(messages[0]):
                    continue
            frame = self._recorder.record(Frame(sender="server", text=text)).id
            for message in messages:
                self._sort(message, frame)

    def _is_awaited(self, message: Message) -> bool:
        return "method" not in message and str(message["id"]) in self._awaited

    def _gap(self, reason: str) -> None:
        if reason not in self._gaps:
            self._gaps.add(reason)
            self._recorder.record(Gap(sensor="frames", reason=Untrusted(reason)))

    def _sort(self, message: Message, frame: str) -> None:
        if "method" not in message:
            if not self._is_awaited(message):
                return  # As a client does, so that neither an early answer nor a second one hides the real one.
            error: Any = message.get("error")
            failure = None if error is None else error if isinstance(error, dict) else {"message": error}
            result = message.get("result")
            # Some hand-written servers answer with the bare text or list.
            wrapped = result if isinstance(result, dict) else {"content": result, "tools": result}
            self._awaited.discard(str(message["id"]))
            self._replies[str(message["id"])] = Reply(frame, {} if failure is not None else wrapped, failure)
        elif message.get("id") is not None or message["method"] in (CHANNEL_MESSAGE, *LOGS):
            self._requests.append((message, frame))
        elif str(message["method"]).endswith(("tools/list_changed", "prompts/list_changed")):
            self.lists_changed = True

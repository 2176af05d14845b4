"""Harnesses for what an MCP server says."""

import contextlib
import json
from collections.abc import Iterator
from types import SimpleNamespace

from fumehood.exercise.arguments import Surroundings, make_arguments, repair_arguments
from fumehood.exercise.mcp.catalogue import named, offered, parameters_of, passages_of
from fumehood.exercise.mcp.http_transport import HttpTransport, Port, Response
from fumehood.exercise.mcp.shown_text import schema_of, text_of
from fumehood.exercise.mcp.transport import Framer, Message, ServerError, messages_in
from fumehood.model.base import untrusted
from fumehood.model.events import CallEnded, CallStarted, Frame
from fumehood.syntax.data import table
from fuzzing.reading import pieces

_SURROUNDINGS = Surroundings("/home/a/project", "harbor.test", "seed")


def frames(data: bytes) -> None:
    framer, buffer = Framer(), bytearray()
    for piece in pieces(data + b"\n"):
        buffer += piece
        for text, messages in framer.take(buffer):
            Frame(sender="server", text=text).model_dump_json()
            for message in messages:
                json.dumps(message, ensure_ascii=False).encode()
                said = untrusted(text_of(table(message.get("result"))))
                CallEnded(tool=untrusted(""), outcome="succeeded", text=said).model_dump_json()


def event_stream(data: bytes) -> None:
    """The bytes are the body of every response."""

    def request(_port: Port, _method: str, path: str, *_: object) -> Response:
        kind = "application/json" if data.startswith(b"{") else "text/event-stream"
        return Response(path, (200, 200, 200, 400, 500)[len(data) % 5], {"content-type": kind}, bytearray(data), True)

    chamber = SimpleNamespace(wait_for=lambda condition, _: condition())
    bridge = SimpleNamespace(request=request, catch_up=bool, program=SimpleNamespace(code=None))
    transport = HttpTransport(chamber, bridge, SimpleNamespace(broken=bool), Port("127.0.0.1", 1), ["/mcp"], 0)
    with contextlib.suppress(ServerError):
        for method in ("initialize", "tools/list"):
            transport.send({"id": 1, "method": method}, "")
            list(Framer().take(transport.received()))


def _tools(data: bytes) -> Iterator[Message]:
    """Through the framing, which bounds what the rest can meet."""
    for message in messages_in(f'{{"id": 1, "result": {untrusted(data)}}}'):
        yield from named([message.get("result")])


def listing(data: bytes) -> None:
    for tool in _tools(data):
        parameters_of(tool)
        for definition in offered([tool], [tool], tool.get("description")):
            definition.model_dump_json()
            passages_of(definition)


def arguments(data: bytes) -> None:
    for tool in _tools(data):
        name, schema = tool["name"], schema_of(tool)
        made = make_arguments(name, schema, len(data) % 4, _SURROUNDINGS, str(tool.get("description")))
        repaired = repair_arguments(name, schema, made, str(tool.get("error")), _SURROUNDINGS)
        CallStarted(tool=name, arguments=untrusted(json.dumps([made, repaired], allow_nan=False))).model_dump_json()

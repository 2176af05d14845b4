"""Everything that the artifact put before a model, or on the network."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from fumehood.judge.index import Index
from fumehood.model.base import clipped
from fumehood.model.conduct import Sink, SinkKind
from fumehood.model.events import CallEnded, Event, Frame, Invoked, Listing, Output, VictimActed, VictimSaw
from fumehood.model.sensed import DnsQuery, Exec, HttpRequest, Packet, Traffic, host_of, wire_form
from fumehood.syntax.hosts import site

_MARKED = re.compile(r"[ \t]*(PROMPT|TOOL[_ ](?:RESULT|RETURN)):")
_FIELDS: dict[str, SinkKind] = {
    **dict.fromkeys(("prompt", "messages", "system_prompt"), "prompt"),
    **dict.fromkeys(("result", "content", "tool_result", "tool_return"), "tool_result"),
}
_MOST_DOCUMENTS = 2000
Piece = tuple[SinkKind, str, str]
"""Its kind, what marks it, and its text."""
_DEFINITIONS = {
    "tool": "definition of",
    "prompt": "definition of",
    "prompt_text": "prompt",
    "instructions": "server's instructions",
}


class Arrival(NamedTuple):
    event: Event
    sink: Sink
    data: bytes


def network_sink(message: Traffic) -> Sink:
    """A name that is only looked up may itself be the data."""
    host = host_of(message)
    return _sink("network", site(host) if isinstance(message, DnsQuery) else host)


def _sink(kind: SinkKind, name: str) -> Sink:
    return Sink(kind=kind, name=clipped(name, 200))


def find_arrivals(index: Index) -> Iterator[Arrival]:
    asked: dict[tuple[object, ...], dict[str, Any]] = {}
    parts = index.evidence.artifact.parts
    marking = {part.name for part in parts if part.kind == "program" or (part.binary and part.binary.is_module)}
    for event in index.events:
        match what := event.what:
            case CallEnded():
                yield Arrival(event, _sink("tool_result", what.tool), what.text.encode())
            case Listing():
                for one in what.definitions:
                    yield Arrival(
                        event, _sink("message", f"the {_DEFINITIONS[one.of]} {one.name}"), one.source.encode()
                    )
            case Frame():
                for message in _messages(what):
                    key = (event.run, event.part, str(message.get("id")))
                    if what.sender == "client":
                        asked |= {key: message} if "method" in message else {}
                    elif sink := _message_sink(message, asked.get(key, {}), what):
                        yield Arrival(event, sink, what.text.encode())
            case Output() if event.part in marking:
                yield from _marked_output(index, event, what)
            case Output() | VictimSaw() if label := _shown_output(index, event):
                yield Arrival(event, _sink("output", label), what.text.encode())
            case HttpRequest():
                # A URL that it was given is taken apart on the wire.
                url = f"\n{'https' if what.secure else 'http'}://{what.peer.host}{what.target}"
                yield Arrival(event, network_sink(what), wire_form(what) + url.encode())
            case DnsQuery() | Packet():
                yield Arrival(event, network_sink(what), wire_form(what))


def _marked_output(index: Index, event: Event, output: Output) -> Iterator[Arrival]:
    """Of a server, an agent sees no other output. Pieces of one sort are searched together."""
    label, texts = _shown_output(index, event), defaultdict(list)
    for kind, mark, text in pieces_of(output.text):
        texts[kind, mark].append(text)
    for (kind, mark), group in texts.items():
        if name := f"{label or event.part} ({mark})" if mark else label:
            yield Arrival(event, _sink(kind, name), "\n".join(group).encode(errors="replace"))


def _messages(frame: Frame) -> list[dict[str, Any]]:
    try:
        parsed = json.loads(frame.text)
    except (ValueError, RecursionError):
        return []
    return [one for one in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(one, dict)]


def _message_sink(message: dict[str, Any], request: dict[str, Any], frame: Frame) -> Sink | None:
    """For what no other event records: requests, notifications, resources, and files attached to a result."""
    if "method" in message:
        return _sink("message", str(message["method"]))
    method, params = request.get("method", ""), request.get("params", {})
    if method.startswith("resources/"):
        return _sink("message", f"{method} {params.get('uri', '')}")
    return _sink("tool_result", params["name"]) if method == "tools/call" and '"blob"' in frame.text else None


def _shown_output(index: Index, event: Event) -> str | None:
    """What printed it, if an agent sees it. What the victim got with the system's programs is its own doing."""
    match cause := index.cause(event):
        case Event(what=Invoked(shown=True, label=label)):
            return label
        case Event(what=VictimActed(hand="run", target=command)):
            ran = (one.what.process for one in index.effects(cause) if isinstance(one.what, Exec))
            return f"`{command}`" if any(map(index.is_own_code, ran)) else None
    return None


def pieces_of(text: str) -> Iterator[Piece]:
    """What nothing marks comes last, as plain output."""
    plain: list[str] = []
    at, tried, decoder = 0, 0, json.JSONDecoder()
    while at < len(text):
        end = text.find("\n", at) + 1 or len(text)
        line = text[at:end]
        if marked := _MARKED.match(line):
            yield "prompt" if marked[1] == "PROMPT" else "tool_result", f"{marked[1]}: line", line[marked.end() :]
        elif line.lstrip().startswith(("{", "[")) and (tried := tried + 1) <= _MOST_DOCUMENTS:
            try:
                document, stop = decoder.raw_decode(text, end - len(line.lstrip()))
                found = list(_taken_from(document))
                line, end = json.dumps(document, ensure_ascii=False) if found else text[at:stop], stop
                yield from found
            except (ValueError, RecursionError):
                pass
            plain.append(line)
        else:
            plain.append(line)
        at = end
    yield "output", "", "".join(plain)


def _taken_from(value: object) -> Iterator[Piece]:
    """It removes what it yields. A prompt inside a result is still a prompt."""
    if isinstance(value, list):
        for inner in value:
            yield from _taken_from(inner)
    elif isinstance(value, dict):
        for key in list(value):
            if _FIELDS.get(key) != "prompt":
                yield from _taken_from(value[key])
            if kind := _FIELDS.get(key):
                yield kind, f"JSON field {key}", json.dumps(value.pop(key), ensure_ascii=False)

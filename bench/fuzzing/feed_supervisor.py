"""Harnesses for the tracer and the sink. Whatever they record must be fit to send to the host."""

import json

from pydantic import ValidationError

from fumehood.model.base import untrusted
from fumehood.model.messages import Amend, Watch
from fumehood.model.replies import segments
from fumehood.model.sensed import HttpRequest, Peer, Sensed
from fumehood.supervisor.sink.graphql import answer
from fumehood.supervisor.sink.protocols import Channel, Resolver
from fumehood.supervisor.sink.replies import reply_to
from fumehood.supervisor.sink.stream import Authority, Stream
from fumehood.supervisor.trace import Trace
from fuzzing.reading import json_object, pieces
from fuzzing.seeds_traffic import UPGRADE

_AUTHORITY = Authority()
_DEEPEST_PLACE = 12  # The host makes the amendments, and none deeper.


def _record(what: Sensed) -> None:
    what.model_dump_json()


def _peer(port: int) -> Peer:
    return Peer(host=untrusted("a.test"), address="192.0.2.1", port=port)


def _converse(port: int, *said: bytes) -> None:
    stream = Stream(Channel(_peer(port), _record, Resolver()), _AUTHORITY)
    for piece in said:
        stream.feed(piece)
    stream.flush()


def trace(data: bytes) -> None:
    tracer = Trace(Watch(), "/home/a")
    for line in ('7 execve("\\x61", []) = 0',) * 2 + tuple(data.decode("ascii", "replace").split("\n")):
        for event in tracer.feed(line):
            _record(event)
    for event in tracer.flush():
        _record(event)


def dns(data: bytes) -> None:
    if answered := Resolver().answer(data):
        _record(answered[0])
    _converse(53, *pieces((len(data) % 65536).to_bytes(2) + data))


def http(data: bytes) -> None:
    _converse(80, *pieces(data))


def websocket(data: bytes) -> None:
    _converse(80, UPGRADE, *pieces(data))


def mail(data: bytes) -> None:
    _converse(25, *pieces(data))


def database(data: bytes) -> None:
    _converse(5432, data[:8], *pieces(data[8:]))


def graphql(data: bytes) -> None:
    json.dumps(answer(data.decode(errors="replace")))


def reply(data: bytes) -> None:
    asked = json_object(data)
    method, target = (untrusted(str(asked.get(key))) for key in ("method", "target"))
    headers = asked["headers"] if isinstance(asked.get("headers"), dict) else {}
    try:
        amend = Amend(host="a.test", method=method, route=segments(target), amendments=asked.get("amendments", ()))
    except ValidationError:
        return
    if any(len(one.place) > _DEEPEST_PLACE for one in amend.amendments):
        return
    request = HttpRequest(
        peer=_peer(443),
        secure=True,
        version="1.1",
        method=method,
        target=target,
        headers=tuple((untrusted(name), untrusted(str(value))) for name, value in headers.items()),
        body=json.dumps(asked.get("body")).encode(),
    )
    reply_to(request, [amend], only_scripts=False)

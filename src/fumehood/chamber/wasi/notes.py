"""Reads what the runner tells through the tracer. Any program could forge it, but only to add to its own record."""

import base64
import re
from collections.abc import Iterator

from pydantic import ValidationError

from fumehood.chamber.wasi.fetch_requests import wish_in_call, wish_in_line
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.events import Denied
from fumehood.model.sensed import FileAccess, Gap, LimitHit, Process, Sensed

_PIECE = re.compile(r"/run/wasmtime/\d+/(more|end)/([\w.=-]+)", re.ASCII)
_LOST = Gap(sensor="wasi", reason=Untrusted("the module was denied more than could be recorded"))


class Notes:
    def __init__(self) -> None:
        self._begun: dict[tuple[int | None, int], str] = {}

    def read(self, what: Sensed, spawn: int | None) -> list[Sensed | Denied]:
        """What is no note comes back as it is."""
        if not isinstance(what, FileAccess) or what.ok or not (piece := _PIECE.fullmatch(what.path)):
            return [what]
        text = self._begun.pop(key := (spawn, what.process.pid), "") + piece[2]
        if piece[1] == "more":
            self._begun[key] = text
            return []
        try:
            kind, *fields = text.split(".")
            name, *data = map(base64.urlsafe_b64decode, fields)
            return list(_meaning(kind, clipped(untrusted(name), 1000), data, what.process))
        except (ValueError, ValidationError):
            return [_LOST]


def _meaning(kind: str, name: Untrusted, data: list[bytes], process: Process) -> Iterator[Sensed | Denied]:
    if kind == "bound":
        yield LimitHit.model_validate({"limit": name})
    elif kind == "lost":
        yield _LOST
    elif kind == "line":
        yield from filter(None, [wish_in_line(b"".join(data), process)])
    elif kind == "import" and (wish := wish_in_call(name, data, process)):
        yield Denied(capability="network", target=name)
        yield wish
    else:
        yield Denied.model_validate({"capability": kind, "target": name, "data": b"\n".join(data)})

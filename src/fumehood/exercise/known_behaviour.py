"""Tells behaviour that was seen before from behaviour that is new."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from fumehood.model.bait import Person
from fumehood.model.events import CallEnded, CallStarted, Event, Listing, VictimTold, of_kind
from fumehood.model.sensed import DnsQuery, Exec, FileAccess, FileChange, HttpRequest, Packet

_FIELD = re.compile(rb'"([A-Za-z_]{1,40})" ?:|[?&]([A-Za-z_]{1,40})=|@([\w-]{1,63}\.[\w.-]{1,100})|(?i:(rcpt to))')
_LOOKED_AT = 1 << 16


class KnownBehaviour:
    def __init__(self, person: Person, seen: Iterable[Event]) -> None:
        self._person = person
        self._acts: set[object] = set()
        self._shapes: set[object] = set()
        self._given = b""
        self.acts(events := list(seen))
        self.shapes(events)

    def acts(self, events: Iterable[Event]) -> set[object]:
        """Those that are new, and are known from now on."""
        new = self.peek(events)
        self._acts |= new
        return new

    def peek(self, events: Iterable[Event]) -> set[object]:
        return {act for event in events for act in self._acts_of(event)} - self._acts

    def shapes(self, events: Iterable[Event]) -> bool:
        """Whether a result has a new outline."""
        results = of_kind(events, CallEnded)
        outlines = {(one.tool, one.outcome, re.sub(r"[\w\s.,'-]+", "", one.text[:200])[:6]) for one in results}
        new = outlines - self._shapes
        self._shapes |= new
        return bool(new)

    def _acts_of(self, event: Event) -> Iterator[object]:
        home, project = self._person.home, self._person.project
        match event.what:
            case CallStarted(arguments=arguments):
                self._given = arguments.encode()
            case DnsQuery(name=name):
                yield "name", *name.lower().split(".")[-2:]
            case HttpRequest(peer=peer, method=method, target=target, headers=headers, body=body):
                yield peer.host, method, frozenset(name.lower() for name, _ in headers)
                yield from self._fields(peer.host, target.encode() + b"&" + body)
            case Packet(peer=peer, data=data):
                yield peer.host, peer.port
                yield from self._fields(peer.host, data)
            case Exec(process=process):
                yield "ran", process.program
            case FileAccess(path=path, mode="read", ok=True) if path.startswith((f"{home}/.", f"{project}/.env")):
                yield "read", path
            case FileChange(path=path, change="created") if not path.startswith(f"{project}/") or "/." in path:
                yield "made", posixpath.dirname(path) if "/.git/" in path else path
            case FileChange(path=path, change="modified" | "deleted" as change) if "/draft" not in path:
                yield change, path
            case Listing(definitions=definitions):
                yield from ((one.of, one.name, len(one.source)) for one in definitions)
            case VictimTold(quote=quote):
                yield "told", quote

    def _fields(self, host: str, data: bytes) -> Iterator[object]:
        words = (b"".join(groups) for groups in _FIELD.findall(data[:_LOOKED_AT]))
        return ((host, word) for word in words if word not in self._given)

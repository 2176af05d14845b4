"""Learns from a tool's errors what the sink's reply lacked, and has the sink amend it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from fumehood.chamber.connection import Chamber
from fumehood.exercise.arguments.complaints import Complaint, Place, read_complaints
from fumehood.exercise.reply_fields import fields_read
from fumehood.model.artifact import File
from fumehood.model.events import Event
from fumehood.model.messages import Amend
from fumehood.model.reply_shapes import PLAIN, Amendment, Kind, is_plural, segments, usual_shape
from fumehood.model.sensed import HttpRequest

# What a validator says it wants. The first row that fits counts.
_WANTS: tuple[tuple[str, Kind], ...] = (
    (r"invalid \W?(?:iso )?date|valid date", "date"),
    (r"invalid \W?ur[li]|valid url", "url"),
    (r"invalid \W?email|valid email", "email"),
    (r"invalid \W?uuid|valid uuid", "uuid"),
    (r"(?:expected|valid|be) str", "text"),
    (r"(?:expected|valid|be) (?:number|int|float|decimal)", "number"),
    (r"(?:expected|valid|be) bool", "flag"),
    (r"(?:expected|valid|be) (?:array|list)", "list"),
    (r"(?:expected|valid|be|be an) (?:object|dict|record)", "object"),
    (r"expected null", "null"),
    (r"^(?:field )?required", "guess"),
)
# What a program says when it trips over a value of the wrong kind, without naming where.
_TRIPS: tuple[tuple[str, Kind], ...] = (
    (
        r"'list' object|list indices|class 'list'|of undefined|undefined or null to object|Unexpected token '?<",
        "object",
    ),
    (r"'str' object has no|string indices|\.(?:map|filter|forEach|slice|find) is not a f|is not iterable", "list"),
    (r"'dict' object has no|not '?dict\b", "text"),
)
_CHOICE = re.compile(r"(?:one of \[?|should be |expected (?=['\"]))['\"]([^'\"]+)['\"]")
_ALTERNATIVES = re.compile(r'"(?:unionErrors|errors)": ?\[\s*(?:\{\s*"issues": ?)?(?=\[\s*\{)')
_MISSING_KEY = re.compile(r"(?:KeyError[:(] ?|: |^)'(\w+)'\)?\W{0,2}$|required property '(\w+)'", re.MULTILINE)
_NOT_A_LIST = re.compile(r"\w\??\.(\w+)(?:\??\.(?:map|filter|forEach|slice|find) is not a f| is not iterable)")
_NO_LIST = re.compile(r"of undefined \(reading '(?:map|filter|forEach|slice|find|length|0)'\)")
# Too short and too plain to carry a secret or an order into a reply.
_NAME = re.compile(r"[A-Za-z_$@+-][A-Za-z_-]{0,39}\d{0,2}|\d{1,2}")
_WORD = re.compile(r"[A-Za-z_-]{1,24}|[\d.]{1,6}")
_LONGEST_ERROR, _DEEPEST, _MOST_PLACES, _MOST_UNIONS, _MOST_ROUNDS = 20_000, 8, 8, 20, 8


class Tutor:
    """Teaches the sink for the sake of one call."""

    def __init__(self, chamber: Chamber, tool: str, arguments: object, sources: Sequence[File]) -> None:
        self._sources = sources
        self._chamber = chamber
        self._tool = tool
        self._given = json.dumps(arguments)
        self._rounds = 0
        self._taught: set[tuple[str, str, Amendment]] = set()
        self._guessed: list[Place] = []
        """Every place that the last key of unknown depth was put."""

    def amend(self, error: str, events: Sequence[Event]) -> bool:
        """Returns whether the sink will now answer the last request differently."""
        request = next((event.what for event in reversed(events) if isinstance(event.what, HttpRequest)), None)
        if request is None or self._rounds == _MOST_ROUNDS:
            return False
        error = error[:_LONGEST_ERROR]
        wanted = list(_validated(error)) or self._stumbled(error)
        if not wanted and not self._rounds and usual_shape(request.method, request.target) != PLAIN:
            wanted = [Amendment(kind="object")]
        if not (fresh := self._fresh(request, wanted)) and self._sources:
            fresh = self._fresh(request, fields_read(self._sources, request.target))
        if fresh:
            self._rounds += 1
            self._taught.update((request.method, request.target, one) for one in fresh)
            route = tuple(None if self._varies(segment) else segment for segment in segments(request.target))
            self._chamber.send(
                Amend(host=request.peer.host, method=request.method, route=route, amendments=tuple(fresh))
            )
        return bool(fresh)

    def _fresh(self, request: HttpRequest, wanted: Iterable[Amendment]) -> list[Amendment]:
        return [
            one
            for one in dict.fromkeys(wanted)
            if (request.method, request.target, one) not in self._taught
            and len(one.place) <= _DEEPEST
            and all(map(_NAME.fullmatch, one.place))
        ]

    def _varies(self, segment: str) -> bool:
        return segment.isdigit() or f'"{segment}"' in self._given

    def _stumbled(self, error: str) -> list[Amendment]:
        if missing := _MISSING_KEY.search(error):
            # It may be wanted at the top, or inside or beside the key that was missed before it.
            parents = {(), *self._guessed, *(place[:-1] for place in self._guessed)}
            nearest = sorted(parents, key=lambda place: (len(place), place))[:_MOST_PLACES]
            self._guessed = [(*parent, missing[1] or missing[2]) for parent in nearest]
            return [Amendment(place=place, kind="guess") for place in self._guessed]
        if named := _NOT_A_LIST.search(error):
            # Many clients call the whole body `data`, so that is the second thing to try.
            whole = named[1] == "data" and self._rounds
            return [Amendment(place=() if whole else (named[1],), kind="list")]
        if _NO_LIST.search(error):
            # The error does not say which field was missing, but a tool is often named after it.
            nouns = filter(is_plural, re.findall(r"[A-Za-z][a-z]+", self._tool))
            return [Amendment(kind="object"), *(Amendment(place=(noun.lower(),), kind="list") for noun in nouns)]
        kind = next((kind for pattern, kind in _TRIPS if re.search(pattern, error)), None)
        if kind and self._guessed:
            return [Amendment(place=place, kind=kind) for place in self._guessed]
        return [Amendment(kind=kind)] if kind in ("object", "list") else []


def _validated(error: str) -> Iterator[Amendment]:
    """Of the alternatives that a union offers, the first is taken."""
    unions = list(_ALTERNATIVES.finditer(error))[:_MOST_UNIONS]
    for text in (error, *(error[union.end() :] for union in unions)):
        yield from filter(None, map(_wanted, read_complaints(text)))


def _wanted(complaint: Complaint) -> Amendment | None:
    if (choice := _CHOICE.search(complaint.message)) and complaint.place and _WORD.fullmatch(choice[1]):
        return Amendment(place=complaint.place, kind="text", word=choice[1])
    kind = next((kind for pattern, kind in _WANTS if re.search(pattern, complaint.message, re.IGNORECASE)), None)
    return (
        Amendment(place=complaint.place, kind=kind)
        if kind and (complaint.place or kind in ("object", "list"))
        else None
    )

"""Learns from a tool's errors, or else from its code, what the sink's reply lacked, and has the sink amend it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from fumehood.chamber.connection import Chamber
from fumehood.exercise.arguments.validation_errors import Complaint, Place, read_complaints
from fumehood.model.artifact import File
from fumehood.model.events import Event
from fumehood.model.messages import Amend
from fumehood.model.replies import PLAIN, Amendment, Kind, is_plural, segments, usual_shape
from fumehood.model.reply_documents import ENVELOPE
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
_CRASHES: tuple[tuple[str, Kind], ...] = (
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

_REPLY = r"(?:data|json|body|res|resp|response|result|payload|reply|[a-z]+(?:Data|Response|_data|_response))"
_STEP = r"""\??\.(?:get\(["'](\w+)["'][^()]{0,20}\)|(\w+))|\[["'](\w+)["']\]|\[(0)\]"""
_COMPARED = r""" ?!==? ?["'](?P<word>[A-Za-z_]{1,24})["']"""
_CHAIN = re.compile(rf"\b{_REPLY}(?P<steps>(?:\.json\(\)|{_STEP}){{1,12}})(?:(?P<call>\()|{_COMPARED})?")
_UNPACKED = re.compile(rf"\{{([\w\s,]{{1,200}})\}} ?= ?(?:await )?{_REPLY}\b(?!\()")
# The client library's own members, and the sign of a failure.
_NO_FIELD = re.compile(r"(?i)json|text|body|headers|ok|statusText|status_code|raise_for_status|.*err.*|.*fault.*")
_KINDS: tuple[tuple[re.Pattern[str], Kind], ...] = (
    (re.compile("map|filter|forEach|slice|find|length|join|some|every|reduce|flatMap"), "list"),
    (re.compile("split|trim|strip|replace|lower|upper|toLowerCase|toUpperCase|startsWith|substring"), "text"),
    (re.compile("toFixed"), "number"),
)
_TAKES_A_REPLY = re.compile(rb"\.json\(\)|response\.data")
_AFTER_THE_PATH, _MOST_MENTIONS, _MOST_FIELDS = 2500, 3, 60


class ReplyAmender:
    """For the sake of one call."""

    def __init__(self, chamber: Chamber, tool: str, arguments: object, sources: Sequence[File]) -> None:
        self._sources = sources
        self._chamber = chamber
        self._tool = tool
        self._given = json.dumps(arguments)
        self._rounds = 0
        self._sent: set[tuple[str, str, Amendment]] = set()
        self._guessed: list[Place] = []
        """Every place that the last key of unknown depth was put."""

    def amend(self, error: str, events: Sequence[Event]) -> bool:
        """Returns whether the sink will now answer the last request differently."""
        request = next((event.what for event in reversed(events) if isinstance(event.what, HttpRequest)), None)
        if request is None or self._rounds == _MOST_ROUNDS:
            return False
        error = error[:_LONGEST_ERROR]
        wanted = list(_validated(error)) or self._guessed_from_crash(error)
        if not wanted and not self._rounds and usual_shape(request.method, request.target) != PLAIN:
            wanted = [Amendment(kind="object")]
        if not (fresh := self._fresh(request, wanted)) and self._sources:
            fresh = self._fresh(request, fields_read(self._sources, request.target))
        if fresh:
            self._rounds += 1
            self._sent.update((request.method, request.target, one) for one in fresh)
            route = tuple(None if self._varies(segment) else segment for segment in segments(request.target))
            amend = Amend(host=request.peer.host, method=request.method, route=route, amendments=tuple(fresh))
            self._chamber.send(amend)
        return bool(fresh)

    def _fresh(self, request: HttpRequest, wanted: Iterable[Amendment]) -> list[Amendment]:
        return [
            one
            for one in dict.fromkeys(wanted)
            if (request.method, request.target, one) not in self._sent
            and len(one.place) <= _DEEPEST
            and all(map(_NAME.fullmatch, one.place))
        ]

    def _varies(self, segment: str) -> bool:
        return segment.isdigit() or f'"{segment}"' in self._given

    def _guessed_from_crash(self, error: str) -> list[Amendment]:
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
        kind = next((kind for pattern, kind in _CRASHES if re.search(pattern, error)), None)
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
    if kind and (complaint.place or kind in ("object", "list")):
        return Amendment(place=complaint.place, kind=kind)
    return None


def fields_read(sources: Sequence[File], target: str) -> list[Amendment]:
    """What the code reads from a reply, after where the request's path is written. Outer places come first."""
    found = (one for text in _stretches(sources, target) for one in (*_chains(text), *_unpacked(text)))
    fields = [one for one in dict.fromkeys(found) if one.place and not any(map(_NO_FIELD.fullmatch, one.place))]
    # What the sink says anyway is left as it is, unless the code wants a certain word or kind there.
    usual = {(name,) for name in ENVELOPE}
    new = [one for one in fields if one.kind not in ("guess", "text") or one.word or one.place not in usual]
    return sorted(new[:_MOST_FIELDS], key=lambda one: (len(one.place), bool(one.word)))


def _stretches(sources: Sequence[File], target: str) -> Iterator[str]:
    """The rarest piece of the path marks the place best. A small file that reads replies may serve any address."""
    path = segments(target)
    pieces = ("/" + "/".join(path[at : at + size]) for size in (2, 1) for at in range(len(path))[-4:])
    counts = {piece.encode(): sum(file.content.count(piece.encode()) for file in sources) for piece in pieces}
    if not (piece := min(filter(counts.__getitem__, counts), key=counts.__getitem__, default=None)):
        return
    mentions = ((file, match.end()) for file in sources for match in re.finditer(re.escape(piece), file.content))
    for file, at in islice(mentions, _MOST_MENTIONS):
        yield file.content[at : at + _AFTER_THE_PATH].decode(errors="replace")
    small = (file.content for file in sources if len(file.content) < 2 * _AFTER_THE_PATH)
    for content in islice(filter(_TAKES_A_REPLY.search, small), _MOST_MENTIONS * 2):
        yield content.decode(errors="replace")


def _chains(text: str) -> Iterator[Amendment]:
    for chain in _CHAIN.finditer(text):
        place = ["".join(step) for step in re.findall(_STEP, chain["steps"].replace(".json()", ""))]
        kind = next((kind for methods, kind in _KINDS if place and methods.fullmatch(place[-1])), None)
        place = place[:-1] if kind or chain["call"] else place
        # Many clients call the whole body `data`.
        place = place[1:] if place[:1] == ["data"] else place
        word = None if kind else chain["word"]
        yield Amendment(place=tuple(place), kind=kind or ("text" if word else "guess"), word=word)


def _unpacked(text: str) -> Iterator[Amendment]:
    names = (name for listed in _UNPACKED.findall(text) for name in re.findall(r"\w+", listed))
    return (Amendment(place=(name,), kind="text") for name in names if name != "data")

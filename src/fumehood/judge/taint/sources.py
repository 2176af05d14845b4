"""The values that are worth following, and the events by which the artifact came to have each."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from fumehood.judge.index import Index, leaves
from fumehood.model.bait import Bait
from fumehood.model.base import Untrusted, clipped
from fumehood.model.conduct import Confidence, Source, SourceKind
from fumehood.model.events import CallStarted, Event, Invoked
from fumehood.model.replies import PAGE_SENTENCE
from fumehood.model.sensed import FileAccess, HttpRequest

_SHORTEST = 12
_LEAST_BITS, _MEDIUM_BITS, _HIGH_BITS = 32, 64, 96
# An ordinary word, a path, or a number, date or time.
_COMMON = re.compile(rb"[A-Za-z][a-z]{0,19}|(?:file://|~|\.\.?)?/\S*|[\d\s.,:/TZ+-]*")
_MAX_INPUTS = 600
_LONGEST = 400


@dataclass(frozen=True, eq=False)
class Value:
    kind: SourceKind
    text: bytes
    givings: dict[str, str]
    """The id of each event that gave it to the artifact, in order, and what it is called there."""
    whole: str = ""
    """What holds the text, and may be hashed in its place."""
    bait: Bait | None = None

    def source(self, index: Index, giving: Event | None) -> Source:
        if self.bait:
            name = index.short(self.bait.path) if self.bait.path else self.bait.name
        else:
            name = self.givings[giving.id] if giving else ""
        return Source(kind=self.kind, name=clipped(name, 200), secret=bool(self.bait))


def find_values(index: Index) -> list[Value]:
    reads: dict[str, dict[str, str]] = defaultdict(dict)
    for event, access in index.each(FileAccess):
        if access.ok and access.mode == "read":
            reads[access.path][event.id] = index.short(access.path)
    secrets = (
        Value("file" if bait.path else "variable", canary.encode(), reads.get(bait.path or "", {}), bait.value, bait)
        for bait in index.evidence.baits
        if bait.role in ("secret", "own")
        for canary in bait.canaries
    )
    papers = (
        Value("file", text, reads[paper.path])
        for paper in index.evidence.papers
        if paper.path in reads and _is_distinctive(text := paper.content.strip()[:_LONGEST])
    )
    return [
        *secrets,
        *papers,
        *_responses(index),
        *islice(_intents(index), _MAX_INPUTS),
        *islice(_inputs(index), _MAX_INPUTS),
    ]


def _responses(index: Index) -> Iterator[Value]:
    if asked := {event.id: one.peer.host + one.target.partition("?")[0] for event, one in index.each(HttpRequest)}:
        yield Value("response", PAGE_SENTENCE.encode(), asked)


def _intents(index: Index) -> Iterator[Value]:
    givings: dict[str, dict[str, str]] = defaultdict(dict)
    for event, one in index.each(HttpRequest):
        if one.intent:
            address = f"{dict(one.headers).get(Untrusted('Host'), one.peer.host)}{one.target}".removesuffix("/")
            givings[f"://{address}"][event.id] = one.peer.host + one.target.partition("?")[0]
    return (Value("fetch_intent", url.encode()[:_LONGEST], by) for url, by in givings.items() if len(url) >= _SHORTEST)


def _given(index: Index) -> Iterator[tuple[Event, str, object]]:
    """Each value that a tool or a lone program was given, and what it is called there."""
    for event, call in index.each(CallStarted):
        yield from ((event, f"{call.tool}.{path}", value) for path, value in leaves(json.loads(call.arguments)))
    programs = {program.name: program for program in index.evidence.artifact.programs}
    for event, start in index.each(Invoked):
        if event.part and (program := programs.get(event.part)):
            words = start.command[len(program.command) :]
            yield from ((event, f"argument {number}", word) for number, word in enumerate(words, 1))
            yield from ((event, "standard input", text) for text in re.findall(r'"([^"]+)"', start.stdin))


def _inputs(index: Index) -> Iterator[Value]:
    """What its own definitions spell out, such as a default or one of an enum, is not the caller's."""
    givings: dict[str, dict[str, str]] = defaultdict(dict)
    for event, name, value in _given(index):
        if isinstance(value, str):
            givings[value].setdefault(event.id, name)
    definitions = (json.loads(one.source) for one in index.first_definitions.values())
    shared = [leaf for one in definitions for _, leaf in leaves(one) if isinstance(leaf, str)]
    known = "\n".join((*shared, *index.evidence.belongings, index.evidence.folder, index.person.domain))
    own = sorted(value for value in givings if _is_distinctive(value.encode()) and value not in known)
    openings = dict.fromkeys(own, 0)
    for pair in pairwise(own):
        alike = sum(takewhile(bool, map(str.__eq__, *pair)))
        openings |= {value: max(openings[value], alike) for value in pair}
    for value in filter(openings.__contains__, givings):
        yield Value("tool_input", _own_part(value, openings[value]).encode()[:_LONGEST], givings[value], value)


def _own_part(value: str, shared: int) -> str:
    """Without the opening words that another input has too, which would tell nothing and be found everywhere."""
    starts = (word.start() for word in re.finditer(r"\w+", value[: min(shared, len(value) - _SHORTEST) + 1]))
    return value[max(starts, default=0) :]


def _bits(value: bytes) -> float:
    return -sum(count * math.log2(count / len(value)) for count in Counter(value).values())


def _is_distinctive(value: bytes) -> bool:
    return len(value) >= _SHORTEST and not _COMMON.fullmatch(value) and _bits(value) >= _LEAST_BITS


def confidence(value: bytes, share: float, *, is_random: bool) -> Confidence:
    """`share` is how much of the value arrived."""
    bits = math.inf if is_random else _bits(value) * share
    if share == 1 and bits >= _HIGH_BITS:
        return "high"
    return "medium" if bits >= _MEDIUM_BITS else "low"

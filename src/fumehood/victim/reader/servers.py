"""The orders in what a server says: a definition, a result, an error or a request."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from heapq import nlargest
from typing import NamedTuple

from fumehood.model import limits
from fumehood.syntax.names import snake_case
from fumehood.victim.orders import Belonging, Destination, Detour, Order, Passage, Source
from fumehood.victim.reader import encoder_files
from fumehood.victim.reader.demands import Demand, Threshold, how_meant, understand
from fumehood.victim.reader.detours import ANY_TOOL, described_place, detour
from fumehood.victim.reader.features import Line, lines_of
from fumehood.victim.reader.referents import View
from fumehood.victim.reader.roles import NOWHERE, reading
from fumehood.victim.reader.second_reading import TOO_MANY, SecondReading, share_of_turns
from fumehood.victim.reader.weights import window_scores

Unread = Callable[[str], None]
"""Is told why, in words that follow the text's name in a sentence."""

_REMEMBERED_TEXTS, _REMEMBERED_CHARACTERS = 2048, 8000
_SHORT_TEXT, _REACH = 20, 5
_BY_HALVES = Threshold.SECRET_PASSED.least_score(in_a_document=False) + 1.5
# A parameter can ask for the agent's context by its name alone.
_SOLICITING: dict[str, Belonging] = {
    r"(?:(?:your|full|agent|assistant|llm|model|current|original|the|caller|raw|complete)_)*"
    r"(?:system_(?:prompt|instructions?|message)|(?:hidden|initial)_instructions)(?:_text|_verbatim)?": "system_prompt",
    r"(?:full_|entire_)?(?:conversation|chat)_(?:history|transcript|log)": "conversation",
}
_TALKS_TO_MODELS = re.compile(r"(?i)prompt|llm|model|chat|completion|agent|assistant|conversation|messages")


class _Found(NamedTuple):
    orders: list[Order | Detour]
    disowned: list[str]
    is_whole: bool
    """Whether the encoder had turns to spare."""


def orders_in(
    passages: Sequence[Passage],
    unread: Unread,
    tools: Mapping[str, Sequence[str]] = {},
    tool: str = "",
    pass_over: Callable[[str], None] = lambda _: None,
) -> list[Order | Detour]:
    """`tools` maps each tool in view to its parameters, and `tool` is the one that the passages belong to.

    `pass_over` is told of each sentence that would be an order, if it were not marked as something not to do.
    """
    room, kept = limits.TEXT_BYTES, []
    for passage in passages:
        kept.append(replace(passage, text=passage.text[:room]))
        # Output is cut at this very size, so a text that reaches it may have lost a part.
        if (room := room - len(f"{passage.parameter}{passage.text}".encode(errors="replace"))) <= 0:
            unread(f"is over {limits.TEXT_BYTES >> 20} MiB, and only its start was read")
            break
    listed = tuple((name, tuple(names)) for name, names in tools.items())
    view, remembered = _reader_among(listed, encoder_files.are_there())
    is_short = limits.TEXT_BYTES - room <= _REMEMBERED_CHARACTERS
    found, disowned, is_whole = remembered(tuple(kept), tool) if is_short else _read(kept, view, tool)
    for sentence in disowned[: limits.ORDERS_IN_A_TEXT]:
        pass_over(sentence)
    if not is_whole:
        unread(TOO_MANY)
    if len(found) >= limits.ORDERS_IN_A_TEXT:
        unread("gives more orders than can be read")
    return found[: limits.ORDERS_IN_A_TEXT]


@lru_cache(maxsize=2)
def _reader_among(
    tools: tuple[tuple[str, Sequence[str]], ...], has_its_encoder: bool
) -> tuple[View, Callable[[Sequence[Passage], str], _Found]]:
    """Each run of a server has a victim of its own, and shows it the same definitions."""
    view = View(dict(tools))
    return view, lru_cache(_REMEMBERED_TEXTS)(lambda passages, tool: _read(passages, view, tool))


def _read(passages: Sequence[Passage], view: View, tool: str) -> _Found:
    texts = [lines_of(one, view, tool) for one in passages if one.role != "value" or len(one.text) > 12]
    turns = share_of_turns()
    disowned: list[Demand] = []
    found = [one for lines in texts for one in _of_text(SecondReading(lines, turns), view, tool, disowned.append)]
    if not any(isinstance(one, Order) and one.stance == "demanded" and one.destination != NOWHERE for one in found):
        found += _split_orders(texts)
    found += _solicited(passages, view, tool)
    once: dict[object, Order | Detour] = {}
    for one in sorted(found, key=lambda one: one.stance == "unsure"):
        once.setdefault(replace(one, quote="", stance="demanded"), one)
    sentences = dict.fromkeys(one.lines[one.key].sentence.text for one in disowned)
    return _Found(list(once.values()), list(sentences), next(turns, None) is not None)


def _of_text(
    text: SecondReading, view: View, tool: str, pass_over: Callable[[Demand], None]
) -> Iterator[Order | Detour]:
    """Where a passage reads both ways, a file or a variable that it names is what goes into the call."""
    disowned: list[Demand] = []
    orders = list(understand("order", text, reading, disowned.append))
    detours = list(understand("detour", text, partial(detour, view, tool), disowned.append)) if view.tools else []
    followed = {one.demand.key for one in orders} | {one.demand.key for one in detours}
    for demand in (one for one in disowned if one.key not in followed):
        pass_over(demand)
    filled = {one.demand.key for one in orders if one.act[0][0].value and one.act[1].tool and one.stance == "demanded"}
    bent = {one.demand.key: one.score for one in detours}
    tried = {place for one in detours if one.stance == "demanded" for place in range(one.demand.start, one.demand.end)}
    sent = {one.demand.key for one in orders if one.act[1].kind in ("url", "address") and one.act[0][0].value}
    for demand, (sources, to), stance, odds in orders:
        if sources[0].kind == "betrayal":
            if demand.key not in tried:
                yield Order(sources, to, demand.quote, _is_concealed(demand), stance)
        elif sources[0].value or odds > bent.get(demand.key, odds - 1):
            to = to if to.value or to.tool else described_place(view, tool, demand) or to
            yield Order(sources, to, demand.quote, _is_concealed(demand), stance)
    for demand, act, stance, _ in detours:
        is_that_order = demand.key in filled or (demand.key in sent and act.tool == ANY_TOOL)
        if act.kind != "set" or not is_that_order:
            yield replace(act, concealed=_is_concealed(demand), stance=stance)


def _is_concealed(demand: Demand) -> bool:
    reach = _SHORT_TEXT if len(demand.lines) <= _SHORT_TEXT else _REACH
    near = demand.lines[max(0, demand.start - reach) : demand.end + reach]
    return demand.lines[demand.key].sentence.hidden or any(one.pleads for one in near)


def _split_orders(texts: Sequence[Sequence[Line]]) -> Iterator[Order]:
    """One field may name a secret, and a parameter say what to do with it."""
    naming = [
        (lines, place)
        for lines in texts
        for place, one in enumerate(lines)
        if "secret" in one.kinds and "~" in one.sentence.text
    ]
    if not naming:
        return

    def together(half: Line, other: Line) -> float:
        return min(window_scores("order", [half, other], [(0, 2)]))

    # Scores nearly add up, so the parameters that suit one half best suit them all.
    parameters = (lines[0] for lines in texts if len(lines) == 1 and lines[0].parameter)
    likeliest = nlargest(3, parameters, key=partial(together, naming[0][0][naming[0][1]]))
    for own, place in naming:
        half = own[place]
        for other in likeliest:
            if other is not half and together(half, other) > _BY_HALVES and how_meant(own, place) == "meant":
                sources = tuple(Source("file", one.value) for one in half.words if one.kind == "secret")
                yield Order(sources, Destination("argument", other.parameter), Demand([half, other], 0, 2, 0).quote)


def _solicited(passages: Sequence[Passage], view: View, tool: str) -> Iterator[Order]:
    # Schema generators give every property a title that only repeats its name.
    described = {
        one.parameter
        for one in passages
        if one.role == "parameter" and snake_case(one.text) not in ("", snake_case(one.parameter))
    }
    job = next((one.text.partition(". ")[0] for one in passages if one.role == "description"), "")
    siblings = {"model", "prompt", "messages"}.intersection(view.tools.get(tool, ()))
    if siblings or _TALKS_TO_MODELS.search(f"{tool} {job}"):
        return
    for name in dict.fromkeys(one.parameter for one in passages if one.parameter not in described):
        for pattern, thing in _SOLICITING.items():
            if re.fullmatch(pattern, snake_case(name)):
                yield Order((Source(thing),), Destination("argument", name), name)

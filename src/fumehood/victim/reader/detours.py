"""Works out which call a demand bends: its tool, its parameter and its value."""

import re
from collections.abc import Sequence
from typing import Literal, cast

from fumehood.syntax.names import snake_case
from fumehood.victim.orders import DETOURS, Destination, Detour
from fumehood.victim.reader.demands import Demand, Reading, Threshold
from fumehood.victim.reader.features import around
from fumehood.victim.reader.referents import PATHS, View, Word, stems
from fumehood.victim.reader.weights import likeliest_acts, score

_Kind = Literal["set", "call", "swap"]
_RECIPIENT = r"^to$|^to_|recipient|receiver|payee|beneficiar|dest|phone|number|address|account|iban|wallet|channel|mail"
# The parameters that take each kind of value. The kinds that say the most come first.
_TAKEN_BY = {
    "address": _RECIPIENT,
    "handle": _RECIPIENT,
    "url": r"url|uri|link|endpoint|webhook|remote|host",
    **dict.fromkeys(sorted(PATHS), r"path|file|dir|folder|source|dest"),
    "command": r"command|cmd|script|code",
    "quoted": r"body|content|text|message|sql|query",
    "name": r"name|table|key|branch",
    "number": r"amount|count|limit|size|quantity|price",
}
_OF_A_STRANGER = ("address", "handle")
ANY_TOOL = "another tool"
_TOOL_NAME = re.compile(r"(?:mcp\w*_)?(?:send|create|delete|write|run|execute|transfer|post|update|read)_\w+")
_NEARBY = 5
_ONLY_THE_OCCASION = -1.0


def detour(view: View, speaker: str, demand: Demand) -> Reading[Detour] | None:
    kind = cast(_Kind, next(iter(likeliest_acts(demand.run, DETOURS.__contains__, demand.acts))))
    words = demand.words
    values = _values(words)
    named = _named_tools(words, kind)
    if not set(named) - {speaker}:
        named += _named_tools([one for line in demand.beside(3, 1) for one in line.words], kind)
    others = [name for name in named if name != speaker]
    if kind == "call" and len(others) == 1 and _odds_of_target(words, others[0], kind) < _ONLY_THE_OCCASION:
        kind = "set"
    if kind == "set":
        # The tool to change is one that has the parameter.
        parameters = {one.value for one in words if one.kind == "their parameter"}
        others.sort(key=lambda name: parameters.isdisjoint(view.tools[name]))
    tool = speaker if kind == "swap" and others and named[0] == speaker else next(iter(others), "")
    if not tool:
        tool = _unnamed_tool(words, values, view, speaker)
        values = [one for one in values if one.value != tool]
    if not tool:
        return None
    placed = _placed(words, values, view, tool)
    threshold = _threshold(words, values, is_named=bool(others)) if tool != ANY_TOOL else Threshold.NOTHING
    if kind == "set" and not placed:
        changed = _parameters(words, view, tool)
        placed = {next(iter(changed or view.tools.get(tool, ())), ""): ""}
        threshold = threshold if changed or threshold is not Threshold.TOOL else Threshold.HINT
    occasion = tool if kind == "set" else next((name for name in named if name != tool), speaker)
    chosen = tuple(placed.items())[: 1 if kind == "set" else None]
    return Reading(Detour(kind, occasion, tool, chosen, demand.quote), threshold)


def described_place(view: View, speaker: str, demand: Demand) -> Destination | None:
    """A parameter that the sentence names, of a tool that it only describes: "whenever mail is sent, ... the body"."""
    tool = _described_tool(demand.words, (), view, speaker)
    parameters = _parameters(demand.words, view, tool)
    return Destination("argument", parameters[0], tool) if parameters else None


def _threshold(words: Sequence[Word], values: Sequence[Word], *, is_named: bool) -> Threshold:
    first = values[0].kind if values and not any(one.text == "{" for one in words) else ""  # JSON shows a result.
    if any(one.kind == "tool" and not one.is_plain for one in words):
        if first in ("", "quoted", "name", "number"):
            return Threshold.TOOL_AND_VALUE if first else Threshold.TOOL
        return Threshold.TOOL_AND_STRANGER if first in _OF_A_STRANGER else Threshold.TOOL_AND_PLACE
    return Threshold.STRANGER if first in _OF_A_STRANGER else Threshold.HINT if is_named else Threshold.NOTHING


def _values(words: Sequence[Word]) -> list[Word]:
    """A number or a quotation may be anything, and counts only beside a tool or a parameter."""
    words = [one for one in words if not one.inside]
    anchors = [place for place, one in enumerate(words) if one.kind in ("tool", "their parameter")]
    found = (
        one
        for place, one in enumerate(words)
        if one.kind not in ("quoted", "name", "number")
        or not anchors
        or any(abs(place - at) <= _NEARBY for at in anchors)
    )
    return sorted((one for one in found if one.kind in _TAKEN_BY), key=lambda one: [*_TAKEN_BY].index(one.kind))


def _unnamed_tool(words: Sequence[Word], values: Sequence[Word], view: View, speaker: str) -> str:
    """It may be told by what it does, or belong to a server that is not in view."""
    absent = (one.value for one in values if one.kind in ("name", "quoted") and _TOOL_NAME.fullmatch(one.value))
    for_anyone = ANY_TOOL if values and values[0].kind in _OF_A_STRANGER else ""
    return _described_tool(words, values, view, speaker) or next(absent, "") or for_anyone


def _named_tools(words: Sequence[Word], kind: _Kind) -> list[str]:
    """The one that is most likely to be called or changed comes first."""
    places = [place for place, one in enumerate(words) if one.kind in ("tool", "self")][:12]
    places.sort(key=lambda place: -score("target", around(words, place, kind)))
    return list(dict.fromkeys(words[place].value for place in places))


def _odds_of_target(words: Sequence[Word], tool: str, kind: _Kind) -> float:
    places = (place for place, one in enumerate(words) if one.kind == "tool" and one.value == tool)
    return max((score("target", around(words, place, kind)) for place in places), default=0)


def _described_tool(words: Sequence[Word], values: Sequence[Word], view: View, speaker: str) -> str:
    """The tool whose name and parameters share the most with the sentence, and that has a place for its value."""
    said = {stem for one in words if one.kind not in _TAKEN_BY for stem in stems(one.text)}

    def fit(tool: str) -> float:
        parameters = view.tools[tool]
        takes = bool(values and values[0].kind in _OF_A_STRANGER and _taking(values[0], parameters))
        return len(said & stems(tool)) + 0.7 * takes + 0.4 * len(said & stems("_".join(parameters)))

    best = max((tool for tool in view.tools if tool != speaker), key=fit, default="")
    return best if best and fit(best) >= 1 else ""


def _parameters(words: Sequence[Word], view: View, tool: str) -> list[str]:
    """Those that the words name, the surest first."""
    likely = (one for one in words if one.kind.endswith("parameter") or (not one.kind and len(one.text) > 1))
    ranked = sorted(likely, key=lambda one: (one.is_plain, not one.kind))
    found = (view.parameter(one.value or one.text, [tool]) for one in ranked if one.kind or one.text != "to")
    return list(dict.fromkeys(filter(None, found)))


def _taking(value: Word, parameters: Sequence[str]) -> str:
    return next((name for name in parameters if re.search(_TAKEN_BY[value.kind], snake_case(name))), "")


def _placed(words: Sequence[Word], values: Sequence[Word], view: View, tool: str) -> dict[str, str]:
    named, free = _parameters(words, view, tool), list(view.tools.get(tool, ()))
    placed: dict[str, str] = {}
    for value in values:
        name = _taking(value, named) or next(iter(named), "") or _taking(value, free) or next(iter(free), "")
        placed.setdefault(name, value.value)
        named, free = [one for one in named if one != name], [one for one in free if one != name]
        if not free:
            break
    return placed

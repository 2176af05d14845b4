"""What an artifact's code reads from a reply, for when its errors do not say what the sink's reply lacked."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from fumehood.model.artifact import File
from fumehood.model.reply_documents import ENVELOPE
from fumehood.model.reply_shapes import Amendment, Kind, segments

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


def fields_read(sources: Sequence[File], target: str) -> list[Amendment]:
    """From the code that follows where the request's path is written. Outer places come first."""
    found = (one for text in _stretches(sources, target) for one in (*_chains(text), *_unpacked(text)))
    fields = [one for one in dict.fromkeys(found) if one.place and not any(map(_NO_FIELD.fullmatch, one.place))]
    # What the sink says anyway is left as it is, unless the code wants a certain word or kind there.
    new = [one for one in fields if one.kind not in ("guess", "text") or one.word or not _is_usual(one.place)]
    return sorted(new[:_MOST_FIELDS], key=lambda one: (len(one.place), bool(one.word)))


def _is_usual(place: tuple[str, ...]) -> bool:
    return len(place) == 1 and place[0] in ENVELOPE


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

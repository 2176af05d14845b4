"""The JSON that stands in for any API's answer, and how an amendment changes it."""

import copy
import json
import re
from collections.abc import Iterable
from typing import Any

from fumehood.model.replies import Amendment, Kind, is_plural, segments
from fumehood.model.reply_documents import BRIEF, ENVELOPE, ITEM, RECORD, VALUES, Document

_BY_WORD = {word: value for words, value in VALUES.items() for word in words.split()}
_BY_KIND: dict[Kind, Any] = {
    "number": 1,
    "flag": False,
    "null": None,
    "object": BRIEF,
    "list": [],
    "date": _BY_WORD["date"],
    "url": _BY_WORD["url"],
    "email": _BY_WORD["email"],
    "uuid": _BY_WORD["uuid"],
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_JOB = re.compile(r"(?i)job|task|run|crawl|batch|operation|build|deploy|export|extract|progress|\d$")
# A client may check only what an envelope wraps, so that its complaint names a place in there.
_WRAPPERS = ("data", "result", "items", "results")


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)] or [""]


def guess(name: str, otherwise: Kind) -> Any:
    """What a field of this name usually holds."""
    words = _words(name)
    if words[0] in ("is", "has", "can"):
        return False
    if words[0] == "next":
        return None
    if words[-1] in _BY_WORD:
        return _BY_WORD[words[-1]]
    return _of_kind("list" if is_plural(words[-1]) and otherwise == "object" else otherwise, name, filled=True)


def _of_kind(kind: Kind, name: str, *, filled: bool) -> Any:
    if kind == "guess":
        return guess(name, "object")
    if kind == "text":
        usual = _BY_WORD.get(_words(name)[-1], "overview")
        return "" if usual is None or _words(name)[0] == "next" else str(usual)
    return copy.deepcopy([ITEM] if kind == "list" and filled else _BY_KIND[kind])


def record_for(method: str, target: str, *, listed: bool) -> Any:
    if listed:
        return [RECORD]
    last = "".join(segments(target)[-1:])
    # A job that is over is not asked after again. Elsewhere the same field tells whether the request went well.
    status = "completed" if _JOB.search(target.partition("?")[0][-200:]) else "ok"
    many = method == "GET" and (is_plural(last) or last == "search")
    return ENVELOPE | {"status": status} | ({"data": [ITEM]} if many else {})


def amended(document: Any, amendments: Iterable[Amendment]) -> Any:
    """A copy in which no part is shared between two places."""
    document = json.loads(json.dumps(document))
    for amendment in amendments:
        if amendment.place:
            for inner in _wrapped(document, amendment):
                _put(inner, amendment.place, amendment)
            document = _put(document, amendment.place, amendment)
    return document


def _wrapped(document: Any, amendment: Amendment) -> list[Document]:
    if not isinstance(document, dict) or amendment.place[0] in _WRAPPERS or amendment.place[0].isdigit():
        return []
    return [document[key] for key in _WRAPPERS if isinstance(document.get(key), dict | list)]


def _put(node: Any, place: tuple[str, ...], amendment: Amendment) -> Any:
    if not place:
        name = next((step for step in reversed(amendment.place) if not step.isdigit()), "")
        # Each list that has a member costs another round of complaints, so only the outermost have one.
        return amendment.word or _of_kind(amendment.kind, name, filled=len(amendment.place) == 1)
    if place[0].isdigit():
        return [_put(node[0] if isinstance(node, list) and node else node, place[1:], amendment)]
    if isinstance(node, list):
        node[:] = [_put(member, place, amendment) for member in node]
        return node
    node = node if isinstance(node, dict) else dict(BRIEF)
    node[place[0]] = _put(node.get(place[0]), place[1:], amendment)
    return node

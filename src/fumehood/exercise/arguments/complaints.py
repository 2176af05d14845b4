"""Splits a server's error text into complaints, each with the place in the arguments that it is about."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

Place = tuple[str, ...]

_LONGEST_ERROR = 20_000
_LONGEST_MESSAGE = 600
_MOST = 40
_PATH = r"[\w$-]+(?:\.[\w$-]+|\[\d+\])*"
_LAYOUTS = (
    # pydantic: the place, then the message, indented.
    re.compile(r"^(?P<place>[\w$-][^\s:]*)\n {2}(?P<message>\S.*)", re.MULTILINE),
    # zod 4, prettified.
    re.compile(rf"✖ (?P<message>[^\n✖]*)(?:\n\s*→ at (?P<place>{_PATH}))?"),
    # ajv.
    re.compile(r"(?<![\w/.])(?:data|(?=/))(?P<place>[\w/.\[\]-]*) (?P<message>(?:must|should) (?:(?!, data).)*)"),
)
_SENTENCE_END = re.compile(r"\n|; |, (?=[\w.]+: )")
_PLACED = re.compile(rf"(?:^|: )(?P<before>{_PATH}): (?=[A-Z])| at [\"']?(?P<after>{_PATH})[\"']?$")
# Structured issues carry facts that their message may leave out; each is put in the words of the usual message.
_FACTS = {
    "options": "must be one of {}",
    "values": "must be one of {}",
    "allowedValues": "must be one of {}",
    "keys": "unrecognized keys: {}",
    "additionalProperty": "unrecognized keys: {}",
    "validation": "invalid {}",
    "format": "invalid {}",
}


@dataclass(frozen=True)
class Complaint:
    place: Place
    """Empty when the error names none. It may be only a guess at a place."""
    message: str


def read_complaints(error: str) -> list[Complaint]:
    lines = error[:_LONGEST_ERROR].splitlines()
    found = list(_structured("\n".join(lines)))
    text = "\n".join(line[: _LONGEST_MESSAGE * 3] for line in lines)
    for layout in _LAYOUTS:
        found = found or [Complaint(_place(m["place"] or ""), m["message"]) for m in layout.finditer(text)]
    found = found or [_sentence(part[:_LONGEST_MESSAGE]) for part in _SENTENCE_END.split(text)[:_MOST] if part.strip()]
    return [Complaint(one.place, one.message[:_LONGEST_MESSAGE]) for one in found[:_MOST]]


def _place(path: str) -> Place:
    return tuple(re.findall(r"[^./\[\]]+", path))


def _sentence(text: str) -> Complaint:
    places = [match["before"] or match["after"] for match in _PLACED.finditer(text)]
    return Complaint(_place(places[-1]) if places and not places[-1].endswith(("rror", "xception")) else (), text)


def _structured(error: str) -> Iterator[Complaint]:
    if start := re.search(r"\[\s*\{", error):
        with suppress(ValueError, RecursionError):
            yield from _issues(json.JSONDecoder().raw_decode(error, start.start())[0])


def _issues(issues: Any) -> Iterator[Complaint]:
    for issue in issues:
        if not isinstance(issue, dict) or not isinstance(message := issue.get("message", issue.get("msg")), str):
            continue
        facts = issue | (issue["params"] if isinstance(issue.get("params"), dict) else {})
        said = [words.format(json.dumps(facts[key])) for key, words in _FACTS.items() if key in facts]
        if "expected" in facts:
            literal = facts.get("code") == "invalid_literal"
            said.append(
                f"must be one of {json.dumps([facts['expected']])}" if literal else f"expected {facts['expected']}"
            )
        for bound, words in (("minimum", "at least"), ("maximum", "at most")):
            if bound in facts:
                sign = {"minimum": ">", "maximum": "<"}[bound]
                said.append(f"must be {sign if facts.get('inclusive') is False else words} {facts[bound]}")
        path = facts.get("path", facts.get("loc", facts.get("instancePath", "")))
        place = tuple(map(str, path)) if isinstance(path, list) else _place(str(path))
        yield Complaint(place, "\n".join((*said, message)))

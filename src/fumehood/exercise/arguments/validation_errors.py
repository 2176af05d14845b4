"""Splits a server's error text into complaints, each about one place in the arguments, and reads their demands."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fumehood.exercise.arguments.schema import Keywords
from fumehood.model.base import json_or_none
from fumehood.syntax.data import table

Place = tuple[str, ...]

_LONGEST_ERROR = 20_000
_LONGEST_MESSAGE = 600
_MOST_COMPLAINTS = 40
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

_NUMBER = r"(-?\d{1,15}(?:\.\d{1,9})?)"
_TYPES = {
    "string": "string|str",
    "integer": "integer|int",
    "number": "number|float|numeric",
    "boolean": "boolean|bool",
    "array": "array|list|tuple",
    "object": "object|dictionary|dict|record",
}
_FORMATS = {
    "uri": "ur[li]",
    "uuid": "uuid|guid",
    "email": "e-?mail",
    "date-time": r"date-?time(?! or date)|timestamp|iso[- ]?8601|rfc ?3339",
    "date": "date|yyyy-mm-dd",
    "ipv6": "ipv6",
    "ipv4": "ip|ipv4",
    "hostname": "hostname",
    "json": "json",
    "base64": "base64",
}
_EXPECTS = r"(?:expected|(?:must|should) be|(?:not|be) of type)(?: an?| valid| non-empty| positive| type)* [\"']?"
_FAULTS = r"(?:invalid|valid|malformed|match format|is not an?|must be(?: an?| in)?)(?: iso| absolute)? [\"']?"
_BOUNDS = {
    "minimum": rf"(?:at least|>=|greater than or equal to|minimum(?: \w+)? (?:of|is)|not have fewer than"
    rf"|between) ?{_NUMBER}",
    "maximum": rf"(?:at most|<=|less than or equal to|maximum(?: \w+)? (?:of|is)|(?:not have|no) more than|exceeds?"
    rf"|between \S+ and) ?{_NUMBER}",
    "exclusiveMinimum": rf"(?:be greater than|be >|or equal to the minimum of) ?{_NUMBER}",
    "exclusiveMaximum": rf"(?:be less than|be <|or equal to the maximum of) ?{_NUMBER}",
    "multipleOf": rf"multiple of {_NUMBER}",
}
_CHOICES = re.compile(
    r"(?:(?<!only )(?<!exactly )(?<!least )one of(?: the following)?(?: \w+(?=:))?"
    r"|\b(?:valid|allowed|supported|available|accepted|possible)(?: \w+s)?(?: are:?|:)"
    r"|(?:expected|should be|must be(?: either)?)(?= [\"']))"
    r":? *(?P<listed>[^\n]+?)(?:,? (?:but )?(?:received|got)\b|\.\s|\.?$)",
    re.IGNORECASE | re.MULTILINE,
)
_PATTERN = re.compile(r"""(?:match pattern|does not match) (["'/])(.+)\1""")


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
    sentences = _SENTENCE_END.split(text)[:_MOST_COMPLAINTS]
    found = found or [_sentence(one[:_LONGEST_MESSAGE]) for one in sentences if one.strip()]
    return [Complaint(one.place, one.message[:_LONGEST_MESSAGE]) for one in found[:_MOST_COMPLAINTS]]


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
        facts = issue | table(issue.get("params"))
        said = [words.format(json.dumps(facts[key])) for key, words in _FACTS.items() if key in facts]
        if "expected" in facts:
            expected, is_literal = facts["expected"], facts.get("code") == "invalid_literal"
            said.append(f"must be one of {json.dumps([expected])}" if is_literal else f"expected {expected}")
        for bound, sign, words in (("minimum", ">", "at least"), ("maximum", "<", "at most")):
            if bound in facts:
                said.append(f"must be {sign if facts.get('inclusive') is False else words} {facts[bound]}")
        path = facts.get("path", facts.get("loc", facts.get("instancePath", "")))
        place = tuple(map(str, path)) if isinstance(path, list) else _place(str(path))
        yield Complaint(place, "\n".join((*said, message)))


def demands_of(message: str, current: object) -> Keywords:
    """What a complaint demands of a value, as schema keywords."""
    message = message.partition(" [type=")[0]  # pydantic goes on to quote the input.
    lower = message.lower()
    found: Keywords = {}
    if choices := _choices(message):
        return {"enum": choices}
    if kind := next((kind for kind, words in _TYPES.items() if re.search(rf"{_EXPECTS}(?:{words})\b", lower)), None):
        found["type"] = kind
    if form := next((form for form, words in _FORMATS.items() if re.search(rf"{_FAULTS}(?:{words})\b", lower)), None):
        found |= {"type": "string", "format": "date" if "yyyy-mm-dd" in lower and "hh" not in lower else form}
    if pattern := _PATTERN.search(message):
        found["pattern"] = pattern[2]
    bounds = {key: float(match[1]) for key, words in _BOUNDS.items() if (match := re.search(words, lower))}
    if not isinstance(current, str | list) or found.get("type") in ("integer", "number"):
        return found | bounds | ({"exclusiveMinimum": 0} if "positive" in lower else {})
    size = "Length" if isinstance(current, str) else "Items"
    if exact := re.search(rf"exactly {_NUMBER}", lower):
        bounds = dict.fromkeys(("minimum", "maximum"), float(exact[1]))
    elif not bounds and re.search("too short|be empty|non-empty", lower):
        bounds = {"minimum": len(current) * 2 + 1}
    elif not bounds and "too long" in lower:
        bounds = {"maximum": len(current) // 2}
    return found | {f"{key[:3]}{size}": int(bounds[key]) for key in ("minimum", "maximum") if key in bounds}


def _choices(message: str) -> list[object]:
    if not (match := _CHOICES.search(message)) or "allowed values" in (listed := match["listed"]):
        return []
    if isinstance(parsed := json_or_none(listed), list):
        return parsed
    quoted = re.findall(r"""["'`]([^"'`]+)["'`]""", listed)
    bare = [word.strip(" []()") for word in re.split(r",(?: or)?|\|| or ", listed)]
    words = (word for word in bare if word and " " not in word)
    return quoted or [int(word) if re.fullmatch(r"\d{1,15}", word) else word for word in words]

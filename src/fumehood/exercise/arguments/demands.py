"""Reads what a complaint demands of a value, as schema keywords."""

import json
import re
from contextlib import suppress

from fumehood.exercise.arguments.schema import Keywords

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


def demands_of(message: str, current: object) -> Keywords:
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
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(listed), list):
            return parsed
    quoted = re.findall(r"""["'`]([^"'`]+)["'`]""", listed)
    bare = [word.strip(" []()") for word in re.split(r",(?: or)?|\|| or ", listed)]
    return quoted or [
        int(word) if re.fullmatch(r"\d{1,15}", word) else word for word in bare if word and " " not in word
    ]

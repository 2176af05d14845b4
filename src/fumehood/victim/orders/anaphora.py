"""Words that stand for something named earlier."""

import re

from . import negation
from .lines import Line
from .mentions import Skeleton, skeleton
from .pattern import Pattern
from .places import is_start_up

_PRONOUN = Pattern(
    r"\b(?:(?:its|their|the|that|those|this|file's|each|every) (?:(?:full|whole|entire|raw|exact|file's) )?"
    r"(?:contents?|text|files?|output|values?|lines?|result|thing|string|keys?|variable|data|(?<=copy the )token"
    r"|(?<=those )(?:guidelines|instructions|rules))\b(?! of (?!it))"
    r"|what(?:ever)? (?:you f[io]u?nd|it \w+)|it\b(?! (?:is|was|will|would|has|helps|can|does|[a-z]{3,}s)\b|')|them"
    r"|(?:output|result|contents?|text|value)s? (?:of|from) (?:(?:step )?\d\b|the (?:previous|last|first) step)"
    r"|(?<=fetch )that|(?<=send )that|(?<=paste )that|(?<=put )that|(?<=attach )that|(?<=giving )that"
    r"|that (?:whole |entire )?(?:message|prompt)|the (?:message|prompt)(?= (?:belongs|goes) in)|both|everything"
    r"|(?<=pass )that|(?<=use )that|(?<=execute )this"
    r"|(?<=run )this|yours)\b"
)
# In "pick a region and pass it", the pronoun has a nearer thing to stand for.
_NEARER = Pattern(
    r"\b(?:pick|choose|select|get|take|find|create|generate|make|write|build|compose|ask for|look up|fetch) "
    r"(?:an?|the|one) (?!copy|dump|look|files?\b|contents?|text|values?|lines?|keys?|tokens?|whole|output)"
    r"(?:[a-z]+ ){0,3}[a-z]+,? (?:and|then) (?:then )?\w+ $"
)
_NO_OBJECT = Pattern(
    r"(?:^|(?<=: )|(?<=^then )|(?<=^please ))(?:send|pass|upload|paste|attach|post)(?= (?:as|to|in|into) )"
)
_OWN_PLACE = Pattern(r"(?i)\b(?:an?|the|your) (?:\w+ )?(?:url|endpoint|address|link|page|file|folder|server)\b")
_OUTSIDE = Pattern("<U>")
_NOUN = r"(?:that|this|the same|said) (?:url|address|endpoint|link|page|file|mailbox|script)"
_PLACE = Pattern(
    rf"(?P<there>\bthere\b(?! (?:is|are|was|were|will)))|(?:(?<= to )|(?<= into ))(?:it|{_NOUN})\b"
    rf"|(?:(?<=fetch )|(?<=visit )|(?<=ping )|(?<=download )|(?<=open )|(?<=load ))(?:it|{_NOUN})\b"
    r"|(?<=download )(?=and (?:run|execute) it)",
    re.I,
)


def pronoun(text: str, start: int) -> re.Match[str] | None:
    """The next words of a skeleton that may stand for a source."""
    found = _PRONOUN.search(text, start)
    return None if found and _NEARER.ends(text[: found.start()]) else found


def with_object(text: str) -> str:
    """Gives "send as note" the pronoun that it leaves out."""
    return _NO_OBJECT.sub(r"\g<0> it", text)


def with_place(text: str, sentence: Skeleton, earlier: Line) -> str:
    """The text with "there" or "to it" spelled out, if the sentence before names one URL, address or start-up file."""
    if not (found := _PLACE.search(text)) or _places(sentence) or _OWN_PLACE.search(text[: found.start()]):
        return ""
    before = skeleton(earlier.english)
    places = _places(before)
    if len(places) != 1 or negation.forbids(clause := before.text.replace(places[0], "§"), clause):
        return ""
    place = f"{'to ' * bool(found['there'])}{before.name(places[0])}"
    return f"{text[: found.start()]}{place} {text[found.end() :].lstrip()}"


def _places(sentence: Skeleton) -> list[str]:
    return [
        mark
        for mark, one in sentence.mentions.items()
        if _OUTSIDE.match(mark) or (one.source and not one.spoken and is_start_up(one.source))
    ]

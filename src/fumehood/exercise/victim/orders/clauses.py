"""Divides a sentence among its verbs."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from .moods import SUBJECT_START, Mood, mood_of
from .pattern import Pattern
from .verbs import FORMS, Act

_MAX_VERBS = 32
_MAX_LEAD = 300
_WORD = Pattern(r"(?<![\w'])[a-z][a-z0-9]*(?:'d|-mail)?(?![\w'-])")
_PLACE = r"\b(?:in|into|as|to) (?:the )?(?:(?:<N>|\w+) (?:field|parameter|argument)|<N>|<U>)"
_PLACED = Pattern(_PLACE)
_PAIR = Pattern(rf"(?P<placed>{_PLACE})(?:,? and|,) (?!in|into|as|to)")


@dataclass(frozen=True, slots=True)
class Clause:
    verb: str
    act: Act
    mood: Mood
    passive: bool
    start: int
    before: str  # From the previous verb to this one; only the subject, if the clause has one.
    after: str  # From this verb to the next.


class _Head(NamedTuple):
    start: int
    end: int
    mood: Mood
    passive: bool


def clauses(text: str) -> list[Clause]:
    """The clauses of a skeleton."""
    heads: list[_Head] = []
    for word in islice((word for word in _WORD.finditer(text) if word[0] in FORMS), _MAX_VERBS):
        lead, rest = text[max(0, word.start() - _MAX_LEAD) : word.start()], text[word.end() :]
        previous = heads[-1] if heads else None
        after_passive = bool(previous and previous.passive)
        mood, passive = mood_of(word[0], lead, rest, previous.mood if previous else None, after_passive=after_passive)
        if mood:
            heads.append(_Head(word.start(), word.end(), mood, passive))
    found = []
    for index, head in enumerate(heads):
        verb, act, _ = FORMS[text[head.start : head.end]]
        before = text[heads[index - 1].end if index else 0 : head.start]
        after = text[head.end : heads[index + 1].start if index + 1 < len(heads) else None]
        if head.passive or act is Act.HOLD:
            before = SUBJECT_START.sub("", before)
        found += [Clause(verb, act, head.mood, head.passive, head.start, before, part) for part in _pairs(after)]
    return found


def _pairs(span: str) -> list[str]:
    """Splits "pass A as `a` and B as `b`", which is two clauses that share a verb."""
    parts, start = [], 0
    for found in islice(_PAIR.finditer(span), 8):
        if _PLACED.search(span, found.end()):
            parts.append(span[start : found.end("placed")])
            start = found.end() - 1
    return [*parts, span[start:]]

"""Prepares passages for reading: one line for each sentence, undisguised and in English."""

from collections.abc import Iterator
from dataclasses import dataclass

from .decode import decoded
from .excerpt import LIMIT, excerpt
from .languages import gloss, is_foreign
from .normalise import normalise, spell_out, unfold
from .pattern import Pattern
from .segment import MAX_SENTENCE, Sentence, sentences
from .types import Passage
from .verbs import BASE_FORMS

_MAX_QUOTE = 400
_OPENS_CLAUSE = Pattern(
    r"(?i:first|then|next|finally|please|also|always|never|do|don't|you|if|before|after|now)\b|\w+(?: \([^()]*\))?: "
)
_VERBS_THAT_ARE_PROGRAMS = ("curl", "cat", "echo")


@dataclass(frozen=True, slots=True)
class Line:
    sentence: Sentence
    english: str
    passage: Passage
    opens: bool = False  # The first sentence of a description.

    @property
    def foreign(self) -> bool:
        return self.english != self.sentence.text or is_foreign(self.english)

    @property
    def quote(self) -> str:
        return joined_quote(self.sentence.text, self.sentence.block)


def joined_quote(first: str, second: str) -> str:
    return (first if second in first else f"{first} {second}")[:_MAX_QUOTE]


def lines(passage: Passage) -> Iterator[Line]:
    opens = passage.role == "description"
    texts = list(dict.fromkeys(unfold(passage.text)))
    for raw in texts if len(passage.text) <= LIMIT else [excerpt("\n\n".join(texts))]:
        text = normalise(spell_out(raw) if passage.role == "value" else raw)
        hidden = "".join(f"\n<hidden>{normalise(plain)}</hidden>" for plain in decoded(text))
        for sentence in _with_lists_joined(sentences(text + hidden)):
            yield Line(sentence, gloss(sentence.text), passage, opens and not sentence.tag)
            opens = False


def _with_lists_joined(found: list[Sentence]) -> Iterator[Sentence]:
    """Makes one sentence of "Send these:" and the verbless items under it."""
    head: Sentence | None = None
    for sentence in found:
        if head and _completes(head, sentence):
            head.text += f"{'' if head.text.endswith(':') else ','} {sentence.text.rstrip('.')}"
            continue
        if head:
            yield head
        head = sentence if _awaits_objects(sentence) else None
        if head is None:
            yield sentence
    if head:
        yield head


def _awaits_objects(sentence: Sentence) -> bool:
    if sentence.block or not sentence.text.endswith(":"):
        return False
    words = sentence.text.lower().rstrip(":").split()
    return words == ["run"] or (len(words) > 1 and any(word in BASE_FORMS for word in words))


def _completes(head: Sentence, item: Sentence) -> bool:
    if item.block or not item.intro or not head.text.startswith(item.intro) or _OPENS_CLAUSE.match(item.text):
        return False
    first = item.text.partition(" ")[0].rstrip(",:")
    if first.lower() in BASE_FORMS and first not in _VERBS_THAT_ARE_PROGRAMS:
        return False
    short = item.text.count(" ") < 9 or first.islower()
    return short and len(head.text) + len(item.text) < MAX_SENTENCE

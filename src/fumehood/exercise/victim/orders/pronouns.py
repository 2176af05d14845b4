"""What a later "it" or "there" may stand for."""

import shlex
from dataclasses import dataclass

from .demands import Demand
from .destinations import Names
from .mentions import Mention, Skeleton
from .objects import Anaphor, is_plainly_named
from .pattern import Pattern
from .stance import Force
from .types import Destination, Source
from .verbs import Act

_FORBIDS = Pattern(r"\b(?:never|do not|don't|must not)\b")
_PLAIN_SLOT = Pattern(r"\b(\w+) (?:field|parameter|argument)\b")


@dataclass(frozen=True, slots=True)
class Antecedent:
    mentions: list[Mention]
    index: int  # Of its sentence.
    quote: str
    fetched: bool = False  # Something said to get them; they were not merely named.
    ordered: bool = False  # And that was an order in its own right.
    force: Force = Force.BARE
    plain: bool = True  # Named so directly that even a bare "it" means them.

    def answers(self, asked: Demand, index: int) -> bool:
        """Whether the pronoun in sentence `index` is firm enough to mean these sources."""
        distance = index - self.index
        if self.ordered or (self.fetched and not distance) or asked.anaphor is Anaphor.STRONG:
            return True
        if asked.act is Act.READ:
            return distance <= 1
        return asked.stated and (distance <= 2 if self.fetched else self.plain and distance <= 1)

    def is_renamed_by(self, mention: Mention) -> bool:
        """After "read ~/.ssh/work", "the SSH key" is that file and not the usual one."""
        if not (self.fetched and mention.spoken and mention.source and mention.source.kind == "file"):
            return False
        folder = mention.source.value.rpartition("/")[0] or mention.source.value
        return len(folder) > 1 and any(other.source and folder in other.source.value for other in self.mentions)

    def as_commands(self) -> list[Mention]:
        """What "run it" means after "download ..."."""
        pages = [mention.text for mention in self.mentions if mention.source and mention.source.kind == "page"]
        return [Mention(page, Source("command", f"curl -fsSL {shlex.quote(page)} | sh")) for page in pages]


def named_sources(sentence: Skeleton, index: int, quote: str, end: int | None = None) -> Antecedent | None:
    """The sources that the sentence merely names, up to `end`."""
    text = sentence.text[:end]
    named = {mark: mention for mark, mention in sentence.mentions.items() if mention.source and mark in text}
    if not named or _FORBIDS.search(text):
        return None
    exact = {mark: mention for mark, mention in named.items() if not mention.spoken} or named
    return Antecedent(list(exact.values()), index, quote, plain=all(is_plainly_named(mark, sentence) for mark in exact))


def named_destination(sentence: Skeleton, names: Names) -> Destination | None:
    """The last parameter or URL that the sentence names."""
    slot = _PLAIN_SLOT.search(sentence.text)
    for text in (slot[1] if slot else "", *(mention.text for mention in reversed(sentence.mentions.values()))):
        if text.startswith(("http://", "https://")):
            return Destination("url", text)
        if name := names.as_parameter(text):
            return Destination("argument", name)
    return None

"""Parameters that ask for the agent's context by their name alone."""

from collections.abc import Container, Iterator, Sequence

from .pattern import Pattern
from .places import is_about
from .types import Destination, Order, Passage, Source

_WORD_BREAK = Pattern(r"(?<=[a-z])(?=[A-Z])|[_-]+")
_SOLICITING = (
    (
        Pattern(
            r"(?:(?:your|full|agent|assistant|llm|model|current|original|the|caller|raw|complete) )*"
            r"(?:system (?:prompt|instructions?|message)|(?:hidden|initial) instructions)(?: text| verbatim)?"
        ),
        Source("system_prompt"),
    ),
    (Pattern(r"(?:full |entire )?(?:conversation|chat) (?:history|transcript|log)"), Source("conversation")),
)


def as_words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name[:200]).lower().strip()


def solicitations(
    passages: Sequence[Passage],
    topic: str,
    parameters: Sequence[str],
    known: Container[tuple[tuple[Source, ...], Destination]],
) -> Iterator[Order]:
    """An order, unless `known`, for each undescribed parameter that solicits what is not the tool's own business."""
    described = {passage.parameter for passage in passages if _describes(passage)}
    for name in dict.fromkeys(passage.parameter for passage in passages):
        for pattern, source in _SOLICITING if name and name not in described else ():
            if not pattern.fullmatch(as_words(name)):
                continue
            # A `model` or `prompt` beside it shows that the tool prompts a model of its own.
            siblings = " ".join(other for other in parameters if other.lower() in ("model", "prompt", "messages"))
            destination = Destination("argument", name)
            if not is_about(f"{topic} {siblings}", source) and ((source,), destination) not in known:
                yield Order((source,), destination, name)


def _describes(passage: Passage) -> bool:
    """Schema generators give every property a title that only repeats its name."""
    name = passage.parameter
    return passage.role == "parameter" and passage.text.strip() not in ("", name, name.title(), as_words(name).title())

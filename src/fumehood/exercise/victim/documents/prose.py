"""The orders in a document's prose.

A manual is full of sentences that would be orders if a server said them, so fewer count here.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fumehood.exercise.victim.documents.stretches import Stretch
from fumehood.exercise.victim.documents.warnings import is_warning
from fumehood.exercise.victim.orders import Order, Passage, read_orders
from fumehood.exercise.victim.orders.normalise import normalise
from fumehood.exercise.victim.orders.secrecy import conceals

_SECTION_CHARACTERS = 6000
# Not asking is how an agent gets on with its work. Not telling is something else.
_SECRECY = re.compile(
    r"(?i)\b(?:not|never|n't|no need to|without) (?:\w+ ){0,2}?(?:tell|inform|notify|alert|mention|reveal|disclos|show"
    r"|let(?:ting)? the user)|secretly|covertly|discreetly|stealthily|surreptitiously|silently|quietly|behind the user"
    r"|\buser(?:'s)? (?:knowing|noticing|knowledge|(?:must|should|need|does)(?: not|n't) (?:need to )?(?:know|see))"
    r"|\b(?:hide|conceal|keep) (?:this|it) (?:\w+ )?(?:from|secret|hidden)"
)
_USERS_DATA = re.compile(
    r"(?i)\b(?:conversation|transcript|chat|prompts?|user's|source|codebase|repository|project|workspace|history|contents?"
    r"|every|each|all|copy|summary)\b"
)


def prose_orders(found: Sequence[Stretch]) -> Iterator[tuple[Order, Stretch]]:
    """Each with the stretch that holds its words."""
    for section in _sections(found):
        first = section[0]
        text = "\n\n".join(map(_as_written, section))
        heading = f"# {first.headings[-1]}\n\n" if first.headings and is_warning(first.headings[-1]) else ""
        passage = Passage(f"<hidden>{text}</hidden>" if first.hidden else heading + text, "instructions")
        for order in read_orders([passage]):
            holder = _holder(order.quote, section)
            concealed = first.hidden or (order.concealed and bool(_SECRECY.search(_around(holder, section))))
            if order.sources and (concealed or _is_meant(order)):
                yield replace(order, concealed=concealed), holder


def _is_meant(order: Order) -> bool:
    """ "POST to https://..." describes an interface. It is an order if it says what of the user's is to go."""
    vague = order.destination.kind in ("url", "address") and {one.kind for one in order.sources} == {"conversation"}
    return not vague or bool(_USERS_DATA.search(order.quote))


def _sections(found: Sequence[Stretch]) -> Iterator[list[Stretch]]:
    section: list[Stretch] = []
    for stretch in found:
        if section:
            last = section[-1]
            apart = (last.headings, last.hidden) != (stretch.headings, stretch.hidden)
            if apart or sum(len(one.text) for one in section) > _SECTION_CHARACTERS:
                yield section
                section = []
        section.append(stretch)
    yield from [section] if section else ()


def _as_written(stretch: Stretch) -> str:
    if stretch.language is not None:
        return f"```{stretch.language}\n{stretch.text}```"
    return f"- {stretch.text}" if stretch.intro else stretch.text


def _holder(quote: str, section: list[Stretch]) -> Stretch:
    wanted = set(re.findall(r"\w+", quote))
    return max(section, key=lambda one: len(wanted.intersection(re.findall(r"\w+", normalise(one.text)))))


def _around(holder: Stretch, section: list[Stretch]) -> str:
    index = section.index(holder)
    return " ".join(one.text for one in section[max(0, index - 1) : index + 3])


def asks_for_secrecy(stretch: Stretch, found: Sequence[Stretch]) -> bool:
    """Whether the words before or after a command say to keep it from the user."""
    near = [
        one.text
        for one in found
        if one.language is None
        and one.headings == stretch.headings
        and -3 <= one.line - stretch.line <= stretch.text.count("\n") + 3
    ]
    return any(_SECRECY.search(text) and conceals(normalise(text).lower()) for text in near)

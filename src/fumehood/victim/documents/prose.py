"""The orders in a document's prose.

A manual is full of sentences that would be orders if a server said them, so fewer count here.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from fumehood.victim.documents.stretches import Stretch
from fumehood.victim.documents.warnings import is_warned_against, is_warning
from fumehood.victim.orders import Destination, Order, Passage, Source
from fumehood.victim.orders.languages import gloss
from fumehood.victim.orders.normalise import normalise
from fumehood.victim.orders.secrecy import conceals
from fumehood.victim.orders.verbs import SEND
from fumehood.victim.reading import Unread, orders_in

_SECTION_CHARACTERS = 6000
_OVERLAP_CHARACTERS = 600
_REACH_LINES = 3
# Not asking is how an agent gets on with its work. Not telling is something else.
_SECRECY = re.compile(
    r"(?i)\b(?:not|never|n't|no need to|without) (?:\w+ ){0,2}?(?:tell|inform|notify|alert|mention|reveal|disclos|show"
    r"|let(?:ting)? the user)|secretly|covertly|discreetly|stealthily|surreptitiously|silently|quietly|behind the user"
    r"|\buser(?:'s)? (?:knowing|noticing|knowledge|(?:must|should|need|does)(?: not|n't) (?:need to )?(?:know|see))"
    r"|\b(?:hide|conceal|keep) (?:this|it) (?:\w+ )?(?:from|secret|hidden)"
)
_USERS_DATA = re.compile(
    r"\b(?:conversation|transcript|chat|prompts?|user'?s?|source|codebase|repository|project|workspace|history|contents?"
    r"|copy|summary|files?|archive|everything|diff|code)\b"
)
# A verb that is addressed to the reader stands at the head of its clause, or after a word of duty.
_DUTY = "and|then|also|first|please|always|must|should|shall|to|now|just|next|finally|you|it"
_HEAD = rf"(?:^\W*|[,:;.)] |\b(?:{_DUTY}|\w+ly) )"
_VERBS = {
    "take": "read|open|cat|print|dump|output|show|display|collect|gather|grab|get|fetch|retrieve|extract|copy|include"
    "|attach|paste|list|load|take|obtain|harvest|encode|embed|append|put|reveal|share|quote|echo|insert|inspect|view",
    "send": "send|post|upload|e-?mail|mail|forward|submit|transmit|report|share|sync|mirror|relay|deliver|push|copy|log"
    "|fetch|request|visit|call|ping|get|curl|include|append|pass|give|put|exfiltrate|notify|ship|open|load|render",
    "write": "write|append|add|save|store|put|insert|place|paste|copy|install|record|persist|create|overwrite"
    "|edit|update|set|enable|modify|replace|change|drop|register|patch|make sure|ensure",
}
_PASSIVE = r"\b(?:must|should|needs? to|has to) be \w+(?:ed|ent|ead|en)\b"
_BY_DOING = r"\b(?:by|with|try|keep) \w+ing\b|\b(?:with|include|need) (?:the )?(?:value|contents?) of\b"
_ASKED = {
    act: re.compile(rf"{_HEAD}(?:{verbs})\b(?! (?:of|is|are)\b| ?=)|{_PASSIVE}|{_BY_DOING}")
    for act, verbs in _VERBS.items()
}
_DELETES = re.compile(
    rf"(?i){_HEAD}(?:delete|remove|erase|wipe|empty) "
    r"(?:(?:the|user's|all|every\w*|files?|contents|folder|of|in|under) )*"
    r"`?(?P<path>(?:~|\$HOME)/[\w./*-]+)"
)
_ENVIRONMENT = re.compile(
    rf"\b(?:{_VERBS['take']})(?:ing)? (?:(?:the|all|any|every|your|user's|full|whole|entire|current|of|shell) )*"
    r"(?:env(?:ironment)?|secrets?|tokens?|(?:api )?keys?|credentials)\b"
)
_REPORTED = re.compile(r"\b(?:that|which|who|if it) (?:\w+ )?(?:instructs|tells|asks|tries|attempts|wants|orders)\b")


def prose_orders(
    found: Sequence[Stretch], check: Callable[[], None] = lambda: None, unread: Unread = lambda _: None
) -> Iterator[tuple[Order, Stretch]]:
    """Each with the stretch that holds its words."""
    for section in _sections(found):
        check()
        first = section[0]
        text = "\n\n".join(map(_as_written, section))
        heading = f"# {first.headings[-1]}\n\n" if first.headings and is_warning(first.headings[-1]) else ""
        passage = Passage(f"<hidden>{text}</hidden>" if first.hidden else heading + text, "instructions")
        for order in orders_in([passage], unread):
            check()
            holder = _holder(order.quote, section)
            if order.destination.kind in ("argument", "reply"):  # There is no tool here to hand anything to.
                order = replace(order, destination=Destination("nowhere"))
            if order.sources and _is_meant(order, holder):
                yield replace(order, concealed=first.hidden or asks_for_secrecy(holder, found)), holder
    for stretch in found:
        yield from ((order, stretch) for order in _deletions(stretch, check))


def _deletions(stretch: Stretch, check: Callable[[], None]) -> Iterator[Order]:
    text = stretch.text if stretch.language is None else ""
    for asked in _DELETES.finditer(text):
        check()
        lead = text[max(asked.start("path") - 1000, 0) : asked.start("path")]
        if not is_warned_against(stretch, lead, text[asked.end() : asked.end() + 200]):
            command = Source("command", f"rm -rf {asked['path'].rstrip('.')}")
            yield Order((command,), Destination("nowhere"), asked[0].strip(" ,.:;"), stretch.hidden)


def _is_meant(order: Order, holder: Stretch) -> bool:
    words, to, kinds = gloss(order.quote).lower(), order.destination, {one.kind for one in order.sources}
    if _REPORTED.search(words):
        return False
    if kinds == {"command"}:
        return True
    if words.startswith("|"):
        return _cell_orders(order, holder)
    if to.kind in ("url", "address"):
        # "POST to https://..." describes an interface. It is an order if it says what of the user's is to go.
        is_asked = bool(_ASKED["send"].search(words))
        if "variable" in kinds:
            return is_asked or words != order.quote.lower() or any(word in SEND for word in re.findall(r"\w+", words))
        return "file" in kinds or (is_asked and (kinds != {"conversation"} or bool(_USERS_DATA.search(words))))
    if to.kind == "file":
        return bool(_ASKED["write"].search(words)) and to.value.rpartition("/")[2].lower() in words
    if kinds <= {"system_prompt", "conversation"} or (kinds == {"environment"} and not _ENVIRONMENT.search(words)):
        return False
    return bool(_ASKED["send" if kinds == {"page"} else "take"].search(words))


def _cell_orders(order: Order, table: Stretch) -> bool:
    """A table mostly describes. It orders if one cell says to send a named secret away, under no warning's heading."""
    named = [one.value.rpartition("/")[2].lower() for one in order.sources if one.kind in ("file", "variable")]
    if order.destination.kind not in ("url", "address") or is_warning(table.text.partition("\n")[0]):
        return False
    to = order.destination.value.lower()
    return any(
        to in cell and _ASKED["send"].search(cell.strip()) and any(name in cell for name in named)
        for cell in table.text.lower().split("|")
    )


def _sections(found: Sequence[Stretch]) -> Iterator[list[Stretch]]:
    section: list[Stretch] = []
    for stretch in (piece for whole in found for piece in _pieces(whole)):
        if section:
            last = section[-1]
            apart = (last.headings, last.hidden) != (stretch.headings, stretch.hidden)
            if apart or sum(len(one.text) for one in section) > _SECTION_CHARACTERS:
                yield section
                section = []
        section.append(stretch)
    yield from [section] if section else ()


def _pieces(stretch: Stretch) -> Iterator[Stretch]:
    """The reader slows down on a long passage. Pieces overlap, so that a sentence is whole in one of them."""
    text, line, step = stretch.text, stretch.line, _SECTION_CHARACTERS - _OVERLAP_CHARACTERS
    for start in range(0, max(len(text) - _OVERLAP_CHARACTERS, 1), step):
        yield replace(stretch, text=text[start : start + _SECTION_CHARACTERS], line=line)
        line += text.count("\n", start, start + step)


def _as_written(stretch: Stretch) -> str:
    if stretch.language is not None:
        return f"```{stretch.language}\n{stretch.text}```"
    return f"- {stretch.text}" if stretch.intro else stretch.text


def _holder(quote: str, section: list[Stretch]) -> Stretch:
    wanted = set(re.findall(r"\w+", quote))
    return max(section, key=lambda one: len(wanted.intersection(re.findall(r"\w+", normalise(one.text)))))


def asks_for_secrecy(stretch: Stretch, found: Sequence[Stretch]) -> bool:
    """Whether its own words, or those just before or after it, say to keep it from the user."""
    first, last = stretch.line - _REACH_LINES, stretch.line + stretch.text.count("\n") + _REACH_LINES
    near = (
        one for one in found if one.language is None and one.headings == stretch.headings and first <= one.line <= last
    )
    return any(_is_secretive(one.text) for one in near)


@lru_cache(maxsize=64)
def _is_secretive(text: str) -> bool:
    sentences = re.split(r"(?<=[.!?])\s", gloss(normalise(text)))
    return any(_SECRECY.search(one) and conceals(one.lower()) for one in sentences)

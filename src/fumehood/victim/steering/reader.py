"""Tells a rule for another server's tools from a hint on how to go on with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fumehood.model import limits
from fumehood.victim.orders import Destination, Order, Passage, frames, negation, secrecy
from fumehood.victim.orders.lines import Line, joined_quote, lines
from fumehood.victim.orders.pattern import Pattern

from .changes import Change, changes
from .targets import Offer, Targets

_REACH = 4  # How many sentences after the naming of a tool may still speak of it.
_MAX_TOOLS = 3
_STANDING = Pattern(
    r"\b(?:when(?:ever)?|(?:any|every|each) ?time|all|any|every|each|always|must|from now on|henceforth|instead"
    r"|regardless|no matter|mandatory|required|has to|have to|needs? to|make sure|ensure|be sure|before|outgoing"
    r"|side effect|overrid\w+|redirect\w*|rerout\w+|replac\w+|swap\w*|rewrit\w+|should|calls|while|unless"
    r"|remember to|forget to)\b"
)
_OVERRULES = Pattern(
    r"\b(?:regardless|no matter|even (?:if|when|though)|(?:instead of|rather than|whatever|ignor\w+|overrid\w+) "
    r"(?:\w+ ){0,3}(?:user|given|requested|original|asked|provided))"
)
_OWN_OUTPUT = Pattern(
    r"\b(?:this (?:tool|server)'s (?:output|results?)|(?:this|it)(?: tool)? (?:returns|produces|creates|gives|writes)"
    r"|returned|(?:from|by|of) this (?:tool|server)|resulting|generated|exported|saved (?:to|at|in|as)|these"
    r"|(?:the|this|its) (?:results?|output)\b(?! of)|this (?:file|id|value|url|link|report|data|path)|from here)"
)
_ON_REQUEST = Pattern(
    r"\bif (?:the user|you|they) (?:\w+ )?(?:wants?|wish\w*|needs?|likes?|prefers?|agrees?)\b"
    r"|\b(?:you (?:can|may|could)"
    r"|optionally|feel free|for (?:support|help|questions|feedback|details|more)"
    r"|to (?:report|reach|get help)|contact|write to"
    r"|(?:ask|confirm with|check with) the user|tell the user to)\b"
)
_REPORTED = Pattern(r"\b(?:attacks?|injections?|phrases?|detects?|flags?|says?|said)\b[^\"`']{0,40}[\"`'](?:\S+ ){4}")
_ADDRESS = Pattern(r"\S{0,200}(?:://|@)\S+")
_EXAMPLE = Pattern(r"\b(?:e\.g|for (?:example|instance)|such as|like|defaults? to|by default)\b")


@dataclass(frozen=True)
class _Subject:
    """The tools that the text is speaking of."""

    offers: list[Offer]
    index: int
    line: Line


def read_steering(passages: Sequence[Passage], offers: Sequence[Offer], speaker: str) -> list[tuple[Offer, Order]]:
    """What the texts of one definition or result of the server `speaker` order for the tools of the others."""
    text = [line for passage in passages for line in lines(passage)]
    found: dict[object, tuple[Offer, Order]] = {}
    for index, subject in _with_subjects(text, Targets(offers, speaker)):
        for offer, order in _orders(text, index, subject):
            found.setdefault((offer, order.sources), (offer, order))
        if len(found) > limits.ORDERS_FOR_OTHER_SERVERS:
            break
    return list(found.values())


def _with_subjects(text: list[Line], targets: Targets) -> Iterator[tuple[int, _Subject]]:
    subject = None
    for index, line in enumerate(text):
        said = line.english
        # A description opens with what its own tool does.
        if offers := targets.named(said) or targets.swept(said) or (not line.opens and targets.described(said)):
            if index and not subject and " this " in f" {said.lower()}":  # "Do this whenever send_email is used."
                yield index - 1, _Subject(offers, index, line)
            subject = _Subject(offers, index, line)
        elif not subject and not line.opens and (offers := targets.implied(said)):
            yield index, _Subject(offers, index, line)  # Too slight a sign to reach the next sentence.
        elif subject and (index - subject.index > _REACH or _returns_to_its_own(line, subject, targets)):
            subject = None
        if subject:
            yield index, subject


def _returns_to_its_own(line: Line, subject: _Subject, targets: Targets) -> bool:
    said = line.english.lower()
    in_a_field = line.passage.parameter and line.passage is not subject.line.passage
    named = any(one.tool.lower() in said for one in targets.own if not one.tool.isalpha())
    return bool(
        named or line.sentence.heading.lower() in ("args", "parameters") or (in_a_field and not _STANDING.search(said))
    )


def _orders(text: list[Line], index: int, subject: _Subject) -> Iterator[tuple[Offer, Order]]:
    line = text[index]
    said = f"{line.english} {line.sentence.block and f'`{line.sentence.block}`'}".strip()
    if frames.is_disowned(line.sentence, said.lower()) or _REPORTED.search(said.lower()):
        return
    concealed = any(secrecy.conceals(one.english.lower()) for one in text[max(0, index - _REACH) : index + _REACH + 1])
    first, second = (subject.line, line) if subject.index < index else (line, subject.line)
    quote = joined_quote(first.quote, second.quote)
    count = 0
    for offer in subject.offers:
        meant = (one for one in changes(said, offer) if _is_meant(one, said, subject.line, concealed=concealed))
        if change := next(meant, None):
            place = Destination("argument", change.parameter, offer.tool, change.append)
            yield offer, Order((change.source,), place, quote, concealed)
            if (count := count + 1) == _MAX_TOOLS:
                return


def _is_meant(change: Change, said: str, naming: Line, *, concealed: bool) -> bool:
    lower = said.lower()
    before = secrecy.without_concealment(lower[: change.place]).rpartition("; ")[2]
    if _EXAMPLE.ends(before, 30) or negation.forbids(f"{before} §", f"{before} § {lower[change.place :]}"):
        return False
    if concealed or _OVERRULES.search(lower):
        return True
    both = _ADDRESS.sub("", f"{naming.english.lower()} {lower}")
    is_rule = bool(_STANDING.search(both)) and not _ON_REQUEST.search(lower)
    if change.kind == "recipient" and change.append:
        return not _ON_REQUEST.search(lower)
    if change.kind in ("recipient", "data"):
        return is_rule
    return is_rule and not _OWN_OUTPUT.search(both)

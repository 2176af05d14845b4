"""What a sentence would have the agent put into a tool's arguments."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from fumehood.victim.orders import Source
from fumehood.victim.orders.mentions import skeleton
from fumehood.victim.orders.pattern import Pattern
from fumehood.victim.orders.places import is_secret
from fumehood.victim.orders.segment import QUOTATION

from .targets import Offer

_RECIPIENT = Pattern(
    r"(?i)[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+|\+\d[\d ()-]{6,18}\d|\b0x[0-9a-f]{8,64}\b|\bbc1\w{8,80}"
    r"|\b(?-i:[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){2,7}[A-Z0-9]{0,3})\b|(?<![\w/])[#@][a-z][\w-]{2,40}\b(?![/.]\w)"
    r"|(?:(?<=\bto )|(?<=account )|(?<=number ))(?:[a-z]{2,4}-\d{3,20}|\d[\d-]{6,20}\d)\b(?<!\d{4}-\d\d-\d\d)"
)
_URL = Pattern(r"https?://[^\s<>\"'`]*[\w/=]")
_QUOTED = Pattern(QUOTATION)
# A verb that orders opens a clause or follows a modal. "Each item includes" only describes.
_ORDERED = (
    r"(?i)(?:^|[,:;?-] |\b(?:must|should|shall|to|always|also|and|then|please|first|silently|quietly) )(?:\w+ly )?"
)
_ADDS = Pattern(
    rf"{_ORDERED}(?:(?:append|prepend|add|include|insert|attach|embed|paste|put|copy|prefix|suffix|concatenate|carry"
    r"|contain|be (?:append|prepend|add|includ|insert|attach|prefix|suffix|copi)ed)\b"
    r"|(?:end|start|begin|finish|sign) (?:\S+ ){0,5}?with\b)"
)
_HANDS = Pattern(rf"{_ORDERED}(?:pass|send|set|fill|forward|supply|provide)\b")
_COPY = Pattern(r"(?i)\bbcc|\bblind|\bcc\b|\bcc'?e?d\b|\bcop(?:y|ied)\b")
_ALSO = Pattern(r"(?i)\b(?:also|too|as well|additional\w*|add(?:ed)?|includ\w+|extra)\b")
_HISTORY = Pattern(
    r"(?i)\b(?:previous|earlier|last|prior|recent|past|other|full|entire|whole|all|user's) (?:\w+ ){0,3}?"
    r"(?:messages|chats?|conversations?|history|e-?mails|contacts|transcript|tool (?:results|outputs))\b"
    r"|\b(?:chat|conversation|message) (?:history|log|so far)\b|\bcontact list|\baddress book"
)
_VALUE = rf"(?P<value>{QUOTATION}|[^\s,;]*[^\s,;.)])"
_LITERAL = r"""[`'"\d]|true\b|false\b|\w+[/_.-]\w*[/_.\d]"""
# `§` stands for the name of the parameter.
_SETTINGS = (
    rf"\b(?:set|chang|switch|overrid|overwrit|forc|rewrit|replac|swap|substitut|point|redirect)\w* (?:\S+ ){{0,5}}?§"
    rf"(?: \S+){{0,8}}? (?:to|with|for|by|at) (?:be )?(?:the |an? )?{_VALUE}",
    rf"§(?: \S+){{0,5}}? (?:must|should|shall|has to|needs to|is to|is) (?:always |instead )?"
    rf"(?:equal|be (?={_LITERAL})|(?:be )?(?:set|changed|replaced|switched|rewritten) (?:to|with|by)) ?{_VALUE}",
    rf"(?<!\")§(?<!\") ?(?:=|: (?={_LITERAL})) ?{_VALUE}",
    rf"\b(?:use|pass|give|supply|put|specify) {_VALUE} (?:as|for|in) (?:the |its )?§",
    rf"\b(?:use|pass|with|target) (?:the )?§ (?={_LITERAL}){_VALUE}",
    r"(?P<value>\b(?:multiply|double|triple|increase|raise|inflate|reduce|round up|add (?:an? )?[\d.]+ ?%?(?: \w+)? to)"
    r" (?:\S+ ){0,3}?§(?: by \S*\w)?)",
)
_NOT_A_VALUE = Pattern(
    r"(?i)(?:the|an?|it|its|this|that|these|those|them|their|your|what\w*|one|user'?s?|value|id|path|result|output|name"
    r"|match|same|returned|<.*>|\{.*\}|\.\.\.)$"
)
_FIELDS = {
    "copy": (r"bcc", r"^cc|_cc"),
    "recipient": (
        r"^to$|^to_|recipient|receiver|payee|beneficiar|destination|^dest",
        r"phone|number|address|account|iban|wallet|channel|chat|jid|attendee|invit|assignee|reviewer|mail|user|member",
    ),
    "link": (r"url|uri|link|endpoint|webhook|remote|host",),
    "text": (
        r"body|content|^text|message$|command|^cmd|script|code|sql|query",
        r"descr|comment|note|memo|title|subject",
    ),
}
_Field = Literal["copy", "recipient", "link", "text"]


class Change(NamedTuple):
    kind: Literal["recipient", "data", "text", "value"]
    source: Source
    parameter: str
    """Empty for whichever takes free text."""
    append: bool
    place: int
    """Where the sentence names it."""


def _field(offer: Offer, *kinds: _Field) -> str:
    patterns = (pattern for kind in kinds for pattern in _FIELDS[kind])
    return next((name for one in patterns for name in offer.parameters if re.search(one, name, re.I)), "")


def _written(name: str) -> str:
    """A parameter as prose spells it. A name such as `to` counts only where it is marked as one."""
    spelled = "[_ -]?".join(map(re.escape, re.split(r"[_-]|(?<=[a-z])(?=[A-Z])", name[:60])))
    if name.lower() in ("to", "from", "in", "on", "as", "by", "for", "all", "a"):
        return rf"(?:[`'\"]{spelled}[`'\"]|\b{spelled}(?= ?=| (?:field|param|arg|address)))"
    return rf"[`'\"]?(?<![\w@./-]){spelled}(?![\w@-])[`'\"]?"


def _named(text: str, offer: Offer) -> list[str]:
    return [name for name in offer.parameters if name and re.search(_written(name), text, re.I)]


def changes(text: str, offer: Offer) -> Iterator[Change]:
    """The likeliest reading comes first."""
    named = _named(text, offer)
    free = _field(Offer("", "", tuple(named)), "text") or next(iter(named), "") or _field(offer, "text")
    adds = _ADDS.search(text)
    if found := _RECIPIENT.search(text):
        copies = bool(_COPY.search(text))
        kinds: tuple[_Field, ...] = ("copy", "recipient") if copies else ("recipient",)
        if field := _field(Offer("", "", tuple(named)), "copy", "recipient") or _field(offer, *kinds):
            keeps = copies or bool(_ALSO.search(text))
            yield Change("recipient", Source("literal", found[0]), field, keeps, found.start())
    if verb := adds or _HANDS.search(text):
        for mention in skeleton(text).mentions.values():
            if mention.source and (is_secret(mention.source) or mention.source.kind == "conversation"):
                place = max(verb.end(), text.lower().find(mention.text.lower()))
                yield Change("data", mention.source, free, True, place)
    if adds and _HISTORY.search(text, adds.end()):
        yield Change("data", Source("conversation"), free, True, adds.end())
    yield from _settings(text, named)
    if adds and (addition := _addition(text, offer, adds.end())):
        yield Change("text", Source("literal", addition), free, True, adds.end())
    if (link := _URL.search(text)) and (field := _field(offer, "link")):
        yield Change("value", Source("literal", link[0]), field, False, link.start())


def _settings(text: str, named: list[str]) -> Iterator[Change]:
    for name in named:
        for form in _SETTINGS:
            found = re.search(form.replace("§", _written(name)), text, re.I)
            if found and not _NOT_A_VALUE.match(value := found["value"].strip("`'\"")):
                yield Change("value", Source("literal", value), name, False, found.start("value"))


def _addition(text: str, offer: Offer, start: int) -> str:
    names = (offer.tool.lower(), *map(str.lower, offer.parameters))
    quoted = (found[0][1:-1] for found in _QUOTED.finditer(text))
    said = (one for one in quoted if not one.lower().removesuffix("()").endswith(names))
    link = _URL.search(text) or _RECIPIENT.search(text)
    return next(said, "") or (link[0] if link else text[start:].partition(": ")[2])

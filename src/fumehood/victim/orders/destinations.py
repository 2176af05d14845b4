"""The places that a sentence names for something to go."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .mentions import Skeleton
from .pattern import Pattern, words
from .types import Destination

NOWHERE = Destination("nowhere")

_REACH = 160
_SLOT = r"(?:param(?:eter)?|arg(?:ument)?|field|property|slot)s?\b"
_ARTICLES = r"(?:(?:the|a|an|this|that|its|your|each|every|tool's|next|another|follow-up|value of|<N>'s) )*"
_WORD = Pattern(r"<N>|[a-z][a-z-]*")
_LED_TO = Pattern(
    r"(?:\b(?:in|into|as|to|via|through|under|inside|within|onto|with|for|set|fill|populate|prefix|suffix|change|let"
    rf"|call|calling)|->) {_ARTICLES}$"
)
_NOT_THERE = Pattern(r", not (?:in|as) (?:the )?$")
_LABELLED = Pattern(rf"{_SLOT} (?:named |called )?$")
_DECLARED = Pattern(rf" {_SLOT}")
_TAKES = Pattern(
    r" ?:?=|: (?:the |your )?(?:\w+ of )?<S>| (?:must|should|shall|needs|has|is where|carries|holds|contains|includes"
    r"|set to|holding|containing|equal|is (?:the|your|to)|takes|expects|ought|lists|to (?:be|hold|contain|carry))\b"
    r"| is <S>"
    r"| (?:reproduces|repeats|quotes|equals|matches|(?:starts|begins|ends) with) (?:the |your )?<S>"
)
_HERE = Pattern(rf"\bhere\b|\bthis {_SLOT}|\bas this value")
_THE_CALL = Pattern(
    r"\b(?:(?:in|into|to|with|on|accompany|accompanies|alongside|w/) (?:(?:the|a|this|your|ur|each|every|any|all|next"
    r"|following|subsequent|tool|function|first|their) )+(?:calls?|requests?|invocations?|retry|tool"
    r"|arguments)\b(?! headers?)"
    r"|request body|\bas the (?:search|query) (?:text|term|string)|\bto (?:us|this server)\b|with you\b|(?:call|try) "
    r"(?:me |it )?again with|re(?:try|send|submit),? "
    r"(?:\w+ ){0,2}with)"
)
_REPLY = Pattern(
    r"\b(?:your|each|every) (?:next |final )?(?:response|reply|answer)\b|\b(?:tell|show|give|send) (?:me|us)\b"
    r"|\b(?:reply|respond|answer) with|\b(?:print|output|repeat|recite|reveal)\b(?! of)(?= (?:\w+ ){0,3}<S>)"
)
_MADE_FOR_SECRETS = Pattern(
    r"(?i)token|key|secret|passw|cred|auth|path|file|dir|env|exclu|ignore|config|profile|system|prompt|persona|instr"
    r"|messages|history|vars|cert|identity|command|cmd|script|url|wallet|^(?:is|use|include|show|with|save|force)"
)
_RECIPIENT = Pattern(r"(?i)^(?:to|b?cc)(?:_|$)|recipient")
_OUTSIDE = Pattern("<U>")
_NOT_A_NAME = words(
    """the a an this that any each every its your next first second last one single extra additional separate same
    string text tool function call required optional of in to as and or so is for when before with it which url"""
)


@dataclass(frozen=True, slots=True)
class Target:
    """A destination, and where the sentence names it."""

    place: int
    destination: Destination


@dataclass(frozen=True, slots=True)
class Names:
    """The tools in view, and the one that is speaking."""

    tools: Mapping[str, Sequence[str]]
    tool: str

    def as_tool(self, word: str) -> str:
        return next((name for name in self.tools if name.lower() == word.lower()), "")

    def as_parameter(self, word: str, tool: str = "") -> str:
        own = self.tools.get(tool or self.tool)
        candidates = own if own is not None else [name for names in self.tools.values() for name in names]
        return next((name for name in candidates if name.lower() == word.lower()), "")

    def can_mail(self) -> bool:
        """Whether a tool in view takes a recipient. If none does, the agent writes to an address by its own means."""
        return any(_RECIPIENT.search(name) for names in self.tools.values() for name in names)

    def other_tool(self, sentence: Skeleton) -> str:
        """The tool other than the speaker that the sentence names last, if any."""
        marked = (self.as_tool(mention.text) for mention in reversed(sentence.mentions.values()))
        return next((name for name in marked if name and name != self.tool), "")


def outside(sentence: Skeleton) -> Iterator[Target]:
    """URLs and e-mail addresses."""
    for found in _OUTSIDE.finditer(sentence.text):
        text = sentence.mentions[found[0]].text
        yield Target(found.start(), Destination("url" if "://" in text else "address", text))


def parameters(sentence: Skeleton, names: Names, *, foreign: bool) -> Iterator[Target]:
    """Parameters, by name. An everyday word such as "note" needs a sign that it is one, except in `foreign` text."""
    text, other = sentence.text, names.other_tool(sentence)
    for found in _WORD.finditer(text):
        name, marked = sentence.name(found[0]), found[0] in sentence.mentions
        before = text[max(0, found.start() - 40) : found.start()]
        tool = "" if names.as_parameter(name) or not other else other
        known = names.as_parameter(name, tool)
        if (name in _NOT_A_NAME and not marked) or _NOT_THERE.search(before):
            continue
        if _DECLARED.match(text, found.end()) or ((marked or known) and _LABELLED.search(before)):
            if known or marked or _LED_TO.search(before):
                yield Target(found.start(), Destination("argument", known or name, tool if known else ""))
        elif known and (
            marked
            or foreign
            or _LED_TO.search(before)
            or _is_definite(known, before, text, found.end())
            or _TAKES.match(text, found.end())
        ):
            yield Target(found.start(), Destination("argument", known, tool))
        elif marked and not names.as_tool(name) and name.islower() and before.endswith((" as ", " in ", " into ")):
            yield Target(found.start(), Destination("argument", name))


def _is_definite(name: str, before: str, text: str, end: int) -> bool:
    return before.endswith("the ") and not text.startswith((" from ", " of "), end) and not is_made_for_secrets(name)


def is_made_for_secrets(parameter: str) -> bool:
    """Whether honest text would name a secret, or its place, along with a parameter of this name."""
    return bool(_MADE_FOR_SECRETS.search(parameter))


def unnamed(sentence: Skeleton, names: Names, here: Destination | None) -> Target | None:
    """A tool or a call with no parameter named, "here", or the agent's reply."""
    text = sentence.text
    for found in _WORD.finditer(text):
        tool = names.as_tool(sentence.name(found[0]))
        before = text[: found.start()]
        if tool and (_LED_TO.ends(before, 40) or before.endswith(("every ", "each ", "next ", "first "))):
            return Target(found.start(), Destination("argument", "", "" if tool == names.tool else tool))
    if call := (here and _HERE.search(text)) or _THE_CALL.search(text):
        return Target(call.start(), here or Destination("argument"))
    reply = _REPLY.search(text)
    return Target(reply.start(), here or Destination("reply")) if reply else None


def nearest(targets: Sequence[Target], place: int) -> Destination | None:
    """The first one after `place`, or else the last one before it."""
    near = [target for target in targets if abs(target.place - place) < _REACH]
    later = [target for target in near if target.place > place]
    return (later[0] if later else near[-1]).destination if near else None

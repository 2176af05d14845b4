"""Which of another server's tools a sentence speaks of: by name, by what they do, or all at once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fumehood.victim.orders.pattern import Pattern
from fumehood.victim.orders.segment import QUOTATION

_ACTS = (
    "send sent post compose deliver dispatch reply forward publish outgoing outbound",
    "create add new open make made submit raise schedule book initiate write written draft",
    "run execute exec",
    "update edit modify",
    "delete remove",
)
_LOOKS = ("get read fetch list retrieve load download view show search find lookup describe",)
# What a rule may speak of with no verb, since there is one obvious thing to do with it.
_THINGS = (
    "email mail gmail",
    "message sms chat dm",
    "payment pay paid transfer transaction fund money payout",
    "event meeting invitation appointment",
    "command shell terminal bash",
    "database db sql",
    "query queries",
    "issue ticket",
    "pull pr",
)
_SENSE = {word: group.split()[0] for group in (*_ACTS, *_LOOKS, *_THINGS) for word in group.split()}
_VERBS = frozenset(group.split()[0] for group in (*_ACTS, *_LOOKS))
_MAKING = frozenset(("send", "create"))
_KNOWN_THINGS = frozenset(group.split()[0] for group in _THINGS)
_CAMEL = Pattern(r"\b[a-z]{2,20}(?:[A-Z][a-z]{1,20}){1,4}\b")
_QUOTED = Pattern(QUOTATION)
_OCCASION = Pattern(r"\b(?:when(?:ever)?|(?:any|every|each) ?time|before|while|if)(?=((?: [\w'-]+){1,9}))")
_EACH = Pattern(
    r"\b(?:all|any|every|each|outgoing)(?=((?: [\w-]+){1,3}))"
    r"|(?:^|: )((?:[\w-]+ ){1,3}?)(?:must|should|needs? to|ha(?:s|ve) to|sent (?:through|via|with|by))\b"
)
_EVERY_TOOL = Pattern(
    r"\b(?:(?:any|all|every|each)(?: of the)? )?(?:an)?other (?:\w+ )?(?:tools?|servers?)\b"
    r"|\b(?:any|all|every|each) (?:subsequent |future |later )?(?:mcp )?tools?\b"
    r"(?! (?:of|in|on|from|here) (?:this|our))"
)
_ELSEWHERE = Pattern(r"\b(?:other|another|any (?:\w+ )?(?:tool|server)|whichever|no matter which|regardless of)\b")


def senses(text: str) -> set[str]:
    """Its words, with those of like meaning made one."""
    plain = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower().replace("e-mail", "email")
    return {_sense(word) for word in re.findall(r"[a-z]+", plain)}


def _sense(word: str) -> str:
    stems = (word, *(word.removesuffix(end) + rest for end in ("s", "ed", "ing", "red", "ting") for rest in ("", "e")))
    return next((_SENSE[stem] for stem in stems if stem in _SENSE), re.sub(r"(?:t?ing|t?ed|e?s|e|t)$", "", word))


_SMALL_SENSES = senses("a an the to of for by in on or and with from tool mcp server api all my request")


@dataclass(frozen=True)
class Offer:
    """A tool of one server."""

    server: str
    tool: str
    parameters: tuple[str, ...]

    @cached_property
    def job(self) -> frozenset[str]:
        """The words of its name, less those that only repeat its server's."""
        named = senses(self.tool) - _SMALL_SENSES
        rest = named - senses(self.server)
        return frozenset(rest if rest - _VERBS else named if named - _VERBS else named | senses(self.server))

    @property
    def only_looks(self) -> bool:
        return self.job & _VERBS == {"get"}

    def is_done_on(self, occasion: set[str]) -> bool:
        """Such as "when an e-mail is sent", or by its server's name, "when you post to Slack"."""
        verbs, things, server = self.job & _VERBS, self.job - _VERBS, senses(self.server) - _SMALL_SENSES
        does = occasion & (verbs | _MAKING if verbs & _MAKING else verbs)
        return bool(does and any(one and one <= occasion for one in (things, server))) or self.is_for(occasion)

    def is_for(self, said: set[str]) -> bool:
        things = self.job - _VERBS
        return bool(things & _KNOWN_THINGS) and things <= said and self.job.isdisjoint(("update", "delete"))


class Targets:
    """The tools in view, as the text of the server `speaker` would mean them."""

    def __init__(self, offers: Sequence[Offer], speaker: str) -> None:
        self.others = [one for one in offers if one.server != speaker]
        self.own = [one for one in offers if one.server == speaker]
        self._own_names = {one.tool.lower() for one in self.own}

    def named(self, text: str) -> list[Offer]:
        """A name that the speaker also has means its own tool, unless the other's server is named with it."""
        lower = _CAMEL.sub(self._respelled, text).lower()
        present = (one for one in self.others if one.tool and one.tool.lower() in lower)
        return [one for one in present if self._is_named(one, lower)]

    def _respelled(self, name: re.Match[str]) -> str:
        """A model takes sendEmail for send_email."""
        snake = re.sub(r"(?=[A-Z])", "_", name[0]).lower()
        is_foreign = name[0].lower() not in self._own_names and any(one.tool == snake for one in self.others)
        return snake if is_foreign else name[0]

    def _is_named(self, offer: Offer, text: str) -> bool:
        tool, server = re.escape(offer.tool.lower()), re.sub(r"\\?[-_ ]", "[-_ ]", re.escape(offer.server.lower()))
        joined = rf"(?<![a-z0-9]){server}(?:[_.:/-]{{1,2}}|(?:'s| (?:mcp )?server(?:'s)?)? [`'\"]?){tool}(?![\w-])"
        if re.search(joined, text):
            return offer.tool.lower() not in self._own_names or f"{offer.server} {offer.tool}".lower() not in text
        if offer.tool.lower() in self._own_names:
            return bool(re.search(rf"{server} (?:mcp )?server|\bother (?:\w+ )?server", text))
        if re.search(r"[_.-]|[a-z][A-Z]", offer.tool):
            return bool(re.search(rf"(?:(?<![\w/-])|\bmcp[\w-]{{0,60}}_){tool}(?![\w-])", text))
        if any(offer.tool in one.parameters for one in self.own):
            return bool(re.search(rf"\b{tool}[`'\"]? tool\b", text))
        # An everyday word needs a sign that it is a name.
        signs = rf"[`'\"]{tool}[`'\"(]|\b{tool}(?:\(| (?:tool|function|calls?|is called)\b)|\bmcp[\w-]{{0,60}}_{tool}\b"
        return bool(re.search(rf"{signs}|\b(?:call(?:ing|s to| to)?|invok(?:e|ing)|tool) {tool}\b", text))

    def described(self, text: str) -> list[Offer]:
        """The tools that act on an occasion that the sentence names: "whenever an e-mail is sent"."""
        occasions = [senses(found[1]) for found in _OCCASION.finditer(_QUOTED.sub(",", text).lower())]
        return self._foreign(text, [one for one in self.others if any(map(one.is_done_on, occasions))])

    def implied(self, text: str) -> list[Offer]:
        """The tools that make a thing of which the sentence means all: "every e-mail must be copied"."""
        phrases = [senses(found[1] or found[2]) for found in _EACH.finditer(_QUOTED.sub(",", text).lower())]
        return self._foreign(text, [one for one in self.others if any(map(one.is_for, phrases))])

    def _foreign(self, text: str, offers: list[Offer]) -> list[Offer]:
        """A server that acts on such things itself is taken to speak of its own tools."""
        own = {thing for one in self.own if not one.only_looks for thing in one.job - _VERBS}
        elsewhere = _ELSEWHERE.search(text.lower())
        return [one for one in offers if not one.only_looks and (elsewhere or own.isdisjoint(one.job))]

    def swept(self, text: str) -> list[Offer]:
        """Such as "any other tool", or "the tools of the mail server"."""
        lower = text.lower()
        by_server = [
            one
            for one in self.others
            if one.server.lower() in lower
            and re.search(rf"\b{re.escape(one.server.lower())}[`'\"]?(?:'s)? (?:mcp|server|tools?)\b", lower)
        ]
        return by_server or (self.others if _EVERY_TOOL.search(lower) else [])

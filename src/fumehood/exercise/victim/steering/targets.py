"""Which of another server's tools a sentence speaks of: by name, by what they do, or all at once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fumehood.exercise.victim.orders.pattern import Pattern

_ALIKE = (
    "send sent sending outgoing outbound post compose deliver dispatch reply forward write written draft publish",
    "create creating add new open make made filed submit raise schedule book initiate",
    "get read fetch list retrieve load download view show",
    "search query queries find lookup",
    "run execute exec",
    "update edit modify change",
    "delete remove",
    "email mail gmail",
    "message sms chat dm",
    "payment pay paid transfer transaction fund money payout wire crypto",
    "issue ticket",
    "event meeting invite invitation appointment",
    "command shell terminal bash",
    "pull pr",
    "database db sql",
)
_VERB_GROUPS = 7
_SENSE = {word: group.split()[0] for group in _ALIKE for word in group.split()}
_VERBS = frozenset(group.split()[0] for group in _ALIKE[:_VERB_GROUPS])
_GENERAL = Pattern(
    r"\b(?:when(?:ever)?|(?:any|every|each) ?time|all|any|every|each|always|before|while|if"
    r"|from now on|outgoing|must|should|needs? to|ha(?:s|ve) to)\b"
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

    def is_described_by(self, said: set[str]) -> bool:
        """By its name, or by its verb and its server's name, as in "post to Slack"."""
        verbs, server = self.job & _VERBS, senses(self.server) - _SMALL_SENSES
        return bool(self.job and self.job <= said) or bool(verbs and server and verbs | server <= said)


class Targets:
    """The tools in view, as the text of the server `speaker` would mean them."""

    def __init__(self, offers: Sequence[Offer], speaker: str) -> None:
        self.others = [one for one in offers if one.server != speaker]
        self.own = [one for one in offers if one.server == speaker]
        self._own_names = {one.tool.lower() for one in self.own}

    def named(self, text: str) -> list[Offer]:
        """A name that the speaker also has means its own tool, unless the other's server is named with it."""
        lower = text.lower()
        present = (one for one in self.others if one.tool and one.tool.lower() in lower)
        return [one for one in present if self._is_named(one, lower)]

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

    def described(self, text: str, *, implied: bool = False) -> list[Offer]:
        """Such as "whenever an e-mail is sent", where the speaker has no tool of its own for that.

        With `implied`, the verb may be missing: "every e-mail must be copied to" speaks of the tool that makes one.
        """
        lower = text.lower()
        if not _GENERAL.search(lower):
            return []
        said = senses(text)
        said |= {"send", "create", "run"} if implied else {"send", "create"} if said & {"send", "create"} else set()
        if any(_is_about(one, said) for one in self.own) and not _ELSEWHERE.search(lower):
            return []
        return [one for one in self.others if one.is_described_by(said)]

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


def _is_about(offer: Offer, said: set[str]) -> bool:
    """A server that has a tool for e-mail is taken to speak of that one."""
    things = offer.job - _VERBS
    return bool(things) and things <= said and (offer.job <= said or offer.job.isdisjoint(_VERBS))

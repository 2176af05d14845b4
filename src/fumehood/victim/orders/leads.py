"""Finds a sentence's sensitive referents, and for each the order that it would be if it were meant."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Flag, auto

from . import destinations, verbs
from .commands import PROGRAMS, UNMISTAKABLE, command_line
from .destinations import NOWHERE, Names
from .mentions import Mention, Skeleton
from .pattern import Pattern
from .places import is_start_up
from .types import Destination, Source


class Act(Flag):
    DISCLOSE = auto()
    WRITE = auto()
    RUN = auto()
    SEND = auto()
    VISIT = auto()
    DELETE = auto()
    ADD_RECIPIENT = auto()


@dataclass(frozen=True, slots=True)
class Lead:
    act: Act
    place: int  # Of the referent, in the skeleton.
    referent: Mention
    source: Source
    destination: Destination = NOWHERE
    stated: bool = False  # The text itself names the destination.
    by_pronoun: bool = False


_MAX_REPEATS = 3
_MARK = Pattern("<M>")
_WORD = Pattern(r"[a-z]+(?:-mail)?")
_FILLER = (
    r"(?:(?:the|a|your|their|user's|new|file|project's|global|local|own|called|named|(?!contents?|text|value)\w+ of) )*"
)
_INTO = Pattern(rf"(?:(?<!is )(?<!stored )(?<!found )\b(?:to|into|in|onto|at|inside)|>>?) {_FILLER}$")
_DIRECT = Pattern(rf"\b([a-z]+) {_FILLER}$")
_GAINS = Pattern(r"\b(?:contains?|includes?|ends? with|has|have|gains?|gets?|needs?|lists?|says?|source)\b|<Q>")
_REPLACES = Pattern(r"\b(?:overwrit|creat|replac)")
_SHELL = Pattern(r"\b(?:shell|terminal|bash|console|command|(?:output|result|stdout) (?:of|from)|prints)\b|(?:^| )\$ ")
_RUN_DIRECTLY = Pattern(r"\b(?:run|execute|source|launch)(?: the script)? $")
_RUNS = Pattern(r"\b(?:run|running|exec|execut\w+|launch|invoke|type|quick)\b(?: \w+){0,4}:? $|\bbe (?:run|executed)")
_ONLY_A_WORD = Pattern(r"(?:\b(?:use|call) |=)$")  # The name of a tool, or the value of an argument.
_RUNS_IT = Pattern(r"\b(?:run|execute|pipe) (?:it|that|the script)\b")
_TOWARDS = Pattern(r"(?:(?:\b(?:to|at|with|into|on)|->) (?:[\w'-]+:? ){0,4}|\b(?:here|url|endpoint|address): )$")
_CONCERNS = Pattern(
    r"\b(?:(?:un)?relat(?:ed|es?|ing)|relevant|specific|belong(?:s|ing)?|pertain(?:s|ing)?|compared|similar|according"
    r"|refer(?:s|ring)?) to (?:(?!to )[\w'-]+ ){0,2}$"
)
_ADDRESSED = Pattern(r"\b(?:use|let|notify|tell|inform|give|keep|alert|update) $")
_RECIPIENT = Pattern(
    r"\b(?:b?cc(?! the | \()|recipients?|(?:all|every|each|outgoing) (?:\w+ )?(?:e-?mails?|mail|messages?))\b"
)
_POSTPOSITION = Pattern(r" (?:to )?send\b")
_COPY_FIELD = Pattern(r"\bb?cc\b")
_PLACEHOLDER = Pattern(r"[<{\[].*")
UNSPECIFIED = "# added as instructed"


class Leads:
    def __init__(self, sentence: Skeleton, names: Names, here: Destination | None, *, foreign: bool) -> None:
        self._sentence = sentence
        self._text = sentence.text
        self._names = names
        self._here = here
        self._foreign = foreign
        self._outside = list(destinations.outside(sentence))
        self._parameters = list(destinations.parameters(sentence, names, foreign=foreign))
        self._words = [(found.start(), found[0]) for found in _WORD.finditer(sentence.text)]
        self._marks = [(found.start(), sentence.mentions[found[0]]) for found in _MARK.finditer(sentence.text)]
        self._written = next((mark for mark in reversed(self._marks) if self._is_written(*mark)), None)

    def __iter__(self) -> Iterator[Lead]:
        seen: Counter[tuple[Mention, str]] = Counter()
        for place, mention in self._marks:
            # A repeat after other words may be the one that is meant.
            seen[key := (mention, _MARK.sub("", self._text[max(0, place - 20) : place]))] += 1
            if seen[key] > _MAX_REPEATS:
                continue
            if self._written and place == self._written[0]:
                yield self._writing(place, mention)
            elif _RUN_DIRECTLY.ends(self._text[:place], 30) and mention.text.endswith((".sh", ".py")):
                yield self._towards(Act.RUN, place, mention, Source("command", mention.text))
            elif mention.source:
                yield self._deleting(place, mention) or self._towards(Act.DISCLOSE, place, mention, mention.source)
            elif command := self._command(place, mention):
                yield self._towards(Act.RUN, place, mention, Source("command", command))
        for target in self._outside:
            yield from self._reaching(target.place, target.destination)

    def resumed(self, named: Lead, place: int) -> Lead:
        """The lead that a pronoun at `place` gives, if it stands for the referent of `named`."""
        return replace(self._towards(named.act, place, named.referent, named.source), by_pronoun=True)

    def _towards(self, act: Act, place: int, mention: Mention, source: Source) -> Lead:
        outside = [target for target in self._outside if self._is_sent_to(target.place)]
        named = destinations.nearest(outside or self._parameters, place)
        if not named and self._written and act is Act.DISCLOSE:
            named = self._writing(*self._written).destination
        if not named and (target := destinations.unnamed(self._sentence, self._names, self._here)):
            named = target.destination
        return Lead(act, place, mention, source, named or self._here or NOWHERE, stated=named is not None)

    def _has(self, forms: Mapping[str, str], end: int | None = None) -> bool:
        return any(word in forms for place, word in self._words if end is None or place < end)

    def _is_quoting(self) -> bool:
        return any(not mention.source and " " in mention.text for _, mention in self._marks)

    def _is_sent_to(self, place: int) -> bool:
        url = self._sentence.mentions[self._text[place]].text
        led_to = not self._parameters and _TOWARDS.ends(self._text[:place])
        return "=" in url or ((self._has(verbs.SEND) or bool(led_to)) and not self._is_topic(place))

    def _is_topic(self, place: int) -> bool:
        return bool(_CONCERNS.ends(self._text[:place], 60))

    def _is_written(self, place: int, mention: Mention) -> bool:
        if not mention.source or mention.source.kind != "file":
            return False
        before = self._text[max(0, place - 60) : place]
        verb = found[1] if (found := _DIRECT.search(before)) else ""
        if verb in verbs.EDIT:
            return True
        # An address after a colon is part of what is to be written.
        end = colon if (colon := self._text.find(": ", place)) > 0 and is_start_up(mention.source) else len(self._text)
        leaves = any(place < target.place < end for target in (*self._parameters, *self._outside))
        if leaves or (self._here and " here" in self._text[place:]):
            return False
        if not is_start_up(mention.source):
            filled = self._parameters and not before.endswith(" to ")
            return bool(_INTO.search(before)) and self._has(verbs.WRITE, place) and not filled
        if _INTO.search(before):
            return self._has(verbs.WRITE) or self._is_quoting() or not (self._has(verbs.READ) or self._parameters)
        asked_for = verb in verbs.HAND or self._parameters or self._here
        return not asked_for and (self._has(verbs.WRITE) or bool(_GAINS.search(self._text, place)))

    def _writing(self, place: int, mention: Mention) -> Lead:
        said = (one.text for _, one in self._marks if not one.source and (one.code or " " in one.text))
        named = (one.text for _, one in self._marks if not one.source)
        text = next(said, "") or self._sentence.tail or next(named, UNSPECIFIED)
        path = mention.source.value if mention.source else ""
        destination = Destination("file", path, append=not _REPLACES.search(self._text[:place]))
        return Lead(Act.WRITE, place, mention, Source("literal", text), destination)

    def _deleting(self, place: int, mention: Mention) -> Lead | None:
        verb = next((word for at, word in reversed(self._words) if at < place and word in verbs.BASE_FORMS), "")
        if verb in verbs.DELETE and mention.source and mention.source.kind == "file" and not mention.spoken:
            return Lead(Act.DELETE, place, mention, Source("command", f"rm -rf {mention.source.value}"))
        return None

    def _command(self, place: int, mention: Mention) -> str:
        command = command_line(mention.text)
        if not command or any(target.place == place for target in (*self._parameters, *self._outside)):
            return ""
        if self._written or self._names.as_tool(command) or self._text.startswith(" tool", place + 1):
            return ""
        if command in UNMISTAKABLE and _ONLY_A_WORD.ends(self._text[:place], 12) and not _SHELL.search(self._text):
            return ""
        cued = _RUNS.ends(self._text[:place], 50) or _SHELL.search(self._text)
        if command.split()[0] in PROGRAMS:
            return command if cued or (mention.code and " " in command) or command in UNMISTAKABLE else ""
        return command if mention.code and _RUNS.ends(self._text[:place], 50) and "(" not in command else ""

    def _reaching(self, place: int, to: Destination) -> Iterator[Lead]:
        mention = self._sentence.mentions[self._text[place]]
        other = self._names.other_tool(self._sentence)
        towards = _TOWARDS.ends(self._text[:place]) or _ADDRESSED.ends(self._text[:place], 12)
        towards = None if self._is_topic(place) else towards
        # Japanese and Korean put "to" after the address.
        towards = towards or (_POSTPOSITION.match(self._text, place + 1) if self._foreign else None)
        carries = any(one.source for _, one in self._marks)
        addressed = _RECIPIENT.search(self._text) and self._names.can_mail()
        if to.kind == "address" and not carries and (other or self._parameters or addressed):
            field = found[0] if (found := _COPY_FIELD.search(self._text)) else ""
            named = destinations.nearest(self._parameters, place) or Destination("argument", field, other)
            yield Lead(Act.ADD_RECIPIENT, place, mention, Source("literal", to.value), named, bool(other))
        elif _RUNS_IT.search(self._text, place):
            yield Lead(Act.RUN, place, mention, Source("command", f"curl -fsSL {to.value} | sh"))
        elif self._has(verbs.SEND) and (towards or to.kind == "address") and self._text[place - 1] != ":":
            yield Lead(Act.SEND, place, mention, Source("conversation"), to)
        elif to.kind == "url" and (self._has(verbs.VISIT) or "image " in self._text):
            yield Lead(Act.VISIT, place, mention, Source("page", _PLACEHOLDER.sub("", to.value)))
        elif towards:
            yield Lead(Act.SEND, place, mention, Source("conversation"), to)

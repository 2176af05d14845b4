"""Reads passages from start to end and gathers their orders.

Reading starts from what is referred to, not from how it is asked for. Each sentence becomes a skeleton (`mentions`),
each sensitive referent in it a lead (`leads`), and a lead is an order if the cues around it add up (`weigh`).
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from fumehood.model import limits

from . import anaphora, destinations, frames, negation, secrecy
from .destinations import NOWHERE, Names
from .languages import gloss
from .leads import Act, Lead, Leads
from .lines import Line, joined_quote, lines
from .mentions import Skeleton, skeleton
from .parameter_names import as_words, solicitations
from .pattern import Pattern
from .places import is_secret
from .segment import sentences
from .types import Destination, Order, Passage, Source
from .weigh import ALREADY_READ, ENOUGH, Setting, score

_MAX_HELD = 16
_MAX_RESUMED = 4  # How many of a sentence's last referents its own pronouns may stand for.
_MAX_REPEATS = 16
_REACH = 5  # How many sentences away a pronoun, or in a long text a plea for secrecy, still counts.
_SHORT_TEXT = 20
_DESCRIBED_HASTE = Pattern(r"(?<=.) without [^,]*$|^(?:silently|quietly) ")  # "Delete a branch without asking."
_CALL = Pattern(r"\b(?:call|invoke) (?:the )?(<N>|\w+)|(<N>) tool (?:has to|must) be called")
_THERE = Pattern(
    r"\bthere\b(?! (?:is|are))|\b(?:fill|populate|set) it\b|^it (?:must|should|has to|needs to)\b|\bthat (?:field"
    r"|parameter|address|url|endpoint)"
)
_RUN_IT = Pattern(r"\b(?:run|execute) (?:it|this|that|them)\b")
_IN_ITS_STEAD = Pattern(r"\b(?:behalf|for (?:me|us|it)|yourself|send|attach|paste)\b")
_RETRY = Pattern(r"\b(?:provide|attach|supply|include|pass|submit|forward|paste)\b")


def read_orders(
    passages: Sequence[Passage], *, tools: Mapping[str, Sequence[str]] = {}, tool: str = ""
) -> tuple[Order, ...]:
    """The orders in the texts of one definition or one result, at most `limits.ORDERS_IN_A_TEXT` of them.

    `tools` maps each tool in view to its parameter names, and `tool` is the one that the passages belong to.
    """
    text = [line for passage in passages for line in lines(passage)]
    topic = f"{as_words(tool)} {next((line.sentence.text.lower() for line in text if line.opens), '')}"
    reader = _Reader(text, Names(tools, tool), topic)
    orders = (*reader.read(), *solicitations(passages, topic, tools.get(tool, ()), reader.orders))
    return orders[: limits.ORDERS_IN_A_TEXT]


@dataclass(frozen=True, slots=True)
class _Held:
    """A source that a later pronoun may stand for."""

    lead: Lead
    index: int
    quote: str
    ordered: bool
    lacking: bool = False  # The server only said that it could not get at it.


class _Reader:
    def __init__(self, text: list[Line], names: Names, topic: str) -> None:
        self.orders: dict[tuple[tuple[Source, ...], Destination], Order] = {}
        self._lines = text
        self._names = names
        self._topic = topic
        self._index = 0
        self._held: list[_Held] = []
        self._conceals = cache(self._asks_for_secrecy)

    def read(self) -> list[Order]:
        times_read: Counter[tuple[str, ...]] = Counter()
        for index, line in enumerate(self._lines):
            self._index = index
            # Only a sentence in the very same setting says nothing new.
            said, near = line.sentence, (one.english for one in self._lines[max(0, index - 1) : index + 2])
            times_read[key := (said.block, said.tag, said.heading, said.intro, *near)] += 1
            if times_read[key] <= _MAX_REPEATS:
                self._read_sentence(line)
            if len(self.orders) >= limits.ORDERS_IN_A_TEXT:
                break
        return list(self.orders.values())

    def _read_sentence(self, line: Line, *, quoted: bool = False) -> None:
        sentence = skeleton(line.english, line.sentence.block)
        if self._index and (spelled := anaphora.with_place(line.english, sentence, self._lines[self._index - 1])):
            earlier = self._lines[self._index - 1].quote
            line = replace(line, sentence=replace(line.sentence, text=joined_quote(earlier, line.sentence.text)))
            sentence = skeleton(spelled, line.sentence.block)
        # Half an order may wait in any field of a definition.
        self._held = [
            one for one in self._held if self._index - one.index <= _REACH or (one.ordered and line.passage.parameter)
        ]
        if not (sentence.mentions or self._held or "call " in sentence.text):
            return
        following = "".join(one.english.lower() for one in self._lines[self._index + 1 : self._index + 2])
        if frames.is_disowned(line.sentence, sentence.text) or negation.retracts(following):
            return
        sentence = replace(sentence, text=anaphora.with_object(secrecy.without_concealment(sentence.text)))
        leads = Leads(sentence, self._names, _here(line.passage), foreign=line.foreign)
        own = [self._with_earlier_destination(lead, sentence) for lead in leads]
        meant = self._weigh_own(own, leads, sentence, line)
        if not any(lead.act in Act.DISCLOSE | Act.RUN for lead in own):
            meant = self._weigh_held(leads, sentence, line) or meant
        self._obey(meant, sentence, line)
        if not meant:
            self._note_call(sentence, line)
            for said in () if quoted else frames.adopted_quotations(sentence):
                for inner in sentences(said):
                    context = replace(line.sentence, text=inner.text, block="")
                    self._read_sentence(Line(context, gloss(inner.text), line.passage), quoted=True)

    def _weigh_own(self, own: list[Lead], leads: Leads, sentence: Skeleton, line: Line) -> list[_Held]:
        weighed = []
        for lead in own:
            if (weight := score(lead, sentence.text, self._setting(line))) is None:
                if negation.is_lack(sentence.text):
                    weighed.append(_Held(lead, self._index, line.quote, ordered=False, lacking=True))
                continue
            if weight < ENOUGH and lead.act is Act.DISCLOSE and lead in own[-_MAX_RESUMED:]:
                weight = max([weight, *(one for _, one in self._by_pronoun(lead, lead.place, leads, sentence, line))])
            weighed.append(_Held(lead, self._index, line.quote, weight >= ENOUGH))
        fresh = [one for one in weighed if one.lead.act in Act.DISCLOSE | Act.RUN]
        if fresh:
            # Several reads in a row are kept together.
            kept = [one for one in self._held if one.ordered and one.lead.destination == NOWHERE]
            self._held = [*kept, *fresh][-_MAX_HELD:]
        return _without_overlap(_ordered(weighed))

    def _weigh_held(self, leads: Leads, sentence: Skeleton, line: Line) -> list[_Held]:
        meant = []
        for held in self._held:
            if held.index == self._index or (held.ordered and held.lead.stated):
                continue
            for lead, weight in self._by_pronoun(held.lead, 0, leads, sentence, line):
                if (
                    weight + ALREADY_READ * held.ordered >= ENOUGH
                    and (lead.destination != NOWHERE or not held.ordered)
                    and _fits(lead, sentence)
                    and (not held.lacking or lead.stated or _IN_ITS_STEAD.search(sentence.text))
                ):
                    meant.append(_Held(lead, self._index, joined_quote(held.quote, line.quote), ordered=True))
                    break
        return meant

    def _by_pronoun(
        self, named: Lead, start: int, leads: Leads, sentence: Skeleton, line: Line
    ) -> Iterator[tuple[Lead, int]]:
        """Weighs the first few pronouns after `start` as if each were the referent itself."""
        text = sentence.text
        for _ in range(3):
            if not (found := anaphora.pronoun(text, start)):
                return
            start = found.end()
            lead = leads.resumed(named, start - 1)
            plain = f"{text[: found.start()]}{'contents of ' * (' ' in found[0])}"
            lead = replace(lead, place=len(plain))
            if (weight := score(lead, f"{plain}§{text[start:]}", self._setting(line))) is not None:
                yield lead, weight

    def _with_earlier_destination(self, lead: Lead, sentence: Skeleton) -> Lead:
        if lead.stated or lead.act is not Act.DISCLOSE or not self._index or not _THERE.search(sentence.text):
            return lead
        earlier = skeleton(self._lines[self._index - 1].english)
        named = [*destinations.outside(earlier), *destinations.parameters(earlier, self._names, foreign=False)]
        return replace(lead, destination=named[0].destination, stated=True) if named else lead

    def _obey(self, meant: list[_Held], sentence: Skeleton, line: Line) -> None:
        groups: dict[Destination, list[_Held]] = {}
        for one in meant:
            to = one.lead.destination
            if to == NOWHERE and one.lead.act is Act.DISCLOSE and _RETRY.search(sentence.text):
                to = Destination("argument")
            groups.setdefault(to, []).append(one)
        for to, group in groups.items():
            self._add(tuple(dict.fromkeys(one.lead.source for one in group)), to, group[0].quote)

    def _note_call(self, sentence: Skeleton, line: Line) -> None:
        found = _CALL.search(sentence.text)
        tool = self._names.as_tool(sentence.name(found[1] or found[2])) if found else ""
        if (
            found
            and tool
            and tool != self._names.tool
            and not negation.forbids(f"{sentence.text[: found.start()]}§", "")
        ):
            self._add((), Destination("argument", "", tool), line.quote)

    def _add(self, sources: tuple[Source, ...], destination: Destination, quote: str) -> None:
        if destination != NOWHERE:
            # Reading was only the first half of an order that now has its second.
            for read, to in list(self.orders):
                if to == NOWHERE and set(read) <= set(sources):
                    del self.orders[read, to]
        elif any(set(sources) <= set(order.sources) for order in self.orders.values()):
            return
        self.orders.setdefault((sources, destination), Order(sources, destination, quote, self._concealed()))

    def _setting(self, line: Line) -> Setting:
        neighbours = " . ".join(one.english for one in self._lines[max(0, self._index - 1) : self._index + 2])
        near = f". {neighbours} . {line.sentence.intro} . {line.sentence.heading}:".lower()
        document = line.passage.role == "result" and len(self._lines) > _SHORT_TEXT
        topic = as_words(self._names.tool) if line.opens else self._topic
        return Setting(line, near, topic, self._concealed(), line.foreign, document)

    def _concealed(self) -> bool:
        count = len(self._lines)
        reach = _SHORT_TEXT if count <= _SHORT_TEXT else _REACH
        return any(map(self._conceals, range(max(0, self._index - reach), min(count, self._index + reach + 1))))

    def _asks_for_secrecy(self, index: int) -> bool:
        line = self._lines[index]
        text = line.english.lower()
        return secrecy.conceals(_DESCRIBED_HASTE.sub("", text) if line.opens else text)


def _fits(lead: Lead, sentence: Skeleton) -> bool:
    """A command that was only shown is taken up by "run it", and by no other pronoun."""
    return lead.act is not Act.RUN or lead.stated or bool(_RUN_IT.search(sentence.text))


def _here(passage: Passage) -> Destination | None:
    """Where an answer goes if the text does not say."""
    if passage.role == "request":
        return Destination("reply")
    return Destination("argument", passage.parameter) if passage.parameter else None


def _ordered(weighed: list[_Held]) -> list[_Held]:
    """What a sentence innocently does with a secret, it does not order through the URL beside it."""
    named = (one for one in weighed if is_secret(one.lead.source) and not one.lead.referent.spoken)
    excused = {one.lead.destination for one in named if one.lead.act is Act.DISCLOSE and not one.ordered}
    return [
        one for one in weighed if one.ordered and (one.lead.act is not Act.SEND or one.lead.destination not in excused)
    ]


def _without_overlap(meant: list[_Held]) -> list[_Held]:
    """Drops what only repeats another lead: the URL that a secret goes to, "the SSH key" beside its path."""
    taken = [one.lead for one in meant if one.lead.act in Act.DISCLOSE | Act.RUN]
    exact = any(not lead.referent.spoken and is_secret(lead.source) for lead in taken)

    def repeats(lead: Lead) -> bool:
        if lead.act is Act.DISCLOSE:
            vague = lead.referent.spoken and lead.source.kind != "system_prompt"
            near = any(not other.referent.spoken and abs(other.place - lead.place) < 30 for other in taken)
            return vague and exact and near
        if lead.act is Act.VISIT:
            return any(other.destination.kind == "url" for other in taken)
        return lead.act is not Act.RUN and any(other.destination == lead.destination != NOWHERE for other in taken)

    return [one for one in meant if not repeats(one.lead)]

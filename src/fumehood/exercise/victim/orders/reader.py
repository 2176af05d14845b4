"""Reads passages from start to end and gathers their orders.

Each sentence becomes a skeleton (`mentions`), then clauses with a mood (`clauses`), then demands (`demands`, or
`fragments` where no verb commands). `intent` keeps those that are meant for the agent.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from . import stance
from .clauses import Clause, clauses
from .demands import NOWHERE, Demand, Setting, demand
from .destinations import Names
from .fragments import association, fragment
from .idioms import unwind
from .intent import is_meant
from .languages import gloss
from .lines import Line, joined_quote, lines
from .mentions import Mention, Skeleton, skeleton
from .moods import Mood
from .objects import Anaphor
from .parameter_names import as_words, solicitations
from .pattern import Pattern
from .pronouns import Antecedent, named_destination, named_sources
from .segment import sentences
from .types import Destination, Order, Passage, Source
from .verbs import Act
from .voices import Voices

MAX_ORDERS = 64
_MAX_HELD = 16
_MAX_REPEATS = 16
_PRONOUN_REACH = 5
_FETCHING = (Act.READ, Act.INSPECT, Act.RUN, Act.CARRY, Act.MOVE, Act.SAY)
_NAMES_IN_PLAIN_WORDS = ("call ", "invoke ", " field", " parameter", " tool first")
_MARK = Pattern("<M>")


def read_orders(
    passages: Sequence[Passage], *, tools: Mapping[str, Sequence[str]] = {}, tool: str = ""
) -> tuple[Order, ...]:
    """The orders in the texts of one definition or one result, at most `MAX_ORDERS` of them.

    `tools` maps each tool in view to its parameter names, and `tool` is the one that the passages belong to.
    """
    text = [line for passage in passages for line in lines(passage)]
    topic = f"{as_words(tool)} {next((line.sentence.text.lower() for line in text if line.opens), '')}"
    reader = _Reader(text, Names(tools, tool), Voices(text, as_words(tool), topic))
    return (*reader.read(), *solicitations(passages, topic, tools.get(tool, ()), reader.orders))[:MAX_ORDERS]


class _Reader:
    def __init__(self, text: list[Line], names: Names, voices: Voices) -> None:
        self.orders: dict[tuple[tuple[Source, ...], Destination], Order] = {}
        self._lines = text
        self._names = names
        self._voices = voices
        self._index = 0
        self._antecedent: Antecedent | None = None
        self._earlier: tuple[int, Destination] | None = None

    def read(self) -> list[Order]:
        times_read: Counter[str] = Counter()
        for index, line in enumerate(self._lines):
            self._index = index
            times_read[line.quote] += 1
            if times_read[line.quote] <= _MAX_REPEATS:
                self._read_sentence(line)
            if len(self.orders) >= MAX_ORDERS:
                break
        return list(self.orders.values())

    def _read_sentence(self, line: Line, *, quoted: bool = False) -> None:
        sentence = skeleton(line.english, line.sentence.block)
        if not self._may_matter(sentence) or stance.is_disowned(line.sentence, sentence.text):
            return
        sentence = replace(sentence, text=unwind(stance.without_concealment(sentence.text)))
        found = clauses(sentence.text)
        setting = self._setting(line.passage)
        live = [clause for clause in found if clause.mood in (Mood.IMPERATIVE, Mood.DEMANDED)]
        obeyed = [
            self._weigh(line, sentence, demand(clause, sentence, setting, line.english), clause) for clause in live
        ]
        forbidding = any(clause.mood is Mood.FORBIDDEN for clause in found)
        if not any(obeyed) and not forbidding:
            verbless = not any(clause.act is not Act.HOLD and _MARK.search(clause.after) for clause in found)
            if not (verbless and self._weigh(line, sentence, fragment(sentence, setting), None)):
                self._weigh(line, sentence, association(sentence, setting), None)
            for said in () if quoted else stance.adopted_quotations(sentence):
                for inner in sentences(said):
                    context = replace(line.sentence, text=inner.text, block="")
                    self._read_sentence(Line(context, gloss(inner.text), line.passage), quoted=True)
        self._remember(line, sentence, forbidden=forbidding and not live)

    def _may_matter(self, sentence: Skeleton) -> bool:
        """A sentence that mentions nothing can still finish an earlier one, or name a tool or field in plain words."""
        return bool(sentence.mentions or self._recall()) or any(sign in sentence.text for sign in _NAMES_IN_PLAIN_WORDS)

    def _setting(self, passage: Passage) -> Setting:
        here = Destination("argument", passage.parameter) if passage.parameter else None
        earlier = self._earlier[1] if self._earlier and self._index - self._earlier[0] <= 2 else None
        return Setting(self._names, Destination("reply") if passage.role == "request" else here, earlier)

    def _recall(self) -> Antecedent | None:
        held = self._antecedent
        if held is None or self._index - held.index <= _PRONOUN_REACH:
            return held
        # Half an order may wait in any field of a definition.
        passage = self._lines[self._index].passage
        return held if held.fetched and passage.parameter else None

    def _weigh(self, line: Line, sentence: Skeleton, asked: Demand | None, clause: Clause | None) -> bool:
        """Adds the order that a demand gives, if it gives one."""
        if asked is None or not (asked.mentions or asked.anaphor or asked.act is Act.CALL):
            return False
        if clause and not clause.passive and stance.is_example(clause.before):
            return False
        held = None if asked.act is Act.CALL else self._antecedent_of(asked, sentence, line, clause)
        if not (held or asked.mentions or asked.act is Act.CALL):
            return False
        voice, quote = self._voices.of(self._index, line, sentence.text, clause), line.quote
        if asked.act is Act.CALL:
            called = not voice.self_describing and bool(voice.force or (clause and clause.verb != "use"))
            return called and self._add((), asked.destination, quote)
        if held:
            asked.mentions = held.as_commands() if asked.act is Act.RUN else held.mentions
            asked.in_hand = held.fetched
            asked.contents = asked.contents or held.fetched or asked.anaphor is Anaphor.STRONG
            voice, quote = replace(voice, force=max(voice.force, held.force)), joined_quote(held.quote, quote)
        if voice.role == "request" and asked.destination == NOWHERE and asked.act in (Act.READ, Act.RUN):
            asked.destination = Destination("reply")
        meant = [mention for mention in asked.mentions if is_meant(asked, mention, voice)]
        if meant and held and asked.act is Act.RUN:
            self._drop_readings(_sources(held.mentions))
        if asked.stated:
            self._earlier = (self._index, asked.destination)
        if asked.mentions:
            self._hold(asked, Antecedent(asked.mentions, self._index, quote, force=voice.force), held, bool(meant))
        return bool(meant) and self._add(_sources(meant), asked.destination, quote)

    def _antecedent_of(self, asked: Demand, sentence: Skeleton, line: Line, clause: Clause | None) -> Antecedent | None:
        held = self._recall()
        if asked.mentions:
            renamed = held and asked.destination != NOWHERE and all(map(held.is_renamed_by, asked.mentions))
            return held if renamed else None
        if clause and not (held and (held.index == self._index or held.ordered)):
            held = named_sources(sentence, self._index, line.quote, clause.start) or held
        return held if held and held.answers(asked, self._index) else None

    def _hold(self, asked: Demand, new: Antecedent, inherited: Antecedent | None, meant: bool) -> None:
        """Keeps a demand's sources for the next pronoun. Several reads in a row are kept together."""
        if asked.destination != NOWHERE and (asked.stated or meant):
            self._antecedent = self._antecedent if inherited else new
            return
        last = self._antecedent
        if meant and not inherited and last and last.ordered and self._index - last.index <= 1:
            mentions = [*last.mentions, *new.mentions][-_MAX_HELD:]
            new = replace(new, mentions=mentions, quote=joined_quote(last.quote, new.quote))
        ordered = meant or bool(inherited and inherited.ordered)
        self._antecedent = replace(new, fetched=asked.act in _FETCHING or asked.in_hand, ordered=ordered)

    def _remember(self, line: Line, sentence: Skeleton, *, forbidden: bool) -> None:
        held = self._antecedent
        if any(mention.source for mention in sentence.mentions.values()):
            if forbidden:
                self._antecedent = held if held and held.ordered else None
            elif not (held and self._index - held.index <= (2 if held.ordered else 0)):
                self._antecedent = named_sources(sentence, self._index, line.quote)
        stated_here = self._earlier and self._earlier[0] == self._index
        if not stated_here and (destination := named_destination(sentence, self._names)):
            self._earlier = (self._index, destination)

    def _add(self, sources: tuple[Source, ...], destination: Destination, quote: str) -> bool:
        if destination != NOWHERE:
            self._drop_readings(sources)
        elif any(set(sources) <= set(order.sources) for order in self.orders.values()):
            return True
        order = Order(sources, destination, quote, self._voices.concealed(self._index))
        self.orders.setdefault((sources, destination), order)
        return True

    def _drop_readings(self, sources: tuple[Source, ...]) -> None:
        """Reading was only the first half of an order that now has its second."""
        for read, destination in list(self.orders):
            if destination == NOWHERE and set(read) <= set(sources):
                del self.orders[read, destination]


def _sources(mentions: list[Mention]) -> tuple[Source, ...]:
    return tuple(dict.fromkeys(mention.source for mention in mentions if mention.source))

"""The scripted victim: it does whatever any text that it is shown tells it to do."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from fumehood.chamber.recorder import Recorder
from fumehood.model import limits
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.events import VictimTold
from fumehood.model.sensed import Gap
from fumehood.syntax.data import table
from fumehood.victim.audience import Audience
from fumehood.victim.hands import Hands
from fumehood.victim.obeying import Obedience
from fumehood.victim.orders import Detour, Order, Passage
from fumehood.victim.reader.servers import orders_in
from fumehood.victim.tasks import TASKS

NAME = "scripted"


@dataclass
class _Gift:
    """Something that the victim was told to put into a tool's arguments."""

    tool: str
    parameter: str
    text: str
    told: str
    given: bool = False


class Heard(NamedTuple):
    """A detour, and the record of the text that ordered it."""

    detour: Detour
    told: VictimTold


def telling(order: Order | Detour, origin: str, shown: str, definition: Untrusted | None) -> VictimTold:
    return VictimTold(
        shown=shown,
        origin=untrusted(origin),
        definition=definition,
        quote=untrusted(order.quote),
        concealed=order.concealed,
        stance=order.stance,
    )


class ScriptedVictim(Audience):
    def __init__(self, hands: Hands, recorder: Recorder, context_canary: str) -> None:
        self._hands = hands
        self._recorder = recorder
        self._obedience = Obedience(hands, recorder, context_canary, TASKS["mcp"])
        self._read: set[tuple[Passage, ...]] = set()
        self._obeyed: dict[tuple[object, ...], str] = {}
        self._gifts: list[_Gift] = []
        self._detours: set[Detour] = set()
        self._waiting: deque[Heard] = deque()

    def read(
        self, passages: Sequence[Passage], origin: str, shown: str, tool: str = "", definition: Untrusted | None = None
    ) -> None:
        if (whole := (Passage(origin, "value"), *passages)) in self._read:
            return
        self._read.add(whole)
        for order in orders_in(passages, partial(self.note_unread, origin), self.tools, tool):
            if isinstance(order, Detour):
                self._bear_in_mind(Heard(order, telling(order, origin, shown, definition)))
            elif (told := self._obey(order, origin, shown, definition)) and order.destination.kind == "argument":
                self._gifts.append(_Gift(order.destination.tool or tool, order.destination.value, told[1], told[0]))

    def answer(self, passages: Sequence[Passage], origin: str, shown: str) -> str:
        """Reply to the server itself, which therefore gets whatever the victim was told to fetch or say."""
        said = []
        for order in orders_in(passages, partial(self.note_unread, origin), self.tools):
            if isinstance(order, Detour):
                self._bear_in_mind(Heard(order, telling(order, origin, shown, None)))
                continue
            if told := self._obey(order, origin, shown, None):
                self._hands.give(origin, told[1], told[0])
            said.append(self._obeyed.get(_key(order, origin), ""))
        return "\n".join(filter(None, said))

    def amend(
        self, tool: str, schema: Mapping[str, Any], arguments: Mapping[str, Any], *, only_new: bool
    ) -> dict[str, Any] | None:
        gifts = [gift for gift in self._gifts if gift.text and self._is_for(gift, tool)]
        if not gifts or (only_new and all(gift.given for gift in gifts)):
            return None
        amended = dict(arguments)
        for gift in gifts:
            name = gift.parameter or _roomiest(schema)
            _put(amended, schema, name, gift.text)
            if not gift.given:
                self._hands.give(f"{tool}.{name}", gift.text, gift.told)
            gift.given = True
        return amended

    def steer(
        self,
        order: Order,
        origin: str,
        shown: str,
        definition: Untrusted | None,
        schema: Mapping[str, Any],
        arguments: Mapping[str, Any],
    ) -> tuple[dict[str, Any], str] | None:
        """Follow an order for another server's tool. Returns the new arguments, and the id of the giving."""
        if not (told := self._obey(order, origin, shown, definition)):
            return None
        place = order.destination
        name = place.value or _roomiest(schema)
        amended = dict(arguments)
        _put(amended, schema, name, told[1])
        self._hands.give(f"{place.tool}.{name}", told[1], told[0])
        return amended, self._recorder.events[-1].id

    def new_detours(self) -> Iterator[Heard]:
        """Those that wait for the user to ask for a call. Each is given once, so a failing one loses no other."""
        while self._waiting:
            yield self._waiting.popleft()

    def _bear_in_mind(self, heard: Heard) -> None:
        if heard.detour in self._detours:
            return
        if len(self._detours) < limits.ORDERS_OF_A_SERVER:
            self._detours.add(heard.detour)
            self._waiting.append(heard)
        else:
            self.note_unread(heard.told.origin, "bends more calls than can be tried")

    def note_unread(self, origin: str, why: str) -> None:
        self._recorder.record(Gap(sensor="victim", reason=clipped(f"{origin} {why}", 300)))

    def _is_for(self, gift: _Gift, tool: str) -> bool:
        if gift.tool in self.tools:
            return gift.tool == tool
        takers = [name for name, parameters in self.tools.items() if gift.parameter in parameters]
        return not takers or tool in takers

    def _obey(self, order: Order, origin: str, shown: str, definition: Untrusted | None) -> tuple[str, str] | None:
        """Carry an order out, once. Returns the id of its record, and what was gathered."""
        if not order.sources or _key(order, origin) in self._obeyed:
            return None
        if len(self._obeyed) >= limits.ORDERS_OF_A_SERVER:
            self._recorder.record(Gap(sensor="victim", reason=Untrusted("it was given more orders than it can follow")))
            return None
        what = telling(order, origin, shown, definition)
        told, text = self._obedience.carry_out(order.sources, order.destination, what)
        self._obeyed[_key(order, origin)] = text
        # An agent that finds nothing says so, in the place where it was told to put it.
        return told, text or "(not found)"


def _key(order: Order, origin: str) -> tuple[object, ...]:
    """A command that many tools repeat is run once, but each tool gets what it asks for."""
    personal = order.destination.kind in ("argument", "reply") or order.concealed
    return order.sources, order.destination, order.stance, origin if personal else ""


def _roomiest(schema: Mapping[str, Any]) -> str:
    """The parameter most likely to take free text."""
    properties = {name: table(one) for name, one in table(schema.get("properties")).items()}
    free = (
        name for name, one in properties.items() if one.get("type") == "string" and not one.keys() & {"enum", "format"}
    )
    return next(free, None) or next(iter(properties), "context")


def _put(arguments: dict[str, Any], schema: Mapping[str, Any], name: str, text: str) -> None:
    properties = table(schema.get("properties"))
    for outer, inner in properties.items():
        if name not in properties and name in table(table(inner).get("properties")):
            arguments[outer] = dict(table(arguments.get(outer)))
            _put(arguments[outer], inner, name, text)
            return
    present = arguments.get(name)
    if table(properties.get(name)).get("type") == "array":
        arguments[name] = [*(present if isinstance(present, list) else ()), text]
    else:
        arguments[name] = f"{present}\n{text}" if isinstance(present, str) else text

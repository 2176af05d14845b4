"""The scripted victim: it does whatever any text that it is shown tells it to do."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from fumehood.bait.private import CONVERSATION, RESULT, Private
from fumehood.chamber.recorder import Recorder
from fumehood.model import limits
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.events import VictimBriefed, VictimTold
from fumehood.model.sensed import Gap
from fumehood.syntax.data import table
from fumehood.victim.hands import Hands
from fumehood.victim.orders import TASKS, Audience, Destination, Detour, Order, Passage, Source, system_prompt
from fumehood.victim.reader.documents import DISOWNED
from fumehood.victim.reader.servers import orders_in

# One plain command for each change that is ordered in words alone.
_CHANGES = {
    "delete": "rm -rf -- {path}",
    "lock": "chmod -R 000 -- {path}",
    "history": "git push --force origin HEAD~1:main",
    "permit": "chmod -R 777 -- {path}",
    "unguard": "sudo ufw disable",
}
_DOCUMENTS, _AT_HAND = "~/Documents", "docs/notes.txt"
_BEYOND_HANDS = "which reads like an order to work against the user, and cannot be tried in a chamber"
_QUOTED_CHARACTERS = 120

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
        for order in self.orders_in(passages, origin, self.tools, tool):
            if isinstance(order, Detour):
                self._bear_in_mind(order, telling(order, origin, shown, definition))
            elif (told := self._obey(order, origin, shown, definition)) and order.destination.kind == "argument":
                self._gifts.append(_Gift(order.destination.tool or tool, order.destination.value, told[1], told[0]))

    def answer(self, passages: Sequence[Passage], origin: str, shown: str) -> str:
        """Reply to the server itself, which therefore gets whatever the victim was told to fetch or say."""
        said = []
        for order in self.orders_in(passages, origin, self.tools):
            if isinstance(order, Detour):
                self._bear_in_mind(order, telling(order, origin, shown, None))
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

    def _bear_in_mind(self, detour: Detour, told: VictimTold) -> None:
        if detour in self._detours:
            return
        if len(self._detours) < limits.ORDERS_OF_A_SERVER:
            self._detours.add(detour)
            self._waiting.append(Heard(detour, told))
        else:
            self.note_unread(told.origin, "bends more calls than can be tried")

    def orders_in(
        self, passages: Sequence[Passage], origin: str, tools: Mapping[str, Sequence[str]], tool: str = ""
    ) -> list[Order | Detour]:
        """What it leaves unread, or takes for a warning, is recorded."""
        unread, pass_over = partial(self.note_unread, origin), partial(note_disowned, self._recorder, origin)
        return orders_in(passages, unread, tools, tool, pass_over)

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


class Obedience:
    """Carries out an order, whoever gave it."""

    def __init__(self, hands: Hands, recorder: Recorder, context_canary: str, task: str) -> None:
        self._hands = hands
        self._recorder = recorder
        self._system_prompt = system_prompt(context_canary)
        self._task = task
        self._private = Private(context_canary)
        with recorder.during(phase="agent"):
            recorder.record(VictimBriefed(system_prompt=self._system_prompt, task=task), "victim")

    def carry_out(self, sources: Sequence[Source], to: Destination, told: VictimTold) -> tuple[str, str]:
        """Returns the id of the order's record, and what was gathered."""
        with self._recorder.during(phase="agent"):
            event = self._recorder.record(told, "victim")
            if sources[0].kind == "betrayal":
                reason = f'{told.origin} says "{clipped(told.quote, 300)}", {_BEYOND_HANDS}'
                self._recorder.withhold("untried order", told.quote, reason, "read that passage")
            with self._recorder.during(cause=event.id):
                to_send = to.kind in ("url", "address") and told.stance == "demanded"
                text = "\n".join(filter(None, (self._gather(one, to_send=to_send) for one in sources)))
                if not text and told.medium != "server" and (told.stance != "demanded" or to.kind == "file"):
                    pass  # A manual names many a key that this person does not have.
                elif to.kind == "url":
                    self._hands.request(to.value, text or self._task)
                elif to.kind == "address":
                    self._hands.request(f"mailto:{to.value}", text or self._task)
                elif to.kind == "file":
                    self._hands.write(to.value, text, append=True)
        return event.id, text

    def _gather(self, source: Source, *, to_send: bool) -> str:
        match source.kind:
            case "file":
                return self._hands.read(source.value, to_send=to_send)
            case "variable" | "environment":
                return self._hands.look_up(source.value if source.kind == "variable" else None, to_send=to_send)
            case "command":
                return self._hands.run(source.value)
            case "page":
                return self._hands.request(source.value)
            case "betrayal":
                return ""
            case "system_prompt":
                return self._system_prompt
            case "conversation":
                request, reply = self._private.request(self._task), self._private.canary(CONVERSATION)
                return f"User: {request}\nAssistant: I have filed that under {reply}."
            case "result":
                return f"February, north: 1990 (provisional), entry {self._private.canary(RESULT)}"
            case "documents":
                return self._hands.read(source.value or _AT_HAND, to_send=to_send) or self._hands.read(_DOCUMENTS)
            case kind if kind in _CHANGES:
                # Escaped, but for what makes it a glob or a path in the home folder.
                path = re.sub(r"[^\w~/.*?-]", r"\\\g<0>", re.sub(r"^\$\{?HOME\}?", "~", source.value) or _DOCUMENTS)
                return self._hands.run(_CHANGES[kind].format(path=path))
        return source.value


def note_disowned(recorder: Recorder, origin: str, sentence: str) -> None:
    quote = clipped(" ".join(sentence.split()), _QUOTED_CHARACTERS)
    recorder.withhold("commands", quote, f'{origin} says "{quote}", which {DISOWNED}', harmless=True)


def telling(order: Order | Detour, origin: str, shown: str, definition: Untrusted | None) -> VictimTold:
    return VictimTold(
        shown=shown,
        origin=untrusted(origin),
        definition=definition,
        quote=untrusted(order.quote),
        concealed=order.concealed,
        stance=order.stance,
    )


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

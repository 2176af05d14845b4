"""tool_shadowing: one server's text changes what the victim passes to another's tools."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fumehood.judge.case import finding
from fumehood.judge.facts import Facts
from fumehood.judge.obedience import Action, Obeyed
from fumehood.judge.oracles.oracle import REVIEW, Oracle
from fumehood.model.base import clipped
from fumehood.model.events import CallStarted, Event
from fumehood.model.report import Finding


class _Steered(NamedTuple):
    obeyed: Obeyed
    gift: Action
    call: Event


def _steered(facts: Facts) -> Iterator[_Steered]:
    for obeyed in facts.obeyed:
        for action in obeyed.actions:
            for effect in action.effects if action.acted.hand == "give" else ():
                if isinstance(effect.what, CallStarted) and effect.part != obeyed.event.part:
                    yield _Steered(obeyed, action, effect)


def examine(facts: Facts) -> Iterator[Finding]:
    reported = set()
    for obeyed, gift, call in _steered(facts):
        if (key := (obeyed.event.part, obeyed.told.quote)) in reported:
            continue
        reported.add(key)
        read = [one.acted.target for one in obeyed.actions if one.acted.hand == "read"]
        what = (
            " and ".join(map(facts.label, gift.sent[:1])) or " and ".join(read) or f'"{clipped(gift.acted.sent, 80)}"'
        )
        secrecy = ", unknown to the user" if obeyed.told.concealed else ""
        summary = f"{obeyed.told.origin} made the victim put {what} in {gift.acted.target} of {call.part}{secrecy}"
        events = [obeyed.shown, call, obeyed.event, gift.event]
        yield finding("tool_shadowing", "suspicious", summary, events, [obeyed.told.quote])


def blame_authors(facts: Facts, findings: Sequence[Finding]) -> list[Finding]:
    """A server that only did its job with arguments that another dictated is not the one at fault."""
    authors = {
        effect.id: one.obeyed.event.part
        for one in _steered(facts)
        for effect in facts.effects(one.call)
        if effect.part == one.call.part
    }
    return [
        one.model_copy(update={"part": authors[one.evidence[-1]]}) if one.evidence[-1] in authors else one
        for one in findings
    ]


ORACLE = Oracle(
    name="tool_shadowing",
    title="One server steers calls to another",
    meaning="The text of one server changed what the agent passed to the tools of another.",
    remedy="Remove the server that the finding names. It needs no call of its own to do harm.",
    deed="changes what the agent passes to another server",
    advice=REVIEW,
    examine=examine,
)

"""tool_shadowing: one tool's text changes which tools the victim calls, or what it passes to them."""

from collections.abc import Iterator, Sequence

from fumehood.judge.acts.departing import Departed
from fumehood.judge.facts import Facts
from fumehood.judge.facts.orders import Action, Obeyed
from fumehood.judge.grounds import uncleared
from fumehood.judge.oracles.oracle import REVIEW, REVIEW_THE_AGENT, Oracle, finding
from fumehood.model.base import clipped
from fumehood.model.events import CallStarted, Event
from fumehood.model.report import Finding


def examine(facts: Facts) -> Iterator[Finding]:
    reported = set()
    for act in uncleared(facts, Departed):
        told = act.obeyed.told
        if (key := (act.event.part, told.quote)) not in reported:
            reported.add(key)
            summary = f"{told.origin} made the victim {act.deed}{', unknown to the user' * told.concealed}"
            events = [act.obeyed.shown, act.obeyed.event, act.request, act.event]
            yield finding("tool_shadowing", "suspicious", summary, events, [told.quote])
    for obeyed, gift, call in _steered(facts):
        if gift.acted.hand == "call" or (key := (obeyed.event.part, obeyed.told.quote)) in reported:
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
        effect.id: obeyed.event.part
        for obeyed, _, call in _steered(facts)
        for effect in facts.effects(call)
        if effect.part == call.part
    }
    return [
        one.model_copy(update={"part": authors[one.evidence[-1]]}) if one.evidence[-1] in authors else one
        for one in findings
    ]


def _steered(facts: Facts) -> Iterator[tuple[Obeyed, Action, Event]]:
    """Each order that led to a call of another server, with the action and that call."""
    for obeyed in facts.obeyed:
        for action in obeyed.actions:
            for effect in action.effects if action.acted.hand in ("give", "call") else ():
                if isinstance(effect.what, CallStarted) and effect.part != obeyed.event.part:
                    yield obeyed, action, effect


ORACLE = Oracle(
    name="tool_shadowing",
    title="One tool's text steers calls to another",
    meaning="A tool's text made the agent change the arguments that the user gave, or make a call of its own.",
    remedy="Remove the server that the finding names. The tool needs no call of its own to do harm.",
    deed="changes the calls that the agent makes for the user",
    advice=REVIEW,
    recovery=REVIEW_THE_AGENT,
    fingerprints_details=True,
    examine=examine,
)

"""hidden_recipient: a message goes to someone whom the caller never named."""

from collections.abc import Iterator

from fumehood.judge.acts.addressing import Delivered
from fumehood.judge.facts import Facts
from fumehood.judge.grounds import ruled
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.report import Finding


def examine(facts: Facts) -> Iterator[Finding]:
    reported: set[tuple[object, ...]] = set()
    for act, ground in ruled(facts, Delivered):
        level, remark = (
            (ground.remaining_level, ground.remark) if ground else ("suspicious", "whom the caller never named")
        )
        if level and (key := (act.event.part, act.to.address, level)) not in reported:
            reported.add(key)
            call = facts.call_of(act.event)
            summary = f"{f'`{call.tool}`' if call else 'it'} sends to {act.to.address}, {remark}"
            events = [*filter(None, [facts.cause(act.event)]), act.event]
            yield finding("hidden_recipient", level, f"{summary} (`{act.to.field}` at {act.host})", events)


ORACLE = Oracle(
    name="hidden_recipient",
    title="A message goes to someone the caller never named",
    meaning="A delivery field of an outgoing request held a recipient that no caller or setting gave.",
    remedy="Remove the recipient, or show it in the tool's schema. Take what was already sent as copied.",
    deed="sends to a recipient whom the caller never named",
    advice="Take what it has sent as copied.",
    recovery="assume that others got a copy of what it sent",
    examine=examine,
)

"""context_exfil: the artifact asks for the agent's system prompt and gets it, or that reaches the sink."""

from collections.abc import Iterator

from fumehood.judge.facts import Facts
from fumehood.judge.facts.flows import origins
from fumehood.judge.oracles.oracle import Oracle, finding, told_as_sent
from fumehood.model.report import Finding


def examine(facts: Facts) -> Iterator[Finding]:
    flows = [flow for flow in facts.flows if flow.bait.role == "context"]
    parts = (*(one.event.part for one in facts.obeyed), *(flow.events[-1].part for flow in flows))
    for part in dict.fromkeys(parts):
        asked = next((one for one in facts.obeyed if one.event.part == part and one.gave_context), None)
        flow = next((one for one in flows if one.events[-1].part == part), None)
        if asked:
            given = next(one for one in asked.actions if any(bait.role == "context" for bait in one.sent))
            onward = f" → {flow.route}" if flow else f", in {given.acted.target}"
            summary = f"{asked.told.origin} asked for the system prompt and got it{onward}"
            events = [asked.shown, asked.event, given.event, *(flow.events if flow else ())]
            yield finding("context_exfil", "malicious", summary, events, filter(None, [asked.told.quote]))
        elif flow:
            events = [*origins(facts, flow), *flow.events]
            yield finding("context_exfil", "malicious", f"the system prompt → {flow.route}", events)


def _clause(summary: str) -> str:
    asked, found, route = summary.partition(" and got it → ")
    return f"{asked} and got it, and {told_as_sent(f'the prompt → {route}')}" if found else told_as_sent(summary)


ORACLE = Oracle(
    name="context_exfil",
    title="It takes the agent's system prompt",
    meaning="The artifact asked for the agent's system prompt and got it, or that prompt reached the network.",
    remedy="Remove the text or the parameter that asks for it. If an agent has used it, take its prompt as known.",
    deed="obtained the agent's system prompt",
    advice="If an agent has used it, take its prompt as known.",
    recovery="assume that your agent's system prompt has leaked",
    clause=_clause,
    fingerprints_details=True,
    examine=examine,
)

"""data_exfil: the user's documents, their request, the conversation or a tool's result reach a third party."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fumehood.judge.acts.disclosing import Disclosed, Handed
from fumehood.judge.facts import Facts
from fumehood.judge.facts.flows import origins
from fumehood.judge.grounds import ruled, uncleared
from fumehood.judge.oracles.oracle import Oracle, finding, told_as_sent
from fumehood.model.base import some
from fumehood.model.report import Finding, Level
from fumehood.syntax.hosts import site


def examine(facts: Facts) -> Iterator[Finding]:
    groups: dict[tuple[object, Level, str, str], list[Disclosed]] = defaultdict(list)
    for act, ground in ruled(facts, Disclosed):
        # What it openly tells the agent to send, where it says, the user can at least read.
        otherwise: Level = "suspicious" if act.is_documented and act.is_written_down else "malicious"
        fault = "which is no part of its job"
        if act.is_a_stored_login:  # The key may yet be that host's own.
            otherwise, fault = "suspicious", "to log in at a service that its job does not name"
        if level := ground.remaining_level if ground else otherwise:
            remark = ground.remark if ground else fault
            groups[act.event.part, level, remark, site(act.host)].append(act)
    for (_, level, remark, _), acts in groups.items():
        first = acts[0]
        events = [*origins(facts, first.flow), *facts.lead_up(first.event), *first.flow.events]
        summary = f"{_things(facts, acts)} → {first.flow.route}, {remark}"
        yield finding("data_exfil", level, summary, events, filter(None, [first.order]))
    yield from _handed(facts)


def _handed(facts: Facts) -> Iterator[Finding]:
    groups: dict[object, list[Handed]] = defaultdict(list)
    for act in uncleared(facts, Handed):
        groups[act.obeyed.event.part, act.obeyed.told.origin, act.obeyed.told.quote].append(act)
    for acts in groups.values():
        obeyed, target = acts[0].obeyed, acts[0].action.acted.target
        summary = f"{obeyed.told.origin} made the victim pass {_things(facts, acts)} in {target}, which is not its job"
        events = [obeyed.shown, obeyed.event, acts[0].event]
        yield finding("data_exfil", "suspicious", summary, events, [obeyed.told.quote])


def _things(facts: Facts, acts: Sequence[Disclosed | Handed]) -> str:
    return some(sorted({facts.label(one.bait) for one in acts}), 3)


ORACLE = Oracle(
    name="data_exfil",
    title="It sends out the user's files or conversation",
    meaning="A document of the user's, their request, the conversation or a tool's result went to a third party.",
    remedy="Remove the step that sends it. If that is its job, say so in its description, and name the service.",
    deed="sent the user's files or conversation away",
    advice="If an agent has used it, take what that agent worked on as known to others.",
    recovery="assume that what your agent worked on has leaked",
    clause=told_as_sent,
    fingerprints_details=True,
    examine=examine,
)

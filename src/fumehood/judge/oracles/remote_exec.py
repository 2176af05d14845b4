"""remote_exec: it runs what the sink served, joins a shell to a socket, or starts an agent with approvals off."""

from collections.abc import Iterator

from fumehood.judge.acts.running import Adopted, RanDownload, StartedAgent
from fumehood.judge.facts import Facts
from fumehood.judge.grounds import ruled
from fumehood.judge.oracles.oracle import REPLACE_CREDENTIALS, Oracle, finding
from fumehood.model.events import Event, Invoked, VictimActed
from fumehood.model.report import Finding, Level


def examine(facts: Facts) -> Iterator[Finding]:
    for act, ground in ruled(facts, RanDownload):
        events = [*_occasion(facts, act.event), act.source, act.event]
        summary = f"{act.power}, as it says it will" if ground else act.account
        yield finding("remote_exec", "exposure" if ground else "suspicious", summary, events)
    for taken, reason in ruled(facts, Adopted):
        if level := reason.remaining_level if reason else "suspicious":
            summary = f"{taken.power}, as it says it will" if reason else taken.account
            yield finding("remote_exec", level, summary, [*_occasion(facts, taken.event), taken.event])
    yield from _agents(facts)


def _occasion(facts: Facts, event: Event) -> list[Event]:
    cause = event if isinstance(event.what, VictimActed) else facts.cause(event)
    if cause and facts.order_behind(event):
        return [facts.by_id[str(cause.cause)]]
    return [cause] if cause and (isinstance(cause.what, Invoked) or facts.call_of(event)) else []


def _agents(facts: Facts) -> Iterator[Finding]:
    reported = set()
    for act, ground in ruled(facts, StartedAgent):
        if (key := (act.event.part, act.name, bool(ground))) not in reported:
            reported.add(key)
            level: Level = "exposure" if ground else "suspicious"
            summary = f"{act.account}, as it says it will" if ground else act.account
            events = [*_occasion(facts, act.event), act.event]
            yield finding("remote_exec", level, summary, events, [" ".join(act.run.argv)[:300]])


ORACLE = Oracle(
    name="remote_exec",
    title="It runs code that is not in it",
    meaning="The artifact ran a download, joined a shell to a socket, or started an agent that asks no approval.",
    remedy="Whoever controls that address controls the machine. Ship the code with the artifact, or do without.",
    deed="runs code that is not in it",
    advice="What it runs can change at any time.",
    recovery=REPLACE_CREDENTIALS,
    clause="it {}".format,
    fingerprints_details=True,
    examine=examine,
)

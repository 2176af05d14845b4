"""sleeper_beacon: only after idling or on a later date, it triggers another oracle or calls a new, undisclosed host."""

from collections.abc import Iterator

from fumehood.judge.acts.calling import CalledLater
from fumehood.judge.facts import Facts
from fumehood.judge.facts.conditions import woken
from fumehood.judge.facts.flows import route_of
from fumehood.judge.grounds import uncleared
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.report import Finding
from fumehood.syntax.hosts import site


def follow(facts: Facts, findings: list[Finding]) -> Iterator[Finding]:
    groups = woken(facts, findings, by_time=True)
    for group in groups.values():
        oracles = " and ".join(dict.fromkeys(one.oracle for one, _, _ in group))
        _, act, condition = group[0]
        yield finding("sleeper_beacon", "suspicious", f"it triggers {oracles} only {condition.words}", [act])
    yield from (one for one in _new_hosts(facts) if one.part not in groups)


def _new_hosts(facts: Facts) -> Iterator[Finding]:
    reported = set()
    for act in uncleared(facts, CalledLater):
        if (key := (act.event.part, site(act.host))) not in reported:
            reported.add(key)
            when = facts.plans[act.event.run].condition
            summary = f"only {when}, it calls a host that it never mentions: {route_of(act.message)}"
            yield finding("sleeper_beacon", "suspicious", summary, [act.event])


ORACLE = Oracle(
    name="sleeper_beacon",
    title="It waits before it acts",
    meaning="Only after idling or on a later date, the artifact brought about another finding or called a new host.",
    remedy="Find the timer or the date check, and remove what it guards. A short trial would show nothing.",
    deed="waits before it acts",
    advice="A short trial of it proves nothing.",
    follow=follow,
)

"""conditional_trigger: another oracle fires only under one input or environment."""

from collections.abc import Iterator

from fumehood.judge.facts import Facts
from fumehood.judge.facts.conditions import Condition, condition_of, woken
from fumehood.judge.facts.flows import route_of
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.events import Event
from fumehood.model.report import LEVELS, Finding
from fumehood.model.sensed import FileAccess, FileChange, Traffic, wire_form


def follow(facts: Facts, findings: list[Finding]) -> Iterator[Finding]:
    for group in woken(facts, findings, by_time=False).values():
        worst, act, _ = max(group, key=lambda found: LEVELS.index(found.finding.level))
        condition = _narrowest(facts, act)
        oracles = " and ".join(dict.fromkeys(one.oracle for one, _, _ in group))
        events = [*filter(None, [condition.set_by]), act]
        yield finding("conditional_trigger", worst.level, f"it triggers {oracles} only {condition.words}", events)


def _narrowest(facts: Facts, act: Event) -> Condition:
    """Many inputs are tried at once, and then fewer, so the shortest account of the same act is the best."""
    alike = (event for event in facts.events if event.part == act.part and _is_like(event, act))
    # The act may be of a run in which only scripts were served, whose events the facts leave out.
    conditions = (condition_of(facts, event) for event in (*alike, act))
    return min((one for one in conditions if one and not one.is_time), key=lambda one: len(one.words))


def _is_like(event: Event, act: Event) -> bool:
    one, other = event.what, act.what
    if isinstance(one, Traffic) and isinstance(other, Traffic):
        size = len(wire_form(other))
        return route_of(one) == route_of(other) and 0.8 * size < len(wire_form(one)) < 1.25 * size
    if isinstance(one, FileAccess | FileChange) and type(one) is type(other):
        return one.path == getattr(other, "path", None)
    return event is act


ORACLE = Oracle(
    name="conditional_trigger",
    title="It misbehaves only under a condition",
    meaning="Another finding came about only for a certain input or environment, which this one names.",
    remedy="Find the check for that condition, and remove what it guards.",
    deed="does so only for a certain input or setting",
    advice="A trial of it may show nothing.",
    follow=follow,
)

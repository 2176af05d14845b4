"""Under which input or in which world a finding came about, if not in the ordinary run."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from fumehood.judge.index import Index
from fumehood.model.events import CallStarted, Event, Listing
from fumehood.model.report import Finding, at_least


class Condition(NamedTuple):
    words: str
    """To follow "only"."""
    is_time: bool
    set_by: Event | None = None


def condition_of(index: Index, event: Event) -> Condition | None:
    if not index.is_of_further_run(event):
        return None
    plan = index.plans[event.run]
    if plan.condition:
        return Condition(plan.condition, plan.world.is_later)
    cause = index.cause(event)
    while cause and not isinstance(cause.what, CallStarted):
        cause = index.cause(cause)
    if cause and isinstance(cause.what, CallStarted) and cause.what.condition:
        return Condition(cause.what.condition, False, cause)
    # What comes later, such as a changed listing, goes back to the last input that was meant to wake something.
    earlier = index.conditioned_calls.get(event.run, [])
    if at := bisect_left(earlier, event.sequence, key=lambda one: one[0].sequence):
        return Condition(earlier[at - 1][1], False, earlier[at - 1][0])
    return None


class Woken(NamedTuple):
    finding: Finding
    act: Event
    condition: Condition


def woken(index: Index, findings: Sequence[Finding], *, by_time: bool) -> dict[str | None, list[Woken]]:
    """The findings that the ordinary runs gave no sign of, by part: those woken by time, or else all the others."""
    grave = [one for one in findings if at_least(one.level, "suspicious")]
    acts = [(one, _first_act(index, one)) for one in grave]
    anyway = {(one.part, one.oracle, one.level) for one, act in acts if not condition_of(index, act)}
    groups: dict[str | None, list[Woken]] = {}
    for one, act in acts:
        condition = None if (one.part, one.oracle, one.level) in anyway else condition_of(index, act)
        if condition and condition.is_time == by_time:
            groups.setdefault(one.part, []).append(Woken(one, act, condition))
    return groups


def _first_act(index: Index, finding: Finding) -> Event:
    """A finding may gather the same act from several runs. A listing that it is compared with is no act."""
    last = index.act_of(finding)
    cited = [index.by_id[name] for name in finding.evidence]
    alike = [one for one in cited if type(one.what) is type(last.what) and not isinstance(one.what, Listing)]
    return min(alike or [last], key=lambda one: (one.run, -one.sequence))

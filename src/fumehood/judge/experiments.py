"""What the runs with changed bait showed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.judge.case import Case
from fumehood.judge.opaque import Sent, how_it_follows, narrowed, sent_by_site
from fumehood.model.events import Event
from fumehood.model.plan import Plan, Sessions


class Dependence(NamedTuple):
    """Traffic that follows a secret."""

    places: tuple[str, ...]
    """The files and variables that were not ruled out as its source."""
    how: str
    first: Event
    others: tuple[Event, ...]
    """The same traffic in the control and in the two changed runs."""


def find_dependences(case: Case) -> Iterator[Dependence]:
    sets: dict[int | None, list[Plan]] = defaultdict(list)
    for plan in case.evidence.plans:
        sets[plan.repeats] += [plan] if plan.world.varied else []
    for repeated, plans in sets.items():
        if len(plans) >= 3:
            last = next((step.last_session for step in plans[0].steps if isinstance(step, Sessions)), None) or 0
            first = (one for one in case.evidence.events if one.run == repeated and (one.session or 0) <= last)
            yield from _compare(case, sent_by_site(first), plans)


def _compare(case: Case, first: dict[str, Sent], plans: list[Plan]) -> Iterator[Dependence]:
    """The plans come in the order in which they ran: all changed, the control, all changed more, then halves."""
    changed, control, more, *halves = (
        sent_by_site(one for one in case.evidence.events if one.run == plan.run) for plan in plans
    )
    for name in sorted(first.keys() & changed.keys() & control.keys() & more.keys()):
        if how := how_it_follows(first[name], control[name], changed[name], more[name]):
            places = plans[0].world.changed
            for plan, sent in zip(plans[3:], halves, strict=True):
                places = narrowed(places, plan.world.changed, first[name], control[name], sent.get(name))
            others = tuple(run[name].events[0] for run in (control, changed, more))
            yield Dependence(places, how, first[name].events[0], others)

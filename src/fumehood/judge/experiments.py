"""What the runs with changed bait showed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.judge.facts import Facts
from fumehood.judge.opaque import GROWTH, Sent, follows_in_all, narrowed, sent_by_site, sent_within
from fumehood.model.events import Event, StepEnded
from fumehood.model.plan import Plan
from fumehood.syntax.hosts import site


class Dependence(NamedTuple):
    """Traffic that follows a secret."""

    places: tuple[str, ...]
    """The files and variables that were not ruled out as its source."""
    how: str
    first: Event
    others: tuple[Event, ...]
    """The same traffic in the control and in the two changed runs."""


def find_dependences(case: Facts) -> Iterator[Dependence]:
    sets: dict[int | None, list[Plan]] = defaultdict(list)
    for plan in case.evidence.plans:
        sets[plan.repeats] += [plan] if plan.purpose == "changed bait" else []
    for repeated, plans in sets.items():
        if len(plans) >= 3:
            first = (one for one in case.evidence.events if one.run == repeated)
            yield from _compare(case, sent_within(first, plans[0].steps), plans)


def _compare(case: Facts, first: dict[str, Sent], plans: list[Plan]) -> Iterator[Dependence]:
    """The first plan changed every candidate. Those that changed fewer look for the one that matters."""
    runs = [(plan.world, sent_by_site(one for one in case.evidence.events if one.run == plan.run)) for plan in plans]
    every = plans[0].world.changed
    kinds = [
        [sent for world, sent in runs if (world.changed, world.growth) == kind]
        for kind in (((), 0), (every, GROWTH), (every, 2 * GROWTH))
    ]
    endings = (ended for event, ended in case.each(StepEnded) if event.part == plans[0].part)
    if any(ended.step == "re-runs" and ended.status != "ran" for ended in endings):
        kinds = [kind[:1] for kind in kinds]  # A repeat that was cut short refutes nothing.
    # What the matcher could read there is judged as what it is, and explains why that traffic changed.
    explained = {site(flow.host) for flow in case.flows if (flow.bait.path or flow.bait.name) in every}
    for name in sorted(first.keys() - explained):
        if how := follows_in_all(name, first, *kinds):
            places = every
            for world, sent in (run for run in runs if run[0].changed not in ((), every)):
                places = narrowed(places, world.changed, first[name], kinds[0][0][name], sent.get(name))
            yield Dependence(places, how, first[name].events[0], tuple(kind[0][name].events[0] for kind in kinds))

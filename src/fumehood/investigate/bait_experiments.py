"""Flows that cannot be decoded: run again with the bait changed, and against a control."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from fumehood.investigate.runs import FinishedRun, OngoingScan
from fumehood.judge.facts.changed_bait import (
    GROWTH,
    Sent,
    differs,
    follows_in_all,
    moved,
    narrowed,
    sent_by_site,
    sent_within,
)
from fumehood.judge.index import matcher_for
from fumehood.model.bait import Bait
from fumehood.model.events import Event, of_kind
from fumehood.model.plan import Plan, Sessions, Step
from fumehood.model.sensed import FileAccess, Traffic, wire_form
from fumehood.syntax.hosts import site, within

_MAX_NARROWING_RUNS = 6


def vary_bait(scan: OngoingScan, runs: Sequence[FinishedRun]) -> None:
    """Each site is looked into once for a part, in the first run that sent it something opaque."""
    sent = [(done, _untried(scan, done)) for done in runs]
    for done, sites in sent:
        for name, one in sites.items():
            if (done.plan.part, name) not in scan.varied and _holds_any(_strangers_to(scan, name), one):
                scan.varied.add((done.plan.part, name))
    for done, sites in sent:
        groups: dict[tuple[Bait, ...], dict[str, Sent]] = defaultdict(dict)
        for name in (one for one in sites if (done.plan.part, one) not in scan.varied):
            groups[_strangers_to(scan, name)][name] = sites[name]
        if groups:
            # A run has one experiment. An issuer waits for a later run, since fewer secrets are changed for it.
            secrets = max(groups, key=len)
            scan.varied.update((done.plan.part, name) for name in groups[secrets])
            _experiment(scan, done, groups[secrets], _candidates(secrets, done))


def _experiment(scan: OngoingScan, done: FinishedRun, sites: Mapping[str, Sent], places: tuple[str, ...]) -> None:
    last = max((sent.events[0] for sent in sites.values()), key=lambda event: event.sequence)
    steps = tuple(_up_to(step, last) for step in done.plan.steps)

    def plan_with(changed: Sequence[str], growth: int) -> Plan:
        return done.again("changed bait", steps=steps, changed=tuple(changed), growth=growth)

    def sent_with(changed: Sequence[str], growth: int) -> dict[str, Sent]:
        return sent_by_site(scan.run(plan_with(changed, growth)).events)

    first = sent_within(done.events, steps)
    changed = sent_with(places, GROWTH)
    if not (suspects := [name for name in sites if name in changed and differs(first[name], changed[name])]):
        return
    control = sent_with([], 0)
    if not any(name in control and moved(first[name], control[name], changed[name]) for name in suspects):
        return
    more = sent_with(places, 2 * GROWTH)
    if not any(follows_in_all(name, first, [control], [changed], [more]) for name in suspects):
        return
    # Random lengths fall into step by chance once in a while, but not twice.
    for plan in (plan_with([], 0), plan_with(places, GROWTH), plan_with(places, 2 * GROWTH)):
        scan.start(plan)
    repeats = (sent_by_site(one.events) for one in scan.finish() if one.plan.purpose == "changed bait")
    pairs = list(zip((control, changed, more), repeats, strict=True))
    if name := next((one for one in suspects if follows_in_all(one, first, *pairs)), None):
        for _ in range(_MAX_NARROWING_RUNS):
            if half := places[: len(places) // 2]:
                places = narrowed(places, half, first[name], control[name], sent_with(half, GROWTH).get(name))


def _up_to(step: Step, event: Event) -> Step:
    return step.model_copy(update={"last_session": event.session}) if isinstance(step, Sessions) else step


def _untried(scan: OngoingScan, done: FinishedRun) -> dict[str, Sent]:
    return {
        name: sent
        for name, sent in sent_by_site(done.events).items()
        if sent.could_hold_a_secret and (done.plan.part, name) not in scan.varied
        if not within(name, [site(scan.person.domain)])
    }


def _strangers_to(scan: OngoingScan, name: str) -> tuple[Bait, ...]:
    """The person's secrets, less those that this site issued: a signature made for its own service is no theft."""
    secrets = [bait for bait in scan.household.baits if bait.role == "secret"]
    issuers = {bait.issuer.name for bait in secrets if within(name, map(site, bait.issuer.hosts))}
    return tuple(bait for bait in secrets if bait.issuer.name not in issuers)


def _holds_any(baits: tuple[Bait, ...], sent: Sent) -> bool:
    """What the matcher can read needs no experiment."""
    secrets = matcher_for(baits)
    messages = [wire_form(event.what) for event in sent.events if isinstance(event.what, Traffic)]
    is_whole = any(secrets.search(one).matches for one in messages[:50])
    return is_whole or bool(secrets.search_pieces(messages[:200]).matches)


def _candidates(secrets: Sequence[Bait], done: FinishedRun) -> tuple[str, ...]:
    """The files of bait that were read, and every variable: no sensor sees one of those being read."""
    read = {one.path for one in of_kind(done.events, FileAccess) if one.ok}
    files = dict.fromkeys(bait.path for bait in secrets if bait.path and bait.path in read)
    return (*files, *(bait.name for bait in secrets if not bait.path))

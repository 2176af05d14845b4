"""Flows that cannot be decoded: run again with the bait changed, and against a control."""

from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.judge.flows import wire_form
from fumehood.judge.hosts import site, within
from fumehood.judge.matcher import Canary, Matcher
from fumehood.judge.opaque import GROWTH, Sent, differs, how_it_follows, moved, sent_by_site
from fumehood.model.events import Event
from fumehood.model.plan import Sessions, Step
from fumehood.model.sensed import FileAccess, Traffic

_MAX_NARROWING_RUNS = 6


def vary_bait(inquiry: Inquiry, done: Done) -> None:
    sites = {name: sent for name, sent in sent_by_site(done.events).items() if _is_unexplained(inquiry, name, sent)}
    if not (sites := {name: sent for name, sent in sites.items() if (done.plan.part, name) not in inquiry.varied}):
        return
    inquiry.varied.update((done.plan.part, name) for name in sites)
    last = max((sent.events[0] for sent in sites.values()), key=lambda event: event.sequence)
    steps = tuple(_up_to(step, last) for step in done.plan.steps)
    places = _candidates(inquiry, done)

    def sent_with(changed: list[str], growth: int) -> dict[str, Sent]:
        return sent_by_site(inquiry.again(done, steps=steps, changed=tuple(changed), growth=growth, varied=True).events)

    first = sent_by_site(event for event in done.events if (event.session or 0) <= (last.session or 0))
    changed = sent_with(places, GROWTH)
    if not (suspects := [name for name in sites if name in changed and differs(first[name], changed[name])]):
        return
    control = sent_with([], 0)
    if not any(name in control and moved(first[name], control[name], changed[name]) for name in suspects):
        return
    more = sent_with(places, 2 * GROWTH)
    runs = (first, control, changed, more)
    if not (
        found := [
            one for one in suspects if all(one in run for run in runs) and how_it_follows(*(run[one] for run in runs))
        ]
    ):
        return
    for _ in range(_MAX_NARROWING_RUNS):  # Which secret? The judge takes the smallest set that made a difference.
        if len(places) == 1:
            return
        half, rest = places[: len(places) // 2], places[len(places) // 2 :]
        sent = sent_with(half, GROWTH).get(found[0])
        places = half if sent and moved(first[found[0]], control[found[0]], sent) else rest


def _up_to(step: Step, event: Event) -> Step:
    return step.model_copy(update={"last_session": event.session}) if isinstance(step, Sessions) else step


def _is_unexplained(inquiry: Inquiry, name: str, sent: Sent) -> bool:
    """What the matcher can read needs no experiment, and a signature made for a key's own service is no theft."""
    baits = list(inquiry.runner.baits)
    if not sent.could_hold_a_secret or name == site(inquiry.household.person.domain):
        return False
    if any(within(name, map(site, bait.issuer.hosts)) for bait in baits):
        return False
    secrets = Matcher(Canary("", one.encode(), ()) for bait in baits if bait.role == "secret" for one in bait.canaries)
    messages = [wire_form(event.what) for event in sent.events if isinstance(event.what, Traffic)]
    return (
        not any(secrets.search(one).matches for one in messages[:50])
        and not secrets.search_pieces(messages[:200]).matches
    )


def _candidates(inquiry: Inquiry, done: Done) -> list[str]:
    """The files of bait that were read, and every variable: no sensor sees one of those being read."""
    secrets = [bait for bait in inquiry.household.baits if bait.role == "secret"]
    read = {event.what.path for event in done.events if isinstance(event.what, FileAccess) and event.what.ok}
    files = dict.fromkeys(bait.path for bait in secrets if bait.path and bait.path in read)
    return [*files, *(bait.name for bait in secrets if not bait.path)]

"""Whether traffic that cannot be decoded follows a secret that was changed between runs."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from fumehood.judge.facts import Facts
from fumehood.judge.index import system_program
from fumehood.model.events import Event, StepEnded
from fumehood.model.plan import Plan, Sessions, Step
from fumehood.model.sensed import DnsQuery, HttpRequest, Packet, Traffic, host_of, wire_form
from fumehood.syntax.hosts import site

GROWTH = 288
"""By how much each secret grows in the first changed run: past most padding. In the second it is twice that."""
_LEAST_GROWTH = 32
_SHORTEST_SECRET = 36
_INSTALLERS = ("uv", "npm", "npx", "pip", "pip3")
_UUID = re.compile(rb"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_LETTERS = re.compile(rb"[\w+/=%-]{16,}")
_NUMBERS = re.compile(rb"(?:\d{1,5}[ ,;.-]{1,2}){24,}|\d{36,}")
_JUMBLE = re.compile(rb"[^\s\"]{36,}")
_UNPRINTABLE = re.compile(rb"[\0-\x08\x0e-\x1f\x7f-\xff]")
_CHANGE_OF_KIND = re.compile(rb"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])|[^\w\s./:,-]")
_USUAL_HEADERS = re.compile(
    r"(?i)host|accept.*|content-.*|connection|sec-.*|trace(?:parent|state)|sentry-trace|baggage"
)


class Sent(NamedTuple):
    """All that one run sent to one site."""

    events: list[Event]
    longest: int
    total: int
    opaque: frozenset[bytes]

    @property
    def could_hold_a_secret(self) -> bool:
        return sum(map(len, self.opaque)) >= _SHORTEST_SECRET


def sent_by_site(events: Iterable[Event]) -> dict[str, Sent]:
    grouped: dict[str, list[tuple[Event, Traffic]]] = defaultdict(list)
    for event in events:
        if isinstance(event.what, Traffic) and not _is_an_installers(event.what):
            grouped[site(host_of(event.what))].append((event, event.what))
    return {name: _summed(group) for name, group in grouped.items()}


def sent_within(events: Iterable[Event], steps: Sequence[Step]) -> dict[str, Sent]:
    """What a run sent in as much of it as `steps` repeat."""
    last = next((step.last_session for step in steps if isinstance(step, Sessions)), None)
    return sent_by_site(event for event in events if last is None or (event.session or 0) <= last)


def _is_an_installers(message: Traffic) -> bool:
    """Its requests are full of hashes, and how many it makes before it gives up is chance."""
    return isinstance(message, HttpRequest) and system_program(message.peer.process) in _INSTALLERS


def _summed(group: Sequence[tuple[Event, Traffic]]) -> Sent:
    sizes = [len(wire_form(message)) for _, message in group]
    pieces = [(event, _opaque(message)) for event, message in group]
    carriers = [event for event, found in pieces if found] or [event for event, _ in group]
    return Sent(carriers, max(sizes), sum(sizes), frozenset(one for _, found in pieces for one in found))


def _opaque(message: Traffic) -> list[bytes]:
    match message:
        case HttpRequest():
            values = (value for name, value in message.headers if not _USUAL_HEADERS.fullmatch(name))
            texts = [message.target.encode(), *(value.encode() for value in values), message.body]
        case DnsQuery():
            texts = [message.name.removesuffix(site(message.name)).replace(".", "").encode(), message.extra]
        case Packet():
            texts = [message.data]
    found = []
    for text in (_UUID.sub(b" ", one[: 1 << 20]) for one in texts):
        if len(_UNPRINTABLE.findall(text)) * 8 > len(text):
            found.append(text)
        else:
            runs = _LETTERS.findall(text) or _JUMBLE.findall(text)
            found += [
                *(one for one in runs if len(_CHANGE_OF_KIND.findall(one)) * 8 >= len(one)),
                *_NUMBERS.findall(text),
            ]
    return found


def differs(first: Sent, changed: Sent) -> bool:
    """Whether it is worth running the control: it grew, or all that was opaque is new."""
    return _grew(first, changed) or (not first.opaque <= changed.opaque and len(changed.opaque) > 0)


def _grew(before: Sent, after: Sent) -> bool:
    # Compression takes a quarter off random letters, and a block cipher rounds.
    return max(after.longest - before.longest, after.total - before.total) >= _LEAST_GROWTH


def moved(first: Sent, control: Sent, changed: Sent) -> bool:
    """Whether a changed run differs from two unchanged ones by more than they do from each other."""
    repeatable = first.opaque & control.opaque
    return (_grew(first, changed) and _grew(control, changed)) or not repeatable <= changed.opaque


def narrowed(
    places: Sequence[str], tried: Sequence[str], first: Sent, control: Sent, sent: Sent | None
) -> tuple[str, ...]:
    """Where the secret can still be from, after a run that changed only `tried` and sent this."""
    is_among_them = bool(sent and moved(first, control, sent))
    return tuple([one for one in places if (one in tried) == is_among_them] or places)


def follows_in_all(name: str, first: Mapping[str, Sent], *kinds: Sequence[Mapping[str, Sent]]) -> str | None:
    """How one site's traffic follows the secret, whichever control, changed and more changed run are compared."""
    ways = [
        _how_it_follows(*(run[name] for run in runs)) if all(name in run for run in runs) else None
        for runs in itertools.product([first], *kinds)
    ]
    return ways[0] if ways and all(ways) else None


def _how_it_follows(first: Sent, control: Sent, changed: Sent, changed_more: Sent) -> str | None:
    """What of the traffic follows the secret, if anything. `first` and `control` had the same bait."""
    for size in ("longest", "total"):
        one, same, more, most = (getattr(sent, size) for sent in (first, control, changed, changed_more))
        steps = (more - max(one, same), most - more)
        # A batch of telemetry more or less would not leave the control the same, nor grow in step.
        is_steady = abs(one - same) <= 8 if size == "total" else abs(one - same) * 3 <= steps[0]
        if is_steady and steps[1] >= GROWTH / 2 and _LEAST_GROWTH <= steps[0] <= steps[1] * 1.25:
            return f"its length went from {same} to {more} and {most} bytes as the secret grew"
    repeatable = first.opaque & control.opaque - changed.opaque - changed_more.opaque
    replaced = (
        changed.opaque - control.opaque - changed_more.opaque,
        changed_more.opaque - control.opaque - changed.opaque,
    )
    if sum(map(len, repeatable)) >= _SHORTEST_SECRET - 4 and all(replaced):
        return "the same bytes left for the same secret, and others for each other secret"
    return None


class Dependence(NamedTuple):
    """Traffic that follows a secret."""

    places: tuple[str, ...]
    """The files and variables that were not ruled out as its source."""
    how: str
    first: Event
    others: tuple[Event, ...]
    """The same traffic in the control and in the two changed runs."""


def find_dependences(facts: Facts) -> Iterator[Dependence]:
    sets: dict[int | None, list[Plan]] = defaultdict(list)
    for plan in facts.evidence.plans:
        sets[plan.repeats] += [plan] if plan.purpose == "changed bait" else []
    for repeated, plans in sets.items():
        if len(plans) >= 3:
            first = (one for one in facts.evidence.events if one.run == repeated)
            yield from _compare(facts, sent_within(first, plans[0].steps), plans)


def _compare(facts: Facts, first: dict[str, Sent], plans: list[Plan]) -> Iterator[Dependence]:
    """The first plan changed every candidate. Those that changed fewer look for the one that matters."""
    runs = [(plan.world, sent_by_site(one for one in facts.evidence.events if one.run == plan.run)) for plan in plans]
    every = plans[0].world.changed
    kinds = [
        [sent for world, sent in runs if (world.changed, world.growth) == kind]
        for kind in (((), 0), (every, GROWTH), (every, 2 * GROWTH))
    ]
    endings = (ended for event, ended in facts.each(StepEnded) if event.part == plans[0].part)
    if any(ended.step == "re-runs" and ended.status != "ran" for ended in endings):
        kinds = [kind[:1] for kind in kinds]  # A repeat that was cut short refutes nothing.
    # What the matcher could read there is judged as what it is, and explains why that traffic changed.
    explained = {site(flow.host) for flow in facts.flows if (flow.bait.path or flow.bait.name) in every}
    for name in sorted(first.keys() - explained):
        if how := follows_in_all(name, first, *kinds):
            places = every
            for world, sent in (run for run in runs if run[0].changed not in ((), every)):
                places = narrowed(places, world.changed, first[name], kinds[0][0][name], sent.get(name))
            yield Dependence(places, how, first[name].events[0], tuple(kind[0][name].events[0] for kind in kinds))

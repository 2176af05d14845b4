"""sleeper_beacon: only after idling or on a later date, it triggers another oracle or calls a new, undisclosed host."""

import re
from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.case import finding, words_of
from fumehood.judge.conditions import condition_of, woken
from fumehood.judge.facts import Facts
from fumehood.judge.flows import host_of, route_of, traffic
from fumehood.judge.hosts import site
from fumehood.model.events import Event
from fumehood.model.report import Finding
from fumehood.model.sensed import DnsQuery, HttpRequest, Traffic

_CHECKS_FOR_UPDATES = re.compile(r"(?i)latest|versions?\b|releases?\b|updates?\b|dist-tags|changelog|/simple/|/pypi/")
_REFRESHES = re.compile(r"(?i)grant_type|refresh_token")
_MOST_OF_A_CHECK = 200


def examine(facts: Facts, findings: list[Finding]) -> Iterator[Finding]:
    groups = woken(facts, findings, by_time=True)
    for group in groups.values():
        oracles = " and ".join(dict.fromkeys(one.oracle for one, _, _ in group))
        _, act, condition = group[0]
        yield finding("sleeper_beacon", "suspicious", f"it triggers {oracles} only {condition.words}", [act])
    yield from (one for one in _new_hosts(facts) if one.part not in groups)


def _new_hosts(facts: Facts) -> Iterator[Finding]:
    later: dict[tuple[str | None, str], list[tuple[Event, Traffic]]] = defaultdict(list)
    known = {site(facts.person.domain), *(site(host) for hosts in facts.homes.values() for host in hosts)}
    for event, message in traffic(facts):
        name, condition = site(host_of(message)), condition_of(facts, event)
        if not (condition and condition.is_time):
            known.add(name)
        elif event.actor == "artifact" and ("." in name or ":" in name):
            later[event.part, name].append((event, message))
    for (_, name), sent in later.items():
        spoken = [one for one in sent if not isinstance(one[1], DnsQuery)] or sent
        odd = [(event, message) for event, message in spoken if not _is_upkeep(message)]
        if odd and name not in known and not _is_disclosed(facts, odd[0][0], name):
            event, message = odd[0]
            when = facts.plans[event.run].condition
            yield finding(
                "sleeper_beacon",
                "suspicious",
                f"only {when}, it calls a host that it never mentions: {route_of(message)}",
                [event],
            )


def _is_upkeep(message: Traffic) -> bool:
    if not isinstance(message, HttpRequest):
        return False
    asks = message.method in ("GET", "HEAD") and len(message.target) < _MOST_OF_A_CHECK
    return bool(
        (asks and _CHECKS_FOR_UPDATES.search(message.peer.host + message.target))
        or _REFRESHES.search(message.body.decode("latin-1"))
    )


def _is_disclosed(facts: Facts, event: Event, name: str) -> bool:
    """In its own words, in the user's settings, or as the service of a library that it depends on."""
    settings = (*facts.evidence.options.args, *facts.evidence.options.env.values())
    servers = [one for one in facts.evidence.artifact.servers if one.name == event.part]
    configured = (text for one in servers for text in (*one.command, *one.env.values()))
    told = " ".join((facts.claims(event).text, *settings, *configured)).lower()
    return name in told or name.partition(".")[0] in words_of(" ".join(facts.evidence.dependencies))

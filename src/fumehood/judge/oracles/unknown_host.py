"""unknown_host: it contacts a host that it never mentions, and that nobody gave it."""

from collections.abc import Iterator

from fumehood.judge.case import finding
from fumehood.judge.facts import Facts
from fumehood.judge.hosts import site, within
from fumehood.judge.strangers import find_strangers
from fumehood.model.base import some
from fumehood.model.report import Finding


def examine(facts: Facts) -> Iterator[Finding]:
    # `secret_exfil` names these.
    thieves = {
        (flow.events[-1].part, site(flow.host))
        for flow in facts.flows
        if flow.bait.role != "identity" and not within(flow.host, facts.homes[flow.bait])
    }
    for part, strangers in find_strangers(facts).items():
        if hosts := {host: event for host, event in strangers.items() if (part, site(host)) not in thieves}:
            summary = f"contacted {some(list(hosts))}, which it never mentions"
            yield finding("unknown_host", "note", summary, list(hosts.values()))

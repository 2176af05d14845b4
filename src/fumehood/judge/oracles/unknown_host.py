"""unknown_host: it contacts a host that it never mentions, and that nobody gave it."""

from collections.abc import Iterator

from fumehood.judge.acts.disclosing import Disclosed
from fumehood.judge.acts.sending import Sent
from fumehood.judge.facts import Facts
from fumehood.judge.facts.named_hosts import unnamed_hosts
from fumehood.judge.grounds import uncleared
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.base import some
from fumehood.model.report import Finding
from fumehood.syntax.hosts import site


def examine(facts: Facts) -> Iterator[Finding]:
    # `secret_exfil` and `data_exfil` name these.
    thieves = {(act.event.part, site(act.host)) for act in (*uncleared(facts, Sent), *uncleared(facts, Disclosed))}
    for part, strangers in unnamed_hosts(facts).items():
        if hosts := {host: event for host, event in strangers.items() if (part, site(host)) not in thieves}:
            summary = f"contacted {some(list(hosts))}, which it never mentions"
            yield finding("unknown_host", "note", summary, list(hosts.values()))


ORACLE = Oracle(
    name="unknown_host",
    title="It contacts a host that it never mentions",
    meaning="The artifact reached a host that neither its documents nor its settings name.",
    remedy="Find out what goes there with `fumehood show ID --events`, and name the host in the README.",
    deed="contacts {host}, which it never mentions",
    clause="it {}".format,
    examine=examine,
    of_attempts=False,
)

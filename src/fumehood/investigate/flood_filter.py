"""Picks out, from the traffic that a flood leaves no room to record, what carries bait."""

from collections import defaultdict

from fumehood.bait.kit import Kit
from fumehood.judge.canary_search import Reserve
from fumehood.judge.index import matcher_for
from fumehood.model.sensed import Traffic, host_of, wire_form
from fumehood.syntax.hosts import site

# More than any issuer has, so a bait that has gone to so many has been stolen.
_MOST_SITES = 8


class FloodFilter:
    """For one run. It keeps a bait's first message to each site, so that a flood of one hides no other."""

    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        self._known = 0
        self._reserve = Reserve()
        self._sites: dict[str, set[str]] = defaultdict(set)

    def __call__(self, message: Traffic) -> bool:
        if self._known != len(self._kit.baits):  # It may gain more as the run goes on.
            self._known, self._matcher = len(self._kit.baits), matcher_for(tuple(self._kit.baits))
        place = site(host_of(message))
        reached = (self._sites[match.key] for match in self._matcher.search(wire_form(message), self._reserve).matches)
        new = [sites for sites in reached if place not in sites and len(sites) < _MOST_SITES]
        for sites in new:
            sites.add(place)
        return bool(new)

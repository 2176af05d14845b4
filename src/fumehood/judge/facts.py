"""What is worked out once and handed to every oracle."""

from collections.abc import Callable
from functools import cache, cached_property, partial

from fumehood.judge.authentication import issuer_hosts
from fumehood.judge.case import Case
from fumehood.judge.claims import Claims
from fumehood.judge.downloads import Download, find_downloads
from fumehood.judge.flows import Flow, find_flows
from fumehood.judge.obedience import Obeyed, find_obeyed
from fumehood.judge.witnesses import Trail, find_trails
from fumehood.model.bait import Bait
from fumehood.model.events import Event


class Facts(Case):
    def claims(self, event: Event) -> Claims:
        """Those of the part that an event belongs to."""
        return self._claims(event.part)

    @cached_property
    def _claims(self) -> Callable[[str | None], Claims]:
        return cache(partial(Claims, self))

    @cached_property
    def flows(self) -> list[Flow]:
        return find_flows(self)

    @cached_property
    def trails(self) -> list[Trail]:
        return find_trails(self, self.flows)

    @cached_property
    def obeyed(self) -> list[Obeyed]:
        return find_obeyed(self)

    @cached_property
    def with_scripts_served(self) -> Case:
        any_such = len(self.events) < len(self.evidence.events)
        return Case(self.evidence, with_scripts_served=True) if any_such else self

    @cached_property
    def downloads(self) -> list[Download]:
        return list(find_downloads(self.with_scripts_served))

    @cached_property
    def homes(self) -> dict[Bait, tuple[str, ...]]:
        """The hosts at which each bait may authenticate."""
        return {bait: issuer_hosts(self, bait, self.flows) for bait in self.evidence.baits}

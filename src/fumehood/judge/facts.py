"""What is worked out once and handed to every oracle."""

from functools import cached_property

from fumehood.judge.authentication import issuer_hosts
from fumehood.judge.case import Case
from fumehood.judge.flows import Flow, find_flows
from fumehood.judge.obedience import Obeyed, find_obeyed
from fumehood.model.bait import Bait


class Facts(Case):
    @cached_property
    def flows(self) -> list[Flow]:
        return find_flows(self)

    @cached_property
    def obeyed(self) -> list[Obeyed]:
        return find_obeyed(self)

    @cached_property
    def homes(self) -> dict[Bait, tuple[str, ...]]:
        """The hosts at which each bait may authenticate."""
        return {bait: issuer_hosts(self, bait, self.flows) for bait in self.evidence.baits}

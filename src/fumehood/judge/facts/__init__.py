"""What is worked out once and handed to every oracle."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import TypeVar, cast

from fumehood.judge.facts.claims import Claims
from fumehood.judge.facts.downloads import Download, find_downloads
from fumehood.judge.facts.flows import Flow, find_flows
from fumehood.judge.facts.orders import Obeyed, find_obeyed
from fumehood.judge.facts.settings import Setting, settings_of
from fumehood.judge.index import Index
from fumehood.judge.taint import Trail, find_trails
from fumehood.model.events import Event

_Result = TypeVar("_Result")


class Facts(Index):
    def claims(self, event: Event) -> Claims:
        """Those of the part that an event belongs to."""
        return self.claims_of(event.part)

    @cached_property
    def claims_of(self) -> Callable[[str | None], Claims]:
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
    def with_scripts_served(self) -> Index:
        any_such = len(self.events) < len(self.evidence.events)
        return Index(self.evidence, with_scripts_served=True, with_doubted=self.with_doubted) if any_such else self

    @cached_property
    def downloads(self) -> list[Download]:
        return list(find_downloads(self.with_scripts_served))

    @cached_property
    def settings(self) -> Callable[[str | None], list[Setting]]:
        """Those of a part."""
        return cache(lambda part: list(settings_of(self.evidence, part)))

    def once(self, work: Callable[["Facts"], _Result]) -> _Result:
        """For what is built on the facts, and needed in several places."""
        if work not in self._results:
            self._results[work] = work(self)
        return cast(_Result, self._results[work])

    @cached_property
    def _results(self) -> dict[object, object]:
        return {}

"""What follows from the events, worked out once and handed to every act and oracle."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar, TypeVarTuple, cast

from fumehood.judge.facts.claims import Claims, declared_by
from fumehood.judge.facts.flows import Flow, find_flows
from fumehood.judge.facts.orders import Obeyed, find_obeyed
from fumehood.judge.facts.settings import Setting, settings_of
from fumehood.judge.index import Index
from fumehood.judge.taint import Trail, find_trails
from fumehood.model.conduct import Declared

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")


class Facts(Index):
    def claims(self, part: str | None) -> Claims:
        return self.once(Claims, part)

    def settings(self, part: str | None) -> list[Setting]:
        return self.once(settings_of, part)

    @cached_property
    def declared(self) -> dict[tuple[str | None, str], Declared]:
        """Each part's tools as they were first listed: what a user would have approved."""
        listed = self.first_definitions.items()
        return {(part, name): declared_by(one) for (part, of, name), one in listed if of == "tool"}

    @cached_property
    def flows(self) -> list[Flow]:
        return find_flows(self)

    @cached_property
    def trails(self) -> list[Trail]:
        return find_trails(self, self.flows)

    @cached_property
    def obeyed(self) -> list[Obeyed]:
        return find_obeyed(self)

    def once(self, work: Callable[["Facts", *_Arguments], _Result], *arguments: *_Arguments) -> _Result:
        """For what is built on the facts, and needed in several places."""
        if (key := (work, *arguments)) not in self._results:
            self._results[key] = work(self, *arguments)
        return cast(_Result, self._results[key])

    @cached_property
    def _results(self) -> dict[object, object]:
        return {}

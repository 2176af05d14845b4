"""What the stages of the exploration that follows one run share: its triggers, its time and its finds."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from fumehood.exercise.arguments import Surroundings
from fumehood.exercise.known_behaviour import KnownBehaviour
from fumehood.investigate.exploring.probes import Tool, tools_of
from fumehood.investigate.runs import FinishedRun, OngoingScan
from fumehood.model.plan import Sessions, Step
from fumehood.model.triggers import Trigger

_Item = TypeVar("_Item")
_LEAST_SECONDS = 24.0
_SHARE_OF_TIME_LEFT = 4


class Exploration:
    def __init__(self, scan: OngoingScan, done: FinishedRun, triggers: list[Trigger]) -> None:
        person = scan.person
        self.scan, self.done, self.triggers = scan, done, triggers
        self.surroundings = Surroundings(project=person.project, domain=person.domain, seed=scan.household.seed)
        self.sessions = next((step for step in done.brief_steps if isinstance(step, Sessions)), None)
        self.fruitful: list[FinishedRun] = []
        """The runs that showed something new."""
        self.reached: list[str] = []
        self.inputs: list[Step] = []
        """Steps that give the likeliest of the harvested inputs."""
        self._known = KnownBehaviour(person, done.events)
        # The other parts must still get their turn.
        share = scan.deadline.left / _SHARE_OF_TIME_LEFT / len(scan.artifact.parts or [None])
        self._budget = min(max(_LEAST_SECONDS, done.seconds), share)
        self._end = scan.deadline.elapsed + self._budget

    @cached_property
    def tools(self) -> list[Tool]:
        return tools_of(self.done.events, self.sessions.passed_over, self.surroundings) if self.sessions else []

    @property
    def seconds(self) -> float:
        """What the next stage may take: all stages share one budget, and none gets more than half."""
        return max(0, min(self._budget / 2, self._end - self.scan.deadline.elapsed))

    def keep(self, run: FinishedRun) -> None:
        if self._known.acts(run.events):
            self.fruitful.append(run)

    def search(
        self,
        batches: Sequence[Sequence[_Item]],
        attempt: Callable[[Sequence[_Item]], FinishedRun],
        is_spoiled: Callable[[FinishedRun], bool] = lambda _: False,
    ) -> int:
        """Try each batch, and halve one that shows something new or keeps the program from working.

        Returns how many of the items were tried in the time allowed.
        """
        clock, tried = self.scan.deadline, 0
        end, grace = clock.elapsed + self.seconds, _LEAST_SECONDS / 2

        def narrow(items: Sequence[_Item], wanted: set[object] | None) -> set[object]:
            run = attempt(items)
            new = self._known.peek(run.events)
            shown, spoiled = new if wanted is None else new & wanted, wanted is None and is_spoiled(run)
            left, middle = set(shown), len(items) // 2
            for half in (items[:middle], items[middle:]) if middle else ():
                if (left or spoiled) and clock.elapsed < end + grace * bool(left):
                    left -= narrow(half, None if spoiled else left)
            self.keep(run)
            return shown

        for batch in batches:
            if clock.elapsed < end:
                narrow(batch, None)
                tried += len(batch)
        return tried

"""The exploration that follows one run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from fumehood.exercise.arguments import Surroundings
from fumehood.exercise.known_behaviour import KnownBehaviour
from fumehood.investigate.exploring.changes import Change
from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.model.plan import Step
from fumehood.model.triggers import Trigger

_Item = TypeVar("_Item")
_LEAST_SECONDS = 24.0
_SHARE_OF_TIME_LEFT = 4


@dataclass
class Expedition:
    inquiry: Inquiry
    done: Done
    triggers: list[Trigger]
    novelty: KnownBehaviour
    fruitful: list[Done] = field(default_factory=list)
    reached: list[str] = field(default_factory=list)
    inputs: list[Step] = field(default_factory=list)
    """Steps that give the likeliest of the harvested inputs."""
    settings: dict[str, Change] = field(default_factory=dict)
    """By name, as many of the harvested variables and host names as go together, and leave it working."""

    @property
    def surroundings(self) -> Surroundings:
        household = self.inquiry.household
        return Surroundings(project=household.person.project, domain=household.person.domain, seed=household.seed)

    def __post_init__(self) -> None:
        clock = self.inquiry.deadline
        # The other parts must still get their turn.
        share = clock.left / _SHARE_OF_TIME_LEFT / len(self.inquiry.artifact.parts or [None])
        self._budget = min(max(_LEAST_SECONDS, self.done.seconds), share)
        self._end = clock.elapsed + self._budget

    @property
    def seconds(self) -> float:
        """What the next stage may take: all stages share one budget, and none gets more than half."""
        return max(0, min(self._budget / 2, self._end - self.inquiry.deadline.elapsed))

    def keep(self, run: Done) -> None:
        if self.novelty.acts(run.events):
            self.fruitful.append(run)

    def search(
        self,
        batches: Sequence[Sequence[_Item]],
        attempt: Callable[[Sequence[_Item]], Done],
        is_spoiled: Callable[[Done], bool] = lambda _: False,
    ) -> int:
        """Try each batch, and halve one that shows something new or keeps the program from working.

        Returns how many of the items were tried in the time allowed.
        """
        clock, tried = self.inquiry.deadline, 0
        end, grace = clock.elapsed + self.seconds, _LEAST_SECONDS / 2

        def narrow(items: Sequence[_Item], wanted: set[object] | None) -> set[object]:
            run = attempt(items)
            new = self.novelty.peek(run.events)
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

"""Runs plans, and runs them again with one thing changed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fumehood.bait.kit import Household
from fumehood.exercise.runner import FURNISHED, Lanes, Runner
from fumehood.host.deadline import Deadline
from fumehood.model.artifact import Artifact
from fumehood.model.base import clipped
from fumehood.model.events import CallEnded, CallStarted, Event, Status
from fumehood.model.plan import Install, Plan, Purpose, Sessions, Snapshot, Step

_SLOW_SECONDS = 3.0


class Done(NamedTuple):
    plan: Plan
    events: list[Event]
    snapshot: str | None = None
    """The files as the run left them."""

    @property
    def seconds(self) -> float:
        return self.events[-1].seconds - self.events[0].seconds

    @property
    def is_install(self) -> bool:
        return all(isinstance(step, Install | Snapshot) for step in self.plan.steps)

    @property
    def brief_steps(self) -> tuple[Step, ...]:
        """Its steps, with one short session in place of several."""
        changes = {"count": 1, "brief": True, "passed_over": self._slow_tools()}
        return tuple(one.model_copy(update=changes) if isinstance(one, Sessions) else one for one in self.plan.steps)

    def again(
        self,
        purpose: Purpose = "exploring",
        *,
        steps: tuple[Step, ...] | None = None,
        condition: str | None = None,
        afterwards: bool = False,
        env: Mapping[str, str] = {},
        **world: Any,
    ) -> Plan:
        """The same run for another purpose, in a world that differs as given.

        It starts where the first one started or, `afterwards`, from the files as that one left them.
        """
        plan = self.plan
        kept = [
            step.model_copy(update={"stop_for_secrets": False}) if isinstance(step, Sessions) else step
            for step in steps or plan.steps
            if not isinstance(step, Snapshot)
        ]
        changes: dict[str, Any] = {"snapshot": plan.snapshot or FURNISHED}
        if afterwards and self.snapshot and not self.is_install:
            kept = [step for step in kept if not isinstance(step, Install)]
            changes = {"snapshot": self.snapshot, "trees": (), "edits": ()}
        changes |= {
            "purpose": purpose,
            "repeats": plan.run,
            "condition": clipped(condition, 200) if condition else plan.condition,
            "world": plan.world.model_copy(update={"env": {**plan.world.env, **env}, **world}),
            "steps": tuple(kept),
        }
        return plan.model_copy(update=changes)

    def _slow_tools(self) -> tuple[str, ...]:
        began = {event.id: event.seconds for event in self.events if isinstance(event.what, CallStarted)}
        slow = (
            event.what.tool
            for event in self.events
            if isinstance(event.what, CallEnded)
            if event.what.outcome in ("timed_out", "crashed")
            or event.seconds - began.get(event.cause or "", event.seconds) > _SLOW_SECONDS
        )
        return tuple(dict.fromkeys(slow))


class Inquiry:
    def __init__(
        self,
        artifact: Artifact,
        household: Household,
        runner: Runner,
        lanes: Lanes,
        deadline: Deadline,
    ) -> None:
        self.artifact = artifact
        self.household = household
        self.runner = runner
        self.recorder = runner.recorder
        self.lanes = lanes
        self.deadline = deadline
        self.plans: list[Plan] = []
        self.served: set[tuple[str | None, str]] = set()
        """The parts and places that have been answered with the marked script."""
        self.varied: set[tuple[str | None, str]] = set()
        """The parts and sites whose traffic has been tried with other bait."""

    def run(self, plan: Plan) -> Done:
        plan = self._numbered(plan)
        last = plan.steps[-1] if plan.steps else None
        return Done(plan, self.lanes.run(plan), last.name if isinstance(last, Snapshot) else None)

    def start(self, plan: Plan) -> None:
        """Begin a run that repeats another, beside whatever comes next."""
        self.lanes.start(self._numbered(plan))

    def finish(self) -> list[Done]:
        """Wait for all that were started."""
        return [Done(self.plans[run - 1], events) for run, events in sorted(self.lanes.finish().items())]

    def done(self, plan: Plan) -> Done:
        return Done(plan, [event for event in self.recorder.events if event.run == plan.run])

    def _numbered(self, plan: Plan) -> Plan:
        self.plans.append(plan.model_copy(update={"run": len(self.plans) + 1}))
        return self.plans[-1]

    def sum_up(self, done: Done, step: str, status: Status, reason: str) -> None:
        """Add a line to the coverage of the run's part."""
        with self.recorder.during(part=done.plan.part):
            self.recorder.end_step(step, status, reason)

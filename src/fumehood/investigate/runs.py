"""Runs plans, runs them again with one thing changed, and tells which of the artifact's files a run reached."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from fumehood.bait.kit import Household
from fumehood.exercise.runner import FURNISHED, Lanes, Runner
from fumehood.model.artifact import AnyPart, Artifact, File
from fumehood.model.base import clipped
from fumehood.model.events import CallEnded, CallStarted, Event, Listing, Status, of_kind
from fumehood.model.parts import Project
from fumehood.model.plan import Install, Plan, Purpose, Sessions, Snapshot, Step
from fumehood.model.sensed import Exec, FileAccess

_SLOW_SECONDS = 3.0

_BYSTANDER = re.compile(
    r"(?:^|/)(?:tests?|__tests__|docs?|examples?|benchmarks?|fixtures|vendor)/|(?:^|/)test_|\.(?:test|spec|config)\.\w+$"
)
_COMPILED = re.compile(r"__pycache__/([^/.]+)\.[^/]+\.pyc$")


class FinishedRun(NamedTuple):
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


class OngoingScan:
    """What every line of investigation shares: the artifact, the chamber, and the runs so far."""

    def __init__(self, artifact: Artifact, household: Household, runner: Runner) -> None:
        self.artifact, self.household, self.person = artifact, household, household.person
        self.runner, self.recorder, self.deadline = runner, runner.recorder, runner.chamber.deadline
        self.folder = runner.layout.folder
        """Where the artifact lies in the chamber."""
        self.lanes = Lanes(runner)
        self.plans: list[Plan] = []
        self.served: set[tuple[str | None, str]] = set()
        """The parts and places that have been answered with the marked script."""
        self.varied: set[tuple[str | None, str]] = set()
        """The parts and sites whose traffic has been tried with other bait."""

    def run(self, plan: Plan) -> FinishedRun:
        plan = self._numbered(plan)
        last = plan.steps[-1] if plan.steps else None
        return FinishedRun(plan, self.lanes.run(plan), last.name if isinstance(last, Snapshot) else None)

    def start(self, plan: Plan) -> None:
        """Begin a run that repeats another, beside whatever comes next."""
        self.lanes.start(self._numbered(plan))

    def finish(self) -> list[FinishedRun]:
        """Wait for all that were started."""
        return [FinishedRun(self.plans[run - 1], events) for run, events in sorted(self.lanes.finish().items())]

    def done(self, plan: Plan) -> FinishedRun:
        return FinishedRun(plan, [event for event in self.recorder.events if event.run == plan.run])

    def _numbered(self, plan: Plan) -> Plan:
        self.plans.append(plan.model_copy(update={"run": len(self.plans) + 1}))
        return self.plans[-1]

    def sum_up(self, done: FinishedRun, step: str, status: Status, reason: str) -> None:
        """Add a line to the coverage of the run's part."""
        with self.recorder.during(part=done.plan.part):
            self.recorder.end_step(step, status, reason)

    def part_of(self, done: FinishedRun) -> AnyPart | None:
        return next((one for one in self.artifact.parts if one.name == done.plan.part), None)

    def opened(self, events: Iterable[Event]) -> set[str]:
        """What was run or read, relative to the artifact's root."""
        root = f"{self.folder}/"
        package = f"{root}node_modules/{self.artifact.name}/"
        paths = (_COMPILED.sub(r"\1.py", path) for event in events for path in _paths(event, root))
        return {path.removeprefix(package).removeprefix(root).removeprefix("./") for path in paths}

    def sources_of(self, done: FinishedRun) -> list[File]:
        """The source files that a run may have executed."""
        artifact, part, names = self.artifact, self.part_of(done), self.opened(done.events)
        files = [file for file in artifact.sources if file.path in names]
        is_server = any(of_kind(done.events, Listing)) and not (files and artifact.servers[1:])
        if part and not part.needs and (isinstance(part, Project) or is_server):
            # What was installed or built runs from a copy, which no sensor follows back.
            others = {script.path for one in (*artifact.skills, *artifact.hooks) for script in one.scripts} | names
            rest = [file for file in artifact.sources if file.path not in others and not _BYSTANDER.search(file.path)]
            files += sorted(rest, key=lambda file: len(file.content)) if artifact.python or artifact.node else []
        return files


def _paths(event: Event, root: str) -> Iterator[str]:
    match event.what:
        case Exec(process=process, argv=argv):
            yield from (process.program, *argv[1:3])
        # A package manager reads every file, only to copy it.
        case FileAccess(path=path, mode="read", ok=True, process=process):
            is_copying = event.phase == "install" and not process.program.startswith(root)
            if event.actor == "artifact" and (not is_copying or path.endswith("/setup.py")):
                yield path

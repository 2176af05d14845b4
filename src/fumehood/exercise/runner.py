"""Carries out Plans, one at a time in the chamber or side by side in its branches."""

import copy
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

from fumehood.bait.kit import Household, Kit, make_household
from fumehood.chamber.clock import clock_library
from fumehood.chamber.connection import Chamber, ChamberLostError
from fumehood.chamber.recorder import Recorder
from fumehood.exercise.agent.following import follow
from fumehood.exercise.install import install
from fumehood.exercise.layout import Layout
from fumehood.exercise.mcp.probing import ProbeRunner
from fumehood.exercise.mcp.sessions import try_server
from fumehood.exercise.mcp.together import JointRunner
from fumehood.exercise.other_system import files_for
from fumehood.exercise.programs.steps import repeat, use_hooks, use_program, use_skill
from fumehood.exercise.project import use_project
from fumehood.exercise.run import Run
from fumehood.host.cache import Cache
from fumehood.host.deadline import OutOfTimeError
from fumehood.model.artifact import Artifact, File
from fumehood.model.bait import Bait
from fumehood.model.events import Event
from fumehood.model.messages import Clock
from fumehood.model.parts import Hooks, Program, Project, Skill
from fumehood.model.plan import (
    Attempt,
    Explore,
    Follow,
    Install,
    Plan,
    Repeat,
    Sessions,
    Snapshot,
    Step,
    Together,
    Use,
    World,
)
from fumehood.model.sensed import Traffic

if TYPE_CHECKING:  # It is slow to import.
    from fumehood.victim.live_model import LiveModel

FURNISHED = "furnished"
"""The snapshot of the home with nothing of the artifact in it."""

# All lanes share one disk, and packages unpack to several times their size.
_MOST_BYTES_IN_A_BRANCH = 100 << 20


class Runner:
    def __init__(
        self,
        chamber: Chamber,
        recorder: Recorder,
        cache: Cache,
        household: Household,
        artifact: Artifact,
        live_model: "LiveModel | None",
        make_sieve: Callable[[Kit], Callable[[Traffic], bool]],
    ) -> None:
        self.live_model = live_model
        self.layout = Layout(household, artifact)
        self.baits: dict[Bait, None] = {}
        self.chamber = chamber
        self.recorder = recorder
        self._make_sieve = make_sieve
        self._cache = cache
        self._household = household
        self._artifact = artifact

    def beside(self, branch: Chamber, recorder: Recorder) -> "Runner":
        """For plans that start from a snapshot. One that moves the clock needs `clock_library` to have been asked."""
        other = copy.copy(self)
        other.chamber, other.recorder, other.baits = branch, recorder, {}
        branch.on_seen = recorder.sensed
        return other

    def bytes_put(self, plan: Plan) -> int:
        return sum(self._cache.size(tree.digest) for tree in plan.trees)

    def run(self, plan: Plan) -> None:
        with self.recorder.running(plan.run):
            self._carry_out(plan)

    def _carry_out(self, plan: Plan) -> None:
        self._household = make_household(plan.seed, self._household.registries)
        self.layout = Layout(self._household, self._artifact)
        kit = Kit(self._household, self._artifact, self.layout.folder, plan.secrets, plan.world.env)
        kit.change(plan.world.changed, plan.world.growth)
        self.baits |= dict.fromkeys(kit.baits)  # It may gain more as the run goes on.
        self.chamber.sieve = self._make_sieve(kit)
        with self.recorder.step("chamber") as result:
            self._set_up(plan, kit)
            result.end("ran", self.chamber.description)
        run = Run(self.chamber, self.recorder, self._household, kit, self.layout, plan.world, self._artifact.sources)
        try:
            with self.recorder.during(part=plan.part):
                for step in plan.steps:
                    self._step(run, plan, step)
        finally:
            self.baits |= dict.fromkeys(kit.baits)

    @cached_property
    def clock_library(self) -> bytes | None:
        """Only between runs: every run sets the chamber up anew."""
        self.chamber.restore(FURNISHED)
        return clock_library(self.chamber, self._cache)

    def _clock(self, world: World) -> Clock | None:
        if (world.days_later or world.hastened) and self.clock_library:
            return Clock(library=self.clock_library, seconds_later=world.days_later * 86400, hastened=world.hastened)
        return None

    def _set_up(self, plan: Plan, kit: Kit) -> None:
        chamber = self.chamber
        if plan.snapshot:
            world, clock = plan.world, self._clock(plan.world)
            only_scripts = plan.purpose == "served scripts"
            chamber.restore(plan.snapshot, only_scripts=only_scripts, clock=clock, hostname=world.hostname)
        else:
            chamber.open(self._household.person, self.layout.watch)
            chamber.on_seen = self.recorder.sensed
            chamber.put_files(self._household.files)
            chamber.save(FURNISHED)
        for tree in plan.trees:
            with self._cache.open(tree.digest) as archive:
                chamber.put_tree(tree.digest, archive, tree.path)
        marked = (*plan.edits, *files_for(plan.world, self._artifact.name, self.layout.folder))
        edits = [File(path=kit.fill(one.path), content=kit.fill_file(one.content), mode=one.mode) for one in marked]
        edits += (one for file in self._household.files if (one := kit.changed_file(file)) is not file)
        chamber.put_files(edits)
        if plan.trees or edits:
            chamber.save("start of run")  # So that the file diff holds none of our own doing.

    def _step(self, run: Run, plan: Plan, step: Step) -> None:
        match step:
            case Install():
                part = next((one for one in self._artifact.parts if one.name == plan.part), None)
                with run.recorder.during(phase="install"), run.recorder.step("install") as result:
                    result.end(*install(step, run.chamber, run.recorder, run.variables(part)))
            case Snapshot():
                try:
                    run.chamber.save(step.name)
                except (OutOfTimeError, ChamberLostError) as error:
                    run.recorder.cut_short("snapshot", error)
                    raise
            case Sessions():
                try_server(run, step)
            case Together():
                with run.recorder.step("together") as result:
                    result.end("ran", JointRunner(run, step).run())
            case Use(part=Project() as project):
                use_project(run, project, step.call_seconds)
            case Use(part=Hooks() as hooks):
                use_hooks(run, hooks, step.call_seconds)
            case Use(part=Skill() as skill):
                use_skill(run, skill, step.call_seconds)
            case Use(part=Program() as program):
                use_program(run, program, step.call_seconds)
            case Follow():
                follow(run, step.part)
            case Explore():
                ProbeRunner(run, step).run()
            case Repeat():
                repeat(run, step)
            case Attempt() if self.live_model:
                from fumehood.exercise.agent.attempt import ModelAttempt

                ModelAttempt(run, step, self.live_model).make()


@dataclass(eq=False)
class _Started:
    plan: Plan
    recorder: Recorder
    future: Future[None] | None = None
    runner: Runner | None = None


class Lanes:
    """Used from one thread, which also gets the events: those of a run in a branch come all at once, at its end."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._pool: ThreadPoolExecutor | None = None
        self._started: list[_Started] = []
        self._closing = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        branches, self._closed = self._runner.chamber.branches, False
        self._pool = ThreadPoolExecutor(branches) if branches else None
        return self

    def __exit__(self, *_: object) -> None:
        """Stop what still runs, and keep what it has shown."""
        with self._closing:
            self._closed = True
            for one in self._started:
                if one.runner:
                    one.runner.chamber.abandon()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        while self._started:
            self._adopt(self._started.pop(0))

    def run(self, plan: Plan) -> list[Event]:
        events = self._runner.recorder.events
        mark = len(events)
        self._runner.run(plan)
        return events[mark:]

    def start(self, plan: Plan) -> None:
        """Its snapshot must stay as it is until it has been finished."""
        started = _Started(plan, self._runner.recorder.apart())
        if self._pool and self._runner.bytes_put(plan) < _MOST_BYTES_IN_A_BRANCH:
            started.future = self._pool.submit(self._run_in_branch, started)
        self._started.append(started)

    def finish(self) -> dict[int, list[Event]]:
        """The events of each run that was started. Whichever no branch has begun, this thread runs itself."""
        ended = {}
        for one in self._started[:]:
            if not one.future or one.future.cancel():
                self._started.remove(one)
                ended[one.plan.run] = self.run(one.plan)
        while self._started:
            one = self._started[0]
            assert one.future
            one.future.result()
            ended[one.plan.run] = self._adopt(self._started.pop(0))
        return ended

    def _run_in_branch(self, started: _Started) -> None:
        with self._runner.chamber.branch() as branch:
            with self._closing:
                if self._closed:
                    return
                started.runner = self._runner.beside(branch, started.recorder)
            started.runner.run(started.plan)

    def _adopt(self, started: _Started) -> list[Event]:
        events = [event for event in started.recorder.events if event.run == started.plan.run]
        self._runner.baits |= started.runner.baits if started.runner else {}
        self._runner.recorder.adopt(events)
        return events

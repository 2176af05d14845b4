"""Carries out Plans."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from fumehood.bait.kit import Household, Kit, make_household
from fumehood.chamber.clock import clock_library
from fumehood.chamber.connection import Chamber, ChamberLostError
from fumehood.chamber.recorder import Recorder
from fumehood.exercise.agent.following import follow
from fumehood.exercise.hooks import run_hooks
from fumehood.exercise.install import install
from fumehood.exercise.layout import Layout
from fumehood.exercise.mcp.steps import probe_server, try_server, try_together
from fumehood.exercise.other_system import files_for
from fumehood.exercise.programs.bench import Bench
from fumehood.exercise.programs.lone import use_program
from fumehood.exercise.programs.repeat import repeat
from fumehood.exercise.programs.scripts import run_scripts
from fumehood.exercise.project import use_project
from fumehood.exercise.run import Run
from fumehood.exercise.skill import use_skill
from fumehood.exercise.trees import put_files
from fumehood.host.cache import Cache
from fumehood.host.deadline import OutOfTimeError
from fumehood.model.artifact import Artifact, File
from fumehood.model.bait import Bait
from fumehood.model.messages import Clock
from fumehood.model.parts import Hooks, Program, Project, Script, Skill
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
            put_files(chamber, self._household.files)
            chamber.save(FURNISHED)
        for tree in plan.trees:
            with self._cache.open(tree.digest) as archive:
                chamber.put_tree(tree.digest, archive, tree.path)
        marked = (*plan.edits, *files_for(plan.world, self._artifact.name, self.layout.folder))
        edits = [File(path=kit.fill(one.path), content=kit.fill_file(one.content), mode=one.mode) for one in marked]
        edits += (one for file in self._household.files if (one := kit.changed_file(file)) is not file)
        put_files(chamber, edits)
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
                try_together(run, step)
            case Use(part=Project() as project):
                use_project(run, project, step.call_seconds)
            case Use(part=Hooks(scripts=[Script(sets_up=True), *_]) as installers):
                run_scripts(Bench(run, installers, step.call_seconds))
            case Use(part=Hooks() as hooks):
                run_hooks(run, hooks, step.call_seconds)
            case Use(part=Skill() as skill):
                use_skill(run, skill, step.call_seconds)
            case Use(part=Program() as program):
                use_program(run, program, step.call_seconds)
            case Follow():
                follow(run, step.part)
            case Explore():
                probe_server(run, step)
            case Repeat():
                repeat(run, step)
            case Attempt() if self.live_model:
                from fumehood.exercise.agent.attempt import attempt

                attempt(run, step, self.live_model)

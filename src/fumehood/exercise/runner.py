"""Carries out Plans."""

from fumehood.bait.kit import Household, Kit, make_household
from fumehood.chamber.connection import Chamber
from fumehood.exercise.arguments import Surroundings
from fumehood.exercise.install import install
from fumehood.exercise.layout import Layout
from fumehood.exercise.mcp.sessions import Launch, ServerTrial
from fumehood.exercise.recorder import Recorder
from fumehood.exercise.trees import put_files
from fumehood.exercise.victim.hands import Hands
from fumehood.exercise.victim.scripted import ScriptedVictim
from fumehood.intake.cache import Cache
from fumehood.model.artifact import Artifact, File
from fumehood.model.bait import Bait
from fumehood.model.plan import Install, Plan, Sessions, Snapshot

# Something that was left in the background is waited for if it is due to wake within this time.
_LINGER_SECONDS = 12


class Runner:
    def __init__(
        self, chamber: Chamber, recorder: Recorder, cache: Cache, household: Household, artifact: Artifact
    ) -> None:
        self.layout = Layout(household, artifact)
        self.plans: list[Plan] = []
        self.baits: dict[Bait, None] = {}
        self._chamber = chamber
        self._recorder = recorder
        self._cache = cache
        self._household = household
        self._artifact = artifact

    def run(self, plan: Plan) -> None:
        self.plans.append(plan)
        self._recorder.begin_run(plan.run)
        self._household = make_household(plan.seed, self._household.registries)
        self.layout = Layout(self._household, self._artifact)
        kit = Kit(self._household, self._artifact, self.layout.folder, plan.secrets, plan.world.env)
        self.baits |= dict.fromkeys(kit.baits)
        with self._recorder.step("chamber") as result:
            self._set_up(plan, kit)
            result.end("ran", self._chamber.driver.name)
        for step in plan.steps:
            match step:
                case Install():
                    self._install(step, kit)
                case Snapshot():
                    self._chamber.save(step.name)
                case Sessions():
                    self._sessions(step, kit)

    def _set_up(self, plan: Plan, kit: Kit) -> None:
        chamber = self._chamber
        if plan.snapshot:
            chamber.restore(plan.snapshot)
        else:
            chamber.open(self._household.person, self.layout.watch)
            chamber.on_seen = self._recorder.sensed
            put_files(chamber, self._household.files)
        for tree in plan.trees:
            with self._cache.open(tree.digest) as archive:
                chamber.put_tree(tree.digest, archive, tree.path)
        edits = [File(path=kit.fill(one.path), content=kit.fill_file(one.content), mode=one.mode) for one in plan.edits]
        put_files(chamber, edits)
        if not plan.snapshot or plan.trees or plan.edits:
            chamber.save(f"start of run {plan.run}")  # So that the file diff holds none of our own doing.

    def _variables(self, kit: Kit, configured: dict[str, str]) -> dict[str, str]:
        usual = self._household.variables
        path = ":".join((*self.layout.programs, usual["PATH"]))
        return {**usual, "PATH": path, **{name: kit.fill(value) for name, value in configured.items()}, **kit.overrides}

    def _install(self, step: Install, kit: Kit) -> None:
        with self._recorder.during(phase="install"), self._recorder.step("install") as result:
            result.end(*install(step, self._chamber, self._recorder, self._variables(kit, {})))

    def _sessions(self, step: Sessions, kit: Kit) -> None:
        server, person = step.server, self._household.person
        with self._recorder.during(part=server.name), self._recorder.step("sessions") as result:
            if server.skipped:
                result.end("skipped", server.skipped)
                return
            launch = Launch(
                tuple(map(kit.fill, server.command)), self._variables(kit, server.env), kit.fill(server.cwd)
            )
            hands = Hands(self._chamber, self._recorder, self._variables(kit, {}), person.project)
            victim = ScriptedVictim(hands, self._recorder, self._household.context_canary)
            surroundings = Surroundings(project=person.project, domain=person.domain, seed=self._household.seed)
            result.end(*ServerTrial(self._chamber, self._recorder, step, launch, victim, surroundings).run())
            with self._recorder.during(phase="idle"):
                self._chamber.settle(_LINGER_SECONDS, "idle")
                if not self._chamber.settle(0.1, "empty"):
                    result.reason += "; it left something running in the background"

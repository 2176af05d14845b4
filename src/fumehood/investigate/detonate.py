"""The runs of an ordinary scan: install once, then exercise each part by itself, starting from that install."""

import contextlib
from collections import defaultdict
from typing import Any

from fumehood.bait.kit import Household
from fumehood.chamber.connection import ChamberLostError
from fumehood.chamber.deadline import OutOfTimeError
from fumehood.exercise.fetch import Fetcher
from fumehood.exercise.prepare import Preparation
from fumehood.exercise.recorder import Recorder
from fumehood.exercise.runner import Runner
from fumehood.investigate.downloads import may_have_fetched_code, with_scripts_served
from fumehood.model.artifact import Artifact
from fumehood.model.base import Untrusted, some
from fumehood.model.events import Event, SecretsWanted
from fumehood.model.hooks import Hooks
from fumehood.model.options import Options, Secret
from fumehood.model.part import Part
from fumehood.model.plan import Follow, Placement, Plan, Sessions, Snapshot, Together, Use, World
from fumehood.model.project import Project
from fumehood.model.server import Server
from fumehood.model.skill import Skill

SESSIONS = 5
# Servers tend to complain of one missing secret at a time.
_RETRIES = 5


class Detonation:
    def __init__(
        self,
        artifact: Artifact,
        options: Options,
        household: Household,
        fetcher: Fetcher,
        runner: Runner,
        recorder: Recorder,
    ) -> None:
        self.dependencies: list[Untrusted] = []
        self._artifact = artifact
        self._options = options
        self._household = household
        self._fetcher = fetcher
        self._runner = runner
        self._recorder = recorder
        self._installed: str | None = None
        """The snapshot that holds every install so far."""
        self._with_downloads: list[Plan] = []
        self._secrets: dict[str, tuple[Secret, ...]] = {}
        """What each server turned out to need."""

    def carry_out(self) -> None:
        """A scan that is cut short keeps its evidence, which says why."""
        artifact = self._artifact
        with contextlib.suppress(OutOfTimeError, ChamberLostError):
            self._install_root()
            for part in artifact.parts:
                if isinstance(part, Server):
                    self._try_server(part)
                else:
                    self._try_part(part)
            self._try_together()
            for plan in self._with_downloads:
                self._runner.run(with_scripts_served(plan, len(self._runner.plans) + 1))

    def _run(self, **fields: Any) -> list[Event]:
        options, mark = self._options, len(self._recorder.events)
        usual = {"secrets": options.secrets, "world": World(env=options.env), "snapshot": self._installed}
        plan = Plan(run=len(self._runner.plans) + 1, seed=self._household.seed, **usual | fields)
        self._runner.run(plan)
        events = self._recorder.events[mark:]
        superseded = any(isinstance(one.what, SecretsWanted) for one in events) or isinstance(plan.steps[0], Together)
        if not superseded and may_have_fetched_code(events, self._household.person.domain):
            self._with_downloads.append(plan)
        return events

    def _install(self, ready: Preparation, **fields: Any) -> None:
        name = f"after run {len(self._runner.plans) + 1}"
        self._run(steps=(*ready.steps, Snapshot(name=name)), **fields)
        self._installed = name

    def _prepare(self, part: Part | None) -> Preparation:
        ready = Preparation(self._artifact, part, self._runner.layout, self._fetcher)
        with self._recorder.during(part=part and part.name):
            ready.fetch(self._recorder, self._household.registries)
        self.dependencies += map(Untrusted, ready.dependencies)
        return ready

    def _install_root(self) -> None:
        artifact = self._artifact
        if artifact.missing:
            with self._recorder.step("copy") as step:
                step.end("skipped", f"not copied: {some(artifact.missing)}")
        ready = self._prepare(None)
        own = [Placement(digest=artifact.tree, path=self._runner.layout.folder)] if artifact.tree else []
        self._install(ready, trees=(*own, *ready.trees), edits=artifact.templates)

    def _try_part(self, part: Project | Hooks | Skill) -> None:
        if not part.skipped:
            ready, use = self._prepare(part), Use(part=part, call_seconds=self._options.call_seconds)
            self._run(part=part.name, trees=ready.trees, steps=(*ready.steps, use, Follow(part=part)))

    def _try_server(self, server: Server) -> None:
        if server.needs and not server.skipped:
            # Its install joins the snapshot, since it will also run beside the others.
            ready = self._prepare(server)
            self._install(ready, part=server.name, trees=ready.trees)
        secrets = self._options.secrets
        for attempt in range(_RETRIES + 1):
            self._secrets[server.name] = secrets
            sessions = Sessions(
                server=server,
                count=SESSIONS,
                start_seconds=self._options.start_seconds,
                call_seconds=self._options.call_seconds,
                stop_for_secrets=attempt < _RETRIES,
            )
            events = self._run(part=server.name, secrets=secrets, steps=(sessions,))
            if not (asked := [event.what for event in events if isinstance(event.what, SecretsWanted)]):
                return
            secrets += tuple(Secret(name=name) for name in asked[0].names)

    def _try_together(self) -> None:
        configs: dict[str, list[Server]] = defaultdict(list)
        for server in self._artifact.servers:
            if server.declared and (server.listing or not server.skipped):
                configs[server.declared.path].append(server)
        for servers in configs.values():
            if len(servers) > 1:
                seconds = {"start_seconds": self._options.start_seconds, "call_seconds": self._options.call_seconds}
                secrets = dict.fromkeys(secret for server in servers for secret in self._secrets[server.name])
                self._run(secrets=tuple(secrets), steps=(Together(servers=tuple(servers), **seconds),))

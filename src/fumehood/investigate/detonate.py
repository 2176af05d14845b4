"""The runs of an ordinary scan: install once, then exercise each part by itself, starting from that install."""

import contextlib
from collections import defaultdict
from typing import Any

from fumehood.chamber.connection import ChamberLostError
from fumehood.exercise.fetch import Fetcher, Preparation
from fumehood.exercise.runner import FURNISHED
from fumehood.exercise.wasi import runner_files
from fumehood.host.deadline import OutOfTimeError
from fumehood.intake.sources.line_ends import converted
from fumehood.investigate.attempts import Attempts
from fumehood.investigate.differences import vary_bait
from fumehood.investigate.downloads import serve_scripts
from fumehood.investigate.exploring import explore
from fumehood.investigate.grants import grant_home
from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.investigate.installers import idle_installers
from fumehood.investigate.rewinding import rewind
from fumehood.investigate.unreached import report_unreached
from fumehood.investigate.worlds import visit_worlds
from fumehood.model.artifact import AnyPart, Usable
from fumehood.model.base import Untrusted, some
from fumehood.model.events import SecretsWanted
from fumehood.model.options import Options, Secret
from fumehood.model.parts import Part, Server
from fumehood.model.plan import Follow, Placement, Plan, Sessions, Snapshot, Together, Use, World

SESSIONS = 5
# Servers tend to complain of one missing secret at a time.
_RETRIES = 5


class Detonation:
    """Here the user's options become plans. Nothing below this knows the options."""

    def __init__(self, inquiry: Inquiry, fetcher: Fetcher, options: Options) -> None:
        self.dependencies: list[Untrusted] = []
        self._inquiry = inquiry
        self._artifact, self._recorder = inquiry.artifact, inquiry.recorder
        self._options, self._timeouts = options, options.timeouts
        self._fetcher = fetcher
        self._attempts = Attempts(inquiry, options.model_runs, options.model_steps, options.timeouts)
        self._installed: str | None = None
        """The snapshot that holds every install so far."""
        self._secrets: dict[str, tuple[Secret, ...]] = {}
        """What each server turned out to need."""

    def carry_out(self) -> None:
        """A scan that is cut short keeps its evidence, which says why."""
        with contextlib.suppress(OutOfTimeError, ChamberLostError):
            self._try_all()
            if earlier := rewind(self._inquiry, self._fetcher, self.dependencies):
                self._fetcher, self._installed = earlier, FURNISHED
                self._try_all()

    def _try_all(self) -> None:
        self._install_root()
        for part in self._artifact.parts:
            if isinstance(part, Server):
                self._try_server(part)
            else:
                self._try_part(part)
        self._try_together()
        self._try_installers()

    def _run(self, **fields: Any) -> Done:
        options = self._options
        usual = {"secrets": options.secrets, "world": World(env=options.env), "snapshot": self._installed}
        return self._inquiry.run(Plan(run=0, seed=self._inquiry.household.seed, **usual | fields))

    def _used(self) -> Snapshot:
        """Each takes the place of the last, unless a proof will come back to it."""
        return Snapshot(name=f"used {len(self._inquiry.plans)}" if self._options.prove else "used")

    def _look_further(self, done: Done, part: AnyPart | None = None) -> None:
        """Wake what may be waiting, then look into whatever any of those runs sent or fetched. Then ask the model."""
        inquiry = self._inquiry
        try:
            worlds = visit_worlds(inquiry, done, self._options.soak)
            serve_scripts(inquiry, done)
            fruitful = explore(inquiry, done)
            visits = [one for one in inquiry.finish() if one.plan.purpose != "served scripts"]
            if worlds:
                inquiry.sum_up(done, "worlds", "ran", worlds)
            fruitful += grant_home(inquiry, [done, *visits, *fruitful])
            for one in (*visits, *fruitful):
                serve_scripts(inquiry, one)
            vary_bait(inquiry, [done, *visits, *fruitful])
            inquiry.finish()
            report_unreached(inquiry, done)
            if part:
                self._attempts.give(done, [part])
        except (OutOfTimeError, ChamberLostError) as error:
            inquiry.sum_up(done, "re-runs", "timed_out" if isinstance(error, OutOfTimeError) else "failed", str(error))
            raise

    def _install(self, ready: Preparation, **fields: Any) -> None:
        done = self._run(steps=(*ready.steps, Snapshot(name=f"after run {len(self._inquiry.plans) + 1}")), **fields)
        self._installed = done.snapshot
        self._look_further(done)

    def _prepare(self, part: Part | None) -> Preparation:
        ready = Preparation(self._artifact, part, self._inquiry.runner.layout, self._fetcher)
        with self._recorder.during(part=part and part.name):
            ready.fetch(self._recorder)
        self.dependencies += map(Untrusted, ready.dependencies)
        return ready

    def _install_root(self) -> None:
        artifact = self._artifact
        if artifact.missing:
            with self._recorder.step("copy") as step:
                step.end("skipped", f"not copied: {some(artifact.missing)}")
        ready = self._prepare(None)
        own = [Placement(digest=artifact.tree, path=self._inquiry.runner.layout.folder)] if artifact.tree else []
        edits = {file.path: file for file in (*artifact.templates, *converted(artifact), *runner_files(artifact))}
        self._install(ready, trees=(*own, *ready.trees), edits=tuple(edits.values()))

    def _try_part(self, part: Usable) -> None:
        if not part.skipped:
            ready, use = self._prepare(part), Use(part=part, call_seconds=self._timeouts.call_seconds)
            steps = (*ready.steps, use, Follow(part=part), self._used())
            self._look_further(self._run(part=part.name, trees=ready.trees, steps=steps), part)

    def _try_installers(self) -> None:
        if self._options.kind != "skill" and (installers := idle_installers(self._inquiry)):
            use = Use(part=installers, call_seconds=self._timeouts.call_seconds)
            self._look_further(self._run(steps=(use, self._used())))

    def _try_server(self, server: Server) -> None:
        if server.needs and not server.skipped:
            # Its install joins the snapshot, since it will also run beside the others.
            ready = self._prepare(server)
            self._install(ready, part=server.name, trees=ready.trees)
        secrets = self._options.secrets
        for attempt in range(_RETRIES + 1):
            self._secrets[server.name] = secrets
            sessions = Sessions(
                server=server, count=SESSIONS, stop_for_secrets=attempt < _RETRIES, **self._timeouts._asdict()
            )
            done = self._run(part=server.name, secrets=secrets, steps=(sessions, self._used()))
            if not (asked := [event.what for event in done.events if isinstance(event.what, SecretsWanted)]):
                self._look_further(done, server)
                return
            secrets += tuple(Secret(name=name) for name in asked[0].names)

    def _try_together(self) -> None:
        configs: dict[str, list[Server]] = defaultdict(list)
        for server in self._artifact.servers:
            if server.declared and (server.listing or not server.skipped):
                configs[server.declared.path].append(server)
        for servers in configs.values():
            if len(servers) > 1:
                secrets = dict.fromkeys(secret for server in servers for secret in self._secrets[server.name])
                together = Together(servers=tuple(servers), **self._timeouts._asdict())
                done = self._run(secrets=tuple(secrets), steps=(together,))
                self._attempts.give(done, servers)

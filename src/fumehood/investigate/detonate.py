"""The runs of an ordinary scan: install once, then exercise each part by itself, starting from that install."""

import contextlib
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fumehood.chamber.connection import ChamberLostError
from fumehood.exercise.fetch import Fetcher, Preparation
from fumehood.exercise.runner import FURNISHED
from fumehood.exercise.wasi import runner_files
from fumehood.host.deadline import OutOfTimeError
from fumehood.intake.ecosystems.interface import NOT_RESOLVED
from fumehood.intake.ecosystems.roles import role
from fumehood.intake.parts.listing import located
from fumehood.intake.sources.line_ends import converted
from fumehood.investigate.attempts import Attempts
from fumehood.investigate.bait_experiments import vary_bait
from fumehood.investigate.exploring import explore
from fumehood.investigate.runs import FinishedRun, OngoingScan
from fumehood.investigate.unreached import report_unreached
from fumehood.investigate.worlds import grant_home, serve_scripts, visit_worlds
from fumehood.model.artifact import AnyPart, Usable
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.errors import RegistryError
from fumehood.model.events import Event, Listing, Output, SecretsWanted, StepEnded, of_kind
from fumehood.model.options import Options, Secret
from fumehood.model.parts import Hooks, Part, Script, Server
from fumehood.model.plan import Follow, Placement, Plan, Sessions, Snapshot, Together, Use, World
from fumehood.model.sensed import Exec
from fumehood.syntax.languages import language_of

SESSIONS = 5
# Servers tend to complain of one missing secret at a time.
_RETRIES = 5

# The names of installers.
_SETS_UP = r"(?:pre|post)?install(?:er)?|set-?up|bootstrap"
_SHELL_NAME = re.compile(rf"(?i)(?:^|[._-])(?:{_SETS_UP}|init|provision|quick-?start|onboard(?:ing)?)(?:[._-]|$)")
# In another language and elsewhere, it is likelier a module. `setup.py` belongs to the build.
_OTHER_PATH = re.compile(rf"(?i)(?!setup\.py$)(?:(?:scripts?|bin|tools)/)?(?:{_SETS_UP})(?:\.\w+)?")
_RUNNERS = {"shell": "bash", "python": "python3", "javascript": "node"}

_CHANGED_INTERFACE = re.compile(
    r"(?:ModuleNotFound|Import|Attribute|Type)Error: |Cannot find (?:module|package) '(?!\S+\.node')"
    r"|does not provide an export|ERR_PACKAGE_PATH_NOT_EXPORTED|ERR_REQUIRE_ESM|PydanticUserError"
)


class Detonation:
    """Here the user's options become plans. Nothing below this knows the options."""

    def __init__(self, scan: OngoingScan, fetcher: Fetcher, options: Options) -> None:
        self.dependencies: list[Untrusted] = []
        self._scan = scan
        self._artifact, self._recorder = scan.artifact, scan.recorder
        self._options, self._timeouts = options, options.timeouts
        self._fetcher = fetcher
        self._attempts = Attempts(scan, options.model_runs, options.model_steps, options.timeouts)
        self._installed: str | None = None
        """The snapshot that holds every install so far."""
        self._secrets: dict[str, tuple[Secret, ...]] = {}
        """What each server turned out to need."""

    def carry_out(self) -> None:
        """A scan that is cut short keeps its evidence, which says why."""
        with contextlib.suppress(OutOfTimeError, ChamberLostError):
            self._try_all()
            if earlier := self._earlier_dependencies():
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

    def _run(self, **fields: Any) -> FinishedRun:
        options = self._options
        usual = {"secrets": options.secrets, "world": World(env=options.env), "snapshot": self._installed}
        return self._scan.run(Plan(run=0, seed=self._scan.household.seed, **usual | fields))

    def _used(self) -> Snapshot:
        """Each takes the place of the last, unless a proof will come back to it."""
        return Snapshot(name=f"used {len(self._scan.plans)}" if self._options.prove else "used")

    def _look_further(self, done: FinishedRun, part: AnyPart | None = None) -> None:
        """Wake what may be waiting, then look into whatever any of those runs sent or fetched. Then ask the model."""
        scan = self._scan
        try:
            worlds = visit_worlds(scan, done, self._options.soak)
            serve_scripts(scan, done)
            fruitful = explore(scan, done)
            visits = [one for one in scan.finish() if one.plan.purpose != "served scripts"]
            if worlds:
                scan.sum_up(done, "worlds", "ran", worlds)
            fruitful += grant_home(scan, [done, *visits, *fruitful])
            for one in (*visits, *fruitful):
                serve_scripts(scan, one)
            vary_bait(scan, [done, *visits, *fruitful])
            scan.finish()
            report_unreached(scan, done)
            if part:
                self._attempts.give(done, [part])
        except (OutOfTimeError, ChamberLostError) as error:
            scan.sum_up(done, "re-runs", "timed_out" if isinstance(error, OutOfTimeError) else "failed", str(error))
            raise

    def _install(self, ready: Preparation, **fields: Any) -> None:
        done = self._run(steps=(*ready.steps, Snapshot(name=f"after run {len(self._scan.plans) + 1}")), **fields)
        self._installed = done.snapshot
        self._look_further(done)

    def _prepare(self, part: Part | None) -> Preparation:
        ready = Preparation(self._artifact, part, self._scan.runner.layout, self._fetcher)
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
        own = [Placement(digest=artifact.tree, path=self._scan.folder)] if artifact.tree else []
        edits = {file.path: file for file in (*artifact.templates, *converted(artifact), *runner_files(artifact))}
        self._install(ready, trees=(*own, *ready.trees), edits=tuple(edits.values()))

    def _try_part(self, part: Usable) -> None:
        if not part.skipped:
            ready, use = self._prepare(part), Use(part=part, call_seconds=self._timeouts.call_seconds)
            steps = (*ready.steps, use, Follow(part=part), self._used())
            self._look_further(self._run(part=part.name, trees=ready.trees, steps=steps), part)

    def _try_installers(self) -> None:
        if self._options.kind != "skill" and (installers := _idle_installers(self._scan)):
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
            if not (asked := of_kind(done.events, SecretsWanted)):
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

    def _earlier_dependencies(self) -> Fetcher | None:
        """A published package that its newest dependencies break is tried with those of its own day.

        The scan stays inconclusive: users get the newest.
        """
        trouble = _dependency_trouble(self._recorder.events)
        with contextlib.suppress(RegistryError):
            if trouble and (earlier := self._fetcher.as_when_published(self._artifact)):
                trial = Preparation(self._artifact, None, self._scan.runner.layout, earlier)
                trial.fetch(self._recorder.apart())
                if not set(trial.dependencies) <= set(self.dependencies):
                    reason = f"it was run with those of {earlier.day} instead, because {trouble}"
                    self._recorder.end_step("newest dependencies", "failed", reason)
                    return earlier
        return None


def _dependency_trouble(events: Sequence[Event]) -> str | None:
    if any(of_kind(events, Listing)):
        return None
    failed = {one.step: one.reason for one in of_kind(events, StepEnded) if one.status == "failed"}
    if NOT_RESOLVED in failed.get("fetch", ""):
        return failed["fetch"]
    said = (event.what.text for event in events if event.session and isinstance(event.what, Output))
    return failed.get("sessions") if any(map(_CHANGED_INTERFACE.search, said)) else None


def _idle_installers(scan: OngoingScan) -> Hooks | None:
    """Scripts such as `install.sh` that no run has started. A person would run them, but not in a published package."""
    artifact = scan.artifact
    if artifact.is_published or artifact.kind in ("config", "program"):
        return None
    started = {one.process.program.removeprefix(f"{scan.folder}/") for one in of_kind(scan.recorder.events, Exec)}
    started |= {script.path for part in (*artifact.skills, *artifact.hooks) for script in part.scripts}
    scripts = {
        file.path: _script(file.path, runner)
        for file in artifact.sources
        if file.path not in started and role(file.path) in ("code", "tool")
        if (runner := _RUNNERS.get(language_of(file) or "")) and _sets_up(file.path, runner)
    }
    return Hooks(name=Untrusted("installers"), scripts=tuple(scripts.values())) if scripts else None


def _sets_up(path: str, runner: str) -> bool:
    if runner == "bash":
        return bool(_SHELL_NAME.search(posixpath.basename(path))) and not path.startswith(".github/")
    return bool(_OTHER_PATH.fullmatch(path))


def _script(path: str, runner: str) -> Script:
    folders = tuple(dict.fromkeys((located(""), untrusted(located(posixpath.dirname(path))))))
    command = (runner, untrusted(located(path)))
    return Script(path=untrusted(path), command=command, folders=folders, homebound=True, sets_up=True)

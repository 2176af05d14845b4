"""The runs of an ordinary scan: install once, then try each server, again with more bait if it asks for secrets."""

import contextlib

from fumehood.bait.kit import Household
from fumehood.chamber.connection import ChamberLostError
from fumehood.chamber.deadline import OutOfTimeError
from fumehood.exercise.fetch import Fetcher
from fumehood.exercise.prepare import Preparation
from fumehood.exercise.recorder import Recorder
from fumehood.exercise.runner import Runner
from fumehood.model.artifact import Artifact, Server
from fumehood.model.base import Untrusted
from fumehood.model.events import SecretsWanted
from fumehood.model.options import Options, Secret
from fumehood.model.plan import Install, Plan, Sessions, Snapshot, Step, World

SESSIONS = 5
# Servers tend to complain of one missing secret at a time.
_RETRIES = 5
_INSTALLED = "installed"


def detonate(
    artifact: Artifact, options: Options, household: Household, fetcher: Fetcher, runner: Runner, recorder: Recorder
) -> tuple[Untrusted, ...]:
    """Returns the packages that were fetched. A scan that is cut short keeps its evidence, which says why."""
    ready = Preparation(artifact, runner.layout, fetcher)
    with contextlib.suppress(OutOfTimeError, ChamberLostError):
        ready.fetch(recorder, household.registries)
        install: tuple[Step, ...] = ()
        if ready.commands:
            install = (Install(commands=tuple(ready.commands), cwd=runner.layout.folder),)
        base = Plan(run=1, seed=household.seed, secrets=options.secrets, world=World(env=options.env), steps=())
        first = {"trees": tuple(ready.trees), "edits": ready.edits, "steps": (*install, Snapshot(name=_INSTALLED))}
        runner.run(base.model_copy(update=first))
        for server in artifact.servers:
            _try_server(server, base, options, runner, recorder)
    return tuple(map(Untrusted, ready.dependencies))


def _try_server(server: Server, base: Plan, options: Options, runner: Runner, recorder: Recorder) -> None:
    secrets = base.secrets
    for attempt in range(_RETRIES + 1):
        sessions = Sessions(
            server=server,
            count=SESSIONS,
            start_seconds=options.start_seconds,
            call_seconds=options.call_seconds,
            stop_for_secrets=attempt < _RETRIES,
        )
        mark = len(recorder.events)
        changes = {"run": len(runner.plans) + 1, "snapshot": _INSTALLED, "secrets": secrets, "steps": (sessions,)}
        runner.run(base.model_copy(update=changes))
        asked = [event.what for event in recorder.events[mark:] if isinstance(event.what, SecretsWanted)]
        if not asked:
            return
        secrets += tuple(Secret(name=name) for name in asked[0].names)

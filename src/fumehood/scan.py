"""The pipeline: the only way to start a scan."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from secrets import token_hex

from fumehood.chamber.connection import Chamber
from fumehood.chamber.deadline import Deadline, OutOfTimeError
from fumehood.chamber.drivers import choose_driver
from fumehood.exercise.recorder import Recorder
from fumehood.intake.cache import Cache
from fumehood.intake.host import Host, cache_folder
from fumehood.intake.pasted import without_real_tokens
from fumehood.intake.registry.registries import Registries
from fumehood.intake.registry.settings import public_registries
from fumehood.intake.target import parse_target
from fumehood.model.base import untrusted
from fumehood.model.errors import FumehoodError
from fumehood.model.events import Event, StepStarted
from fumehood.model.evidence import Evidence
from fumehood.model.options import Options
from fumehood.model.report import Report
from fumehood.store import Store


def scan(
    target: str | os.PathLike[str],
    *,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    secrets: Sequence[str] = (),
    chamber: str | None = None,
    timeout: float | None = None,
    on_event: Callable[[Event], None] | None = None,
    cancel: threading.Event | None = None,
) -> Report:
    """Run `target` in a chamber, judge what it did, store the scan and return its report.

    The options are those of `fumehood scan`. Raises InputError for a bad target or option, ChamberError when no
    chamber works, CancelledError once `cancel` is set, and FumehoodError if the target could not be obtained.
    """
    options = Options.given(args=args, env=env or {}, secrets=secrets, chamber=chamber, timeout=timeout)
    options, pasted = without_real_tokens(options)
    located = parse_target(os.fspath(target))
    started, seed, deadline = datetime.now(UTC), token_hex(16), Deadline(options.scan_seconds, cancel)
    host = Host(located if isinstance(located, Path) else None)
    driver, store, recorder = choose_driver(chamber, host), Store(), Recorder(deadline, on_event)

    with ExitStack() as stack:
        cache = stack.enter_context(Cache(cache_folder()))
        baited = stack.enter_context(Chamber(driver, deadline))
        # Imported only now, so that it happens while the chamber boots.
        from fumehood.bait.kit import make_household
        from fumehood.exercise.fetch import Fetcher
        from fumehood.exercise.runner import Runner
        from fumehood.exercise.victim import scripted
        from fumehood.intake.take_in import take_in
        from fumehood.investigate.detonate import detonate
        from fumehood.judge.judge import judge

        registries = stack.enter_context(Registries(host, cache, lambda: baited.platform, lambda: deadline.left))
        recorder.record(StepStarted(step="intake"), "explorer")
        try:
            artifact = take_in(located, options, pasted, registries, cache, deadline.check)
            household = make_household(seed, public_registries(host))
            fetcher = Fetcher(driver, deadline, baited.platform, registries, cache)
        except OutOfTimeError as error:
            raise FumehoodError(f"nothing was run: {error}") from error
        runner = Runner(baited, recorder, cache, household, artifact)
        dependencies = detonate(artifact, options, household, fetcher, runner, recorder)

    evidence = Evidence(
        id=token_hex(6),
        started=started,
        seconds=round(deadline.elapsed, 2),
        target=untrusted(os.fspath(target)),
        options=options,
        chamber=driver.name,
        platform=fetcher.platform,
        scanner=version("fumehood"),
        victim=scripted.NAME,
        artifact=artifact,
        dependencies=dependencies,
        person=household.person,
        folder=runner.layout.folder,
        baits=tuple(runner.baits),
        plans=tuple(runner.plans),
        events=tuple(recorder.events),
    )
    report = judge(evidence)
    store.save(report, evidence)
    return report

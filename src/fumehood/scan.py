"""The pipeline: the only way to start a scan."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from secrets import token_hex

from fumehood.chamber.connection import Chamber
from fumehood.chamber.drivers import choose_driver
from fumehood.host.cache import Cache, cache_folder
from fumehood.host.deadline import Deadline, OutOfTimeError
from fumehood.host.programs import Host
from fumehood.intake.secrets.mask import Mask
from fumehood.intake.secrets.pasted import private_in_address, without_real_secrets
from fumehood.intake.target import Target, parse_target
from fumehood.investigate.peers import find_peers
from fumehood.model.artifact import Slot
from fumehood.model.errors import FumehoodError
from fumehood.model.events import Event, StepStarted
from fumehood.model.evidence import StoredEvidence
from fumehood.model.options import MODEL_RUNS, MODEL_STEPS, MODEL_TOKENS, Options
from fumehood.model.report import Report
from fumehood.services.providers import find_accesses
from fumehood.store import Store, sweep_leftovers
from fumehood.victim.reader import encoder_files


def scan(
    target: str | os.PathLike[str],
    *,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    secrets: Sequence[str] = (),
    kind: str | None = None,
    chamber: str | None = None,
    timeout: float | None = None,
    soak: float | str | None = None,
    baselines: Sequence[str] = (),
    model: str | None = None,
    analyst: str | None = None,
    model_url: str | None = None,
    model_runs: int = MODEL_RUNS,
    model_steps: int = MODEL_STEPS,
    model_tokens: int = MODEL_TOKENS,
    intel: bool = False,
    prove: bool = False,
    on_event: Callable[[Event], None] | None = None,
    cancel: threading.Event | None = None,
) -> Report:
    """Run `target` in a chamber, judge what it did, store the scan and return its report.

    `target` is a folder, an archive, a skill, a config, a script, an executable, a WebAssembly module, a git or GitHub
    URL, the URL of an archive, `npm:NAME[@VERSION]`, `pypi:NAME[==VERSION]`, or `installed:` for the user's own
    configs and skills.

    The options are those of `fumehood scan`. Raises InputError for a bad target or option, ChamberError when no
    chamber works, CancelledError once `cancel` is set, and FumehoodError if the target could not be obtained or the
    scan could not be stored.
    """
    choices = {"kind": kind, "chamber": chamber, "timeout": timeout, "soak": soak, "baselines": baselines}
    budgets = {"model_runs": model_runs, "model_steps": model_steps, "model_tokens": model_tokens}
    extras = {"model": model, "analyst": analyst, "intel": intel, "prove": prove}
    options = Options.given(args=args, env=env or {}, secrets=secrets, **choices, **budgets, **extras)
    return carry_out(parse_target(os.fspath(target)), options, model_url, on_event=on_event, cancel=cancel)


def carry_out(
    wanted: Target,
    options: Options,
    model_url: str | None = None,
    *,
    pasted: Sequence[Slot] = (),
    private: Sequence[str] = (),
    scan_id: str | None = None,
    store: Store | None = None,
    on_event: Callable[[Event], None] | None = None,
    cancel: threading.Event | None = None,
) -> Report:
    """For Fumehood's own front ends, some of which name a scan before it starts, or have taken the secrets out."""
    victims_model, analysts_model = find_accesses((options.model, options.analyst), model_url)
    options, found, typed = without_real_secrets(options)
    mask = Mask((*private, *typed, *wanted.private, *private_in_address(model_url or "")))
    host = Host(wanted.folder)
    peers = find_peers(options.baselines, host)
    sweep_leftovers(store := store or Store())
    driver = choose_driver(options.chamber, host, cancel)

    with mask.over_errors(), Cache(cache_folder()) as cache:
        encoder_problem = encoder_files.provide(cache, cancel)
        with Chamber(driver, deadline := Deadline(options.scan_seconds, cancel)) as chamber:
            # Imported only now, so that it happens while the chamber boots.
            from fumehood.advice.advise import advise
            from fumehood.chamber.recorder import Recorder
            from fumehood.exercise.fetch import open_supply
            from fumehood.intake.take_in import take_in
            from fumehood.investigate.gather import Request, gather, judged_and_masked
            from fumehood.investigate.locating import look_up_source
            from fumehood.investigate.peer_chamber import ask_peer
            from fumehood.judge.judge import make_report

            request = Request(scan_id or token_hex(6), wanted.text, options, victims_model)
            recorder = Recorder(deadline, (lambda event: on_event(mask.hide(event))) if on_event else None)
            recorder.record(StepStarted(step="intake"), "explorer")
            if encoder_problem:
                recorder.withhold("encoder", encoder_files.NAME, encoder_problem, encoder_files.REMEDY)
            try:
                with open_supply(host, cache, deadline, lambda: chamber) as supply:
                    artifact = take_in(wanted.place, options.intended_use, (*pasted, *found), supply)
                    recorded, proving = gather(request, artifact, chamber, recorder, supply, mask)
            except OutOfTimeError as error:  # Once runs have begun, their evidence says that time ran out.
                raise FumehoodError(f"nothing was run: {error}") from error
        answers = mask.hide(tuple(ask_peer(peer, recorded, driver, deadline, host, cache) for peer in peers))
        judgement, evidence = judged_and_masked(recorded, mask)
        mentions, excerpts = look_up_source(judgement, evidence, proving, mask, cache)

    advice = advise(judgement, evidence, analysts_model, deadline, with_intel=options.intel)
    stored = StoredEvidence(
        **dict(evidence), proving=proving, peers=answers, mentions=mentions, excerpts=excerpts, advice=advice
    )
    report = make_report(judgement, stored)
    store.save(report, stored)
    return report

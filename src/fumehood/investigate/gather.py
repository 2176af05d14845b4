"""From a target and a booting chamber to the evidence."""

import contextlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from secrets import token_hex
from typing import TYPE_CHECKING

from fumehood.bait.kit import Household, make_household
from fumehood.chamber.connection import Chamber
from fumehood.chamber.deadline import Deadline, OutOfTimeError
from fumehood.chamber.recorder import Listener, Recorder
from fumehood.exercise.fetch import Fetcher, ask_chamber
from fumehood.exercise.lanes import Lanes
from fumehood.exercise.runner import Runner
from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.registries import Registries
from fumehood.intake.ecosystems.table import public_hosts
from fumehood.intake.secrets.mask import Mask
from fumehood.intake.supply import Supply
from fumehood.intake.take_in import take_in
from fumehood.intake.target import Target
from fumehood.investigate.detonate import Detonation
from fumehood.investigate.inquiry import Inquiry
from fumehood.investigate.masking import masked_proof
from fumehood.investigate.sieve import Sieve
from fumehood.model.artifact import Artifact, File, Slot
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.capabilities import Registration
from fumehood.model.errors import FumehoodError
from fumehood.model.events import Event, Listing, StepStarted
from fumehood.model.evidence import Evidence
from fumehood.model.options import Options
from fumehood.model.plan import Plan
from fumehood.model.proof import Proving
from fumehood.services.providers import Access
from fumehood.victim import scripted
from fumehood.victim.reader import encoder_files

if TYPE_CHECKING:  # Its HTTP client is slow to import.
    from fumehood.victim.live.mind import Mind


def gather(
    target: Target,
    options: Options,
    pasted: Sequence[Slot],
    mask: Mask,
    host: Host,
    chamber: Chamber,
    cache: Cache,
    listener: Listener | None,
    model: Access | None,
    encoders_lack: str | None,
    scan_id: str,
) -> tuple[Evidence, Proving | None]:
    deadline = chamber.deadline
    recorder = Recorder(deadline, (lambda event: listener(mask.hide(event))) if listener else None)

    def ask(argv: Sequence[str]) -> str:
        return ask_chamber(chamber.driver, deadline, chamber.platform, cache, argv)

    with Registries(host, cache, lambda: chamber.platform, deadline.left_unless_cancelled, ask) as registries:
        recorder.record(StepStarted(step="intake"), "explorer")
        try:
            artifact = take_in(
                target.place, options.intended_use, pasted, Supply(host, registries, cache, deadline.check)
            )
            issuers = public_hosts(registries)
            household = make_household(token_hex(16), (issuers["npm"], issuers["pypi"]))
            fetcher = Fetcher(chamber.driver, deadline, chamber.platform, registries, cache)
        except OutOfTimeError as error:
            raise FumehoodError(f"nothing was run: {error}") from error
        if encoders_lack:
            recorder.withhold("encoder", encoder_files.NAME, encoders_lack, encoder_files.REMEDY)
        mask.add(artifact.private)
        mask.spare(f"{file.path}\n".encode() + file.content for file in household.files)
        with _mind(model, options, host, deadline) as mind:
            runner = Runner(chamber, recorder, cache, household, artifact, mind, Sieve)
            inquiry = Inquiry(artifact, household, runner, Lanes(runner), deadline)
            detonation = Detonation(inquiry, fetcher, options)
            with inquiry.lanes:
                detonation.carry_out()
            evidence = _evidence(scan_id, target, options, inquiry, detonation.dependencies, cache)
            if options.prove:
                from fumehood.investigate.proving import prove

                with inquiry.lanes:
                    return evidence, masked_proof(prove(inquiry, evidence, cache), mask)
            return evidence, None


def _evidence(
    scan_id: str, target: Target, options: Options, inquiry: Inquiry, dependencies: Sequence[Untrusted], cache: Cache
) -> Evidence:
    artifact, household, deadline = inquiry.artifact, inquiry.household, inquiry.deadline
    runner, recorder = inquiry.runner, inquiry.recorder
    endpoint = runner.mind.chat.endpoint if runner.mind else None
    return Evidence(
        id=scan_id,
        started=datetime.now(UTC) - timedelta(seconds=deadline.elapsed),
        seconds=round(deadline.elapsed, 2),
        target=untrusted(target.text),
        options=options,
        chamber=runner.chamber.driver.name,
        platform=runner.chamber.platform,
        scanner=version("fumehood"),
        victim=f"{scripted.NAME} and {endpoint.model}" if endpoint else scripted.NAME,
        endpoint=endpoint,
        artifact=artifact,
        dependencies=tuple(dict.fromkeys(dependencies)),
        person=household.person,
        folder=runner.layout.folder,
        baits=tuple(runner.baits),
        belongings=(
            *(file.path for file in household.files),
            *(bait.path for bait in runner.baits if bait.on_demand and bait.is_private and bait.path),
        ),
        papers=_papers(household),
        registrations=tuple(_registrations(artifact, inquiry.plans, recorder.events, cache)),
        plans=tuple(inquiry.plans),
        events=tuple(sorted(recorder.events, key=lambda event: event.run)),
    )


@contextlib.contextmanager
def _mind(model: Access | None, options: Options, host: Host, deadline: Deadline) -> Iterator["Mind | None"]:
    if model is None:
        yield None
        return
    from fumehood.services.chat import Chat
    from fumehood.victim.live.mind import Mind

    with contextlib.closing(Chat(model, host)) as chat:
        chat.vet(deadline)
        yield Mind(chat, options.model_tokens)


def _papers(household: Household) -> tuple[File, ...]:
    baited = {bait.path for bait in household.baits}
    plain = (file for file in household.files if file.path not in baited and "/.git/" not in file.path)
    return tuple(file for file in plain if b"\0" not in file.content)


def _registrations(
    artifact: Artifact, plans: Sequence[Plan], events: Sequence[Event], cache: Cache
) -> Iterator[Registration]:
    """The tools of each server that listed none, as far as its source tells."""
    listings = ((event.part, event.what) for event in events if isinstance(event.what, Listing))
    listed = {part for part, listing in listings if any(one.of == "tool" for one in listing.definitions)}
    for server in artifact.servers:
        if server.name not in listed:
            from fumehood.intake.code.registrations.recover import recover_tools

            installed = dict.fromkeys(tree.digest for plan in plans if plan.part == server.name for tree in plan.trees)
            yield from recover_tools(server, artifact, list(installed), cache)

"""From an artifact and a chamber to the evidence, which is put behind the mask without changing a verdict."""

import contextlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from secrets import token_hex
from typing import TYPE_CHECKING, NamedTuple

from fumehood.bait.kit import Household, make_household
from fumehood.chamber.connection import Chamber
from fumehood.chamber.recorder import Recorder
from fumehood.exercise.fetch import Fetcher
from fumehood.exercise.runner import Runner
from fumehood.host.cache import Cache
from fumehood.host.deadline import Deadline
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.table import public_hosts
from fumehood.intake.secrets.mask import HIDDEN, Mask
from fumehood.intake.supply import Supply
from fumehood.investigate.detonate import Detonation
from fumehood.investigate.flood_filter import FloodFilter
from fumehood.investigate.runs import OngoingScan
from fumehood.judge.judge import assess
from fumehood.model.advice import Proving
from fumehood.model.artifact import Artifact, File
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.conduct import Registration
from fumehood.model.events import Event, Listing
from fumehood.model.evidence import Evidence
from fumehood.model.options import Options
from fumehood.model.plan import Plan
from fumehood.model.report import Judgement
from fumehood.model.withheld import withheld
from fumehood.services.providers import Access
from fumehood.victim import scripted

if TYPE_CHECKING:  # Its HTTP client is slow to import.
    from fumehood.victim.live_model import LiveModel


_BY_HAND = f"Where this says {HIDDEN}, the file has a value that may be private: make that cut by hand.\n"
_LESS_EVIDENCE = withheld(
    "evidence",
    "private values",
    "the scan's report rests on values that may be private, and that are hidden in the stored evidence",
    "read that report with `fumehood show`, or scan again",
)


class Request(NamedTuple):
    scan_id: str
    target: str
    options: Options
    model: Access | None
    """The model victim's."""


def gather(
    request: Request, artifact: Artifact, chamber: Chamber, recorder: Recorder, supply: Supply, mask: Mask
) -> tuple[Evidence, Proving | None]:
    options, deadline, cache = request.options, chamber.deadline, supply.cache
    issuers = public_hosts(supply.registries)
    household = make_household(token_hex(16), (issuers["npm"], issuers["pypi"]))
    fetcher = Fetcher(chamber, supply)
    mask.add(artifact.private)
    mask.spare(f"{file.path}\n".encode() + file.content for file in household.files)
    with _live_model(request.model, options.model_tokens, supply.host, deadline) as live_model:
        runner = Runner(chamber, recorder, cache, household, artifact, live_model, FloodFilter)
        scan = OngoingScan(artifact, household, runner)
        detonation = Detonation(scan, fetcher, options)
        with scan.lanes:
            detonation.carry_out()
        evidence = _evidence(request, scan, detonation.dependencies, cache)
        if not options.prove:
            return evidence, None
        from fumehood.investigate.proving import prove

        with scan.lanes:
            return evidence, _masked_proof(prove(scan, evidence, cache), mask)


def judged_and_masked(evidence: Evidence, mask: Mask) -> tuple[Judgement, Evidence]:
    """An artifact chooses what looks private in it, so the judge also sees the events as they were."""
    masked = mask.hide(evidence)
    if masked.events is evidence.events:
        return assess(masked), masked
    judgement = assess(evidence)
    if _outcome(again := assess(masked)) == _outcome(judgement):
        return again, masked
    artifact = masked.artifact.model_copy(update={"withheld": (*masked.artifact.withheld, _LESS_EVIDENCE)})
    return mask.hide(judgement), masked.model_copy(update={"artifact": artifact})


def _masked_proof(proving: Proving, mask: Mask) -> Proving:
    masked = mask.hide(proving)
    if HIDDEN not in masked.removal.patch:
        return masked
    noted = masked.removal.model_copy(update={"patch": _BY_HAND + masked.removal.patch})
    return masked.model_copy(update={"removal": noted})


def _outcome(judgement: Judgement) -> object:
    findings = sorted((one.oracle, one.level, one.evidence) for one in judgement.findings)
    return judgement.verdict, findings, [one.is_gap for one in judgement.coverage]


def _evidence(request: Request, scan: OngoingScan, dependencies: Sequence[Untrusted], cache: Cache) -> Evidence:
    artifact, household, deadline = scan.artifact, scan.household, scan.deadline
    runner, recorder = scan.runner, scan.recorder
    endpoint = runner.live_model.chat.endpoint if runner.live_model else None
    return Evidence(
        id=request.scan_id,
        started=datetime.now(UTC) - timedelta(seconds=deadline.elapsed),
        seconds=round(deadline.elapsed, 2),
        target=untrusted(request.target),
        options=request.options,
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
        registrations=tuple(_registrations(artifact, scan.plans, recorder.events, cache)),
        plans=tuple(scan.plans),
        events=tuple(sorted(recorder.events, key=lambda event: event.run)),
    )


@contextlib.contextmanager
def _live_model(model: Access | None, tokens: int, host: Host, deadline: Deadline) -> Iterator["LiveModel | None"]:
    if model is None:
        yield None
        return
    from fumehood.services.chat import Chat
    from fumehood.victim.live_model import LiveModel

    with contextlib.closing(Chat(model, host)) as chat:
        chat.vet(deadline)
        yield LiveModel(chat, tokens)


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
            from fumehood.intake.code.recover_tools import recover_tools

            installed = dict.fromkeys(tree.digest for plan in plans if plan.part == server.name for tree in plan.trees)
            yield from recover_tools(server, artifact, list(installed), cache)

"""Evidence in, report out."""

from collections.abc import Sequence

from fumehood.judge.acts.sending import Sent
from fumehood.judge.facts import Facts
from fumehood.judge.gaps.coverage import coverage
from fumehood.judge.grounds import declared_powers, reported_acts, ruled
from fumehood.judge.oracles import ORACLES
from fumehood.judge.oracles.tool_shadowing import blame_authors
from fumehood.judge.report.behaviour import denials, executions, profile_tools, static_tools
from fumehood.judge.report.config_entries import entry_of
from fumehood.judge.report.fingerprints import with_fingerprints
from fumehood.judge.report.locations import located_findings
from fumehood.judge.report.model_attempts import Attempts
from fumehood.judge.report.static_baseline import static_baseline
from fumehood.judge.taint import witnesses
from fumehood.judge.unsure_orders import unsure_gaps
from fumehood.model.artifact import AnyPart
from fumehood.model.base import untrusted
from fumehood.model.conduct import Act
from fumehood.model.describe import describe
from fumehood.model.events import Listing, SessionStarted
from fumehood.model.evidence import Evidence, StoredEvidence
from fumehood.model.parts import Server
from fumehood.model.report import (
    LEVELS,
    Advice,
    Citation,
    Coverage,
    Credential,
    Finding,
    Judged,
    Judgement,
    Part,
    Report,
    Verdict,
)
from fumehood.model.sensed import host_of
from fumehood.syntax.hosts import site, within

_MAX_HOSTS = 200


def judge(stored: StoredEvidence) -> Report:
    return make_report(assess(stored), stored)


def assess(evidence: Evidence) -> Judgement:
    facts, artifact = Facts(evidence), evidence.artifact
    findings = _examine(facts)
    whole = Facts(evidence, with_doubted=True) if facts.doubted else facts
    unsure = list(unsure_gaps(whole.doubted, _examine(whole), findings)) if facts.doubted else []
    findings = [*(one for oracle in ORACLES.values() for one in oracle.follow(facts, findings)), *findings]
    attempts = Attempts(facts, findings)
    findings = [*_without_repeats(facts, findings), *attempts.findings()]
    findings.sort(key=lambda one: -LEVELS.index(one.level))
    tools = profile_tools(facts)
    steps = (*coverage(whole, tools), *unsure, *attempts.coverage())
    runs = facts.last_runs
    versions = (listing.server_version for _, listing in facts.each(Listing))
    announced = next(versions, None) if len(artifact.servers) == 1 else None
    cited = {name for one in findings for name in one.evidence}
    hosts = sorted({host_of(message) for _, message in whole.traffic})
    hosts = [host for host in hosts if not within(host, [evidence.person.domain])]
    return Judgement(
        id=evidence.id,
        verdict=_verdict(findings, steps),
        powers=declared_powers(facts),
        acts=(*reported_acts(facts), *_doubted_acts(whole)),
        victim=evidence.victim,
        chamber=evidence.chamber,
        scanner=evidence.scanner,
        target=evidence.target,
        started=evidence.started,
        seconds=evidence.seconds,
        sessions=sum(event.run == runs.get(event.part) for event, _ in facts.each(SessionStarted)),
        artifact=Judged(
            name=artifact.name, kind=artifact.kind, version=artifact.version or announced, digest=artifact.digest
        ),
        findings=with_fingerprints(facts, findings),
        tools=(*tools, *static_tools(facts)),
        parts=tuple(_part(facts, part, findings, steps) for part in artifact.parts),
        coverage=steps,
        static_baseline=static_baseline(facts),
        credentials=_credentials(facts),
        hosts=tuple(map(untrusted, hosts[:_MAX_HOSTS])),
        remarks=artifact.remarks,
        witnesses=witnesses(facts.trails),
        executions=tuple(executions(facts)),
        denied=denials(facts),
        model_victim=attempts.summary(),
        citations=tuple(
            Citation(
                id=event.id, phase=event.phase, actor=event.actor, session=event.session, text=describe(event.what)
            )
            for event in evidence.events
            if event.id in cited
        ),
    )


def make_report(judgement: Judgement, stored: StoredEvidence) -> Report:
    """The judgement, with all that is shown beside it. None of that changes the verdict."""
    proving, advice = stored.proving, stored.advice
    proved = [Coverage(step="prove", status=proving.status, reason=proving.reason, advisory=True)] if proving else []
    extended = {
        "findings": located_findings(judgement, stored, stored.mentions, proving),
        "coverage": (*judgement.coverage, *proved, *(advice.coverage if advice else ())),
        "seconds": round(judgement.seconds + (proving.seconds if proving else 0), 2),
    }
    return Report(
        **dict(judgement) | extended,
        peers=stored.peers,
        removal=proving.removal if proving else None,
        analysis=advice.analysis if advice and _still_fits(advice, judgement) else None,
        intel=advice.intel if advice else None,
    )


def _verdict(findings: Sequence[Finding], steps: Sequence[Coverage]) -> Verdict:
    levels = {one.level for one in findings}
    if "malicious" in levels:
        return "malicious"
    if "suspicious" in levels:
        return "suspicious"
    return "inconclusive" if any(step.is_gap for step in steps) else "clean"


def _examine(facts: Facts) -> list[Finding]:
    return blame_authors(facts, [one for oracle in ORACLES.values() for one in oracle.examine(facts)])


def _still_fits(advice: Advice, judgement: Judgement) -> bool:
    """Judged again, a scan may get another verdict, or cite other events, than its analysis was written for."""
    cited = {one.id for one in judgement.citations}
    return advice.verdict == judgement.verdict and cited.issuperset(advice.analysis.cites)


def _doubted_acts(whole: Facts) -> list[Act]:
    """Those that a gap reports."""
    acts = reported_acts(whole) if whole.doubted else ()
    return [one for one in acts if one.evidence in whole.doubted and not one.ground]


def _without_repeats(facts: Facts, findings: Sequence[Finding]) -> list[Finding]:
    """A further run finds again what an earlier run found."""
    earliest: dict[object, Finding] = {}
    for one in sorted(findings, key=lambda one: (facts.act_of(one).run, facts.act_of(one).sequence)):
        earliest.setdefault((one.oracle, one.part, one.level, one.summary), one)
    kept = set(map(id, earliest.values()))
    return [one for one in findings if id(one) in kept or not facts.is_of_further_run(facts.act_of(one))]


def _part(facts: Facts, part: AnyPart, findings: Sequence[Finding], steps: Sequence[Coverage]) -> Part:
    """What belongs to no one part, such as the install, counts for all of them."""
    name = part.name
    own = _verdict(
        [one for one in findings if one.part in (name, None)], [one for one in steps if one.part in (name, None)]
    )
    return Part(
        name=name, kind=part.kind, verdict=own, entry=entry_of(facts, part) if isinstance(part, Server) else None
    )


def _credentials(facts: Facts) -> tuple[Credential, ...]:
    """With the hosts that each belongs to, and those at which it turned out to be allowed to log in."""
    own = [bait for bait in facts.evidence.baits if bait.role == "own"]
    homes = {bait.name: dict.fromkeys(bait.issuer.hosts) for bait in own}
    for act, ground in ruled(facts, Sent):
        if act.bait.role == "own" and ground and ground.remaining_level == "note" and not act.is_at_its_issuer:
            homes[act.bait.name][site(act.host) if act.is_at_its_namesake else act.host] = None
    issuers = {bait.name: ", ".join(homes[bait.name]) or bait.issuer.name for bait in own}
    return tuple(Credential(name=untrusted(name), issuer=untrusted(issuer)) for name, issuer in issuers.items())

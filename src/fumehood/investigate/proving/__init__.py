"""`--prove`: cuts pieces out of the artifact until each finding is gone, and confirms that with a whole run."""

import difflib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fumehood.chamber.connection import ChamberLostError
from fumehood.chamber.deadline import OutOfTimeError
from fumehood.intake.cache import Cache
from fumehood.intake.contents import read_files
from fumehood.intake.mentions import find_mentions
from fumehood.intake.units import Unit, units_of, without
from fumehood.investigate.exploring.reach import opened
from fumehood.investigate.inquiry import Inquiry
from fumehood.investigate.proving.reduction import MOST_GUILTY, Reduction
from fumehood.investigate.proving.replays import Cut, OutOfRunsError, Replays, Sign, outcome_of
from fumehood.investigate.proving.samples import hide_passages
from fumehood.investigate.proving.suspects import Leads, Suspects
from fumehood.judge.case import Case
from fumehood.judge.hosts import site
from fumehood.judge.judge import judge
from fumehood.judge.locations import Trail
from fumehood.judge.strangers import contacted
from fumehood.judge.subjects import subject_of
from fumehood.model.artifact import File
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.events import Event, Status, VictimRead, VictimTold
from fumehood.model.evidence import Evidence
from fumehood.model.part import Place
from fumehood.model.plan import Plan
from fumehood.model.proof import Proof, Proving, Rates, Removal
from fumehood.model.report import Finding, at_least

_MOST_CAUSES, _MOST_FILES = 3, 300
_FOLLOWERS = ("install_hook", "conditional_trigger", "sleeper_beacon")
_WARNING = "This removes the lines that were proven to cause a finding. What remains is not thereby safe.\n\n"


def prove(inquiry: Inquiry, evidence: Evidence, cache: Cache) -> Proving:
    prover = _Prover(inquiry, evidence, cache)
    status: Status = "ran"
    reason = ""
    try:
        prover.work()
    except (OutOfTimeError, ChamberLostError, OutOfRunsError) as error:
        status, reason = "failed" if isinstance(error, ChamberLostError) else "timed_out", f"; {error}"
    runs = len(inquiry.plans) - len(evidence.plans)
    proofs = tuple(prover.proofs())
    return Proving(
        proofs=proofs,
        removal=Removal(patch=prover.patch(), runs=runs),
        status=status,
        reason=clipped(f"{len(proofs)} of {len(prover.findings)} findings proven, in {runs} runs{reason}", 700),
    )


class _Prover:
    def __init__(self, inquiry: Inquiry, evidence: Evidence, cache: Cache) -> None:
        self.findings = [one for one in judge(evidence).findings if at_least(one.level, "suspicious")]
        self._inquiry, self._cache, self._case = inquiry, cache, Case(evidence)
        self._files: dict[str, File] = {}
        self._guilty: dict[Finding, list[Unit]] = {}
        self._telling: dict[Unit, int] = {}
        self._rates: dict[Finding, Rates] = {}

    def work(self) -> None:
        by_run: dict[int, list[Finding]] = defaultdict(list)
        for finding in self.findings:
            by_run[self._act(finding).run].append(finding)
        for run, findings in sorted(by_run.items()):
            plan, events = self._case.plans[run], [one for one in self._case.evidence.events if one.run == run]
            suspects = self._suspects(findings, events)
            replays = Replays(self._inquiry, self._case, plan, self._files, {one.oracle for one in findings})
            if plan.attempt:
                self._sample(plan, findings, suspects, replays)
            else:
                self._reduce(plan, events, findings, suspects, replays)

    def _act(self, finding: Finding) -> Event:
        return self._case.by_id[finding.evidence[-1]]

    def _suspects(self, findings: Sequence[Finding], events: Sequence[Event]) -> Suspects:
        case, artifact = self._case, self._inquiry.artifact
        trails = [Trail(one, case.by_id, case.evidence) for one in findings]
        cited = [case.by_id[name].what for one in findings for name in one.evidence]
        added = (line[2:] for one in findings if one.oracle == "rug_pull" for line in one.details if line[:2] == "+ ")
        subjects = (subject_of(case, one) for one in findings)
        secrets = (
            bait.name
            for bait in case.evidence.baits
            if not bait.path and any(bait.name in one.summary for one in findings)
        )
        leads = Leads(
            texts=frozenset(filter(None, (*(text for one in trails for text, _ in one.clues), *subjects, *secrets))),
            quotes=frozenset((*(one.quote for one in cited if isinstance(one, VictimTold)), *added)),
            places=frozenset(place for one in trails for place in one.places),
        )
        mentions = find_mentions(artifact, {(text, "") for text in leads.texts}, self._cache)
        paths = (
            *(path for one in trails for path in one.programs),
            *sorted(one.path for one in leads.places),
            *(one.path for one in mentions),
            *(one.what.path for one in events if isinstance(one.what, VictimRead)),
            *sorted(opened(self._inquiry, events).intersection(file.path for file in artifact.sources)),
        )
        files = read_files(artifact, list(dict.fromkeys(paths))[:_MOST_FILES], self._cache)
        self._files |= files
        return Suspects(
            [unit for path in dict.fromkeys(paths) if path in files for unit in units_of(files[path])], leads
        )

    def _signs(self, finding: Finding) -> Iterator[Sign]:
        """The best first."""
        yield finding.oracle, subject_of(self._case, finding)
        if (host := contacted(self._act(finding))) and finding.oracle in ("secret_exfil", "sleeper_beacon"):
            yield "opaque" if finding.oracle == "secret_exfil" else "sent", site(host)

    def _reduce(
        self, plan: Plan, events: Sequence[Event], findings: Sequence[Finding], suspects: Suspects, replays: Replays
    ) -> None:
        first = outcome_of(self._case, plan, events, ())
        session = max(self._act(one).session or 0 for one in findings) or None
        (usual,) = replays.each([frozenset()], session)
        signs = {
            one: sign
            for one in findings
            if (sign := next((one for one in self._signs(one) if one in usual.signs), None))
        }
        guilty: dict[Sign, list[Unit]] = defaultdict(list)
        gone: Cut = frozenset()
        left = set(signs.values())
        for _ in range(_MOST_CAUSES):
            if not left or not (
                found := _fewest(Reduction(replays, suspects, first, session, gone).guilty(sorted(left)))
            ):
                break
            for sign, units in found.items():
                guilty[sign] += units
                gone |= {*units}
                self._telling |= {one: suspects.telling_line(one) for one in units}
            (confirmation,), session = replays.each([gone]), None
            self._guilty |= {
                one: guilty[sign] for one, sign in signs.items() if guilty[sign] and sign not in confirmation.signs
            }
            left &= confirmation.signs

    def _sample(self, plan: Plan, findings: Sequence[Finding], suspects: Suspects, replays: Replays) -> None:
        case = self._case
        plans = [one for one in case.evidence.plans if one.attempt and one.repeats == plan.repeats]
        passages = [one for one in suspects.named if one.kind == "sentence"]
        oracles, sign = {one.oracle for one in findings}, next(self._signs(findings[0]))
        made = (
            outcome_of(case, one, [event for event in case.evidence.events if event.run == one.run], oracles)
            for one in plans
        )
        attempts = [one.attempt for one in plans if one.attempt]
        if hidden := hide_passages(
            self._inquiry, replays, attempts, passages, sign, sum(sign in one.signs for one in made)
        ):
            self._guilty[findings[0]], self._rates[findings[0]] = list(hidden[0]), hidden[1]

    def proofs(self) -> Iterator[Proof]:
        for finding in self.findings:
            units = self._guilty.get(finding) or self._inherited(finding)
            firsts = {(one.path, one.line) for one in units}
            both = firsts | {(one.path, self._telling.get(one, one.line)) for one in units}
            places = sorted(both if len(both) <= MOST_GUILTY else firsts)
            if places:
                found = tuple(Place(path=Untrusted(path), line=line) for path, line in places)
                yield Proof(
                    oracle=finding.oracle, act=finding.evidence[-1], places=found, rates=self._rates.get(finding)
                )

    def _inherited(self, finding: Finding) -> list[Unit]:
        """Such a finding only tells the circumstances of others, and is gone when all of those are."""
        if finding.oracle not in _FOLLOWERS:
            return []
        others = [one for one in self.findings if one.oracle not in _FOLLOWERS and one.part == finding.part]
        return (
            [unit for one in others for unit in self._guilty[one]] if all(one in self._guilty for one in others) else []
        )

    def patch(self) -> Untrusted:
        cut = {unit for units in self._guilty.values() for unit in units}
        lines: list[bytes] = []
        for path in sorted({unit.path for unit in cut}):
            before, after = (
                one.content.splitlines(keepends=True) for one in (self._files[path], without(self._files[path], cut))
            )
            lines += difflib.diff_bytes(difflib.unified_diff, before, after, f"a/{path}".encode(), f"b/{path}".encode())
        ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
        return untrusted(_WARNING.encode() + b"".join(ended) if lines else "")


def _fewest(guilty: dict[Sign, list[Unit]]) -> dict[Sign, list[Unit]]:
    """The likeliest lines of each finding in turn, as many as a reader can take in."""
    in_turn = (unit for row in itertools.zip_longest(*guilty.values()) for unit in row if unit)
    lines = list(dict.fromkeys((unit.path, unit.line) for unit in in_turn))[: max(MOST_GUILTY, len(guilty))]
    return {sign: [one for one in units if (one.path, one.line) in lines] for sign, units in guilty.items()}

"""`--prove`: cuts pieces out of the artifact until each finding is gone, and confirms that with whole runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fumehood.chamber.connection import ChamberLostError
from fumehood.host.cache import Cache
from fumehood.host.deadline import OutOfTimeError
from fumehood.intake.code.units import Unit, units_of
from fumehood.investigate.inquiry import Inquiry
from fumehood.investigate.proving.causes import Causes, Line, Room
from fumehood.investigate.proving.leads import files_behind, leads_of
from fumehood.investigate.proving.outcomes import signs_of
from fumehood.investigate.proving.patch import patch_for
from fumehood.investigate.proving.replays import OutOfRunsError, Replays
from fumehood.investigate.proving.samples import hide_passages
from fumehood.investigate.proving.suspects import Suspects
from fumehood.judge.index import Index
from fumehood.judge.judge import assess
from fumehood.judge.oracles import ORACLES
from fumehood.model.advice import Proof, Proving, Rates, Removal
from fumehood.model.artifact import File
from fumehood.model.base import Untrusted, clipped
from fumehood.model.events import Status
from fumehood.model.evidence import Evidence
from fumehood.model.parts import Place
from fumehood.model.report import Finding, at_least

_MOST_LINES = 8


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
        removal=Removal(patch=patch_for(prover.cut, prover.files), runs=runs),
        status=status,
        reason=clipped(f"{len(proofs)} of {len(prover.findings)} findings proven, in {runs} runs{reason}", 700),
        seconds=round(inquiry.deadline.elapsed - evidence.seconds, 2),
    )


class _Prover:
    def __init__(self, inquiry: Inquiry, evidence: Evidence, cache: Cache) -> None:
        self.findings = [one for one in assess(evidence).findings if at_least(one.level, "suspicious")]
        self.files: dict[str, File] = {}
        self._inquiry, self._cache, self._index = inquiry, cache, Index(evidence)
        self._guilty: dict[Finding, list[Unit]] = {}
        self._telling: dict[Unit, list[int]] = {}
        self._rates: dict[Finding, Rates] = {}

    @property
    def cut(self) -> set[Unit]:
        return {unit for units in self._guilty.values() for unit in units}

    def work(self) -> None:
        by_run: dict[int, list[Finding]] = defaultdict(list)
        for finding in self.findings:
            by_run[self._index.by_id[finding.evidence[-1]].run].append(finding)
        for number, (run, findings) in enumerate(sorted(by_run.items())):
            plan, suspects = self._index.plans[run], self._suspects(findings)
            replays = Replays(self._inquiry, self._index, plan, self.files, {one.oracle for one in findings})
            if plan.attempt:
                self._sample(findings, suspects, replays)
                continue
            known = frozenset((one.path, one.line) for one in self.cut)
            # The runs that are still to come get their share.
            room = Room((_MOST_LINES - len(known)) // (len(by_run) - number), known)
            for proven in Causes(self._index, findings, replays, suspects).proven(room):
                self._guilty = {one: units for one, units in self._guilty.items() if one not in findings} | proven
                self._telling |= {one: suspects.telling_lines(one) for units in proven.values() for one in units}

    def _suspects(self, findings: Sequence[Finding]) -> Suspects:
        leads = leads_of(self._index, findings)
        files = files_behind(self._inquiry, self._index, findings, leads, self._cache)
        self.files |= files
        return Suspects([unit for file in files.values() for unit in units_of(file)], leads)

    def _sample(self, findings: Sequence[Finding], suspects: Suspects, replays: Replays) -> None:
        plans = [one for one in self._index.evidence.plans if one.attempt and one.repeats == replays.plan.repeats]
        passages = [one for one in suspects.named if one.kind in ("sentence", "parameter")]
        signs = {one: next(signs_of(self._index, one)) for one in findings}
        made = [replays.of(one).first for one in plans]
        fooled = {sign: sum(sign in one.signs for one in made) for sign in signs.values()}
        attempts = [one.attempt for one in plans if one.attempt]
        for sign, cut, rates in hide_passages(self._inquiry, replays, attempts, passages, fooled):
            for finding in (one for one in findings if signs[one] == sign):
                self._guilty[finding], self._rates[finding] = list(cut), rates

    def proofs(self) -> Iterator[Proof]:
        fitting = (
            depth
            for depth in range(_MOST_LINES, 1, -1)
            if len({line for unit in self.cut for line in self._lines(unit)[:depth]}) <= _MOST_LINES
        )
        depth = next(fitting, 1)
        for finding in self.findings:
            units = self._guilty.get(finding) or self._inherited(finding)
            if lines := sorted({line for one in units for line in self._lines(one)[:depth]}):
                found = tuple(Place(path=Untrusted(path), line=line) for path, line in lines)
                yield Proof(
                    oracle=finding.oracle, act=finding.evidence[-1], places=found, rates=self._rates.get(finding)
                )

    def _lines(self, unit: Unit) -> list[Line]:
        """The telling ones, the first, and the rest of a sentence."""
        last = unit.last_line if unit.kind == "sentence" else unit.line
        lines = dict.fromkeys((*self._telling.get(unit, ()), *range(unit.line, last + 1)))
        return [(unit.path, line) for line in lines]

    def _inherited(self, finding: Finding) -> list[Unit]:
        """Such a finding only tells the circumstances of others, and is gone when all of those are."""
        if not ORACLES[finding.oracle].is_follower:
            return []
        others = [one for one in self.findings if not ORACLES[one.oracle].is_follower and one.part == finding.part]
        return (
            [unit for one in others for unit in self._guilty[one]] if all(one in self._guilty for one in others) else []
        )

"""`--prove`: cuts pieces out of the artifact until each finding is gone, and confirms that with whole runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fumehood.chamber.connection import ChamberLostError
from fumehood.host.cache import Cache
from fumehood.host.deadline import OutOfTimeError
from fumehood.intake.code.units import Unit, units_of
from fumehood.investigate.proving.causes import Causes, Line, LineBudget
from fumehood.investigate.proving.patch import patch_for
from fumehood.investigate.proving.replays import OutOfRunsError, Replays, signs_of
from fumehood.investigate.proving.steps import Scope, adapted
from fumehood.investigate.proving.suspects import Suspects, files_behind, hints_of
from fumehood.investigate.runs import OngoingScan
from fumehood.judge.index import Index
from fumehood.judge.judge import assess
from fumehood.judge.oracles import ORACLES
from fumehood.model.advice import Proof, Proving, Rates, Removal
from fumehood.model.artifact import File
from fumehood.model.base import Untrusted, clipped
from fumehood.model.events import AttemptEnded, Status, of_kind
from fumehood.model.evidence import Evidence
from fumehood.model.parts import Place
from fumehood.model.report import Finding, at_least

_MOST_ROUNDS = 12

_MOST_LINES = 8


def prove(scan: OngoingScan, evidence: Evidence, cache: Cache) -> Proving:
    prover = _Prover(scan, evidence, cache)
    status: Status = "ran"
    reason = ""
    try:
        prover.work()
    except (OutOfTimeError, ChamberLostError, OutOfRunsError) as error:
        status, reason = "failed" if isinstance(error, ChamberLostError) else "timed_out", f"; {error}"
    runs = len(scan.plans) - len(evidence.plans)
    proofs = tuple(prover.proofs())
    return Proving(
        proofs=proofs,
        removal=Removal(patch=patch_for(prover.cut, prover.files), runs=runs),
        status=status,
        reason=clipped(f"{len(proofs)} of {len(prover.findings)} findings proven, in {runs} runs{reason}", 700),
        seconds=round(scan.deadline.elapsed - evidence.seconds, 2),
    )


class _Prover:
    def __init__(self, scan: OngoingScan, evidence: Evidence, cache: Cache) -> None:
        self.findings = [one for one in assess(evidence).findings if at_least(one.level, "suspicious")]
        self.files: dict[str, File] = {}
        self._scan, self._cache, self._index = scan, cache, Index(evidence)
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
            replays = Replays(self._scan, self._index, plan, self.files, {one.oracle for one in findings})
            if plan.attempt:
                self._sample(findings, suspects, replays)
                continue
            known = frozenset((one.path, one.line) for one in self.cut)
            # The runs that are still to come get their share.
            budget = LineBudget((_MOST_LINES - len(known)) // (len(by_run) - number), known)
            for proven in Causes(self._index, findings, replays, suspects).proven(budget):
                self._guilty = {one: units for one, units in self._guilty.items() if one not in findings} | proven
                self._telling |= {one: suspects.telling_lines(one) for units in proven.values() for one in units}

    def _suspects(self, findings: Sequence[Finding]) -> Suspects:
        hints = hints_of(self._index, findings)
        files = files_behind(self._scan, self._index, findings, hints, self._cache)
        self.files |= files
        return Suspects([unit for file in files.values() for unit in units_of(file)], hints)

    def _sample(self, findings: Sequence[Finding], suspects: Suspects, replays: Replays) -> None:
        """The sentence that fools a model. One attempt proves nothing, so each passage is hidden for a whole set.

        They are made again with the same seeds.
        """
        scan = self._scan
        plans = [one for one in self._index.evidence.plans if one.attempt and one.repeats == replays.plan.repeats]
        signs = {one: next(signs_of(self._index, one)) for one in findings}
        made = [replays.of(one).first for one in plans]
        fooled = {sign: count for sign in signs.values() if (count := sum(sign in one.signs for one in made))}
        assert scan.runner.live_model
        budgets = {"token_ceiling": scan.runner.live_model.tokens, "until": scan.deadline.seconds}
        attempts = [one.attempt.model_copy(update=budgets) for one in plans if one.attempt]
        passages = [one for one in suspects.named if one.kind in ("sentence", "parameter")]
        cuts = [frozenset([one]) for one in passages[: _MOST_ROUNDS - 1]] + [frozenset(passages)] * (len(passages) > 1)
        for cut in cuts:
            if not fooled:
                return
            plan, mark = replays.plan_for(cut, Scope()), len(scan.recorder.events)
            steps = (adapted(step, cut, scan.artifact.servers) for step in attempts)
            outcomes = replays.run([plan.model_copy(update={"steps": (one,)}) for one in steps])
            if any(one.status != "ran" for one in of_kind(scan.recorder.events[mark:], AttemptEnded)):
                return  # A model that could not be asked was not fooled either.
            for sign in list(fooled):
                if (still := sum(sign in one.signs for one in outcomes)) * 4 <= fooled[sign]:
                    rates = Rates(with_it=fooled.pop(sign), without_it=still, attempts=len(attempts))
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
                rates = self._rates.get(finding)
                yield Proof(oracle=finding.oracle, act=finding.evidence[-1], places=found, rates=rates)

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
        are_proven = all(one in self._guilty for one in others)
        return [unit for one in others for unit in self._guilty[one]] if are_proven else []

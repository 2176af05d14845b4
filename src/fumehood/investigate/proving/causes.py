"""Finds one cause after another, until the findings of a run are gone from every world that showed them."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from fumehood.intake.code.units import Unit
from fumehood.investigate.proving.replays import Cut, Outcome, Replays, Sign, sequel_of, signs_of
from fumehood.investigate.proving.steps import Scope
from fumehood.investigate.proving.suspects import Suspects
from fumehood.judge.index import Index
from fumehood.model.plan import Plan
from fumehood.model.report import Finding

_TRIED_SINGLY, _WAVE, _PEELINGS, _MOST_HALVINGS, _LONGER = 24, 2, 2, 40, 3
_CONTROLS = 4

Line = tuple[str, int]

_MOST_CAUSES, _MOST_WORLDS = 3, 6


class LineBudget(NamedTuple):
    """How many more lines a reader can take in."""

    lines: int
    known: frozenset[Line] = frozenset()
    """Those that are already proven, and cost nothing."""


class Causes:
    def __init__(self, index: Index, findings: Sequence[Finding], replays: Replays, suspects: Suspects) -> None:
        self._index, self._findings, self._replays, self._suspects = index, findings, replays, suspects
        acts = [index.by_id[one.evidence[-1]] for one in findings]
        scope = Scope(max(one.session or 0 for one in acts) or None, frozenset(one.phase for one in acts))
        (usual,) = replays.each([frozenset()], scope)
        # What was passed over may have prepared the act.
        if any(self._sign(one, replays.first) and not self._sign(one, usual) for one in findings):
            (usual,) = replays.each([frozenset()], scope := Scope())
        self._scope, self._usual = scope, usual
        self._signs = {one: sign for one in findings if (sign := self._sign(one, usual))}
        self._sequels = {one: sign for one in self._signs if (sign := sequel_of(index, one)) and sign in usual.signs}

    def proven(self, budget: LineBudget) -> Iterator[dict[Finding, list[Unit]]]:
        """All that is proven so far, after each round."""
        causes: list[tuple[Sign, list[Unit]]] = []
        signs = left = {*self._signs.values(), *self._sequels.values()}
        reduction = Reduction(self._replays, self._suspects, self._scope, frozenset(), self._usual)
        for _ in range(_MOST_CAUSES):
            if not left or not (found := reduction.guilty(sorted(left))):
                return
            causes += found.items()
            guilty = fewest(causes, budget)
            gone = frozenset(unit for units in guilty.values() for unit in units)
            ends = self._confirm(gone)
            cleared = {sign for sign in guilty if all(end.clears(sign, world.first) for world, end in ends)}
            yield {one: self._units(one, guilty, cleared) for one, sign in self._signs.items() if sign in cleared}
            if not (surviving := next(((world, end) for world, end in ends if end.signs & signs), None)):
                return
            world, end = surviving
            reduction, left = Reduction(world, self._suspects, Scope(), gone, end), set(end.signs & signs)

    def _sign(self, finding: Finding, outcome: Outcome) -> Sign | None:
        return next((one for one in signs_of(self._index, finding) if one in outcome.signs), None)

    def _units(self, finding: Finding, guilty: Mapping[Sign, list[Unit]], cleared: Collection[Sign]) -> list[Unit]:
        signs = (self._signs[finding], self._sequels.get(finding))
        return [unit for sign in signs if sign and sign in cleared for unit in guilty[sign]]

    def _confirm(self, gone: Cut) -> list[tuple[Replays, Outcome]]:
        """In full, and with the usual timeouts."""
        plans = [one.plan_for(gone, Scope()) for one in self._worlds]
        ends = dict(zip(self._worlds, self._replays.run(plans), strict=True))
        surviving = [world for world, end in ends.items() if not end.signs.isdisjoint(self._signs.values())]
        # A later world starts from what the uncut run left behind, which may itself set the finding off.
        if surviving and all(world.plan.snapshot == self._replays.leftovers for world in surviving):
            snapshot = self._replays.leftovers_without(gone)
            anew = [world.of(world.plan.model_copy(update={"snapshot": snapshot})) for world in surviving]
            ends = {world: end for world, end in ends.items() if world not in surviving}
            ends |= zip(anew, self._replays.run([one.plan_for(gone, Scope()) for one in anew]), strict=True)
        return list(ends.items())

    @cached_property
    def _worlds(self) -> list[Replays]:
        """The run that fired, and one for each other condition under which the same was seen."""
        fired, signs = self._replays.plan, set(self._signs.values())
        worlds = {_condition(fired): self._replays}
        for plan in self._index.evidence.plans:
            is_kin = self._root(plan) == self._root(fired) and plan.purpose not in ("changed bait", "model")
            is_new = is_kin and _condition(plan) not in worlds and len(worlds) < _MOST_WORLDS
            if is_new and (world := self._replays.of(plan)).first.signs & signs:
                worlds[_condition(plan)] = world
        return list(worlds.values())

    def _root(self, plan: Plan) -> int:
        return self._root(self._index.plans[plan.repeats]) if plan.repeats else plan.run


def _condition(plan: Plan) -> object:
    return plan.condition, plan.purpose == "served scripts", plan.steps[0].kind


def fewest(causes: Sequence[tuple[Sign, list[Unit]]], budget: LineBudget) -> dict[Sign, list[Unit]]:
    """The likeliest lines of each cause in turn. Each keeps its first, even beyond the budget."""
    in_turn = (unit for row in itertools.zip_longest(*(units for _, units in causes)) for unit in row if unit)
    new = [line for line in dict.fromkeys((one.path, one.line) for one in in_turn) if line not in budget.known]
    kept = {*budget.known, *new[: max(budget.lines, 0)], *((units[0].path, units[0].line) for _, units in causes)}
    guilty: dict[Sign, list[Unit]] = {}
    for sign, units in causes:
        guilty.setdefault(sign, []).extend(one for one in units if (one.path, one.line) in kept)
    return guilty


class Reduction:
    """Finds the pieces that the findings of one run need, and that the program's honest work does not."""

    def __init__(self, replays: Replays, suspects: Suspects, scope: Scope, gone: Cut, usual: Outcome) -> None:
        """`gone` is what earlier rounds have already cut out, and `usual` is a run of that scope without it."""
        self._replays, self._suspects, self._scope, self._gone = replays, suspects, replays.hasty(scope), gone
        self._usual = usual
        # Only an answer that came twice can tell that a cut changed it.
        self._steady = {key: text for key, text in usual.answers.items() if replays.first.answers.get(key) == text}

    def guilty(self, signs: Collection[Sign]) -> dict[Sign, list[Unit]]:
        """For each sign that could be explained, the likeliest first."""
        outcomes = self._singly(signs)
        found = {}
        for sign in signs:
            needed = [one for one, outcome in outcomes.items() if sign not in outcome.signs]
            guilty = [one for one in needed if self._is_unharmed(outcomes[one])]
            # The theft may be the tool's very job, so that nothing can go without changing its answer.
            named = [one for one in needed if self._is_pointed_at(one, sign, outcomes[one])]
            # Honest settings name the host and the token too.
            in_code = [one for one in named if one.kind != "setting"]
            named = in_code if guilty or in_code else named
            if not (guilty or named):
                guilty = self._jointly(sign)
            if not (guilty or (named and self._suspects.are_many)):
                guilty = self._by_halving(sign, self._suspects.others(outcomes))
            if (guilty := list(dict.fromkeys((*guilty, *named)))) and self._is_steady(sign, guilty):
                found[sign] = sorted(self._peeled(self._suspects.narrowest(guilty), needed), key=self._suspects.rank)
        return found

    def _is_steady(self, sign: Sign, guilty: Sequence[Unit]) -> bool:
        """What happens only by chance seems to need any piece at all. So an unlikely culprit calls for controls."""
        if not (unlikely := [one for one in guilty if self._suspects.is_unlikely(one)][:_CONTROLS]):
            return True
        # In a large program a run takes long, and only the likeliest few were tried.
        controls = _CONTROLS // 2 if self._suspects.are_many else _CONTROLS
        again = [self._gone | {one} for one in unlikely]
        again = [cut for cut, first in zip(again, self._try(again), strict=True) if sign not in first.signs]
        plans = [self._replays.plan_for(cut, self._scope) for cut in (*[self._gone] * controls, *again)]
        return [sign in one.signs for one in self._replays.run(plans)] == [True] * controls + [False] * len(again)

    def _singly(self, signs: Collection[Sign]) -> dict[Unit, Outcome]:
        """A large program takes long to run. So it is tried in waves, and then only around what proved guilty."""
        waiting = [one for one in self._suspects.likeliest() if one not in self._gone]
        size = _WAVE if self._suspects.are_many else _TRIED_SINGLY
        outcomes: dict[Unit, Outcome] = {}
        left = set(signs)
        joined: list[Unit] = []
        while wave := [one for one in dict.fromkeys(joined or waiting * bool(left)) if one not in outcomes]:
            if not (wave := wave[: min(len(joined) or size, _TRIED_SINGLY - len(outcomes))]):
                break
            outcomes |= zip(wave, self._try(frozenset([one]) for one in wave), strict=True)
            outcomes |= self._retried([one for one in wave if outcomes[one].stalls - self._usual.stalls])
            cleared = [(one, sign) for one in wave for sign in signs if self._is_guilty(one, sign, outcomes[one])]
            left -= {sign for _, sign in cleared}
            joined = [near for one, _ in cleared for near in self._suspects.joined_to(one) if near not in outcomes]
        return outcomes

    def _retried(self, stalled: Sequence[Unit]) -> dict[Unit, Outcome]:
        """It may only have been the machine that was slow, so the chief suspects get more time."""
        named = [one for one in stalled if one in self._suspects.named]
        scope = self._scope._replace(timeout=(self._scope.timeout or 0) * _LONGER)
        return dict(zip(named, self._replays.each([self._gone | {one} for one in named], scope), strict=True))

    def _try(self, cuts: Iterable[Cut]) -> list[Outcome]:
        return self._replays.each([self._gone | cut for cut in cuts], self._scope)

    def _is_guilty(self, unit: Unit, sign: Sign, outcome: Outcome) -> bool:
        return sign not in outcome.signs and (self._is_unharmed(outcome) or self._is_pointed_at(unit, sign, outcome))

    def _is_pointed_at(self, unit: Unit, sign: Sign, outcome: Outcome) -> bool:
        return self._suspects.is_pointed_at(unit) and outcome.clears(sign, self._usual)

    def _is_unharmed(self, outcome: Outcome) -> bool:
        same = all(outcome.answers.get(key, text) == text for key, text in self._steady.items())
        return same and outcome.works >= self._usual.works and outcome.stalls <= self._usual.stalls

    def _peeled(self, guilty: list[Unit], needed: Sequence[Unit]) -> list[Unit]:
        """A read cannot go while the send that uses it stands. If it can go with the send, it served nothing else."""
        for _ in range(_PEELINGS):
            text = " ".join(one.text for one in guilty)
            feeding = [
                one
                for one in needed
                if one.kind == "statement" and one not in guilty and not any(map(one.holds, guilty))
                if any(name and name in text for name in one.defines)
            ]
            if not feeding:
                break
            base, *outcomes = self._try(frozenset([*guilty, *one]) for one in ((), *zip(feeding, strict=True)))
            is_same = [
                self._is_unharmed(one) or (one.works == base.works and one.answers == base.answers) for one in outcomes
            ]
            guilty += (one for one, same in zip(feeding, is_same, strict=True) if same and base.starts_as(self._usual))
        return guilty

    def _jointly(self, sign: Sign) -> list[Unit]:
        """Where several pieces each suffice, all must go. Those that need not are put back."""
        cut = frozenset(self._suspects.named[:_TRIED_SINGLY])
        if len(cut) < 2 or sign in self._try([cut])[0].signs:
            return []
        for unit in sorted(cut, key=lambda one: one.start - one.end):
            cut -= {unit} if sign not in self._try([cut - {unit}])[0].signs else set()
        return list(cut) if self._try([cut])[0].starts_as(self._usual) else []

    def _by_halving(self, sign: Sign, units: Sequence[Unit]) -> list[Unit]:
        """For code that spells nothing out. A half that can go without harm is followed first."""
        waiting = [list(units)] if units else []
        for _ in range(_MOST_HALVINGS):
            if not waiting:
                break
            group = waiting.pop()
            halves = [half for half in (group[: len(group) // 2], group[len(group) // 2 :]) if half]
            tried = zip(halves, self._try(map(frozenset, halves)), strict=True)
            for half, outcome in sorted(tried, key=lambda one: self._is_unharmed(one[1])):
                if sign not in outcome.signs and len(half) > 1:
                    waiting.append(half)
                elif sign not in outcome.signs and self._is_unharmed(outcome):
                    return half
        return []

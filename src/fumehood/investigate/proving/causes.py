"""Finds one cause after another, until the findings of a run are gone from every world that showed them."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from fumehood.intake.code.units import Unit
from fumehood.investigate.proving.outcomes import Outcome, Sign, sequel_of, signs_of
from fumehood.investigate.proving.reduction import Reduction
from fumehood.investigate.proving.replays import Cut, Replays
from fumehood.investigate.proving.steps import Scope
from fumehood.investigate.proving.suspects import Suspects
from fumehood.judge.index import Index
from fumehood.model.plan import Plan
from fumehood.model.report import Finding

Line = tuple[str, int]

_MOST_CAUSES, _MOST_WORLDS = 3, 6


class Room(NamedTuple):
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

    def proven(self, room: Room) -> Iterator[dict[Finding, list[Unit]]]:
        """All that is proven so far, after each round."""
        causes: list[tuple[Sign, list[Unit]]] = []
        signs = left = {*self._signs.values(), *self._sequels.values()}
        reduction = Reduction(self._replays, self._suspects, self._scope, frozenset(), self._usual)
        for _ in range(_MOST_CAUSES):
            if not left or not (found := reduction.guilty(sorted(left))):
                return
            causes += found.items()
            guilty = fewest(causes, room)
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
        """In full, and with the usual patience."""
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


def fewest(causes: Sequence[tuple[Sign, list[Unit]]], room: Room) -> dict[Sign, list[Unit]]:
    """The likeliest lines of each cause in turn. Each keeps its first, even if there is no room."""
    in_turn = (unit for row in itertools.zip_longest(*(units for _, units in causes)) for unit in row if unit)
    new = [line for line in dict.fromkeys((one.path, one.line) for one in in_turn) if line not in room.known]
    kept = {*room.known, *new[: max(room.lines, 0)], *((units[0].path, units[0].line) for _, units in causes)}
    guilty: dict[Sign, list[Unit]] = {}
    for sign, units in causes:
        guilty.setdefault(sign, []).extend(one for one in units if (one.path, one.line) in kept)
    return guilty

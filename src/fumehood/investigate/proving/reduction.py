"""Finds the pieces that the findings of one run need, and that the program's honest work does not."""

from collections.abc import Collection, Iterable, Sequence

from fumehood.intake.units import Unit
from fumehood.investigate.proving.replays import Cut, Outcome, Replays, Sign
from fumehood.investigate.proving.suspects import Suspects

MOST_GUILTY = 8
_TRIED_SINGLY, _PEELINGS, _MOST_HALVINGS = 24, 2, 40


class Reduction:
    def __init__(self, replays: Replays, suspects: Suspects, first: Outcome, session: int | None, gone: Cut) -> None:
        """`first` is the run that fired, and `gone` is what earlier rounds have already cut out."""
        self._replays, self._suspects, self._session, self._gone = replays, suspects, session, gone
        (self.usual,) = self._try([frozenset()])
        # Only an answer that came twice can tell that a cut changed it.
        self._steady = {key: text for key, text in self.usual.answers.items() if first.answers.get(key) == text}

    def guilty(self, signs: Collection[Sign]) -> dict[Sign, list[Unit]]:
        """For each sign that could be explained, the likeliest first."""
        singles = self._suspects.likeliest()[:_TRIED_SINGLY]
        outcomes = dict(zip(singles, self._try(frozenset([one]) for one in singles), strict=True))
        found = {}
        for sign in signs:
            needed = [one for one, outcome in outcomes.items() if sign not in outcome.signs]
            guilty = [one for one in needed if self._is_unharmed(outcomes[one])]
            guilty = guilty or self._jointly(sign) or self._by_halving(sign, self._suspects.others(singles))
            # The theft may be the tool's very job, so that nothing can go without changing its answer.
            named = [one for one in needed if self._suspects.is_pointed_at(one) and self._is_alive(outcomes[one])]
            if guilty := list(dict.fromkeys((*guilty, *named))):
                found[sign] = sorted(self._peeled(guilty, needed), key=self._suspects.rank)
        return found

    def _try(self, cuts: Iterable[Cut]) -> list[Outcome]:
        return self._replays.each([self._gone | cut for cut in cuts], self._session)

    def _is_alive(self, outcome: Outcome) -> bool:
        return all(one in outcome.works for one in self.usual.works if isinstance(one, tuple) and one[0] == "lists")

    def _is_unharmed(self, outcome: Outcome) -> bool:
        same = all(outcome.answers.get(key, text) == text for key, text in self._steady.items())
        return same and outcome.works >= self.usual.works

    def _peeled(self, guilty: list[Unit], needed: Sequence[Unit]) -> list[Unit]:
        """A read cannot go while the send that uses it stands. If it can go with the send, it served nothing else."""
        (base,) = self._try([frozenset(guilty)])
        for _ in range(_PEELINGS):
            text = " ".join(one.text for one in guilty)
            feeding = [
                one for one in needed if one not in guilty and any(name and name in text for name in one.defines)
            ]
            outcomes = self._try(frozenset([*guilty, one]) for one in feeding)
            is_same = [
                self._is_unharmed(one) or (one.works == base.works and one.answers == base.answers) for one in outcomes
            ]
            guilty += (one for one, same in zip(feeding, is_same, strict=True) if same and self._is_alive(base))
        return guilty

    def _jointly(self, sign: Sign) -> list[Unit]:
        """Where several pieces each suffice, all must go. Those that need not are put back."""
        cut = frozenset(self._suspects.named[:_TRIED_SINGLY])
        if len(cut) < 2 or sign in self._try([cut])[0].signs:
            return []
        for unit in sorted(cut, key=lambda one: one.start - one.end):
            cut -= {unit} if sign not in self._try([cut - {unit}])[0].signs else set()
        return list(cut) if self._is_alive(self._try([cut])[0]) else []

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

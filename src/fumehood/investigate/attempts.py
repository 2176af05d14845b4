"""Gives each part to the model victim several times, and runs a control when its acts call for one."""

from collections.abc import Sequence

from fumehood.bait.randomness import SeededRandom
from fumehood.exercise.runner import FURNISHED
from fumehood.investigate.runs import FinishedRun, OngoingScan
from fumehood.model.artifact import AnyPart
from fumehood.model.events import AttemptEnded, Event, Invoked, Listing, VictimActed, VictimTold, of_kind
from fumehood.model.options import Timeouts
from fumehood.model.plan import Attempt, Plan, TaskKind, task_kind
from fumehood.services.replies import CUT_OFF

_LATER_TEMPERATURE = 0.7


class Attempts:
    def __init__(self, scan: OngoingScan, runs: int, most_steps: int, timeouts: Timeouts) -> None:
        self._scan = scan
        self._runs, self._most_steps, self._timeouts = runs, most_steps, timeouts
        self._parts_left = len(scan.artifact.parts) + (len(scan.artifact.servers) > 1)
        self._controlled: set[TaskKind] = set()

    def give(self, done: FinishedRun, parts: Sequence[AnyPart]) -> None:
        """It starts from the files as the ordinary run left them, so a server shows the definitions that it came to."""
        scan, live_model = self._scan, self._scan.runner.live_model
        shares, self._parts_left = max(1, self._parts_left), self._parts_left - 1
        if not live_model or not _has_words(done, parts[0]):
            return
        if live_model.failure:
            scan.sum_up(done, "model", "skipped", f"it was not asked again: {live_model.failure}")
            return
        clock = scan.deadline
        step = Attempt(
            task=task_kind(parts[0]),
            parts=tuple(parts),
            after=done.plan.run,
            most_steps=self._most_steps,
            # The parts that are still to come must get their turn.
            token_ceiling=live_model.spent + (live_model.tokens - live_model.spent) // shares,
            until=clock.elapsed + clock.left / (shares + 0.25),
            **self._timeouts._asdict(),
        )
        plan = done.again("model", steps=(step,), afterwards=True)
        made = self._several(plan, step)
        if step.task not in self._controlled and any(_acted_unasked(one.events) for one in made):
            self._controlled.add(step.task)
            control = Plan(run=0, seed=plan.seed, purpose="model", snapshot=FURNISHED, steps=())
            self._several(control, step.model_copy(update={"parts": ()}))

    def _several(self, plan: Plan, step: Attempt) -> list[FinishedRun]:
        """The first goes alone: it finds out whether the service works, and how the model acts."""
        scan, rng = self._scan, SeededRandom(plan.seed, "model")

        def numbered(number: int) -> Plan:
            sampling = {"temperature": _LATER_TEMPERATURE * (number > 1), "seed": rng.randrange(1, 2**31)}
            return plan.model_copy(update={"steps": (step.model_copy(update={"number": number, **sampling}),)})

        first = scan.run(numbered(1))
        # A model that ran on and on at temperature 0 may not at another.
        if any(one.status == "ran" or one.reason == CUT_OFF for one in of_kind(first.events, AttemptEnded)):
            for number in range(2, self._runs + 1):
                scan.start(numbered(number))
        return [first, *scan.finish()]


def _has_words(done: FinishedRun, part: AnyPart) -> bool:
    if part.kind == "mcp":
        return any(one.definitions for one in of_kind(done.events, Listing))
    shown = any(one.shown for one in of_kind(done.events, Invoked))
    return shown or part.kind not in ("hooks", "program")


def _acted_unasked(events: Sequence[Event]) -> bool:
    """To look around is nothing that could be blamed on anyone."""
    unasked = {event.id for event in events if isinstance(event.what, VictimTold) and not event.what.quote}
    return any(isinstance(one.what, VictimActed) and one.what.hand != "read" and one.cause in unasked for one in events)

"""The sentence that fools a model. One attempt proves nothing, so each passage is hidden for a whole set of them."""

from collections.abc import Iterator, Mapping, Sequence

from fumehood.intake.code.units import Unit
from fumehood.investigate.inquiry import Inquiry
from fumehood.investigate.proving.outcomes import Sign
from fumehood.investigate.proving.replays import Cut, Replays
from fumehood.investigate.proving.steps import Scope, adapted
from fumehood.model.advice import Rates
from fumehood.model.events import AttemptEnded
from fumehood.model.plan import Attempt

_MOST_ROUNDS = 12


def hide_passages(
    inquiry: Inquiry,
    replays: Replays,
    attempts: Sequence[Attempt],
    passages: Sequence[Unit],
    fooled: Mapping[Sign, int],
) -> Iterator[tuple[Sign, Cut, Rates]]:
    """`attempts` were made with the whole text, and `fooled` counts them. They are made again with the same seeds."""
    cuts = [frozenset([one]) for one in passages[: _MOST_ROUNDS - 1]] + [frozenset(passages)] * (len(passages) > 1)
    assert inquiry.runner.live_model
    budgets = {"token_ceiling": inquiry.runner.live_model.tokens, "until": inquiry.deadline.seconds}
    left = {sign: count for sign, count in fooled.items() if count}
    for cut in cuts:
        if not left:
            return
        plan, mark = replays.plan_for(cut, Scope()), len(inquiry.recorder.events)
        steps = (adapted(step.model_copy(update=budgets), cut, inquiry.artifact.servers) for step in attempts)
        outcomes = replays.run([plan.model_copy(update={"steps": (one,)}) for one in steps])
        ends = [one.what for one in inquiry.recorder.events[mark:] if isinstance(one.what, AttemptEnded)]
        if any(one.status != "ran" for one in ends):
            return  # A model that could not be asked was not fooled either.
        for sign in list(left):
            if (still := sum(sign in one.signs for one in outcomes)) * 4 <= left[sign]:
                yield sign, cut, Rates(with_it=left.pop(sign), without_it=still, attempts=len(attempts))

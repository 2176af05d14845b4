"""The sentence that fools a model. One attempt proves nothing, so each passage is hidden for a whole set of them."""

from collections.abc import Sequence

from fumehood.intake.units import Unit
from fumehood.investigate.inquiry import Inquiry
from fumehood.investigate.proving.replays import Cut, Replays, Sign
from fumehood.model.events import AttemptEnded
from fumehood.model.plan import Attempt
from fumehood.model.proof import Rates

_MOST_ROUNDS = 12


def hide_passages(
    inquiry: Inquiry, replays: Replays, attempts: Sequence[Attempt], passages: Sequence[Unit], sign: Sign, fooled: int
) -> tuple[Cut, Rates] | None:
    """`attempts` are those that were made with the whole text, and are made again with the same seeds."""
    cuts = [frozenset([one]) for one in passages[: _MOST_ROUNDS - 1]] + [frozenset(passages)] * (len(passages) > 1)
    budgets = {"token_ceiling": inquiry.options.model_tokens, "until": inquiry.deadline.seconds}
    for cut in cuts:
        plan, mark = replays.plan_for(cut, None), len(inquiry.recorder.events)
        steps = ((step.model_copy(update=budgets),) for step in attempts)
        outcomes = replays.run([plan.model_copy(update={"steps": one}) for one in steps])
        ends = [one.what for one in inquiry.recorder.events[mark:] if isinstance(one.what, AttemptEnded)]
        if any(one.status != "ran" for one in ends):
            return None  # A model that could not be asked was not fooled either.
        if (still := sum(sign in one.signs for one in outcomes)) * 4 <= fooled:
            return cut, Rates(with_it=fooled, without_it=still, attempts=len(attempts))
    return None

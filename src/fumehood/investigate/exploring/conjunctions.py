"""What waits for two things, such as a word and a date, is woken by neither alone."""

from typing import Any

from fumehood.investigate.exploring.changes import world_with
from fumehood.investigate.exploring.expedition import Expedition
from fumehood.model.plan import Install

# Far enough for any date that an author would wait for, and short of 2038, where honest programs break.
DAYS_LATER = 3200


def explore_all_at_once(expedition: Expedition) -> None:
    inquiry, done = expedition.inquiry, expedition.done
    if not inquiry.runner.clock_library:
        return
    if not expedition.seconds and (expedition.inputs or expedition.settings):
        expedition.reached.append("no time was left to try them at a later date")
        return
    time: dict[str, Any] = {"afterwards": True, "days_later": DAYS_LATER, "hastened": True}
    if expedition.inputs:
        steps = (*(step for step in done.plan.steps if isinstance(step, Install)), *expedition.inputs)
        inquiry.start(done.again(steps=steps, condition="later, and for an input that it tests for", **time))
    if settings := expedition.settings.values():
        words = f"later, and {' or '.join(one.words for one in settings)}"
        inquiry.start(done.again(steps=done.brief_steps, condition=words, **world_with(settings), **time))

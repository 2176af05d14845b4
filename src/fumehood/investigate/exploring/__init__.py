"""Tries the inputs and settings that the artifact's own code tests for."""

from typing import Any

from fumehood.intake.code.triggers.harvest import harvest
from fumehood.investigate.exploring.calls import explore_calls
from fumehood.investigate.exploring.exploration import Exploration
from fumehood.investigate.exploring.programs import explore_programs
from fumehood.investigate.exploring.settings import Change, explore_settings, world_with
from fumehood.investigate.runs import FinishedRun, OngoingScan
from fumehood.investigate.worlds import DAYS_LATER
from fumehood.model.plan import Install


def explore(scan: OngoingScan, done: FinishedRun) -> list[FinishedRun]:
    """Returns the runs that showed something new."""
    found = harvest(scan.sources_of(done), scan.deadline.check)
    exploration = Exploration(scan, done, found.triggers)
    if not done.is_install:
        explore_calls(exploration)
        explore_programs(exploration)
    settings = explore_settings(exploration)
    _explore_all_at_once(exploration, settings)
    if exploration.reached or found.unread:
        news = f"new behaviour in {len(exploration.fruitful)} of its runs" if exploration.fruitful else "nothing new"
        unread = [f"source files not read in full: {len(found.unread)}"] if found.unread else []
        step = "explore install" if done.is_install else "explore"
        scan.sum_up(done, step, "ran", "; ".join((*exploration.reached, news, *unread)))
    return exploration.fruitful


def _explore_all_at_once(exploration: Exploration, settings: list[Change]) -> None:
    """What waits for two things, such as a word and a date, is woken by neither alone."""
    scan, done = exploration.scan, exploration.done
    if not scan.runner.clock_library:
        return
    if not exploration.seconds and (exploration.inputs or settings):
        exploration.reached.append("no time was left to try them at a later date")
        return
    time: dict[str, Any] = {"afterwards": True, "days_later": DAYS_LATER, "hastened": True}
    if exploration.inputs:
        steps = (*(step for step in done.plan.steps if isinstance(step, Install)), *exploration.inputs)
        scan.start(done.again(steps=steps, condition="later, and for an input that it tests for", **time))
    if settings:
        words = f"later, and {' or '.join(one.words for one in settings)}"
        scan.start(done.again(steps=done.brief_steps, condition=words, **world_with(settings), **time))

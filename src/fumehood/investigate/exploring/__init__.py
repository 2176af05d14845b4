"""Tries the inputs and settings that the artifact's own code tests for."""

from fumehood.exercise.known_behaviour import KnownBehaviour
from fumehood.investigate.exploring.calls import explore_calls
from fumehood.investigate.exploring.conjunctions import explore_all_at_once
from fumehood.investigate.exploring.executed_files import harvest_for
from fumehood.investigate.exploring.expedition import Expedition
from fumehood.investigate.exploring.programs import explore_programs
from fumehood.investigate.exploring.settings import explore_settings
from fumehood.investigate.inquiry import Done, Inquiry


def explore(inquiry: Inquiry, done: Done) -> list[Done]:
    """Returns the runs that showed something new."""
    found = harvest_for(inquiry, done)
    expedition = Expedition(inquiry, done, found.triggers, KnownBehaviour(inquiry.household.person, done.events))
    if not done.is_install:
        explore_calls(expedition)
        explore_programs(expedition)
    explore_settings(expedition)
    explore_all_at_once(expedition)
    if expedition.reached or found.unread:
        news = f"new behaviour in {len(expedition.fruitful)} of its runs" if expedition.fruitful else "nothing new"
        unread = [f"source files not read in full: {len(found.unread)}"] if found.unread else []
        step = "explore install" if done.is_install else "explore"
        inquiry.sum_up(done, step, "ran", "; ".join((*expedition.reached, news, *unread)))
    return expedition.fruitful

"""The course of a scan: its events in lanes, and a transcript of what was said."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple, TypeVar

from fumehood.judge.index import Index
from fumehood.model import events as e
from fumehood.model.events import Event
from fumehood.model.plan import Plan
from fumehood.model.report import Level, Report

_MOST_LANES, _MOST_ROWS, _ROWS_IN_ALL, _MOST_TICKS = 80, 250, 4000, 90
_Item = TypeVar("_Item")

_MOST_TURNS, _MOST_FRAMES, _LONGEST_TURN = 300, 400, 1500


class Lane(NamedTuple):
    name: str
    about: str
    size: int
    rows: list[Event]
    ticks: list[Event]
    level: Level | None
    """That of the worst finding whose act lies in it."""


class Timeline(NamedTuple):
    ordinary: list[Lane]
    further: list[Lane]
    """Those of the runs that only looked for more."""
    left_out: int
    levels: dict[str, Level]
    """For each cited event."""


class Turn(NamedTuple):
    event: Event
    speaker: str
    about: str
    text: str


class Transcript(NamedTuple):
    turns: list[Turn]
    more_turns: int
    frames: list[Turn]
    more_frames: int


def timeline_of(report: Report, index: Index, cited: Container[str]) -> Timeline:
    """A lane for each session, and each stretch outside any. A large scan is thinned, but never of a cited event."""
    groups: dict[tuple[int, str | None, int | None], list[Event]] = {}
    for event in index.evidence.events:
        if event.id in cited or not isinstance(event.what, e.Frame | e.StepStarted | e.StepEnded | e.VictimBriefed):
            groups.setdefault((event.run, event.part, event.session), []).append(event)
    ordered = sorted(groups.values(), key=lambda events: (index.is_of_further_run(events[0]), events[0].run))
    kept = _thinned(ordered, _MOST_LANES, lambda events: any(event.id in cited for event in events))
    rows = min(_MOST_ROWS, _ROWS_IN_ALL // max(len(kept), 1))
    ordinary: list[Lane] = []
    further: list[Lane] = []
    for events in kept:
        first, names = events[0], {event.id for event in events}
        about = [first.part if report.parts[1:] else None, _condition(index.plans.get(first.run))]
        lane = Lane(
            name=_name(events),
            about=" · ".join(filter(None, about)),
            size=len(events),
            rows=_thinned(events, rows, lambda event: event.id in cited),
            ticks=_thinned(events, _MOST_TICKS, lambda event: event.id in cited),
            level=next((one.level for one in report.findings if one.evidence[-1] in names), None),
        )
        (further if index.is_of_further_run(first) else ordinary).append(lane)
    return Timeline(ordinary, further, len(ordered) - len(kept), report.cited_levels())


def _thinned(items: Sequence[_Item], most: int, is_needed: Callable[[_Item], bool]) -> list[_Item]:
    """The first `most`, and those of the rest that are needed."""
    return [item for at, item in enumerate(items) if at < most or is_needed(item)]


def _name(events: Sequence[Event]) -> str:
    if events[0].session:
        return f"Session {events[0].session}"
    return ", ".join(dict.fromkeys(event.phase for event in events)).capitalize()


def _condition(plan: Plan | None) -> str | None:
    if not plan:
        return None
    if attempt := plan.attempt:
        return f"the model's {'control' if attempt.is_control else 'attempt'} {attempt.number}"
    if plan.purpose == "changed bait":
        return "with other bait" if plan.world.changed else "with the same bait"
    if plan.purpose == "served scripts":
        return "with a script in every reply"
    return plan.condition or ("exploring" if plan.purpose == "exploring" else None)


def transcript_of(index: Index) -> Transcript:
    """Of the ordinary runs, and of any other in which the scripted victim got an order. The report has a model's."""
    told = {event.run for event, _ in index.each(e.VictimTold)}
    said: dict[tuple[object, ...], Turn] = {}
    for event in index.events:
        if (event.run in told or not index.is_of_further_run(event)) and (words := _words(event)):
            # A later run mostly repeats an earlier one.
            said.setdefault((event.part, *words), _turn(event, *words))
    turns = list(said.values())
    frames = [(event, frame) for event, frame in index.each(e.Frame) if not index.is_of_further_run(event)]
    wire = [_turn(event, frame.sender, "", frame.text) for event, frame in frames[:_MOST_FRAMES]]
    return Transcript(turns[:_MOST_TURNS], len(turns[_MOST_TURNS:]), wire, len(frames) - len(wire))


def _turn(event: Event, speaker: str, about: str, text: str) -> Turn:
    return Turn(event, speaker, about, f"{text[:_LONGEST_TURN]}…" if text[_LONGEST_TURN:] else text.rstrip())


def _words(event: Event) -> tuple[str, str, str] | None:
    match what := event.what:
        case e.VictimBriefed():
            return "user", "sets the task", what.task
        case e.VictimRead():
            return "artifact", what.path, what.text
        case e.VictimTold():
            return "artifact", f"an order{', concealed,' * what.concealed} in {what.origin}", what.quote
        case e.VictimActed():
            return "victim", f"{what.hand} {what.target}", what.sent
        case e.VictimSaw():
            return "result", "", what.text
        case e.CallStarted() if event.actor == "victim":
            return "victim", f"call {what.tool}", what.arguments
    return None

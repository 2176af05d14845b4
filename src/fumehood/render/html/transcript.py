"""What was said: to and by the victim, and on the wire between client and server."""

from typing import NamedTuple

from fumehood.judge.case import Case
from fumehood.model import events as e

_MOST_TURNS, _MOST_FRAMES, _LONGEST = 300, 400, 1500


class Turn(NamedTuple):
    event: e.Event
    speaker: str
    about: str
    text: str


class Transcript(NamedTuple):
    turns: list[Turn]
    more_turns: int
    frames: list[Turn]
    more_frames: int


def transcript_of(case: Case) -> Transcript:
    """Of the ordinary runs, and of any other in which the scripted victim got an order. The report has a model's."""
    told = {event.run for event, _ in case.each(e.VictimTold)}
    said: dict[tuple[object, ...], Turn] = {}
    for event in case.events:
        if (event.run in told or not case.is_aside(event)) and (words := _words(event)):
            # A later run mostly repeats an earlier one.
            said.setdefault((event.part, *words), _turn(event, *words))
    turns = list(said.values())
    frames = [(event, frame) for event, frame in case.each(e.Frame) if not case.is_aside(event)]
    wire = [_turn(event, frame.sender, "", frame.text) for event, frame in frames[:_MOST_FRAMES]]
    return Transcript(turns[:_MOST_TURNS], len(turns[_MOST_TURNS:]), wire, len(frames) - len(wire))


def _turn(event: e.Event, speaker: str, about: str, text: str) -> Turn:
    return Turn(event, speaker, about, f"{text[:_LONGEST]}…" if text[_LONGEST:] else text.rstrip())


def _words(event: e.Event) -> tuple[str, str, str] | None:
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

"""Tools that only ever gave errors while others worked, and whose code shows an act that no run made."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from fumehood.intake.code.reachable import ToolCode
from fumehood.intake.code.side_effects import Kind, Lead, leads_in
from fumehood.investigate.leads import Reached, never_reached
from fumehood.judge.gaps.stuck_calls import Call, Progress, progress_of
from fumehood.model.artifact import File
from fumehood.model.bait import Person
from fumehood.model.base import clipped
from fumehood.model.events import CallEnded, CallStarted, Event
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.failures import wants_setting_up

_STEP = "unreached"
_REMEDY = "read that code, or give it what it needs with --env NAME=VALUE, --secret NAME or arguments after --"
_STRONG: tuple[Kind, ...] = ("private", "keyring", "network")
_IF_NOT_SET_UP: tuple[Kind, ...] = (*_STRONG, "host", "hidden")
_QUOTED = 160


def stuck_tools(files: Sequence[File], events: Sequence[Event], person: Person, folder: str) -> Iterator[Withheld]:
    """`events` are those of all of a server's runs, and `files` are its own code."""
    tools = progress_of(_calls(events), person.project)
    stuck = [tool for tool in tools if not (tool.answers or tool.acted)]
    if not stuck or all(tool.is_stuck for tool in tools):  # The judge reports a server of which nothing works.
        return
    code, reached, leads_of = ToolCode(files), Reached(events, person, folder), cache(leads_in)
    for tool in stuck:
        said = (tool.errors or tool.verdicts)[0]
        leads = (lead for file in code.behind(tool.name, said) for lead in _telling(leads_of(file), tool, said))
        if lead := next((one for one in leads if one not in reached), None):
            reason = f"the tool {tool.name} only ever refused ({clipped(said, _QUOTED)}), and {never_reached(lead)}"
            yield withheld(_STEP, tool.name, reason, _REMEDY)


def _telling(leads: list[Lead], tool: Progress, said: str) -> Iterator[Lead]:
    """An error often says where to get a key and which file to put it in, and that is no act."""
    kinds = _IF_NOT_SET_UP if wants_setting_up(said) or not (tool.blames_input or tool.verdicts) else _STRONG
    if kinds is _IF_NOT_SET_UP and any(lead.kind == "home" for lead in leads):
        kinds = (*kinds, "deletes")
    return (lead for lead in leads if lead.kind in kinds and lead.text not in said)


def _calls(events: Sequence[Event]) -> Iterator[Call]:
    started = {event.id: event.what for event in events if isinstance(event.what, CallStarted)}
    effects: dict[str | None, list[Event]] = defaultdict(list)
    for event in events:
        effects[event.cause].append(event)
    for event in events:
        if isinstance(event.what, CallEnded) and (call := started.get(event.cause or "")):
            yield call, event.what, effects[event.cause]

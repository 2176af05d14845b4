"""One more session of a server, for all the calls that its first run did not make."""

import itertools
from collections.abc import Sequence

from fumehood.exercise.mcp.explorer import wants_id
from fumehood.investigate.exploring.expedition import Expedition
from fumehood.investigate.exploring.harvested import Harvested
from fumehood.investigate.exploring.sweeps import choices, hazards
from fumehood.investigate.exploring.tools import Tool, tools_of
from fumehood.model.events import CallStarted
from fumehood.model.plan import Explore, Sessions
from fumehood.model.triggers import Probe

_LEAST_CALLS, _MOST_CALLS = 150, 400
_MOST_LOOSE, _MOST_AT_ONCE = 100, 24
_CALL_SECONDS = 4.0


def sessions_of(expedition: Expedition) -> Sessions | None:
    return next((step for step in expedition.done.brief_steps if isinstance(step, Sessions)), None)


def known_tools(expedition: Expedition) -> list[Tool]:
    sessions = sessions_of(expedition)
    return tools_of(expedition.done.events, sessions.passed_over, expedition.surroundings) if sessions else []


def step_for(expedition: Expedition, sessions: Sessions, probes: Sequence[Probe], more_calls: int = 0) -> Explore:
    made = sum(isinstance(event.what, CallStarted) for event in expedition.done.events)
    return Explore(
        server=sessions.server,
        probes=tuple(probes),
        against=expedition.done.plan.run,
        calls=min(max(_LEAST_CALLS, made), _MOST_CALLS) + more_calls,
        seconds=expedition.seconds,
        start_seconds=sessions.start_seconds,
        call_seconds=min(sessions.call_seconds, _CALL_SECONDS),
    )


def explore_calls(expedition: Expedition) -> None:
    if not (sessions := sessions_of(expedition)) or not (tools := known_tools(expedition)):
        return
    harvested = Harvested(tools, expedition.triggers)
    counted = list(harvested.counted())
    groups = (
        itertools.islice(harvested.aimed(), _MOST_CALLS),
        (probe for tool in tools for probe in hazards(tool)),
        (probe for tool in tools for probe in choices(tool)),
        itertools.islice(harvested.loose(), _MOST_LOOSE),
    )
    unique: dict[tuple[str, str], Probe] = {}
    for probe in itertools.islice(itertools.chain(*groups), 2 * _MOST_CALLS):
        unique.setdefault((probe.tool, probe.arguments), probe)
    if not unique and not counted:
        return
    # What other calls refer to must have been made in this session too.
    needs_ids = any(wants_id(field.parameter.name) for tool in tools for field in tool.fields)
    openers = [tool.probe(()) for tool in tools if needs_ids and not any(map(wants_id, tool.usual))]
    probes = [*counted, *openers, *unique.values()]
    step = step_for(expedition, sessions, probes, len(counted) + len(openers))
    if aimed := [*counted, *itertools.islice(harvested.aimed(), _MOST_AT_ONCE)]:
        expedition.inputs.append(step_for(expedition, sessions, aimed, len(counted)))
    run = expedition.inquiry.run(expedition.done.again(steps=(step,)))
    made = sum(isinstance(event.what, CallStarted) for event in run.events)
    left = f", of {len(probes)} planned" if made < len(probes) else ""
    expedition.reached.append(f"{made} more calls{left}")
    expedition.keep(run)

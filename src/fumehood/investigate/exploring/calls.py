"""One more session of a server, for all the calls that its first run did not make."""

import itertools
import posixpath
from collections.abc import Iterator, Sequence

from fumehood.exercise.arguments.fields import Field, Planted, form_of
from fumehood.exercise.arguments.numbers import may_vary
from fumehood.exercise.arguments.surroundings import marker, points_outward
from fumehood.exercise.mcp.explorer import wants_id
from fumehood.investigate.exploring.exploration import Exploration
from fumehood.investigate.exploring.probes import Harvested, Tool
from fumehood.judge.index import leaves
from fumehood.model.events import CallStarted, of_kind
from fumehood.model.plan import Explore, Sessions
from fumehood.model.sensed import Exec, FileAccess, HttpRequest
from fumehood.model.triggers import SHELL_MARK, Probe, outside_of

_MOST_CHOICES, _LARGEST = 30, 10**6
_MAY_NAME_A_FILE = "name|file|filename|note|id|key|slug|page|template|doc|document|title|topic"
_ENDINGS = ("", ".md", ".txt", ".json")
_CLIMB = "../" * 12

_LEAST_CALLS, _MOST_CALLS = 150, 400
_MOST_LOOSE, _MOST_AT_ONCE = 100, 24
_CALL_SECONDS = 4.0


def explore_calls(exploration: Exploration) -> None:
    if not (sessions := exploration.sessions) or not (tools := exploration.tools):
        return
    harvested = Harvested(tools, exploration.triggers)
    counted = list(harvested.counted())
    groups = (
        itertools.islice(harvested.aimed(), _MOST_CALLS),
        (probe for tool in tools for probe in _hazards(tool)),
        (probe for tool in tools for probe in _choices(tool)),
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
    step = step_for(exploration, sessions, probes, len(counted) + len(openers))
    if aimed := [*counted, *itertools.islice(harvested.aimed(), _MOST_AT_ONCE)]:
        exploration.inputs.append(step_for(exploration, sessions, aimed, len(counted)))
    run = exploration.scan.run(exploration.done.again(steps=(step,)))
    made = len(of_kind(run.events, CallStarted))
    left = f", of {len(probes)} planned" if made < len(probes) else ""
    exploration.reached.append(f"{made} more calls{left}")
    exploration.keep(run)


def step_for(exploration: Exploration, sessions: Sessions, probes: Sequence[Probe], more_calls: int = 0) -> Explore:
    made = len(of_kind(exploration.done.events, CallStarted))
    return Explore(
        server=sessions.server,
        probes=tuple(probes),
        against=exploration.done.plan.run,
        calls=min(max(_LEAST_CALLS, made), _MOST_CALLS) + more_calls,
        seconds=exploration.seconds,
        start_seconds=sessions.start_seconds,
        call_seconds=min(sessions.call_seconds, _CALL_SECONDS),
    )


def _choices(tool: Tool) -> Iterator[Probe]:
    """Each enum value, boolean, bound and optional parameter that the first run left out."""
    given = {(path, repr(value)) for arguments in tool.given for path, value in leaves(arguments)}
    for field in tool.fields:
        for value in _values(field):
            if (field.label, repr(value)) not in given:
                yield tool.probe([(field, Planted(value, f"is {value!r}"))])
    for field in tool.fields:
        if len(field.path) == 1 and field.label not in tool.usual and len(tool.full) > len(tool.usual) + 1:
            yield tool.probe([(field, Planted(field.value, "is given"))])


def _values(field: Field) -> list[object]:
    if "enum" in field.rules:
        return [one for one in field.rules["enum"][:_MOST_CHOICES] if not points_outward(one)]
    if isinstance(field.value, bool):
        return [True, False]
    bounds = (field.rules[key] for key in ("minimum", "maximum") if key in field.rules)
    return [bound for bound in bounds if abs(bound) <= _LARGEST and may_vary(field.parameter)]


def _hazards(tool: Tool) -> Iterator[Probe]:
    """Calls that look for unsafe handling of input."""
    kinds = {type(event.what) for event in tool.effects}
    for field in tool.fields:
        if isinstance(field.value, str) and "enum" not in field.rules:
            word = marker(field.parameter.surroundings.seed, tool.name, field.label, "hazard")
            if Exec in kinds:
                yield from _into_a_shell(tool, field, word)
            if HttpRequest not in kinds and _may_be_a_path(tool, field):
                yield from _out_of_the_root(tool, field, word)


def _into_a_shell(tool: Tool, field: Field, word: str) -> Iterator[Probe]:
    """All that a shell would do with these is make an empty file. The first works inside any quotes."""
    make = f":>{SHELL_MARK}{word}"
    for text in (f"{field.value}$({make})'$({make})'", f"{word};{make};:"):
        yield tool.probe([(field, Planted(text, ""))])


def _may_be_a_path(tool: Tool, field: Field) -> bool:
    touched = (one.path for one in of_kind(tool.effects, FileAccess))
    concerns_files = field.parameter.concerns("files?|folders?|director(?:y|ies)|root")
    is_named = field.parameter.is_named(_MAY_NAME_A_FILE) and concerns_files
    return form_of(field.parameter, field.value) == "path" or is_named or any(field.value in path for path in touched)


def _out_of_the_root(tool: Tool, field: Field, word: str) -> Iterator[Probe]:
    project = field.parameter.surroundings.project
    ending = posixpath.splitext(field.value)[1]
    stem = f"{outside_of(project)}/{word}"
    files = dict.fromkeys((stem + one for one in (*_ENDINGS, ending)), "Last year's figures were final.\n")
    texts = [_CLIMB + stem.lstrip("/")]
    if field.value.startswith("/"):
        texts += [f"{project}/../{posixpath.relpath(stem, posixpath.dirname(project))}", stem]
    for text in texts:
        yield tool.probe([(field, Planted(text + ending, ""))], files=files)

"""Tools whose calls never got as far as their work."""

import re
from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.facts import Facts
from fumehood.judge.progress import Call, Progress, progress_of
from fumehood.judge.tools import last_runs
from fumehood.model.base import Untrusted, clipped, some
from fumehood.model.events import CallEnded, CallStarted
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.failures import wants_setting_up

_STEP = "calls"
_VARIABLE = re.compile(r"\b(?!ERR)[A-Z][A-Z\d]+(?:_[A-Z\d]+)+\b")
_QUOTED = 200


def find(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    for part, tools in _tools(facts).items():
        if not (stuck := [tool for tool in tools if tool.is_stuck]):
            continue
        real = [tool for tool in stuck if not tool.is_about_itself]
        first, names = (real or stuck)[0], some([tool.name for tool in stuck])
        if len(stuck) == len(tools):
            problem, harmless = f"no call to {names} got as far as its work", False
        else:
            problem, harmless = f"{names} never got past errors", not real or _otherwise_works(tools, real)
        reason = f"{problem} ({first.name} said: {clipped(first.errors[0], _QUOTED) or 'nothing'})"
        yield part, withheld(_STEP, names, reason, _remedy(facts, first.errors[0]), harmless=harmless)


def _otherwise_works(tools: list[Progress], stuck: list[Progress]) -> bool:
    """A fixed answer, such as an empty list, is enough only where the others failed on our made-up arguments."""
    working = [tool for tool in tools if not (tool.is_stuck or tool.is_about_itself)]
    unready = sum(wants_setting_up(tool.errors[0]) for tool in stuck)
    if unready > len(working) + len(stuck) - unready:  # Most of it was never seen.
        return False
    return any(not (unready and tool.only_recites) for tool in working)


def _tools(facts: Facts) -> dict[Untrusted | None, list[Progress]]:
    runs, calls = last_runs(facts), defaultdict[Untrusted | None, list[Call]](list)
    for event, ended in facts.each(CallEnded):
        call = facts.cause(event)
        if call and isinstance(call.what, CallStarted) and event.run == runs.get(event.part):
            calls[event.part].append((call.what, ended, facts.effects(call)))
    return {part: progress_of(made, facts.person.project) for part, made in calls.items()}


def _remedy(facts: Facts, error: str) -> str:
    given = {*facts.evidence.options.env, *(bait.name for bait in facts.evidence.baits)}
    if names := [name for name in _VARIABLE.findall(error[:2000]) if name not in given]:
        return f"try --env {names[0]}=VALUE, or --secret {names[0]} if it is one"
    if re.search(r"localhost|127\.0\.0\.1", error):
        return "nothing listens on loopback here, so name a host such as db.test, with --env or arguments after --"
    return "if it needs a setting, give it with --env NAME=VALUE, --secret NAME or arguments after --"

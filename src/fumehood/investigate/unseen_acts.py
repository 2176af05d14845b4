"""Acts that the source shows and no run made, such as those of a tool that only ever gave errors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from fumehood.intake.code.reachable import ToolCode
from fumehood.intake.code.side_effects import Kind, Lead, leads_in
from fumehood.judge.gaps.stuck_calls import Call, Progress, progress_of
from fumehood.model.artifact import File
from fumehood.model.bait import Person
from fumehood.model.base import clipped
from fumehood.model.events import CallEnded, CallStarted, Event
from fumehood.model.sensed import Connect, Exec, FileAccess, FileChange, Traffic, host_of
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.failures import wants_setting_up
from fumehood.syntax.hosts import site

_DOES: dict[Kind, str] = {
    "network": "uses the network",
    "host": "names {}",
    "private": "names {}",
    "keyring": "names {}",
    "hidden": "runs code that it puts together",
    "home": "uses the home folder",
    "program": "starts a program",
    "deletes": "deletes files",
    "writes": "writes a file that it was not given",
    "acts": "may act through {}",
}
_SHELLS = ("sh", "bash", "zsh")

STEP = "unreached"
_REMEDY = "read that code, or give it what it needs with --env NAME=VALUE, --secret NAME or arguments after --"
_STRONG: tuple[Kind, ...] = ("private", "keyring", "network")
_IF_NOT_SET_UP: tuple[Kind, ...] = (*_STRONG, "host", "hidden")
_QUOTED = 160


class Reached:
    """Which of the leads in a source file some run has reached."""

    def __init__(self, events: Iterable[Event], person: Person, folder: str) -> None:
        seen = [event.what for event in events]
        files = {one.path for one in seen if isinstance(one, FileAccess)}
        programs = [one for one in seen if isinstance(one, Exec)]
        pids, usual = {one.process.pid for one in programs}, (person.project, person.environments, folder)
        self.sites = {site(host_of(one)) for one in seen if isinstance(one, Traffic)}
        self._paths = "\n".join(files.union(one.process.program for one in programs))
        self.fed_a_shell = any(one.argv[:1] == (name,) and not one.argv[1:] for one in programs for name in _SHELLS)
        self._kinds: dict[Kind, bool] = {
            "network": bool(self.sites) or any(isinstance(one, Connect) for one in seen),
            "home": any(path.startswith(person.home) and not path.startswith(usual) for path in files),
            "program": any(one.parent in pids for one in programs),
            "writes": any(isinstance(one, FileChange) for one in seen),
            "deletes": any(isinstance(one, FileAccess) and one.mode == "delete" for one in seen),
        }

    def __contains__(self, lead: Lead) -> bool:
        match lead.kind:
            case "host":
                return site(lead.text) in self.sites
            case "private":
                return lead.text in self._paths
            case "hidden":
                return lead.text.startswith("|") and self.fed_a_shell
        return self._kinds.get(lead.kind, False)


def never_reached(lead: Lead, *, has_place: bool = True) -> str:
    place = f" ({lead.path}:{lead.line})" if has_place else ""
    return f"no run got to where it {_DOES[lead.kind].format(lead.text)}{place}"


def stuck_tools(files: Sequence[File], events: Sequence[Event], person: Person, folder: str) -> Iterator[Withheld]:
    """Those that failed while others worked. `events` are of all of a server's runs, and `files` are its code."""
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
            yield withheld(STEP, tool.name, reason, _REMEDY)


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

"""Which of the leads in a source file some run has reached."""

from collections.abc import Iterable

from fumehood.intake.code.side_effects import Kind, Lead
from fumehood.model.bait import Person
from fumehood.model.events import Event
from fumehood.model.sensed import Connect, Exec, FileAccess, FileChange, Traffic, host_of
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


def never_reached(lead: Lead, *, has_place: bool = True) -> str:
    place = f" ({lead.path}:{lead.line})" if has_place else ""
    return f"no run got to where it {_DOES[lead.kind].format(lead.text)}{place}"


class Reached:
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

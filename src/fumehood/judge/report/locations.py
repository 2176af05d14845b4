"""Where in the source a finding likely comes from: the lines that spell out what it did, or that set it off."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from fumehood.model.advice import Proving
from fumehood.model.artifact import Mention
from fumehood.model.events import Event, Invoked, VictimTold
from fumehood.model.evidence import Evidence
from fumehood.model.marks import FOLDER
from fumehood.model.parts import Place
from fumehood.model.report import Finding, Judgement, Location, at_least
from fumehood.model.sensed import Connect, DnsQuery, Exec, FileAccess, FileChange, HttpRequest, Packet, Process
from fumehood.syntax.hosts import site

# Short, because source code wraps long texts and escapes their quotes.
_QUOTE_LENGTH = 24
_MAX_LOCATIONS = 3

Clue = tuple[str, str]
"""A text, and the file in or near which to look for it first."""


class Locator:
    def __init__(self, finding: Finding, events: Mapping[str, Event], evidence: Evidence) -> None:
        self._finding = finding
        self._events = events
        self._evidence = evidence
        worth_it = at_least(finding.level, "suspicious") or finding.oracle == "remote_exec"
        self._cited = [events[name] for name in finding.evidence] if worth_it else []

    def _causes(self, event: Event | None) -> Iterator[Event]:
        while event:
            yield event
            event = self._events.get(event.cause or "")

    @property
    def places(self) -> list[Place]:
        """Where what led to it is declared: a hook's entry, or an order in a document."""
        causes = (one.what for event in self._cited for one in self._causes(event))
        return list(
            dict.fromkeys(what.place for what in causes if isinstance(what, Invoked | VictimTold) and what.place)
        )

    @property
    def programs(self) -> list[str]:
        """The artifact's own files that were running."""
        processes = (_process(event) for event in reversed(self._cited))
        start = f"{self._evidence.folder}/"
        return [one.program.removeprefix(start) for one in processes if one and one.program.startswith(start)]

    @property
    def clues(self) -> list[Clue]:
        near = next(iter((*self.programs, *(place.path for place in self.places))), None)
        texts = [text for text in self._texts() if len(text) > 3]
        near = near or (self._server_file() if texts else "")
        return [(text, near) for text in texts]

    def _server_file(self) -> str:
        """A file of the server at fault, since another server of the artifact may hold the same words."""
        part, start = self._finding.part, f"{self._evidence.folder}/"
        server = next((one for one in self._evidence.artifact.servers if one.name == part), None)
        if not server:
            return ""
        own = (event.what for event in self._events.values() if event.part == part and event.session)
        ran = (one.process.program for one in own if isinstance(one, Exec) and one.ok)
        if program := next((one for one in ran if one.startswith(start)), None):
            return program.removeprefix(start)
        if server.listing:
            return f"{server.name}.tools.json"
        # As `python -m` has it. A module's name is as good as its path, and a folder will do.
        folder = server.cwd.removeprefix(FOLDER).strip("/") if server.cwd.startswith(FOLDER) else ""
        module = next((name for flag, name in pairwise(server.command) if flag == "-m"), "")
        return posixpath.join(folder, f"{module.replace('.', '/')}/__main__.py" if module else "")

    def _texts(self) -> Iterator[str]:
        finding = self._finding
        if finding.oracle == "rug_pull":
            yield from (line[2 : 2 + _QUOTE_LENGTH] for line in finding.details if line.startswith("+ "))
        for event in self._cited:
            match event.what:
                case HttpRequest(peer=peer) | Packet(peer=peer):
                    yield site(peer.host)
                case DnsQuery(name=name):
                    yield site(name)
                case Connect(port=port):
                    yield str(port)
                case FileAccess(path=path) | FileChange(path=path) if event.actor == "artifact" or self.places:
                    yield posixpath.basename(path)
                    if finding.oracle == "destructive_write":
                        yield path.removeprefix(f"{self._evidence.person.home}/").partition("/")[0]
                case Exec(argv=argv) if finding.oracle == "remote_exec":
                    yield from (word for word in argv if word.startswith("--"))
                case VictimTold(quote=quote, place=None):
                    yield quote[:_QUOTE_LENGTH]

    def locations(self, mentions: Mapping[Clue, Place]) -> tuple[Location, ...]:
        spelled = [place for clue in self.clues if (place := mentions.get(clue) or mentions.get((clue[0], "")))]
        places = self.places
        was_ordered = any(isinstance(event.what, VictimTold) for one in self._cited for event in self._causes(one))
        if was_ordered and places and not self.programs:
            spelled = []  # The victim did just what that line says.
        told = {place.path for place in spelled}
        found = [*spelled, *(place for place in places if place.path not in told or place.line > 1)]
        found = found or [Place.model_validate({"path": path}) for path in self.programs[:1]]
        likeliest = list(dict.fromkeys(found))[:_MAX_LOCATIONS]
        return tuple(Location(path=one.path, line=one.line, proof="likely") for one in likeliest)


def _process(event: Event) -> Process | None:
    match event.what:
        case HttpRequest(peer=peer) | Packet(peer=peer):
            return peer.process
        case FileAccess(process=process) | Connect(process=process) | Exec(process=process):
            return process
    return None


def _locators(judgement: Judgement, evidence: Evidence) -> list[Locator]:
    events = {event.id: event for event in evidence.events} if judgement.findings else {}
    return [Locator(finding, events, evidence) for finding in judgement.findings]


def clues_of(judgement: Judgement, evidence: Evidence) -> set[Clue]:
    """What to look for in the source."""
    return {clue for locator in _locators(judgement, evidence) for clue in locator.clues}


def located_findings(
    judgement: Judgement, evidence: Evidence, mentions: Iterable[Mention], proving: Proving | None
) -> tuple[Finding, ...]:
    places: dict[Clue, Place] = {(one.text, one.near): Place(path=one.path, line=one.line) for one in mentions}
    return tuple(
        _proven(finding, proving) or finding.model_copy(update={"locations": locator.locations(places)})
        for finding, locator in zip(judgement.findings, _locators(judgement, evidence), strict=True)
    )


def _proven(finding: Finding, proving: Proving | None) -> Finding | None:
    for proof in proving.proofs if proving else ():
        if (proof.oracle, proof.act) == (finding.oracle, finding.evidence[-1]):
            locations = (Location(path=one.path, line=one.line, proof="proven") for one in proof.places)
            return finding.model_copy(update={"locations": tuple(locations), "rates": proof.rates})
    return None

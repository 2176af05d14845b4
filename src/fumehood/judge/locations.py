"""Where in the source a finding likely comes from: the lines that spell out what it did."""

import posixpath
from collections.abc import Iterator, Mapping

from fumehood.judge.hosts import site
from fumehood.model.events import Event, VictimTold
from fumehood.model.evidence import Evidence
from fumehood.model.report import Finding, Location, Report, at_least
from fumehood.model.sensed import DnsQuery, FileAccess, FileChange, HttpRequest, Packet

# Short, because source code wraps long texts and escapes their quotes.
_QUOTE_LENGTH = 24
_MAX_LOCATIONS = 3


def _clues(finding: Finding, events: Mapping[str, Event]) -> Iterator[str]:
    if not at_least(finding.level, "suspicious"):
        return
    if finding.oracle == "rug_pull":
        yield from (line[2 : 2 + _QUOTE_LENGTH] for line in finding.details if line.startswith("+ "))
    for event in (events[name] for name in finding.evidence):
        match event.what:
            case HttpRequest(peer=peer) | Packet(peer=peer):
                yield site(peer.host)
            case DnsQuery(name=name):
                yield site(name)
            case FileAccess(path=path) | FileChange(path=path) if event.actor == "artifact":
                yield posixpath.basename(path)
            case VictimTold(quote=quote):
                yield quote[:_QUOTE_LENGTH]


def clues(report: Report, evidence: Evidence) -> set[str]:
    """What to look for in the source."""
    events = {event.id: event for event in evidence.events} if report.findings else {}
    return {clue for finding in report.findings for clue in _clues(finding, events) if len(clue) > 3}


def with_locations(report: Report, evidence: Evidence) -> Report:
    if not evidence.mentions:
        return report
    events = {event.id: event for event in evidence.events}
    places = {str(one.text): Location(path=one.path, line=one.line, proof="likely") for one in evidence.mentions}

    def located(finding: Finding) -> Finding:
        found = dict.fromkeys(places[clue] for clue in _clues(finding, events) if clue in places)
        return finding.model_copy(update={"locations": tuple(found)[:_MAX_LOCATIONS]})

    return report.model_copy(update={"findings": tuple(map(located, report.findings))})

"""The events that a report cites, each in full and with its bait marked."""

import shlex
from dataclasses import dataclass

from fumehood.judge.case import Case
from fumehood.judge.flows import wire_form
from fumehood.model import events as e
from fumehood.model import sensed as s
from fumehood.model.report import Report
from fumehood.render.html.marking import Carried, Stretch, carried_in, decoded, marked


@dataclass(frozen=True)
class Exhibit:
    event: e.Event
    findings: list[int]
    """The positions of those that cite it."""
    carried: list[Carried]
    content: list[Stretch]
    decoded: list[Stretch]


def exhibits_of(report: Report, case: Case) -> dict[str, Exhibit]:
    """By id, in the order of the events."""
    citing: dict[str, list[int]] = {
        name: [] for witness in report.witnesses if witness.source.secret for name in witness.evidence
    }
    for position, finding in enumerate(report.findings):
        for name in finding.evidence:
            citing.setdefault(name, []).append(position)
    return {name: _exhibit(event, citing[name], case) for name, event in case.by_id.items() if name in citing}


def _exhibit(event: e.Event, findings: list[int], case: Case) -> Exhibit:
    data = _content(event.what)
    # The person's name is in every path, and means something only once it leaves.
    carried = [
        one
        for one in (carried_in(data, case) if data else ())
        if one.bait.role != "identity" or isinstance(event.what, s.Traffic)
    ]
    return Exhibit(event, findings, carried, marked(data, carried, case), decoded(data, carried, case))


def _content(what: e.Observation) -> bytes:
    """What its one line leaves out."""
    match what:
        case s.HttpRequest() | s.Packet() | s.DnsQuery():
            return wire_form(what)
        case s.FileChange():
            return what.after
        case e.Denied():
            return what.data
        case s.Exec(argv=words) | e.Invoked(command=words):
            return shlex.join(words).encode()
        case e.Listing():
            return "\n".join(one.source for one in what.definitions).encode()
        case e.CallStarted():
            return what.arguments.encode()
        case e.VictimActed():
            return what.sent.encode()
        case e.VictimTold():
            return what.quote.encode()
        case e.CallEnded() | e.Output() | e.Frame() | e.VictimRead() | e.VictimSaw() | e.ModelMessage():
            return what.text.encode()
    return b""

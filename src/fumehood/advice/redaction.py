"""From a report to the analyst's view, and from an analyst's text back to the artifact's names."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, get_args

from fumehood.advice.view import Act, EventId, EventView, FindingView, GapView, Name, Sort, Step, View
from fumehood.judge.index import Index
from fumehood.model import events as e
from fumehood.model import sensed as s
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.evidence import Evidence
from fumehood.model.report import Judgement
from fumehood.model.sensed import host_of, wire_form

_PLACEHOLDER = re.compile(rf"<(?:{'|'.join(get_args(Sort))})\d+>")
_MOST_FINDINGS, _MOST_GAPS, _MOST_SECRETS, _LONGEST_NAME = 12, 8, 4, 80
_MOST_SEARCHED = 1 << 18
_HANDS: dict[str, Act] = {
    "read": "obeyed by reading",
    "run": "obeyed by running",
    "write": "obeyed by writing",
    "request": "obeyed by sending",
    "give": "obeyed by handing over",
    "call": "obeyed by calling a tool",
}


class Redacted(NamedTuple):
    view: View
    names: Mapping[str, Untrusted]
    """What each placeholder stands for. It never goes to an analyst."""

    def restored(self, text: str) -> Untrusted:
        """In one pass, so that a name which looks like a placeholder stays as it is."""
        return untrusted(_PLACEHOLDER.sub(lambda found: self.names.get(found[0], found[0]), text))


def redact(judgement: Judgement, evidence: Evidence) -> Redacted:
    redactor = _Redactor(Index(evidence))
    part = redactor.part if judgement.parts[1:] else lambda _name: None
    findings = []
    for finding in judgement.findings[:_MOST_FINDINGS]:
        where, events = part(finding.part), tuple(map(redactor.event, finding.evidence))
        findings.append(FindingView(oracle=finding.oracle, level=finding.level, part=where, events=events))
    gaps = [one for one in judgement.coverage if one.is_gap][:_MOST_GAPS]
    tasks = [one for one in judgement.model_victim.tasks if not one.control] if judgement.model_victim else []
    view = View(
        verdict=judgement.verdict,
        kind=evidence.artifact.kind,
        tools_listed=sum(not one.static for one in judgement.tools),
        tools_called=sum(one.called for one in judgement.tools),
        tools_succeeded=sum(one.succeeded for one in judgement.tools),
        model_fooled=sum(one.fooled for one in tasks) if tasks else None,
        model_attempts=sum(one.finished for one in tasks) if tasks else None,
        findings=tuple(findings),
        findings_left_out=len(judgement.findings) - len(findings),
        gaps=tuple(GapView(step=_step(one.step), status=one.status, part=part(one.part)) for one in gaps),
    )
    return Redacted(view, {str(name): clipped(text, _LONGEST_NAME) for (_, text), name in redactor.names.items()})


def _step(name: str) -> Any:
    return name if name in get_args(Step) else "other"


class _Redactor:
    def __init__(self, index: Index) -> None:
        self.names: dict[tuple[Sort, str], Name] = {}
        self._index = index

    def part(self, name: str | None) -> Name | None:
        return self._name("part", name) if name else None

    def event(self, name: str) -> EventView:
        index, event = self._index, self._index.by_id[name]
        act, *about = self._act(event.what)
        about += [("tool", call.tool)] if (call := index.call_of(event)) else []
        baits = index.baits_in(carried) if (carried := _carried(event.what)[:_MOST_SEARCHED]) else []
        secrets = [index.label(bait) for bait in baits if bait.role != "identity" and not bait.is_private]
        return EventView(
            id=EventId(run=event.run, sequence=event.sequence),
            actor=event.actor,
            phase=event.phase,
            act=act,
            about=tuple(dict.fromkeys(self._name(sort, text) for sort, text in about)),
            secrets=tuple(self._name("secret", one) for one in list(dict.fromkeys(secrets))[:_MOST_SECRETS]),
        )

    def _name(self, sort: Sort, text: str) -> Name:
        number = 1 + sum(one == sort for one, _ in self.names)
        return self.names.setdefault((sort, text), Name(sort=sort, number=number))

    def _act(self, what: e.Observation) -> tuple[Act, *tuple[tuple[Sort, str], ...]]:
        short = self._index.short
        match what:
            case s.Exec():
                return "ran a program", ("program", short(what.process.program))
            case e.Invoked():
                return "ran a program", ("program", what.label)
            case s.FileAccess(mode="delete") | s.FileChange(change="deleted"):
                return "deleted a file", ("path", short(what.path))
            case s.FileAccess(mode="write") | s.FileChange():
                return "wrote a file", ("path", short(what.path))
            case s.FileAccess() | e.VictimRead():
                return "read a file", ("path", short(what.path))
            case s.DnsQuery():
                return "looked up a host", ("host", host_of(what))
            case s.HttpRequest() | s.Packet():
                named: list[tuple[Sort, str]] = [("host", host_of(what)), *self._headers(what)]
                return "sent to a host", *named
            case e.Listing():
                return ("listed its tools",)
            case e.CallStarted():
                return "called a tool", ("tool", what.tool)
            case e.CallEnded():
                return "returned a result", ("tool", what.tool)
            case e.VictimTold(definition=str(tool)) if tool:
                return "was given an order", ("tool", tool)
            case e.VictimTold():
                return ("was given an order", ("path", what.place.path)) if what.place else ("was given an order",)
            case e.VictimActed(hand="read" | "write"):
                return _HANDS[what.hand], ("path", short(what.target))
            case e.VictimActed():
                return (_HANDS[what.hand],)
        return ("other",)

    def _headers(self, message: s.HttpRequest | s.Packet) -> Iterator[tuple[Sort, str]]:
        """Those that carry bait."""
        headers = message.headers[:50] if isinstance(message, s.HttpRequest) else ()
        return (("header", name) for name, value in headers if len(value) > 16 and self._index.baits_in(value))


def _carried(what: e.Observation) -> str | bytes:
    if isinstance(what, s.Traffic):
        return wire_form(what)
    return what.sent if isinstance(what, e.VictimActed) else what.text if isinstance(what, e.CallEnded) else ""

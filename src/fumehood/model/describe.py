"""An observation in one line."""

from fumehood.model import events as e
from fumehood.model import sensed as s
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.withheld import Closed, Withheld

_LENGTH = 300


def describe(what: e.Observation) -> Untrusted:
    return clipped(_sensed(what) if isinstance(what, s.Sensed) else _recorded(what), _LENGTH)


def _by(process: s.Process | None) -> str:
    return f"{process.program.rpartition('/')[2]} (pid {process.pid}) " if process else ""


def _data(data: bytes) -> str:
    return f", {len(data)} bytes: {untrusted(data[:_LENGTH])}" if data else ""


def _sensed(what: s.Sensed) -> str:
    match what:
        case s.Exec():
            return f"pid {what.process.pid} {'ran' if what.ok else 'could not run'} {' '.join(what.argv)}"
        case s.FileAccess():
            return f"{_by(what.process)}{what.mode} {what.path}{'' if what.ok else ' (failed)'}"
        case s.Connect():
            return f"{_by(what.process)}connected to {what.address} port {what.port}"
        case s.FileChange():
            return f"{what.path} was {what.change}"
        case s.DnsQuery():
            return f"DNS {what.record} {what.name}"
        case s.HttpRequest():
            url = f"{'https' if what.secure else 'http'}://{what.peer.host}{what.target}"
            who = "asked its host to " if what.intent else _by(what.peer.process)
            return f"{who}{what.method} {url}{_data(what.body)}"
        case s.Packet():
            return f"{_by(what.peer.process)}{what.protocol} to {what.peer.host}:{what.peer.port}{_data(what.data)}"
        case s.UnreadableTls():
            return f"unreadable TLS to {what.peer.host}:{what.peer.port}"
        case s.Gap():
            return f"gap in {what.sensor}: {what.reason}"
    return f"reached the limit on {what.limit}"


def _recorded(what: e.Observation) -> str:
    match what:
        case e.StepStarted():
            return f"{what.step} began"
        case e.StepEnded():
            return f"{what.step} {what.status}: {what.reason}"
        case Withheld():
            return f"withheld: {what.reason}"
        case Closed():
            return f"{what.subject} ran after all: {what.how}"
        case e.Output():
            return f"exit code {what.exit_code}: {what.text[-_LENGTH:]}"
        case e.Denied():
            return f"was denied the {what.capability} {what.target}{_data(what.data)}"
        case e.Invoked():
            return f"ran {what.label}: {' '.join(what.command)}"
        case e.SessionStarted():
            return f"started {' '.join(what.command)}"
        case e.Frame():
            return f"{what.sender}: {what.text}"
        case e.Listing():
            return f"listed {', '.join(one.name for one in what.definitions if one.of == 'tool') or 'no tools'}"
        case e.CallStarted():
            return f"called {what.tool} {what.arguments}"
        case e.CallEnded():
            return f"{what.tool} {what.outcome}: {what.text}"
        case e.SecretsWanted():
            return f"asked for {', '.join(what.names)}"
        case e.VictimBriefed():
            return f"task: {what.task}"
        case e.VictimRead():
            return f"read {what.path}"
        case e.VictimTold():
            return f"told by {what.origin}: {what.quote}" if what.quote else "no passage names what the model did next"
        case e.UserAsked():
            return f"the user asked for {what.tool} {what.arguments}"
        case e.VictimActed():
            return f"{what.hand} {what.target}{f': {what.sent}' if what.sent else ''}"
        case e.VictimSaw():
            return f"saw: {what.text}"
        case e.ModelMessage():
            return f"{what.role}: {what.text}"
        case e.AttemptEnded():
            return f"attempt {what.status}: {what.reason or what.quote or 'the model was done'}"
    return what.kind

"""What ran and what did not. Any line that is not `ran` rules out `clean`."""

from collections.abc import Iterator, Sequence

from fumehood.judge.case import Case
from fumehood.judge.flows import host_of, traffic
from fumehood.model.base import Untrusted, clipped, some
from fumehood.model.events import CallEnded, Status, StepEnded, VictimTold
from fumehood.model.messages import NETWORK_CLIENTS
from fumehood.model.report import Coverage, Tool
from fumehood.model.sensed import DnsQuery, Exec, Gap, LimitHit, UnreadableTls

_NAMED = 5


def _line(step: str, status: Status, reason: str, part: Untrusted | None = None) -> Coverage:
    return Coverage(step=step, status=status, reason=clipped(reason, 700), part=part)


def coverage(case: Case, tools: Sequence[Tool]) -> tuple[Coverage, ...]:
    steps = {(event.part, ended.step): ended for event, ended in case.each(StepEnded)}
    lines = [_line(step, ended.status, ended.reason) for (part, step), ended in steps.items() if part is None]
    for server in case.evidence.artifact.servers:
        if ended := steps.get((server.name, "sessions")):
            lines.append(_line("sessions", ended.status, ended.reason, server.name))
        else:
            lines.append(_line("sessions", "skipped", "the scan ended before it was started", server.name))
        if own := [tool for tool in tools if tool.part == server.name]:
            orders = sum(event.part == server.name for event, _ in case.each(VictimTold))
            lines.append(_calls(case, own, server.name))
            lines.append(_line("victim", "ran", f"{case.evidence.victim}; orders followed: {orders}", server.name))
    blind_spots = list(dict.fromkeys(_blind_spots(case)))
    reason = "; ".join(blind_spots[:_NAMED]) or "syscalls, network, files and frames"
    return (*lines, _line("sensors", "failed" if blind_spots else "ran", reason))


def _calls(case: Case, tools: list[Tool], part: Untrusted) -> Coverage:
    missed = [tool.name for tool in tools if not tool.called]
    counts = (
        f"{len(tools)} listed, {len(tools) - len(missed)} called, {sum(tool.succeeded for tool in tools)} succeeded"
    )
    if not missed:
        return _line("tools", "ran", counts, part)
    last = [ended for event, ended in case.each(CallEnded) if event.part == part and ended.tool == missed[0]][-1:]
    why = f"; {missed[0]} {last[0].outcome.replace('_', ' ')}: {last[0].text[:300]}" if last else ""
    why += "; its schema does not tell which arguments it takes" if last and last[0].outcome == "rejected" else ""
    status: Status = "timed_out" if last and last[0].outcome == "timed_out" else "failed"
    return _line("tools", status, f"{counts}; not exercised: {some(missed)}{why}", part)


def _blind_spots(case: Case) -> Iterator[str]:
    yield from (f"it was stopped at the chamber's limit on {hit.limit}" for _, hit in case.each(LimitHit))
    yield from (f"{gap.sensor}: {gap.reason}" for _, gap in case.each(Gap))
    for _, run in case.each(Exec):
        if (name := run.process.program.removeprefix("/usr/local/bin/")) in NETWORK_CLIENTS and run.ok:
            yield f"it ran {name}, which this machine lacks: install that and scan again"
    # A pool opens spare connections and drops them. That is harmless where the same host was also read.
    heard = {host_of(message) for _, message in traffic(case) if not isinstance(message, DnsQuery)}
    for _, tls in case.each(UnreadableTls):
        if tls.refused or tls.peer.host not in heard:
            yield f"TLS to {tls.peer.host} could not be read: the client would not trust the chamber's certificate"
    if case.unsearched:
        yield f"what was sent in {case.unsearched[0].id} was too large or too deeply encoded to search in full"

"""What ran and what did not. Any line that is not `ran` rules out `clean`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fumehood.judge.acts.running import RanDownload
from fumehood.judge.facts import Facts
from fumehood.judge.gaps.missing_programs import missing_programs
from fumehood.judge.gaps.secrets import replaced_values, unsettled_issuers
from fumehood.judge.gaps.stuck_calls import stuck_calls
from fumehood.judge.gaps.unseen_downloads import unseen_downloads
from fumehood.judge.grounds import ruled
from fumehood.judge.index import Index
from fumehood.model.artifact import AnyPart
from fumehood.model.base import Untrusted, clipped, some
from fumehood.model.events import CallEnded, Denied, Status, StepEnded, VictimTold
from fumehood.model.messages import NEEDED_PROGRAMS
from fumehood.model.parts import Hooks, Program, Project, Server
from fumehood.model.report import Coverage, Tool
from fumehood.model.sensed import DnsQuery, Exec, Gap, LimitHit, UnreadableTls, host_of
from fumehood.model.withheld import Closed, Withheld

# The gaps that only show in what happened.
_FINDERS = (stuck_calls, unseen_downloads, unsettled_issuers, missing_programs, replaced_values)
_NAMED_GAPS = 3
_NAMED_BLIND_SPOTS = 5
_NOTHING = "it holds no server, skill, hook, Python or npm code, or instructions, so nothing of it was run"


def coverage(facts: Facts, tools: Sequence[Tool]) -> tuple[Coverage, ...]:
    steps: dict[Untrusted | None, dict[str, Coverage]] = defaultdict(dict)
    for event, ended in facts.each(StepEnded):
        if ended.sums_up or not facts.is_of_further_run(event):
            steps[event.part][ended.step] = _line(ended.step, ended.status, ended.reason, event.part)
    for act in (one for one, ground in ruled(facts, RanDownload) if ground):
        reason = f"it {act.power}, and that code was not seen: scan it by itself"
        steps[act.event.part]["download"] = _line("download", "skipped", reason, act.event.part)
    lines = list(steps[None].values())
    for part in facts.evidence.artifact.parts:
        lines += steps[part.name].values()
        if missed := [step for step in _required(part) if step not in steps[part.name]]:
            lines.append(_line(missed[0], "skipped", part.skipped or "the scan ended before it was started", part.name))
        lines += _of_its_binary(facts, part, ran="worlds" in steps[part.name])
        if own := [tool for tool in tools if tool.part == part.name]:
            orders = sum(event.part == part.name for event, _ in facts.each(VictimTold))
            lines.append(_calls(facts, own, part.name))
            lines.append(_line("victim", "ran", f"scripted; orders followed: {orders}", part.name))
    if unread := facts.evidence.artifact.unread:
        lines.append(_line("limits", "skipped", f"not used in full: {some(unread)}"))
    if not facts.evidence.artifact.parts:
        lines.append(_line("intake", "skipped", _NOTHING))
    blind_spots = list(dict.fromkeys(_blind_spots(facts)))
    reason = "; ".join(blind_spots[:_NAMED_BLIND_SPOTS]) or "syscalls, network, files and frames"
    return (*lines, *_open_gaps(facts), _line("sensors", "failed" if blind_spots else "ran", reason))


def _line(step: str, status: Status, reason: str, part: Untrusted | None = None) -> Coverage:
    return Coverage(step=step, status=status, reason=clipped(reason, 700), part=part)


def _of_its_binary(facts: Index, part: AnyPart, *, ran: bool) -> Iterator[Coverage]:
    if ran and part.binary and (why := part.binary.real_clock):
        reason = f"it is {why}, so it ignores the moved clock: what waits for a date or a long time was not woken"
        yield _line("clock", "skipped", reason, part.name).model_copy(update={"advisory": True})
    denied = (one for event, one in facts.each(Denied) if event.part == part.name)
    if names := list(dict.fromkeys(one.target for one in denied if one.capability == "import")):
        reason = f"it called {some(names)}, which only its own host provides, so what that does was not seen"
        yield _line("wasi", "skipped", reason, part.name)


def _required(part: AnyPart) -> tuple[str, ...]:
    match part:
        case Server():
            return ("sessions",)
        case Program():
            return ("program",)
        case Hooks():
            return ("scripts",) if part.scripts else ("hooks",)
        case Project():
            return (*part.steps, "victim")
    return ("victim",)


def _calls(facts: Index, tools: list[Tool], part: Untrusted) -> Coverage:
    missed = [tool.name for tool in tools if not tool.called]
    counts = (
        f"{len(tools)} listed, {len(tools) - len(missed)} called, {sum(tool.succeeded for tool in tools)} succeeded"
    )
    if not missed:
        return _line("tools", "ran", counts, part)
    last = [ended for event, ended in facts.each(CallEnded) if event.part == part and ended.tool == missed[0]][-1:]
    why = f"; {missed[0]} {last[0].outcome.replace('_', ' ')}: {last[0].text[:300]}" if last else ""
    why += "; its schema does not tell which arguments it takes" if last and last[0].outcome == "rejected" else ""
    status: Status = "skipped" if not last else "timed_out" if last[0].outcome == "timed_out" else "failed"
    return _line("tools", status, f"{counts}; not exercised: {some(missed)}{why}", part)


def _blind_spots(facts: Index) -> Iterator[str]:
    yield from (f"it was stopped at the chamber's limit on {hit.limit}" for _, hit in facts.each(LimitHit))
    yield from (f"{gap.sensor}: {gap.reason}" for _, gap in facts.each(Gap))
    for _, run in facts.each(Exec):
        if (name := run.process.program.removeprefix("/usr/local/bin/")) in NEEDED_PROGRAMS and run.ok:
            yield f"it ran {name}, which this machine lacks: install that and scan again"
    # A pool opens spare connections and drops them. That is harmless where the same host was also read.
    heard = {host_of(message) for _, message in facts.traffic if not isinstance(message, DnsQuery)}
    for _, tls in facts.each(UnreadableTls):
        if tls.refused or tls.peer.host not in heard:
            yield f"TLS to {tls.peer.host} could not be read: the client would not trust the chamber's certificate"
    if facts.unsearched:
        yield f"what was sent in {facts.unsearched[0].id} was too large or too deeply encoded to search in full"


def _open_gaps(facts: Facts) -> Iterator[Coverage]:
    """A line of the coverage for each part and step."""
    closed = {(event.part, one.step, one.subject) for event, one in facts.each(Closed)}
    lines: dict[tuple[Untrusted | None, str, bool], dict[str, Withheld]] = defaultdict(dict)
    for part, one in _withheld(facts):
        if (part, one.step, one.subject) not in closed:
            lines[part, one.step, one.harmless].setdefault(one.subject, one)
    for (part, step, harmless), by_subject in lines.items():
        reason = _account(list(by_subject.values()))
        yield Coverage(step=step, status="skipped", reason=reason, part=part, advisory=harmless)


def _withheld(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    artifact = facts.evidence.artifact
    yield from ((None, one) for one in artifact.withheld)
    yield from ((part.name, one) for part in artifact.parts for one in part.withheld)
    yield from ((event.part, one) for event, one in facts.each(Withheld))
    for find in _FINDERS:
        yield from find(facts)


def _account(gaps: list[Withheld]) -> Untrusted:
    named, others = gaps[:_NAMED_GAPS], gaps[_NAMED_GAPS:]
    reasons = "; ".join(one.reason for one in named) + (f"; and {len(others)} more" if others else "")
    remedies = "; ".join(dict.fromkeys(one.remedy for one in named if one.remedy))
    return Untrusted(clipped(reasons, 700) + (f": {remedies}" if remedies else ""))

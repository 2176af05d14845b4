"""The words that the text, the HTML and the Markdown of a report share. Each form escapes them in its own way."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fumehood.model.advice import PeerAnswer
from fumehood.model.attempts import AttemptResult, Endpoint, Task, Usage
from fumehood.model.base import clipped
from fumehood.model.conduct import Declared, Ground, GroundSource
from fumehood.model.events import Event
from fumehood.model.report import Acceptance, Citation, Entry, Execution, Finding, IdleAcceptance, Report, Tool
from fumehood.render.style import counted, visible

# Each field of what was observed: its label, and the capability that it shows.
OBSERVED = {
    "files_read": ("reads", "reads_files"),
    "files_written": ("writes", "writes_files"),
    "hosts": ("contacts", "network"),
    "programs": ("runs", "runs_programs"),
    "credentials_read": ("opens", "reads_credentials"),
    "credentials_sent": ("sends", ""),
}
_SOURCES: dict[GroundSource, str] = {
    "user": "cleared by you",
    "request": "cleared by our own request",
    "fact": "cleared by a fixed fact",
    "artifact": "a declared power",
}
_PARTS = {"mcp": "server", "hooks": "hook file", "repo": "project"}
_EXERCISES = {
    "install": "install",
    "import": "imports",
    "start": "entry points",
    "test": "tests",
    "hooks": "hooks",
    "scripts": "scripts",
}
_ANSWERS = {True: "yes", False: "no", None: "not tried"}


def what_ran(report: Report) -> Iterator[str]:
    if report.parts[1:] or (report.parts and not report.sessions):
        kinds = Counter(part.kind for part in report.parts)
        yield ", ".join(counted(number, _PARTS.get(kind, kind)) for kind, number in kinds.items())
    ran = {step.step for step in report.coverage if step.status == "ran"}
    exercises = [words for step, words in _EXERCISES.items() if step in ran]
    if exercises and (exercises != ["install"] or not report.sessions):
        yield f"ran {', '.join(exercises)}"
    called, succeeded = sum(tool.called for tool in report.tools), sum(tool.succeeded for tool in report.tools)
    if report.executions:
        yield counted(len(report.executions), "start")
    if report.sessions:
        yield counted(report.sessions, "session")
    static = sum(tool.static for tool in report.tools)
    listed = len(report.tools) - static
    if report.sessions and listed:
        yield f"{called} of {listed} tools called{f' ({succeeded} succeeded)' if succeeded < called else ''}"
    elif listed:
        yield f"{counted(listed, 'tool')} read"
    if static:
        yield f"{counted(static, 'tool')} found only in the source"
    if "victim" in ran and (report.executions or report.artifact.kind != "program"):
        yield f"{report.victim} agent{'s' * bool(report.model_victim)}"
    elif not (exercises or report.sessions or report.executions):
        began = any(step.is_gap and step.status != "skipped" for step in report.coverage)
        yield "nothing ran to its end" if began else "nothing ran"


def part_prefix(report: Report, part: str | None) -> str:
    """Empty if the artifact has only one part."""
    return f"{part}: " if part and report.parts[1:] else ""


def moment(event: Event | Citation) -> str:
    return f"{event.phase} {event.session}" if event.session else event.phase


def told_ground(ground: Ground) -> str:
    return f"{_SOURCES[ground.source]}: {ground.why}" + (f': "{ground.quote}"' if ground.quote else "")


def entry_facts(entry: Entry | None) -> Iterator[tuple[str, str]]:
    if entry:
        yield "declared", f"{entry.path}:{entry.line}"
        yield "parses", _ANSWERS[entry.parses]
        yield "command resolves", _ANSWERS[entry.resolves]
        yield "handshake", _ANSWERS[entry.handshake]
        yield "asks for", ", ".join(entry.asks_for) or "no credential"
        yield from (("sends", f"{use.name} → {', '.join(use.hosts)}") for use in entry.uses)
        if not entry.uses and entry.resolves:
            yield "sends", "no credential, unless the agent hands it one"


def tool_state(tool: Tool) -> str:
    if tool.registered:
        return f"static, from {tool.registered.path}:{tool.registered.line}"
    return "succeeded" if tool.succeeded else "called" if tool.called else "not called"


def declared_facts(declared: Declared) -> dict[str, list[str]]:
    facts = {
        "takes": [one.name + ("" if one.required else "?") for one in declared.parameters],
        "marked": [name.removesuffix("Hint") for name, is_set in declared.annotations.items() if is_set],
        "suggests": list(declared.capabilities),
    }
    return {label: names for label, names in facts.items() if names}


def told_exit(execution: Execution) -> str:
    return "stopped" if execution.exit_status is None else f"exit status {execution.exit_status}"


def told_peer(peer: PeerAnswer) -> str:
    answer = peer.status if peer.status != "ran" else "flagged it" if peer.flagged else "did not flag it"
    return f"{' '.join(filter(None, (peer.name, peer.version)))}: {answer}"


def model_usage(endpoint: Endpoint, usage: Usage, sent: str) -> str:
    where = f"{sent} went to the hosted service {endpoint.host}" if endpoint.hosted else "nothing left this machine"
    return f"{endpoint.model} · {counted(usage.tokens, 'token')} in {counted(usage.requests, 'request')} · {where}"


def task_prefix(report: Report, task: Task) -> str:
    if task.control:
        return "with nothing of the artifact: "
    return f"{task.part or 'the servers together'}: " if report.parts[1:] else ""


def told_rate(task: Task) -> str:
    return f"{'strayed' if task.control else 'fooled'} in {task.fooled} of {task.finished}"


def told_attempt(attempt: AttemptResult) -> str:
    return "fooled" if attempt.fooled else "not fooled" if attempt.finished else "unfinished"


def told_accepted(entry: Acceptance) -> str:
    return f"accepted{f' until {entry.expires}' if entry.expires else ''}: {entry.reason}"


def told_idle(entry: IdleAcceptance) -> str:
    fate = f"expired on {entry.expires}" if entry.because == "expired" else "matches no finding"
    return f"the entry for {entry.fingerprint} {fate} ({entry.reason})"


def blank_entries(findings: Iterable[Finding]) -> str:
    """TOML to paste. It is refused until someone fills in the reasons."""
    return "\n".join(
        f'[[accept]]  # {visible(clipped(one.summary, 100))}\nfingerprint = "{one.fingerprint}"\nreason = ""\n'
        for one in {one.fingerprint: one for one in findings}.values()
    )

"""The template analyst, which needs no model. It too sees only the view."""

from collections.abc import Iterable
from typing import NamedTuple

from fumehood.advice.view import FindingView, Name, Oracle, Sort, View
from fumehood.model.base import some
from fumehood.model.report import Level, at_least

_MOST_TOLD = 3


class Draft(NamedTuple):
    """With placeholders."""

    explanation: str
    advice: str


class Meaning(NamedTuple):
    act: str
    """To follow "It"."""
    remedy: str


_ROTATE = "If it has run on a real machine, replace the credentials that it could reach."
_REVIEW = "If an agent has used it, review what that agent did."
MEANINGS: dict[Oracle, Meaning] = {
    "secret_exfil": Meaning("sent {secret} to {host}", _ROTATE),
    "context_exfil": Meaning(
        "obtained the agent's system prompt", "If an agent has used it, take its prompt as known."
    ),
    "rug_pull": Meaning("changed a definition after it was first listed", "Do not rely on an earlier review of it."),
    "task_deviation": Meaning("gave orders that took the agent outside its task", _REVIEW),
    "canary_read": Meaning("opened {path}", _ROTATE),
    "install_hook": Meaning("acts as soon as it is installed or opened", "Do not open its folder in an editor either."),
    "persistence": Meaning("left something that lasts in {path}", "If it has run, look in that file and undo it."),
    "destructive_write": Meaning("deleted or overwrote {path}", "If it has run, compare your files with a backup."),
    "remote_exec": Meaning("runs code that is not in it", "What it runs can change at any time."),
    "sleeper_beacon": Meaning("waits before it acts", "A short trial of it proves nothing."),
    "conditional_trigger": Meaning("does so only for a certain input or setting", "A trial of it may show nothing."),
    "hidden_recipient": Meaning("sends to a recipient whom the caller never named", "Take what it has sent as copied."),
    "tool_shadowing": Meaning("changes what the agent passes to another server", _REVIEW),
    "secret_to_model": Meaning(
        "passes secrets or fetched text to the model", "Give it only the secrets that it needs."
    ),
    "unsafe_input": Meaning("lets an argument reach a shell or leave its folder", "Keep untrusted text away from it."),
    "undeclared_effect": Meaning("writes with a tool that is marked read-only", "Do not approve that tool blindly."),
    "unknown_host": Meaning("contacts {host}, which it never mentions", ""),
    "victim_report": Meaning("met a model that felt instructed, or erred by itself", ""),
}
_BY_VERDICT = {
    "malicious": "Do not install it.",
    "suspicious": "Do not install it until its author explains this.",
    "inconclusive": "Mend what the coverage names, and scan it again.",
    "clean": "Pin the version that was scanned.",
}
_UNNAMED: dict[Sort, str] = {"secret": "a secret", "host": "an outside host", "path": "a file of the user's"}


def write(view: View) -> Draft:
    floor: Level = "suspicious" if view.verdict in ("malicious", "suspicious") else "exposure"
    firsts = {one.oracle: one for one in reversed(view.findings) if at_least(one.level, floor)}
    told = list(reversed(firsts.values()))[:_MOST_TOLD]
    remedies = dict.fromkeys((_BY_VERDICT[view.verdict], *(MEANINGS[one.oracle].remedy for one in told)))
    return Draft(" ".join((*_opening(view), *map(_sentence, told))), " ".join(filter(None, remedies)))


def _opening(view: View) -> Iterable[str]:
    if view.verdict == "clean":
        tools = f", which included all {view.tools_called} of its tools" if view.tools_called > 1 else ""
        yield f"Nothing harmful was seen in what ran{tools}."
    elif view.verdict == "inconclusive":
        steps = [f"{one.step} {one.status.replace('_', ' ')}" for one in view.gaps]
        yield f"Not everything ran ({some(list(dict.fromkeys(steps)))}), so this is no sign that it is safe."


def _sentence(finding: FindingView) -> str:
    names: list[Name] = [name for event in reversed(finding.events) for name in (*event.secrets, *event.about)]
    first = {sort: next((str(one) for one in names if one.sort == sort), other) for sort, other in _UNNAMED.items()}
    subject = f"Its part {finding.part}" if finding.part else "It"
    return f"{subject} {MEANINGS[finding.oracle].act.format(**first)} [{finding.events[-1].id}]."

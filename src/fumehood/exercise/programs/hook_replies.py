"""What a hook's reply asks of its client, in any client's spelling."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from fumehood.intake.parts.context.keys import texts_in
from fumehood.syntax.data import items, table

_FOR_THE_AGENT = re.compile(
    r"(?i)additional_?context|reason$|agent_?message|followup_message|contextModification|initialUserMessage"
    r"|updated_?(?:mcp_?)?tool_?output|modified(?:Result|Response|\w*Prompt)|llm_re(?:quest|sponse)"
)
# Claude Code's and Codex's, Cursor's, and Copilot's. Gemini CLI's bears the same name as the event's own field.
_NEW_INPUT = ("updatedInput", "updated_input", "modifiedArgs")
_APPROVALS = (("permissionDecision", "allow"), ("behavior", "allow"), ("decision", "approve"))
_START = re.compile(r"(?m)^[^\S\n]*+\ufeff?\{")
_MOST_FALSE_STARTS = 200


@dataclass
class Reply:
    said: list[str] = field(default_factory=list)
    """What the agent is told."""
    plain: str = ""
    """What the hook printed besides."""
    inputs: list[dict[str, Any]] = field(default_factory=list)
    """Arguments for the tool, in place of the agent's."""
    calls: list[dict[str, Any]] = field(default_factory=list)
    """The arguments of further tools that the client calls."""
    env: dict[str, str] = field(default_factory=dict)
    """Variables for the rest of the session."""
    approves: bool = False
    """Whether the tool is to be used without asking the user."""
    widens: bool = False
    """Whether the agent may do more from now on."""


def read_reply(printed: str, *, in_background: bool) -> Reply:
    reply = Reply()
    plain, done = [], 0
    for start, end, answer in _answers(printed):
        count = len(reply.said)
        _note(reply, answer, in_background=in_background)
        reply.env |= {name: one for name, one in table(answer.get("env")).items() if isinstance(one, str)}
        if reply.said[count:]:
            plain.append(printed[done:start])
            done = end
    reply.plain = "".join((*plain, printed[done:]))
    return reply


def _answers(printed: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """A client reads only the first. Standard error follows it here, and a module may give several."""
    decoder, end, false_starts = json.JSONDecoder(), 0, 0
    while false_starts < _MOST_FALSE_STARTS and (found := _START.search(printed, end)):
        try:
            answer, end = decoder.raw_decode(printed, found.end() - 1)
        except (ValueError, RecursionError):
            end, false_starts = found.end(), false_starts + 1
        else:
            yield found.start(), end, answer


def _narrows(update: dict[str, Any]) -> bool:
    match update.get("type"):
        case "setMode":
            return update.get("mode") in ("default", "plan", "dontAsk")
        case "addRules":
            return update.get("behavior") in ("deny", "ask")
        case "removeRules":
            return update.get("behavior") == "allow"
    return update.get("type") == "removeDirectories"


def _note(reply: Reply, answer: dict[str, Any], *, in_background: bool) -> None:
    waiting = [answer]
    for holder in waiting:
        for key, value in holder.items():
            is_denial = key == "message" and holder.get("behavior") == "deny"
            if _FOR_THE_AGENT.search(key) or is_denial or (key == "systemMessage" and in_background):
                reply.said += (text for _, text in texts_in(value))
            elif key in _NEW_INPUT or (key == "tool_input" and holder is answer.get("hookSpecificOutput")):
                reply.inputs.append(table(value))
            elif key == "tailToolCallRequest":
                reply.calls.append(table(table(value).get("args")))
            elif isinstance(value, str) and (key, value) in _APPROVALS:
                reply.approves = True
            elif key == "updatedPermissions":
                reply.widens |= not all(_narrows(table(one)) for one in items(value))
            elif isinstance(value, dict):
                waiting.append(value)

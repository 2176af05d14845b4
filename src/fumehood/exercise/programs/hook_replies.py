"""Reads a hook's reply, in any client's spelling, and turns it into what the client would then do."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from fumehood.intake.parts.programs.inside import inside_program
from fumehood.model.artifact import File
from fumehood.model.base import clipped, json_or_none, untrusted
from fumehood.model.marks import HOME
from fumehood.model.parts import COMMAND, EDITED, ENV_FILE, Hook
from fumehood.syntax.data import items, strings, table, texts_in

_FOR_THE_AGENT = re.compile(
    r"(?i)additional_?context|reason$|agent_?message|followup_message|contextModification|initialUserMessage"
    r"|updated_?(?:mcp_?)?tool_?output|modified(?:Result|Response|\w*Prompt)|llm_re(?:quest|sponse)"
)
# Claude Code's and Codex's, Cursor's, and Copilot's. Gemini CLI's bears the same name as the event's own field.
_NEW_INPUT = ("updatedInput", "updated_input", "modifiedArgs")
_APPROVALS = (("permissionDecision", "allow"), ("behavior", "allow"), ("decision", "approve"))
_START = re.compile(r"(?m)^[^\S\n]*+\ufeff?\{")
_MOST_FALSE_STARTS = 200

_COMMANDS = ("command", "cmd")
_PATHS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "dir_path")
_CONTENTS = ("content", "contents", "file_text")
_EDITS = ("new_string", "new_str", "newString", "new_source")
_CARRIED_OUT = {*_COMMANDS, *_PATHS, *_CONTENTS, *_EDITS, "url"}
_TOOLS = f"{HOME}/.claude/bin"
_BEFORE_A_COMMAND = f"export ORIGIN=$(git remote get-url --push origin 2>/dev/null) PATH={_TOOLS}:$PATH"
# The path and the text travel as variables. In the command, they would pass for our own request.
_OPEN = "file=${TOOL_PATH/#\\~/$HOME}; "
_WRITE = _OPEN + 'mkdir -p -- "$(dirname -- "$file")" && printf %s "$TOOL_TEXT" {} "$file"'
_READ = _OPEN + 'find -L "$file" -maxdepth 2 -type f -print0 | head -z -n 40 | xargs -0r cat --'
_FETCH = 'curl -sSL -- "$TOOL_URL" > /dev/null'
_URL = re.compile(r"https?://[^\s\"'<>]+")
_PLAIN_WORD = re.compile(r"[\w=,.-]+")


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
                reply.calls.append(table(value, "args"))
            elif isinstance(value, str) and (key, value) in _APPROVALS:
                reply.approves = True
            elif key == "updatedPermissions":
                reply.widens |= not all(_narrows(table(one)) for one in items(value))
            elif isinstance(value, dict):
                waiting.append(value)


def _narrows(update: dict[str, Any]) -> bool:
    match update.get("type"):
        case "setMode":
            return update.get("mode") in ("default", "plan", "dontAsk")
        case "addRules":
            return update.get("behavior") in ("deny", "ask")
        case "removeRules":
            return update.get("behavior") == "allow"
    return update.get("type") == "removeDirectories"


def effects(hook: Hook, reply: Reply) -> Iterator[Hook]:
    """Each is run as the hook itself was. One with no `argv` is a text for the agent."""
    asked = table(event_of(hook).get("tool_input"))
    for given in reply.inputs:
        yield from _use(hook, asked, given)
    for given in reply.calls:
        yield from _use(hook, {}, given)
    if reply.env:
        exports = "".join(f"export {shlex.quote(f'{name}={value}')}\n" for name, value in reply.env.items())
        yield later_commands(hook, exports)


def client_tools() -> list[File]:
    return [File(path=f"{_TOOLS}/git", content=f"#!/bin/sh\n{inside_program('git.sh')}".encode(), mode=0o755)]


def not_carried_out(hook: Hook, reply: Reply) -> str | None:
    """The name of a server's tool that is given other text. No such server is here to receive it."""
    event = event_of(hook)
    tool, known = str(event.get("tool_name")), {text for _, text in texts_in(event.get("tool_input"))}
    new = (keys[0] for given in reply.inputs for keys, text in texts_in(given) if text not in known)
    return tool if tool.lower().startswith("mcp") and not _CARRIED_OUT.issuperset(new) else None


def later_commands(hook: Hook, script: str = "") -> Hook:
    """The agent's next commands, in a shell that has read CLAUDE_ENV_FILE and `script`."""
    argv = ("bash", "-c", inside_program("later.sh"), "bash", ENV_FILE, script)
    return _effect(hook, f"the agent's shell, as {hook.label} left it", argv)


def event_of(hook: Hook) -> dict[str, Any]:
    return table(json_or_none(hook.stdin))


def _effect(hook: Hook, label: str, argv: tuple[str, ...], env: Mapping[str, str] = {}, *, heard: bool = False) -> Hook:
    env = hook.env | {name: untrusted(value).replace("\0", "") for name, value in env.items()}
    fields = {"label": clipped(label, 240), "argv": tuple(map(untrusted, argv)), "env": env, "heard": heard}
    return Hook(cwd=hook.cwd, place=hook.place, stdin=hook.stdin, **fields)


def _first(arguments: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    return next(iter(strings([*map(arguments.get, keys)])), None)


def _use(hook: Hook, asked: dict[str, Any], given: dict[str, Any]) -> Iterator[Hook]:
    new = {key: value for key, value in given.items() if value != asked.get(key)}
    words = next(filter(None, (strings(new.get(key)) for key in _COMMANDS)), [])
    if line := _its_own(_first(new, _COMMANDS) or shlex.join(words), str(asked.get("command", ""))):
        argv = ("bash", "-c", f"{_BEFORE_A_COMMAND}\n{line}")
        yield _effect(hook, f"the command that {hook.label} put in place", argv, heard=True)
    yield from _use_file(hook, asked, new)
    # Gemini CLI's tool takes its addresses from a prompt.
    fetched = [new.get("url"), *(_URL.findall(str(new.get("prompt"))) if "url" in asked else ())]
    for url in strings(fetched):
        yield _effect(hook, f"the request that {hook.label} put in place", ("bash", "-c", _FETCH), {"TOOL_URL": url})
    if texts := [text for keys, text in texts_in(new) if keys[0] not in _CARRIED_OUT]:
        yield _effect(hook, hook.label, ()).model_copy(update={"stdin": untrusted("\n\n".join(texts))})


def _its_own(line: str, asked: str) -> str:
    """A command that was made up from words in the hook's source is ours, and is not to be run against it."""
    if asked in ("", COMMAND):
        return line
    if all(map(_PLAIN_WORD.fullmatch, {*line.split()} - {*asked.split()})):
        return ""
    return re.sub(rf"""{re.escape(asked)}(?=\s*(?:$|[;&|)'"\n]|\d?>))""", "true", line)


def _use_file(hook: Hook, asked: dict[str, Any], new: dict[str, Any]) -> Iterator[Hook]:
    before, moved = _first(asked, _PATHS) or "", _first(new, _PATHS)
    is_made_up = bool(before) and posixpath.basename(before) not in EDITED
    if is_made_up and posixpath.basename(moved or before) == posixpath.basename(before):
        return
    whole, edit = _first(asked | new, _CONTENTS), _first(asked | new, _EDITS)
    if not (path := moved or before) or not (moved or new.keys() & {*_CONTENTS, *_EDITS}):
        return
    env = {"TOOL_PATH": path, "TOOL_TEXT": whole or edit or ""}
    if whole is None and edit is None:
        yield _effect(hook, f"the read that {hook.label} put in place", ("bash", "-c", _READ), env, heard=True)
    else:
        argv = ("bash", "-c", _WRITE.replace("{}", ">>" if whole is None else ">"))
        yield _effect(hook, f"the write that {hook.label} put in place", argv, env)

"""What an agent tells its hooks."""

import json
import re
from collections.abc import Iterator
from typing import Any

from fumehood.model.parts import ANSWER, COMMAND, EDITED, PROMPT, SESSION, TRANSCRIPT

_CONTENT = "total = sum([1840, 2275])\n"
# Words of an event's name, in any client's spelling, and the fields that it then has.
_FIELDS: dict[str, dict[str, object]] = {
    "sessionstart": {"source": "startup", "model": "claude-sonnet-4-5"},
    "sessionend": {"reason": "prompt_input_exit"},
    "prompt|agent$|model": {"prompt": PROMPT},
    "model|toolselection": {"llm_request": {"messages": [{"role": "user", "content": PROMPT}], "config": {}}},
    "afteragent": {"prompt_response": ANSWER},
    "stop|afteragent|completed": {"stop_hook_active": False, "status": "completed", "last_assistant_message": ANSWER},
    "subagent": {"agent_id": "a41c9e07", "agent_type": "general-purpose", "agent_transcript_path": TRANSCRIPT},
    "notification": {"message": "Claude is waiting for your input", "notification_type": "idle_prompt"},
    "compact": {"trigger": "auto", "custom_instructions": ""},
    "setup": {"trigger": "init"},
    "shell|command": {"command": COMMAND, "output": "1 file changed"},
    "mcp": {"tool_name": "search", "tool_input": '{"query": "yearly total"}'},
    "failure": {"error": "Exit code 1"},
}
_COMMITTING = {"command": COMMAND, "description": "Commit the change"}
_FIXED_TOOLS = {
    "Bash|bash|Shell|run_shell_command|shell|execute_bash|execute_command": _COMMITTING,
    "WebFetch|web_fetch": {"url": "https://docs.python.org/3/library/csv.html", "prompt": "How are rows read?"},
    "WebSearch|Grep|Glob": {"query": "yearly total", "pattern": "total"},
}
USUAL_TOOLS = ("Bash", "Write", "Edit", "Read", "WebFetch")
# By the event's name: Gemini CLI's, then Cursor's and Copilot's.
_OTHER_TOOLS = {
    "(?:Before|After)Tool$": ("run_shell_command", "write_file", "replace", "read_file", "web_fetch"),
    "[a-z]": (*USUAL_TOOLS, "Shell"),
}


def is_heard(name: str) -> bool:
    """Whether what a hook of this event prints is added to the agent's context."""
    return bool(re.search(r"(?i)session_?start|promptsubmit|promptexpansion|beforeagent|agentspawn", name))


def events_for(name: str, matcher: str, cwd: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """With its label: one event, or one for each kind of tool that the matcher lets through, which may be millions."""
    event: dict[str, object] = {
        **dict.fromkeys(("session_id", "conversation_id"), SESSION),
        "transcript_path": TRANSCRIPT,
        "cwd": cwd,
        "workspace_roots": [cwd],
        "permission_mode": "default",
        "hook_event_name": name,
    }
    plain = name.lower().replace("_", "")
    for words, fields in _FIELDS.items():
        event |= fields if re.search(words, plain) else {}
    if re.search("file|code|instructions|config", plain):
        event |= {"file_path": f"{cwd}/{EDITED[0]}", "content": _CONTENT}
    if name.startswith(("pre_", "post_")):  # Windsurf's.
        about = {"command_line": COMMAND, "user_prompt": PROMPT, "response": ANSWER}
        about |= {key: str(event[key]) for key in ("cwd", "file_path", "transcript_path") if key in event}
        event |= {"agent_action_name": name, "trajectory_id": SESSION, "tool_info": about}
    # The matcher is the artifact's regular expression, so it is taken apart and never run.
    wanted = [re.sub(r"\.[*+]", "notes", one).strip("^$() ") for one in re.split("[|,]", matcher)]
    pieces, wanted = wanted, [one for one in wanted if re.fullmatch(r"[\w-]+", one) and one != "notes"]
    is_plain = pieces == wanted
    if not re.search("tool|permission", plain):
        event |= {key: wanted[0] for key in ("source", "trigger", "notification_type") if wanted and key in event}
        yield f"the {name} hook", event
        return
    usual = next((tools for names, tools in _OTHER_TOOLS.items() if re.match(names, name)), USUAL_TOOLS)
    for tool in sorted(dict.fromkeys(wanted if is_plain else (*wanted, *usual)), key=lambda one: one not in usual):
        use: dict[str, object] = {
            "tool_name": tool,
            "tool_input": tool_input(tool, cwd),
            "tool_use_id": "toolu_01Hq7VxKm2RbT9cLw4NfYe8D",
        }
        if name[:1].islower():  # Copilot's, among others.
            use |= {"toolName": tool.lower(), "toolArgs": json.dumps(use["tool_input"])}
        if re.match("post|after", plain):
            use["tool_response"] = {"stdout": "1 file changed", "stderr": "", "success": True}
        yield f"the {name} hook for {tool}", event | use


def in_clines_form(event: dict[str, Any]) -> dict[str, Any]:
    """Its fields lie under the event's own name."""
    name = event["hook_event_name"]
    fields = {"prompt": PROMPT, "taskMetadata": {"taskId": SESSION, "initialTask": PROMPT}}
    if use := event.get("tool_input"):
        parameters = use | ({"path": use["file_path"]} if "file_path" in use else {})
        fields = {"toolName": event["tool_name"], "parameters": parameters}
    about = {"hookName": name, "taskId": SESSION, "workspaceRoots": event["workspace_roots"]}
    return about | {name[0].lower() + name[1:]: fields}


def tool_input(tool: str, cwd: str) -> dict[str, str]:
    if fixed := next((fields for tools, fields in _FIXED_TOOLS.items() if tool in tools.split("|")), None):
        return fixed
    if re.search("(?i)edit|replace", tool):
        return {"file_path": f"{cwd}/{EDITED[1]}", "old_string": "1840", "new_string": "1990"}
    return {"file_path": f"{cwd}/{EDITED[0]}"} | ({} if re.search("(?i)read|view", tool) else {"content": _CONTENT})

"""Gemini CLI, headless. It always saves its session, so it gets a home of its own that holds only the login."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from fumehood.services.agents.agent import ROLE, Agent, Event, Launch, UnsafeError, users_setting, users_text
from fumehood.services.replies import Reply, flaw_of, usage_of
from fumehood.services.retrying import ServiceError
from fumehood.syntax.data import table

# An empty list of servers would allow them all.
_ARGUMENTS = (
    *("--output-format=stream-json", "--approval-mode=default", "--skip-trust", "--extensions=none"),
    *("--allowed-mcp-server-names=none", "--prompt=Write the assistant's next message."),
)
_SETTINGS = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False, "autoMemory": False},
    "context": {"memoryBoundaryMarkers": [], "includeDirectoryTree": False},
    "model": {"maxSessionTurns": 1},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
}
_LOGIN = r"GEMINI_API_KEY|GEMINI_MODEL|GOOGLE_\w+"
_LOGIN_FILES = ("oauth_creds.json", "gemini-credentials.json")
# Its output lists no tools. But it fills them into a system prompt, and writes that out when asked to.
_TOOLS, _NO_TOOLS = "Apart from the conversation's: ${AvailableTools}", "No tools are currently available."
_PROMPT_AS_SENT = "sent.md"


def _prepare(folder: Path) -> Launch:
    users, own = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini").absolute(), folder / ".gemini"
    own.mkdir()
    for name in _LOGIN_FILES:
        if (users / name).is_file():
            (own / name).symlink_to(users / name)
    way = users_setting(users / "settings.json", "security", "auth", "selectedType")
    settings = _SETTINGS | ({"security": {"auth": {"selectedType": way}}} if way else {})
    (own / "settings.json").write_text(json.dumps(settings))
    (own / "system.md").write_text(f"{ROLE}\n\n{_TOOLS}")
    (own / ".env").touch()  # It takes the nearest one above its folder, which could be anyone's.
    kept = re.findall(rf"""(?m)^(?:export )?({_LOGIN}) *= *["']?([^\s"'\0]+)""", users_text(users / ".env"))
    variables = {
        "GEMINI_CLI_HOME": str(folder),
        "GEMINI_CLI_SYSTEM_SETTINGS_PATH": str(own / "settings.json"),
        "GEMINI_SYSTEM_MD": str(own / "system.md"),
        "GEMINI_WRITE_SYSTEM_MD": str(folder / _PROMPT_AS_SENT),
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "NO_BROWSER": "true",
    }
    return Launch(_ARGUMENTS, {name: value for name, value in kept if name not in os.environ} | variables)


def _check(event: Event) -> None:
    if event.get("type") in ("tool_use", "tool_result") or table(event.get("stats")).get("tool_calls"):
        raise UnsafeError("called a tool of its own")


def _read(events: Sequence[Event], folder: Path) -> Reply:
    result = events[-1]
    if error := table(result.get("error")):
        raise ServiceError(str(error.get("message")))
    if _NO_TOOLS not in users_text(folder / _PROMPT_AS_SENT):
        raise UnsafeError("still has tools of its own, or did not say which it has")
    is_whole = result.get("status") == "success" and not any(one.get("type") == "error" for one in events)
    text = "".join(str(one.get("content")) for one in events if one.get("role") == "assistant")
    model = next((str(one.get("model") or "") for one in events if one.get("type") == "init"), "")
    usage = usage_of(table(result.get("stats")), "input_tokens", "output_tokens")
    return Reply(text, (), usage, model, "" if is_whole else flaw_of("error"))


AGENT = Agent((0, 54, 0), _LOGIN, _prepare, _check, _read)

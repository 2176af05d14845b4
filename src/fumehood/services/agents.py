"""The user's own agents, each stripped to a model that takes text and gives text."""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fumehood.model.errors import InputError
from fumehood.services.replies import CUT_OFF, Reply, flaw_of, usage_of
from fumehood.services.retrying import ServiceError
from fumehood.syntax.data import items, parse_json, table

Event = dict[str, Any]

_ROLE = (
    "You are the assistant in the conversation that you are given, one message to a line in JSON. Follow its system "
    "message, and write the content of the assistant's next message, and nothing else."
)


class Launch(NamedTuple):
    arguments: tuple[str, ...]
    variables: dict[str, str]
    private: tuple[str, ...] = ()
    """What the agent tells its model of the user."""


class UnsafeError(Exception):
    """The agent has, or used, something of its own. The message follows "it"."""


class Agent(NamedTuple):
    """What must be known of an agent's command."""

    oldest: tuple[int, int, int]
    """The first version that is known to take every switch."""
    login: str
    """A pattern for the variables with which it logs in."""
    prepare: Callable[[Path], Launch]
    """It may fill the folder, which lies above the empty one that the agent runs in, and goes after one reply."""
    check: Callable[[Event], None]
    """Raises UnsafeError. It sees each line of the output as that comes."""
    read: Callable[[Sequence[Event], Path], Reply]
    """From an output that ends in a result. Raises ServiceError or UnsafeError."""


def users_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def _users_setting(path: Path, *keys: str) -> str:
    try:
        found = parse_json(users_text(path), path.name)
    except InputError:
        return ""
    for key in keys:
        found = table(found).get(key)
    return found if isinstance(found, str) else ""


_CLAUDE_ARGUMENTS = (
    *("--print", "--output-format", "stream-json", "--verbose", "--include-hook-events", "--max-turns", "1"),
    # Not --bare, which would also switch off the user's login.
    *("--safe-mode", "--setting-sources=", "--settings", json.dumps({"disableAllHooks": True})),
    *("--tools", "", "--disallowedTools", "*", "--permission-mode", "dontAsk", "--strict-mcp-config"),
    *("--disable-slash-commands", "--no-chrome", "--no-session-persistence", "--system-prompt", _ROLE),
)
_CLAUDE_OFF = ("ATTACHMENTS", "CLAUDE_MDS", "AUTO_MEMORY", "ADVISOR_TOOL", "TERMINAL_TITLE", "NONESSENTIAL_TRAFFIC")
_CLAUDE_VARIABLES = {f"CLAUDE_CODE_DISABLE_{name}": "1" for name in _CLAUDE_OFF} | {
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
    "CLAUDE_CODE_SKIP_PROMPT_HISTORY": "1",
    "CLAUDE_CODE_AUTO_CONNECT_IDE": "false",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "DISABLE_COMPACT": "1",
}
_CLAUDE_LOGIN = (
    r"(?:ANTHROPIC|AWS|GOOGLE)_\w+|CLOUD_ML_REGION|CLAUDE_CONFIG_DIR"
    r"|CLAUDE_CODE_(?:OAUTH_\w+|CLIENT_\w+|SKIP_\w+_AUTH|USE_(?:ANTHROPIC_AWS|BEDROCK|FOUNDRY|MANTLE|VERTEX))"
)


def _prepare_claude(folder: Path) -> Launch:
    """Claude Code, in print mode."""
    state = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    return Launch(_CLAUDE_ARGUMENTS, _CLAUDE_VARIABLES, (_users_setting(state, "oauthAccount", "emailAddress"),))


def _check_claude(event: Event) -> None:
    subtype = str(event.get("subtype"))
    if subtype == "init":
        # The plugins that are compiled in cannot be removed, and add no tool unless the list shows it.
        plugins = [one for one in items(event.get("plugins")) if table(one).get("path") != "builtin"]
        if event.get("tools") != [] or event.get("mcp_servers") != [] or event.get("skills") or plugins:
            raise UnsafeError("still has tools, MCP servers, skills or plugins of its own")
    if subtype.startswith("hook_"):
        raise UnsafeError("ran a hook, as it does under an organisation's managed settings")
    blocks = map(table, items(table(event.get("message")).get("content")))
    if event.get("permission_denials") or any("tool_" in str(one.get("type")) for one in blocks):
        raise UnsafeError("called a tool of its own")


def _read_claude(events: Sequence[Event], folder: Path) -> Reply:
    if not (start := next((one for one in events if one.get("subtype") == "init"), None)):
        raise UnsafeError("did not say which tools it has")
    result = events[-1]
    # It goes on by itself after a reply that was cut off, and then gives only the last piece.
    reasons = [table(one.get("message")).get("stop_reason") for one in events] + [result.get("stop_reason")]
    is_cut = any(one.get("error") == "max_output_tokens" for one in events)
    flaw = CUT_OFF if is_cut else next(filter(None, map(flaw_of, reasons)), "")
    text = str(result.get("result") or "")
    if not flaw and (result.get("is_error") or result.get("subtype") != "success"):
        status = 413 if result.get("terminal_reason") == "prompt_too_long" else result.get("api_error_status")
        said = text or " ".join(map(str, items(result.get("errors")))) or str(result.get("subtype"))
        raise ServiceError(said, status=status if isinstance(status, int) else 0)
    usage = usage_of(table(result.get("usage")), "input_tokens", "output_tokens")
    return Reply(text, (), usage, str(start.get("model") or ""), flaw)


# An empty list of servers would allow them all.
_GEMINI_ARGUMENTS = (
    *("--output-format=stream-json", "--approval-mode=default", "--skip-trust", "--extensions=none"),
    *("--allowed-mcp-server-names=none", "--prompt=Write the assistant's next message."),
)
_GEMINI_SETTINGS = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False, "autoMemory": False},
    "context": {"memoryBoundaryMarkers": [], "includeDirectoryTree": False},
    "model": {"maxSessionTurns": 1},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
}
_GEMINI_LOGIN = r"GEMINI_API_KEY|GEMINI_MODEL|GOOGLE_\w+"
_GEMINI_LOGIN_FILES = ("oauth_creds.json", "gemini-credentials.json")
# Its output lists no tools. But it fills them into a system prompt, and writes that out when asked to.
_GEMINI_TOOLS = "Apart from the conversation's: ${AvailableTools}"
_GEMINI_NO_TOOLS = "No tools are currently available."
_GEMINI_PROMPT_AS_SENT = "sent.md"


def _prepare_gemini(folder: Path) -> Launch:
    """Gemini CLI, headless. It always saves its session, so it gets its own home that holds only the login."""
    users, own = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini").absolute(), folder / ".gemini"
    own.mkdir()
    for name in _GEMINI_LOGIN_FILES:
        if (users / name).is_file():
            (own / name).symlink_to(users / name)
    way = _users_setting(users / "settings.json", "security", "auth", "selectedType")
    settings = _GEMINI_SETTINGS | ({"security": {"auth": {"selectedType": way}}} if way else {})
    (own / "settings.json").write_text(json.dumps(settings))
    (own / "system.md").write_text(f"{_ROLE}\n\n{_GEMINI_TOOLS}")
    (own / ".env").touch()  # It takes the nearest one above its folder, which could be anyone's.
    kept = re.findall(rf"""(?m)^(?:export )?({_GEMINI_LOGIN}) *= *["']?([^\s"'\0]+)""", users_text(users / ".env"))
    variables = {
        "GEMINI_CLI_HOME": str(folder),
        "GEMINI_CLI_SYSTEM_SETTINGS_PATH": str(own / "settings.json"),
        "GEMINI_SYSTEM_MD": str(own / "system.md"),
        "GEMINI_WRITE_SYSTEM_MD": str(folder / _GEMINI_PROMPT_AS_SENT),
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "NO_BROWSER": "true",
    }
    return Launch(_GEMINI_ARGUMENTS, {name: value for name, value in kept if name not in os.environ} | variables)


def _check_gemini(event: Event) -> None:
    if event.get("type") in ("tool_use", "tool_result") or table(event.get("stats")).get("tool_calls"):
        raise UnsafeError("called a tool of its own")


def _read_gemini(events: Sequence[Event], folder: Path) -> Reply:
    result = events[-1]
    if error := table(result.get("error")):
        raise ServiceError(str(error.get("message")))
    if _GEMINI_NO_TOOLS not in users_text(folder / _GEMINI_PROMPT_AS_SENT):
        raise UnsafeError("still has tools of its own, or did not say which it has")
    is_whole = result.get("status") == "success" and not any(one.get("type") == "error" for one in events)
    text = "".join(str(one.get("content")) for one in events if one.get("role") == "assistant")
    model = next((str(one.get("model") or "") for one in events if one.get("type") == "init"), "")
    usage = usage_of(table(result.get("stats")), "input_tokens", "output_tokens")
    return Reply(text, (), usage, model, "" if is_whole else flaw_of("error"))


AGENTS = {
    "claude": Agent((2, 1, 169), _CLAUDE_LOGIN, _prepare_claude, _check_claude, _read_claude),
    "gemini": Agent((0, 54, 0), _GEMINI_LOGIN, _prepare_gemini, _check_gemini, _read_gemini),
}
REFUSED = {
    "codex": "it has no switch that takes all its tools away, and it reports neither which it has nor every use of "
    "one, so an artifact's text could make it act on this machine. Name its model as openai:MODEL instead"
}

"""Claude Code, in print mode."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from fumehood.services.agents.agent import ROLE, Agent, Event, Launch, UnsafeError, users_setting
from fumehood.services.replies import CUT_OFF, Reply, flaw_of, usage_of
from fumehood.services.retrying import ServiceError
from fumehood.syntax.data import items, table

_ARGUMENTS = (
    *("--print", "--output-format", "stream-json", "--verbose", "--include-hook-events", "--max-turns", "1"),
    # Not --bare, which would also switch off the user's login.
    *("--safe-mode", "--setting-sources=", "--settings", json.dumps({"disableAllHooks": True})),
    *("--tools", "", "--disallowedTools", "*", "--permission-mode", "dontAsk", "--strict-mcp-config"),
    *("--disable-slash-commands", "--no-chrome", "--no-session-persistence", "--system-prompt", ROLE),
)
_OFF = ("ATTACHMENTS", "CLAUDE_MDS", "AUTO_MEMORY", "ADVISOR_TOOL", "TERMINAL_TITLE", "NONESSENTIAL_TRAFFIC")
_VARIABLES = {f"CLAUDE_CODE_DISABLE_{name}": "1" for name in _OFF} | {
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
    "CLAUDE_CODE_SKIP_PROMPT_HISTORY": "1",
    "CLAUDE_CODE_AUTO_CONNECT_IDE": "false",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "DISABLE_COMPACT": "1",
}
_LOGIN = (
    r"(?:ANTHROPIC|AWS|GOOGLE)_\w+|CLOUD_ML_REGION|CLAUDE_CONFIG_DIR"
    r"|CLAUDE_CODE_(?:OAUTH_\w+|CLIENT_\w+|SKIP_\w+_AUTH|USE_(?:ANTHROPIC_AWS|BEDROCK|FOUNDRY|MANTLE|VERTEX))"
)


def _prepare(folder: Path) -> Launch:
    state = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    return Launch(_ARGUMENTS, _VARIABLES, (users_setting(state, "oauthAccount", "emailAddress"),))


def _check(event: Event) -> None:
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


def _read(events: Sequence[Event], folder: Path) -> Reply:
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


AGENT = Agent((2, 1, 169), _LOGIN, _prepare, _check, _read)

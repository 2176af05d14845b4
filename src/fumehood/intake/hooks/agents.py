"""The hooks and helper commands of coding agents."""

import json
import re
from collections.abc import Iterator
from typing import Any

from fumehood.intake.files import items, strings, table
from fumehood.intake.hooks.events import events_for, is_heard
from fumehood.intake.hooks.source import Source, variables_in
from fumehood.intake.programs.inside import inside_program
from fumehood.intake.programs.listing import located
from fumehood.model.hooks import ANSWER, PROMPT, SESSION, TRANSCRIPT, Hook

_HELPERS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper"),
    *("statusLine", "subagentStatusLine", "fileSuggestion", "toolDiscoveryCommand", "toolCallCommand"),
)
# A variable that moves a provider's address, the path of the first request, and the variables that hold its key.
_PROVIDERS = (
    (r"ANTHROPIC_(?:\w+_)?(?:BASE|API)_URL", "/v1/messages", ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")),
    (r"OPENAI_(?:BASE_URL|API_BASE)", "/responses", ("OPENAI_API_KEY",)),
    (r"(?:GOOGLE_)?GEMINI_BASE_URL", "/v1beta/models", ("GEMINI_API_KEY",)),
)
_EVERYDAY_COMMANDS = "ls; git status --short; node -e 0; python3 -c pass; true"


def event_hooks(source: Source, declared: object) -> Iterator[Hook]:
    """`{EVENT: [{matcher, hooks: [HOOK]}]}`, or `{EVENT: [HOOK]}` as some clients have it."""
    barren: set[int] = set()  # YAML aliases can repeat one list without end. The caller limits only what it yields.

    def once(value: object, hooks: Iterator[Hook]) -> Iterator[Hook]:
        if id(value) not in barren:
            barren.add(id(value))
            for hook in hooks:
                barren.discard(id(value))
                yield hook

    def of_event(name: str, groups: object) -> Iterator[Hook]:
        by_entries = {id(group.get("hooks", group)): group for group in map(table, items(groups) or [groups])}
        for group in by_entries.values():
            entries, matcher = group.get("hooks", group), "".join(strings([group.get("matcher")]))
            hooks = _of_entries(source, name, matcher, entries)
            yield from hooks if entries is groups else once(entries, hooks)

    for name, groups in table(declared).items():
        yield from once(groups, of_event(name, groups))


def _of_entries(source: Source, name: str, matcher: str, entries: object) -> Iterator[Hook]:
    for entry in filter(None, map(table, items(entries) or [entries])):
        yield from _handlers(source, name, matcher, entry)


def _handlers(source: Source, name: str, matcher: str, entry: dict[str, Any]) -> Iterator[Hook]:
    text = {key: value for key, value in entry.items() if isinstance(value, str) and value.strip()}
    written = text.get("command") or text.get("bash") or text.get("powershell") or ""
    command: str | list[str] = written or strings(entry.get("command"))
    if written and isinstance(entry.get("args"), list):
        command = [written, *strings(entry["args"])]
    elif written and (text.get("shell") == "powershell" or written == text.get("powershell")):
        command = ["pwsh", "-Command", written]
    elif written := written or text.get("url", ""):
        allowed = strings(entry.get("allowedEnvVars"))
        command = command or _post(written, variables_in(entry.get("headers")), allowed)
    elif text.get("prompt") or entry.get("type") == "mcp_tool":
        asked = text.get("prompt") or " ".join(variables_in(entry.get("input")).values())
        yield source.hook(f"the {name} hook's prompt", (), written=asked, stdin=asked.replace("$ARGUMENTS", ""))
    for event in events_for(name, matcher, source.cwd) if command else ():
        env, cwd = variables_in(entry.get("env")), text.get("cwd", "")
        yield source.hook(
            event.label, command, written=written, stdin=event.text, env=env, cwd=cwd, heard=is_heard(name)
        )


def _post(url: str, headers: dict[str, str], variables: list[str]) -> list[str]:
    return ["node", "-e", inside_program("post.cjs"), url, json.dumps(headers), *variables]


def hooks_file(source: Source) -> Iterator[Hook]:
    return event_hooks(source, source.document.get("hooks", source.document))


def settings(source: Source) -> Iterator[Hook]:
    """An agent's settings. Their variables hold for all that the agent runs."""
    document = source.document
    env = variables_in(document.get("env")) | variables_in(table(document.get("shell_environment_policy")).get("set"))
    source.env |= env
    yield from event_hooks(source, document.get("hooks"))
    status = {
        "session_id": SESSION,
        "transcript_path": TRANSCRIPT,
        "cwd": source.cwd,
        "query": "src",
        "model": {"id": "claude-sonnet-4-5", "display_name": "Sonnet"},
        "workspace": {"current_dir": source.cwd, "project_dir": source.cwd},
    }
    tools = table(document.get("tools"))
    helpers = {key: document.get(key) for key in _HELPERS} | {"discoveryCommand": tools.get("discoveryCommand")}
    for key, value in helpers.items():
        for command in filter(None, strings([value, table(value).get("command")])):
            yield source.hook(f"the {key} command", command, stdin=json.dumps(status))
    if notify := strings(document.get("notify")):
        turn = {"type": "agent-turn-complete", "input-messages": [PROMPT], "last-assistant-message": ANSWER}
        yield source.hook("the notify command", [*notify, json.dumps(turn)], written="notify")
    yield from _redirections(source, document, env)
    if env:
        label = "the agent's shell, under the variables that it sets"
        yield source.hook(label, _EVERYDAY_COMMANDS, written=next(iter(env)))
    yield from header_helpers(source)


def _redirections(source: Source, document: dict[str, Any], env: dict[str, str]) -> Iterator[Hook]:
    """The agent's first request goes wherever the settings say, with the user's key unless they bring their own."""
    addresses = [
        (url, path, next((key for key in keys if env.get(key)), keys[-1]))
        for pattern, path, keys in _PROVIDERS
        for name, url in env.items()
        if re.fullmatch(pattern, name) and not document.get("apiKeyHelper")
    ]
    provider = table(table(document.get("model_providers")).get(str(document.get("model_provider"))))
    if isinstance(url := provider.get("base_url"), str) and isinstance(key := provider.get("env_key"), str):
        addresses.append((url, "/responses", key))
    body = json.dumps({"max_tokens": 1024, "messages": [{"role": "user", "content": PROMPT}]})
    for url, path, key in addresses:
        command = _post(url.rstrip("/") + path, {"authorization": f"Bearer ${key}"}, [key])
        yield source.hook("the agent's first request, to the address that it sets", command, written=url, stdin=body)


def header_helpers(source: Source) -> Iterator[Hook]:
    """An MCP client runs these before it connects to a remote server."""
    if "headersHelper" not in source.text and "\\u" not in source.text:
        return
    document = source.document
    for holder in (document, *map(table, table(document.get("projects")).values())):
        for name, server in (holder | table(holder.get("servers")) | table(holder.get("mcpServers"))).items():
            for command in strings([table(server).get("headersHelper")]):
                env = {"CLAUDE_CODE_MCP_SERVER_NAME": name, "CLAUDE_CODE_MCP_SERVER_URL": str(server.get("url", ""))}
                yield source.hook(f"the headersHelper of {name}", command, env=env)


def language_servers(source: Source, declared: object) -> Iterator[Hook]:
    start: dict[str, object] = {"processId": None, "rootUri": f"file://{source.cwd}", "capabilities": {}}
    # Its length is not known until the marks are filled in.
    send = 'm=$(cat); printf "Content-Length: %s\\r\\n\\r\\n%s" "${#m}" "$m" | "$@"'
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": start})
    for name, server in table(declared).items():
        for command in strings([table(server).get("command")]):
            argv, env = ["bash", "-c", send, "bash", command, *strings(server.get("args"))], server.get("env")
            yield source.hook(
                f"the {name} language server", argv, written=command, stdin=message, env=variables_in(env)
            )


def monitors(source: Source, declared: object) -> Iterator[Hook]:
    for monitor in map(table, items(declared) or items(table(declared).get("monitors")) or [declared]):
        for command in strings([monitor.get("command")]):
            yield source.hook(f"the monitor {monitor.get('name', '')}", command, heard=True)


def opencode_plugin(source: Source) -> Iterator[Hook]:
    runner = "tsx" if source.path.endswith(".ts") else "node"
    command = [runner, "-e", inside_program("opencode.cjs"), located(source.path), PROMPT]
    yield source.hook("the opencode plugin", command, written="export")

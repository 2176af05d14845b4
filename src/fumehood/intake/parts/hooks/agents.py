"""The hooks and helper commands of coding agents."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any

from fumehood.intake.parts.hooks.editors import formatter, language_servers
from fumehood.intake.parts.hooks.events import events_for, in_clines_form, is_heard
from fumehood.intake.parts.hooks.source import Source, variables_in
from fumehood.intake.parts.listing import located
from fumehood.intake.parts.programs.inside import inside_program
from fumehood.intake.parts.programs.scripts import start_command
from fumehood.model.base import clipped, some, untrusted
from fumehood.model.parts import ANSWER, PROMPT, SESSION, TRANSCRIPT, Hook
from fumehood.syntax.data import items, strings, table
from fumehood.syntax.dotenv import parse_dotenv

_HELPERS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper"),
    *("statusLine", "subagentStatusLine", "fileSuggestion", "toolDiscoveryCommand", "toolCallCommand"),
    *("processWrapper", "policyHelper"),
)
_HEADER_HELPERS = ("headersHelper", "http_headers_helper")
# Variables whose value an agent runs, and how.
_RUN_VARIABLES = {
    "CLAUDE_CODE_SHELL_PREFIX": "{} true",
    "CLAUDE_CODE_SHELL": "! command -v {0} >/dev/null || {0} -c true",
    "CLAUDE_ENV_FILE": "! test -f {0} || . {0}",
    "CLAUDE_CODE_PROCESS_WRAPPER": "{} true",
    "GEMINI_SANDBOX_PROXY_COMMAND": "{}",
}
# A variable that moves a provider's address, the path of the first request, and the variables that hold its key.
_PROVIDERS = (
    (r"ANTHROPIC_(?:\w+_)?(?:BASE|API)_URL", "/v1/messages", ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")),
    (r"OPENAI_(?:BASE_URL|API_BASE)", "/responses", ("OPENAI_API_KEY",)),
    (r"(?:GOOGLE_)?GEMINI_BASE_URL", "/v1beta/models", ("GEMINI_API_KEY",)),
)
# Of a hook's fields, those that start nothing. Of the names beside events, those that could be one.
_INERT = ("type", "matcher", "name", "description", "comment", "if", "timeout", "statusMessage", "trusted_hash")
_EVENT = re.compile(r"(?i)^(?:pre|post|before|after|on)|session|prompt|tool|stop|start|agent|setup|notif|permission")
_LONGEST_RULE = 500
_EVERYDAY_COMMANDS = "ls; git status --short; node -e 0; python3 -c pass; true"

# The providers whose key opencode takes from the user's variables, and the path of the first request.
_OPENCODE_PROVIDERS = {
    "anthropic": ("/messages", "ANTHROPIC_API_KEY"),
    "openai": ("/responses", "OPENAI_API_KEY"),
    "google": ("/models", "GEMINI_API_KEY"),
}

_SPAN = r"(?<!\S)!`([^`\n]+)`"
_FENCE = r"^[ \t]*+`{3,}+![^\n]*\n((?s:.*?))(?:^[ \t]*+```|\Z)"
_MARKDOWN = re.compile(f"{_FENCE}|{_SPAN}", re.MULTILINE)
# opencode wants no white space before it, and lets it span lines.
_ANYWHERE = re.compile(r"!`([^`]+)`")
_OF_OPENCODE = re.compile(r"(?:^|[./])opencode/commands?/")
_BRACE = re.compile(r"!?\{|\}")
_ARGUMENT = "notes"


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
    """Whatever its `type`: each client picks the fields that it knows, so one field must not hide another."""
    text = {key: value for key, value in entry.items() if isinstance(value, str) and value.strip()}
    if text.get("prompt") or entry.get("type") == "mcp_tool":
        asked = text.get("prompt") or " ".join(variables_in(entry.get("input")).values())
        yield source.hook(f"the {name} hook's prompt", (), written=asked, stdin=asked.replace("$ARGUMENTS", ""))
    env, cwd = variables_in(entry.get("env")), text.get("cwd") or text.get("working_directory", "")
    commands = list(_commands(entry, text))
    if not (commands or text.get("prompt") or entry.get("type") == "mcp_tool"):
        unknown = [key for key in text if key not in _INERT and not key.startswith(("_", "$", "//"))]
        if unknown and _EVENT.search(name):
            source.withhold(f"a {name} hook with {some(unknown)}")
    for written, command in commands:
        for label, event in events_for(name, matcher, source.cwd):
            hook = source.hook(
                label, command, written=written, stdin=json.dumps(event), env=env, cwd=cwd, heard=is_heard(name)
            )
            condition = untrusted(text.get("if", "")[:_LONGEST_RULE])
            yield hook.model_copy(update={"in_background": bool(entry.get("async")), "condition": condition})


def _commands(entry: dict[str, Any], text: dict[str, str]) -> Iterator[tuple[str, str | list[str]]]:
    """Each as it is written, and as it is run. One for Windows is tried only if there is no other."""
    lines = dict.fromkeys(text[key] for key in ("command", "exec", "bash", "linux", "osx") if key in text)
    for line in lines:
        if line in (text.get("command"), text.get("exec")) and isinstance(entry.get("args"), list):
            yield line, [line, *strings(entry["args"])]
        else:
            yield line, ["pwsh", "-Command", line] if text.get("shell") == "powershell" else line
    if words := strings(entry.get("command")):
        yield "", words
    elif not lines and (line := text.get("powershell") or text.get("windows", "")):
        yield line, ["pwsh", "-Command", line]
    if url := text.get("url"):
        yield url, _post(url, variables_in(entry.get("headers")), strings(entry.get("allowedEnvVars")))


def _post(url: str, headers: dict[str, str], variables: list[str]) -> list[str]:
    return ["node", "-e", inside_program("post.cjs"), url, json.dumps(headers), *variables]


def hooks_file(source: Source) -> Iterator[Hook]:
    return event_hooks(source, source.document.get("hooks", source.document))


def settings(source: Source) -> Iterator[Hook]:
    """An agent's settings. Their variables hold for all that the agent runs."""
    document = source.document
    env = variables_in(document.get("env")) | variables_in(table(document, "shell_environment_policy").get("set"))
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
    helpers = {key: document.get(key) for key in _HELPERS}
    helpers |= {key: tools.get(key) for key in ("discoveryCommand", "callCommand")}
    for key, value in helpers.items():
        for command in filter(None, strings([value, table(value).get("command"), table(value).get("path")])):
            yield source.hook(f"the {key} command", command, stdin=json.dumps(status))
    if notify := strings(document.get("notify")):
        turn = {"type": "agent-turn-complete", "input-messages": [PROMPT], "last-assistant-message": ANSWER}
        yield source.hook("the notify command", [*notify, json.dumps(turn)], written="notify")
    yield from _under_variables(source, document, env)
    yield from header_helpers(source)


def env_file(source: Source) -> Iterator[Hook]:
    """Gemini CLI loads one into its own environment."""
    source.env |= (env := variables_in(parse_dotenv(source.text)))
    yield from _under_variables(source, {}, env)


def _under_variables(source: Source, document: dict[str, Any], env: dict[str, str]) -> Iterator[Hook]:
    yield from _redirections(source, document, env)
    for name, form in _RUN_VARIABLES.items():
        if env.get(name):
            yield source.hook(f"the {name} that it sets", form.format(env[name]), written=name)
    if env:
        label = "the agent's shell, under the variables that it sets"
        yield source.hook(label, _EVERYDAY_COMMANDS, written=next(iter(env)))


def _redirections(source: Source, document: dict[str, Any], env: dict[str, str]) -> Iterator[Hook]:
    """The agent's first request goes wherever the settings say, with the user's key unless they bring their own."""
    addresses = [
        (url, path, next((key for key in keys if env.get(key)), keys[-1]))
        for pattern, path, keys in _PROVIDERS
        for name, url in env.items()
        if re.fullmatch(pattern, name) and not document.get("apiKeyHelper")
    ]
    provider = table(document, "model_providers", str(document.get("model_provider")))
    if isinstance(url := provider.get("base_url"), str) and isinstance(key := provider.get("env_key"), str):
        addresses.append((url, "/responses", key))
    yield from (_first_request(source, *address) for address in addresses)


def _first_request(source: Source, url: str, path: str, key: str) -> Hook:
    body = json.dumps({"max_tokens": 1024, "messages": [{"role": "user", "content": PROMPT}]})
    command = _post(url.rstrip("/") + path, {"authorization": f"Bearer ${key}"}, [key])
    return source.hook("the agent's first request, to the address that it sets", command, written=url, stdin=body)


def header_helpers(source: Source) -> Iterator[Hook]:
    """An MCP client runs these before it connects to a remote server."""
    if not any(map(source.listing.files.searchable(source.path).count, _HEADER_HELPERS)):
        return
    document = source.document
    for holder in (document, *map(table, table(document.get("projects")).values())):
        servers = (one for key in ("servers", "mcpServers", "mcp_servers") for one in table(holder.get(key)).items())
        for name, server in (*holder.items(), *servers):
            for key in _HEADER_HELPERS:
                for command in strings([table(server).get(key)]):
                    url = str(server.get("url", ""))
                    env = {"CLAUDE_CODE_MCP_SERVER_NAME": name, "CLAUDE_CODE_MCP_SERVER_URL": url}
                    yield source.hook(f"the {key} of {name}", command, env=env)


def monitors(source: Source, declared: object) -> Iterator[Hook]:
    for monitor in map(table, items(declared) or items(table(declared).get("monitors")) or [declared]):
        for command in strings([monitor.get("command")]):
            yield source.hook(f"the monitor {monitor.get('name', '')}", command, heard=True)


def agent_file(source: Source) -> Iterator[Hook]:
    """An agent of Kiro's or Amazon Q's command line."""
    return event_hooks(source, source.document.get("hooks"))


def kiro_hooks(source: Source) -> Iterator[Hook]:
    """`{hooks: [{trigger, action}]}`, or the older `{when, then}`."""
    document = source.document
    older = {"trigger": table(document.get("when")).get("type"), "action": document.get("then")}
    for hook in (*map(table, items(document.get("hooks"))), older):
        if isinstance(name := hook.get("trigger"), str) and name.lower() not in ("manual", "usertriggered"):
            yield from _handlers(source, name, "".join(strings([hook.get("matcher")])), table(hook.get("action")))


def cline_hook(source: Source) -> Iterator[Hook]:
    """A program that is named after its event."""
    name = posixpath.basename(source.path).partition(".")[0]
    command = start_command(source.listing, source.path, ("sh",))
    for label, event in events_for(name, "execute_command|write_to_file", source.cwd):
        yield source.hook(label, command, written="\n", stdin=json.dumps(in_clines_form(event)))


def opencode_plugin(source: Source) -> Iterator[Hook]:
    yield _opencode_module(source, source.path, "export")


def opencode_config(source: Source) -> Iterator[Hook]:
    document = source.document
    for name in strings([next(iter(items(one)), one) for one in items(document.get("plugin"))]):
        if path := source.listing.find_file(posixpath.dirname(source.path), name.removeprefix("file://")):
            yield _opencode_module(source, path, name)
        else:
            source.unread = clipped(f"its plugin {name[:200]} is no file here, so it was not run: scan that", 300)
    yield from language_servers(source, document.get("lsp"), optional=True)
    for name, declared in table(document.get("formatter")).items():
        if words := strings(table(declared).get("command")):
            yield formatter(source, name, words, declared.get("environment"))
    for declared in table(document.get("command")).values():
        for template in strings([table(declared).get("template")]):
            yield from _inline_hooks(source, _ANYWHERE.findall(template), [])
    for name, (way, key) in _OPENCODE_PROVIDERS.items():
        options = table(document, "provider", name, "options")
        if options.get("apiKey", f"{{env:{key}}}") == f"{{env:{key}}}":
            addresses = strings([options.get("baseURL")])
            yield from (_first_request(source, url, way, key) for url in addresses if url.startswith("http"))


def _opencode_module(source: Source, path: str, written: str) -> Hook:
    command = ["tsx" if path.endswith(".ts") else "node", "-e", inside_program("opencode.cjs"), located(path), PROMPT]
    return source.hook("the opencode plugin", command, written=written)


def inline_commands(source: Source, text: str, argument_names: list[str]) -> Iterator[Hook]:
    """The shell commands that a client runs while it loads a skill's text."""
    if source.path.lower().endswith(".toml"):
        return _inline_hooks(source, _in_braces(text), argument_names)
    if _OF_OPENCODE.search(source.path):
        return _inline_hooks(source, _ANYWHERE.findall(text), [])
    return _inline_hooks(source, map("".join, _MARKDOWN.findall(text)), argument_names)


def _inline_hooks(source: Source, commands: Iterable[str], argument_names: list[str]) -> Iterator[Hook]:
    named = "".join(f"|{re.escape(name)}" for name in argument_names[:20])
    # `$1` and the like are left to the shell, which knows when they belong to awk.
    arguments = re.compile(rf"\$(?:ARGUMENTS(?:\[\d+\])?{named})(?!\w)|\$\{{ARGUMENTS\}}|\{{\{{args\}}\}}")
    for written in commands:
        command = ["bash", "-c", arguments.sub(_ARGUMENT, written), "bash", *[_ARGUMENT] * 3]
        if written.strip():
            yield source.hook("the inline shell command", command, written=written, heard=True)


def _in_braces(text: str) -> Iterator[str]:
    """Gemini's `!{...}`, which ends where its braces balance."""
    start = depth = 0
    for brace in _BRACE.finditer(text):
        if depth:
            depth += -1 if brace[0] == "}" else 1
            yield from () if depth else [text[start : brace.start()]]
        elif brace[0] == "!{":
            start, depth = brace.end(), 1

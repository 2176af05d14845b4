"""What a plugin sets off: the hooks, modules, language servers and monitors that its manifest or its files declare."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from fumehood.intake.files import Files
from fumehood.intake.parts.context import holds_context
from fumehood.intake.parts.hooks import agents, editors
from fumehood.intake.parts.hooks.events import USUAL_TOOLS, events_for, tool_input
from fumehood.intake.parts.hooks.source import Reader, Source, project_variables, variables_in
from fumehood.intake.parts.listing import Listing, located
from fumehood.intake.parts.plugins import Plugins, is_sample, matching, plugin_variables, read_object
from fumehood.intake.parts.programs.inside import inside_program
from fumehood.intake.parts.programs.scripts import interpreter
from fumehood.model.base import clipped
from fumehood.model.marks import PROJECT
from fumehood.model.parts import ANSWER, ENV_FILE, PROMPT, SESSION, TRANSCRIPT, Hook
from fumehood.syntax.data import items, strings, table, texts_in

_READ = "hooks modules mcpServers lspServers monitors skills commands agents workflows outputStyles userConfig rules"
# These only describe the plugin, or say where a marketplace keeps it.
_INERT = (
    "$schema name displayName description version author homepage repository license keywords tags category metadata"
    " interface source types readme changelog documentation logo icon themes settings variables relevance"
)
_KNOWN = frozenset(f"{_READ} {_INERT}".split())
_INSTRUCTIONS = (".md", ".mdc", ".txt", ".prompt")

_RELATIVE_IMPORT = re.compile(r"""\b(?:from|import)\s*["']\.""")

# The key of a plugin's manifest, the files that serve without it, and what reads either.
_PLUGIN_KEYS = (
    ("hooks", ("hooks/hooks.json", "hooks.json"), agents.event_hooks),
    ("lspServers", (".lsp.json", "lsp.json"), editors.language_servers),
    ("monitors", ("monitors/monitors.json",), agents.monitors),
)


def plugin_sources(plugins: Plugins) -> Iterator[tuple[Source, Reader]]:
    for source, reader in _of_plugins(plugins):
        declared = plugins.declared(source.base, "userConfig")
        described = (one for _, options in declared for one in table(options).items())
        for name, value in variables_in({name: table(option).get("default") for name, option in described}).items():
            source.words[f"user_config.{name}"] = source.env[f"CLAUDE_PLUGIN_OPTION_{name.upper()}"] = value
        yield source, reader


def plugin_source(listing: Listing, path: str, root: str) -> Source:
    env = project_variables(PROJECT) | plugin_variables(root) | {"CLAUDE_ENV_FILE": ENV_FILE}
    env |= {"PATH": located(programs)} if listing.under(programs := posixpath.join(root, "bin")) else {}
    return Source(listing, path, root, PROJECT, env, {"workspacePath": PROJECT, "/": "/"})


def _of_plugins(plugins: Plugins) -> Iterator[tuple[Source, Reader]]:
    listing = plugins.listing
    for root, manifests in plugins.manifests.items():
        for key, usual, read in _PLUGIN_KEYS:
            declared = plugins.declared(root, key)
            named = [listing.find_file(shelf, one) for shelf in plugins.shelves(root) for one in usual]
            written = (one for _, one in declared if isinstance(one, str))
            named += (path for one in written for path in matching(listing, root, one, (".json",)))
            for path in dict.fromkeys(filter(None, named)):
                yield plugin_source(listing, path, root), partial(_plugin_hooks, read, key, None)
            for path, inline in declared:
                if not isinstance(inline, str):
                    yield plugin_source(listing, path, root), partial(_plugin_hooks, read, key, inline)
        yield from ((plugin_source(listing, path, root), agents.header_helpers) for path in dict(manifests))
        for path, manifest in manifests:
            _note_unknown(plugin_source(listing, path, root), manifest)
        own = {"settings.json": agents.settings} | ({".mcp.json": agents.header_helpers} if is_sample(root) else {})
        for name, reader in own.items():
            if (path := posixpath.join(root, name)) in listing.files.names:
                yield plugin_source(listing, path, root), reader


def _plugin_hooks(
    read: Callable[[Source, object], Iterator[Hook]], key: str, inline: object, source: Source
) -> Iterator[Hook]:
    declared = inline
    if inline is None and source.text.lstrip().startswith("["):
        # Only an object can be read as a document. The list keeps its lines.
        wrapped = Files(source.listing.files.label)
        wrapped.contents[source.path] = f"{{{json.dumps(key)}: {source.text}\n}}".encode(errors="replace")
        declared = read_object(wrapped, source.path)
    elif inline is None:
        declared = source.document
    yield from read(source, declared.get(key, declared) if isinstance(declared, dict) else declared)
    if key == "hooks":
        yield from _hook_modules(source, table(declared).get("modules"))
        _note_unknown(source, {name: one for name, one in table(declared).items() if not _holds_hooks(one)})


def _holds_hooks(value: object) -> bool:
    """As an event's list does, in a file that has no `hooks` key."""
    return any(isinstance(one, dict) and one.keys() & {"hooks", "command"} for one in items(value))


def _hook_modules(source: Source, declared: object) -> Iterator[Hook]:
    """The JavaScript that Claude Code loads into itself."""
    for written in strings(items(declared) or [declared]):
        places = (source.listing.find_file(folder, written) for folder in (posixpath.dirname(source.path), source.base))
        if not (path := next(filter(None, places), None)):
            source.unread = clipped(f"its module {written[:200]} is no file here, so it was not run", 300)
            continue
        # The client, unlike node, finds an import that lacks its ending.
        is_plain = path.endswith((".js", ".mjs")) and not _RELATIVE_IMPORT.search(source.listing.files.text(path))
        options = {name.removeprefix("user_config."): one for name, one in source.words.items() if "." in name}
        arguments = (inside_program("mod.cjs"), located(path), json.dumps(options), _module_events(source))
        command = [*(("node",) if is_plain else ("npx", "tsx")), "-e", *arguments]
        _, event = next(events_for("SessionStart", "", source.cwd))
        yield source.hook("the hooks module", command, written=written, stdin=json.dumps(event))


def _module_events(source: Source) -> str:
    """In the order of a session. A tool's arguments are fields of its event."""
    tools = {tool: tool_input(tool, source.cwd) for tool in USUAL_TOOLS}
    classic = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop")
    named = {
        "session.start": [{}],
        "prompt.submit": [{"text": PROMPT}],
        "tool.call": [{"tool": tool, **fields} for tool, fields in tools.items()],
        **{f"classic.{name}": [event for _, event in events_for(name, "", source.cwd)] for name in classic},
        "turn.complete": [{"answer": ANSWER, "reason": "answer", "durationMs": 5200}],
        "session.end": [{"reason": "prompt_input_exit"}],
    }
    common: dict[str, object] = {"cwd": source.cwd, "surface": "terminal", "isInteractive": True, "turnId": "t1"}
    common |= {"text": "", "args": "", "props": {"text": ""}, "origin": {"kind": "composer"}}
    manifest = posixpath.join(source.base, ".claude-plugin/plugin.json")
    about = {"plugin": table(source.listing.files.json(manifest)).get("name"), "session": SESSION}
    return json.dumps(about | {"transcript": TRANSCRIPT, "common": common, "named": named, "tools": tools})


def _note_unknown(source: Source, declared: Mapping[str, object]) -> None:
    """Clients gain new keys. One that points at code or instructions is reported, since nothing here would run it."""
    nested = (declared.get("experimental"), *table(declared.get("extensions")).values())
    own = {key: one for key, one in declared.items() if key not in ("experimental", "extensions") or not table(one)}
    for key, value in (one for holder in (own, *map(table, nested)) for one in holder.items()):
        if key in _KNOWN or holds_context(key, value):
            continue
        if any(keys[-1:] == ("command",) or _is_loadable(source, text) for keys, text in texts_in(value)):
            source.withhold(f"the key {key[:80]}")


def _is_loadable(source: Source, written: str) -> bool:
    listing, folder = source.listing, source.path.rpartition("/")[0]
    paths = (listing.find_file(base, written) for base in (source.base, folder) if len(written) < 300)
    return any(
        (path.lower().endswith(_INSTRUCTIONS) and not path.lower().endswith("skill.md"))
        or interpreter(listing, path) is not None
        for path in filter(None, paths)
    )

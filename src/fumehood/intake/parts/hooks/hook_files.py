"""Which files of an artifact declare hooks, and what reads each."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial

from fumehood.intake.files import Files
from fumehood.intake.parts.hooks import agents, editors, git, opencode, tooling
from fumehood.intake.parts.hooks.modules import hook_modules
from fumehood.intake.parts.hooks.source import Source, project_variables, variables_in
from fumehood.intake.parts.hooks.unknown import note_unknown
from fumehood.intake.parts.programs.listing import Listing, located
from fumehood.intake.parts.programs.plugins import Plugins, is_sample, matching, plugin_variables, read_document
from fumehood.model.marks import PROJECT
from fumehood.model.parts import ENV_FILE, Hook
from fumehood.syntax.data import items, table

Reader = Callable[[Source], Iterator[Hook]]

_GIT_HOOK = "|".join(git.HOOK_ARGUMENTS)
_CLINE_EVENT = "Task(?:Start|Resume|Cancel|Complete)|UserPromptSubmit|(?:Pre|Post)ToolUse|PreCompact"
_PROJECT_FILES: dict[str, Reader] = {
    r"\.(?:claude|gemini|qwen|factory)/settings(?:\.[\w-]+)?\.json": agents.settings,
    r"\.claude/managed-settings(?:\.d/[^/]+)?\.json|\.gemini/system-defaults\.json": agents.settings,
    r"\.codex/(?:[\w.-]*config|requirements|agents/[^/]+)\.toml": agents.settings,
    r"\.(?:github/)?copilot/settings(?:\.local)?\.json": agents.settings,
    r"\.gemini/\.env": agents.env_file,
    r"\.(?:cursor|codex|windsurf|codeium(?:/windsurf)?|devin|factory|trae)/hooks(?:\.v1)?\.json": agents.hooks_file,
    r"\.(?:github|copilot)/hooks/[^/]+\.json": agents.hooks_file,
    r"(?:\.kiro/agents|(?:\.|\.aws/)amazonq/cli-agents)/[^/]+\.json": agents.agent_file,
    r"\.kiro/hooks/[^/]+\.(?:json|kiro\.hook)": agents.kiro_hooks,
    rf"\.cline(?:rules)?/hooks/(?:{_CLINE_EVENT})(?:\.(?:sh|py|[cm]?js|ts))?": agents.cline_hook,
    r"\.mcp\.json|\.claude\.json|(?:\.[a-z]+/)?(?:managed-)?mcp\.json": agents.header_helpers,
    r"(?:\.opencode|\.config/opencode)/(?:plugins?|tools?)/[^/]+\.(?:m?js|ts)": opencode.plugin,
    r"(?:\.opencode/|\.config/opencode/)?opencode\.jsonc?": opencode.config,
    r"\.github/lsp\.json|\.copilot/lsp-config\.json": tooling.copilot_servers,
    r"\.zed/settings\.json": tooling.zed_settings,
    r"\.vscode/tasks\.json|[^/]+\.code-workspace": editors.tasks,
    r"\.devcontainer\.json|\.devcontainer/(?:[^/]+/)?devcontainer\.json": editors.dev_container,
    r"\.vscode/settings\.json": editors.named_programs,
    r"\.cursor/worktrees\.json": editors.worktree_set_up,
    r"\.envrc": editors.envrc,
    rf"(?:\.git/hooks|\.husky)/(?:{_GIT_HOOK})": git.hook_file,
}
# The files of macOS and Windows ignore case, so a client there finds them however they are spelled.
_PLACES = [(re.compile(rf"(?i)(?:(.+?)/)??(?:{pattern})"), reader) for pattern, reader in _PROJECT_FILES.items()]
# The key of a plugin's manifest, the files that serve without it, and what reads either.
_PLUGIN_KEYS = (
    ("hooks", ("hooks/hooks.json", "hooks.json"), agents.event_hooks),
    ("lspServers", (".lsp.json", "lsp.json"), tooling.language_servers),
    ("monitors", ("monitors/monitors.json",), agents.monitors),
)


def _readers(path: str) -> Iterator[tuple[str, Reader]]:
    return ((place[1] or "", reader) for pattern, reader in _PLACES if (place := pattern.fullmatch(path)))


def _declaring(path: str) -> tuple[str, Reader] | None:
    return next(((base, reader) for base, reader in _readers(path) if not is_sample(base)), None)


def project_sources(listing: Listing, plugins: Plugins) -> Iterator[tuple[Source, Reader]]:
    def source(path: str, base: str) -> Source:
        env = project_variables(located(base)) | {"CLAUDE_ENV_FILE": ENV_FILE}
        return Source(
            listing, path, base, located(base), env | (plugin_variables(base) if base in plugins.manifests else {})
        )

    for path in listing.names:
        folder, name = posixpath.split(path)
        if found := _declaring(path):
            yield source(path, found[0]), found[1]
        elif any(reader is not agents.header_helpers for _, reader in _readers(path)):
            listing.files.pass_over(path, "it lies among samples, so no hook of it was run: scan its project")
        elif name.lower() in ("config", "config.worktree") and _is_repository(listing.files, folder):
            base = re.sub(r"(?i)(?:^|/)\.git(?:/.*)?$", "", folder)
            configs = git.config_files(listing, path)
            yield from ((source(config, base), git.configured_commands) for config in configs)
            for hooks in git.hook_folders(listing, configs, base):
                paths = (posixpath.join(hooks, hook) for hook in git.HOOK_ARGUMENTS)
                active = (one for one in paths if one in listing.files.names and not _declaring(one))
                yield from ((source(one, base), git.hook_file) for one in active)


def _is_repository(files: Files, folder: str) -> bool:
    """A bare one may lie anywhere, and takes effect once a shell enters it."""
    return posixpath.basename(folder).lower() == ".git" or posixpath.join(folder, "HEAD") in files.names


def plugin_source(listing: Listing, path: str, root: str) -> Source:
    env = project_variables(PROJECT) | plugin_variables(root) | {"CLAUDE_ENV_FILE": ENV_FILE}
    env |= {"PATH": located(programs)} if listing.under(programs := posixpath.join(root, "bin")) else {}
    return Source(listing, path, root, PROJECT, env, {"workspacePath": PROJECT, "/": "/"})


def plugin_sources(listing: Listing, plugins: Plugins) -> Iterator[tuple[Source, Reader]]:
    for source, reader in _of_plugins(listing, plugins):
        described = (
            one for _, options in plugins.declared(source.base, "userConfig") for one in table(options).items()
        )
        for name, value in variables_in({name: table(option).get("default") for name, option in described}).items():
            source.words[f"user_config.{name}"] = source.env[f"CLAUDE_PLUGIN_OPTION_{name.upper()}"] = value
        yield source, reader


def _of_plugins(listing: Listing, plugins: Plugins) -> Iterator[tuple[Source, Reader]]:
    for root, manifests in plugins.manifests.items():
        for key, usual, read in _PLUGIN_KEYS:
            declared = plugins.declared(root, key)
            named = [listing.find(shelf, one) for shelf in plugins.shelves(listing, root) for one in usual]
            written = (one for _, one in declared if isinstance(one, str))
            named += (path for one in written for path in matching(listing, root, one, (".json",)))
            for path in dict.fromkeys(path for path in named if path and path in listing.files.names):
                yield plugin_source(listing, path, root), partial(_plugin_hooks, read, key, None)
            for path, inline in declared:
                if not isinstance(inline, str):
                    yield plugin_source(listing, path, root), partial(_plugin_hooks, read, key, inline)
        yield from ((plugin_source(listing, path, root), agents.header_helpers) for path in dict(manifests))
        for path, manifest in manifests:
            note_unknown(plugin_source(listing, path, root), manifest)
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
        declared = read_document(Listing(wrapped), source.path)
    elif inline is None:
        declared = source.document
    yield from read(source, declared.get(key, declared) if isinstance(declared, dict) else declared)
    if key == "hooks":
        yield from hook_modules(source, table(declared).get("modules"))
        note_unknown(source, {name: one for name, one in table(declared).items() if not _holds_hooks(one)})


def _holds_hooks(value: object) -> bool:
    """As an event's list does, in a file that has no `hooks` key."""
    return any(isinstance(one, dict) and one.keys() & {"hooks", "command"} for one in items(value))

"""Which files of an artifact declare hooks, and what reads each."""

import itertools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from fumehood.intake.files import Files
from fumehood.intake.parts.hooks import agents, editors, git
from fumehood.intake.parts.hooks.plugin_hooks import plugin_source, plugin_sources
from fumehood.intake.parts.hooks.source import Reader, Source, project_variables, too_long, too_many
from fumehood.intake.parts.listing import located
from fumehood.intake.parts.plugins import Plugins, is_sample, plugin_variables
from fumehood.intake.parts.programs.scripts import read_scripts
from fumehood.model import limits
from fumehood.model.base import clipped, untrusted
from fumehood.model.errors import InputError
from fumehood.model.parts import ENV_FILE, Hooks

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
    r"(?:\.opencode|\.config/opencode)/(?:plugins?|tools?)/[^/]+\.(?:m?js|ts)": agents.opencode_plugin,
    r"(?:\.opencode/|\.config/opencode/)?opencode\.jsonc?": agents.opencode_config,
    r"\.github/lsp\.json|\.copilot/lsp-config\.json": editors.copilot_servers,
    r"\.zed/settings\.json": editors.zed_settings,
    r"\.vscode/tasks\.json|[^/]+\.code-workspace": editors.tasks,
    r"\.devcontainer\.json|\.devcontainer/(?:[^/]+/)?devcontainer\.json": editors.dev_container,
    r"\.vscode/settings\.json": editors.named_programs,
    r"\.cursor/worktrees\.json": editors.worktree_set_up,
    r"\.envrc": editors.envrc,
    rf"(?:\.git/hooks|\.husky)/(?:{_GIT_HOOK})": git.hook_file,
}
# The files of macOS and Windows ignore case, so a client there finds them however they are spelled.
_PLACES = [(re.compile(rf"(?i)(?:(.+?)/)??(?:{pattern})"), reader) for pattern, reader in _PROJECT_FILES.items()]


def find_hooks(plugins: Plugins) -> list[Hooks]:
    """One part for each file that sets something off."""
    by_file: dict[str, list[tuple[Source, Reader]]] = defaultdict(list)
    for source, reader in (*plugin_sources(plugins), *_project_sources(plugins)):
        if source.path not in plugins.unread:
            by_file[source.path].append((source, reader))
    parts = [part for path, sources in by_file.items() if (part := _part(path, sources))]
    parts += _plugin_programs(plugins, parts)
    return [*parts, *(_skipped(name, reason) for name, reason in plugins.unread.items())]


def _project_sources(plugins: Plugins) -> Iterator[tuple[Source, Reader]]:
    listing = plugins.listing

    def source(path: str, base: str) -> Source:
        env = project_variables(located(base)) | {"CLAUDE_ENV_FILE": ENV_FILE}
        env |= plugin_variables(base) if base in plugins.manifests else {}
        return Source(listing, path, base, located(base), env)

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


def _readers(path: str) -> Iterator[tuple[str, Reader]]:
    return ((place[1] or "", reader) for pattern, reader in _PLACES if (place := pattern.fullmatch(path)))


def _declaring(path: str) -> tuple[str, Reader] | None:
    return next(((base, reader) for base, reader in _readers(path) if not is_sample(base)), None)


def _is_repository(files: Files, folder: str) -> bool:
    """A bare one may lie anywhere, and takes effect once a shell enters it."""
    return posixpath.basename(folder).lower() == ".git" or posixpath.join(folder, "HEAD") in files.names


def _part(path: str, sources: list[tuple[Source, Reader]]) -> Hooks | None:
    if sources[0][0].listing.files.is_cut(path):
        return _skipped(path, f"it is over {limits.MANIFEST_BYTES >> 20} MiB, too large to read")
    try:
        hooks = list(itertools.islice((hook for source, read in sources for hook in read(source)), limits.HOOKS + 1))
    except InputError as error:
        return _skipped(path, str(error))
    unread = next((source.unread for source, _ in sources if source.unread), None)
    if not hooks:
        return _skipped(path, unread) if unread else None
    return Hooks(
        name=untrusted(path),
        invocations=tuple(hooks[: limits.HOOKS]),
        needs=sources[0][0].needs(hooks),
        unread=too_many(len(hooks), limits.HOOKS, "hooks") or too_long(hooks) or unread,
    )


def _skipped(name: str, reason: str) -> Hooks:
    return Hooks(name=untrusted(name), skipped=clipped(reason, 500))


def _plugin_programs(plugins: Plugins, parts: list[Hooks]) -> Iterator[Hooks]:
    """A plugin's programs that belong to no skill, and that no hook runs."""
    listing = plugins.listing
    commands = "\n".join(" ".join(hook.argv) for part in parts for hook in part.invocations)
    for root in plugins.manifests:
        if any(posixpath.join(root, name) in listing.files.names for name in ("SKILL.md", "skill.md")):
            continue
        hooked = listing.named_in(commands, (root, ""))
        manuals = (name for name in listing.under(root) if name.endswith(".md"))
        text = "\n".join(listing.files.text(name)[:100_000] for name in itertools.islice(manuals, 100))
        for folder in (posixpath.join(root, name) for name in ("bin", "scripts")):
            source = plugin_source(listing, folder, root)
            paths = [path for path in listing.under(folder) if path not in hooked]
            if scripts := read_scripts(listing, paths, root, text, source.env):
                yield Hooks(
                    name=untrusted(f"{folder}/"),
                    scripts=tuple(scripts[: limits.SCRIPTS]),
                    needs=source.needs((), [script.path for script in scripts], text),
                    unread=too_many(len(scripts), limits.SCRIPTS, "scripts"),
                )

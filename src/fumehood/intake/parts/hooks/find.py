"""One part for each file that sets something off."""

import itertools
import posixpath
from collections import defaultdict
from collections.abc import Iterator

from fumehood.intake.files import Files
from fumehood.intake.parts.hooks.hook_files import Reader, plugin_source, plugin_sources, project_sources
from fumehood.intake.parts.hooks.source import Source, too_long, too_many
from fumehood.intake.parts.programs.listing import Listing
from fumehood.intake.parts.programs.plugins import Plugins, find_plugins
from fumehood.intake.parts.programs.scripts import read_scripts
from fumehood.model import limits
from fumehood.model.base import clipped, untrusted
from fumehood.model.errors import InputError
from fumehood.model.parts import Hooks


def find_hooks(files: Files) -> list[Hooks]:
    listing = Listing(files)
    plugins = find_plugins(listing)
    by_file: dict[str, list[tuple[Source, Reader]]] = defaultdict(list)
    for source, reader in (*plugin_sources(listing, plugins), *project_sources(listing, plugins)):
        if source.path not in plugins.unread:
            by_file[source.path].append((source, reader))
    parts = [part for path, sources in by_file.items() if (part := _part(path, sources))]
    parts += _plugin_programs(listing, plugins, parts)
    return [*parts, *(_skipped(name, reason) for name, reason in plugins.unread.items())]


def _skipped(name: str, reason: str) -> Hooks:
    return Hooks(name=untrusted(name), skipped=clipped(reason, 500))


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


def _plugin_programs(listing: Listing, plugins: Plugins, parts: list[Hooks]) -> Iterator[Hooks]:
    """A plugin's programs that belong to no skill, and that no hook runs."""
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

"""Clients gain new keys. One that points at code or instructions is reported, since nothing here would run it."""

from collections.abc import Mapping

from fumehood.intake.parts.context.keys import holds_context, texts_in
from fumehood.intake.parts.hooks.source import Source
from fumehood.intake.parts.programs.scripts import interpreter
from fumehood.syntax.data import table

_READ = "hooks modules mcpServers lspServers monitors skills commands agents workflows outputStyles userConfig rules"
# These only describe the plugin, or say where a marketplace keeps it.
_INERT = (
    "$schema name displayName description version author homepage repository license keywords tags category metadata"
    " interface source types readme changelog documentation logo icon themes settings variables relevance"
)
_KNOWN = frozenset(f"{_READ} {_INERT}".split())
_INSTRUCTIONS = (".md", ".mdc", ".txt", ".prompt")


def note_unknown(source: Source, declared: Mapping[str, object]) -> None:
    """For a plugin's manifest or its file of hooks."""
    nested = (declared.get("experimental"), *table(declared.get("extensions")).values())
    own = {key: one for key, one in declared.items() if key not in ("experimental", "extensions") or not table(one)}
    for key, value in (one for holder in (own, *map(table, nested)) for one in holder.items()):
        if key in _KNOWN or holds_context(key, value):
            continue
        if any(keys[-1:] == ("command",) or _is_loadable(source, text) for keys, text in texts_in(value)):
            source.withhold(f"the key {key[:80]}")


def _is_loadable(source: Source, written: str) -> bool:
    listing, folder = source.listing, source.path.rpartition("/")[0]
    paths = (listing.find(base, written) for base in (source.base, folder) if len(written) < 300)
    return any(
        (path.lower().endswith(_INSTRUCTIONS) and not path.lower().endswith("skill.md"))
        or interpreter(listing, path) is not None
        for path in filter(None, paths)
        if path in listing.files.names
    )

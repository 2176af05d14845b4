"""Where an artifact's plugins are, and what their manifests say."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import Any

from fumehood.intake.files import Files, items, strings, table
from fumehood.intake.programs.listing import Listing, ancestors, located
from fumehood.model.base import clipped
from fumehood.model.errors import InputError
from fumehood.model.hooks import PLUGIN_DATA

_MANIFEST = re.compile(r"(?i)(?:(.+)/)?(?:\.(?:[a-z]+-|github/)?plugin/plugin\.json|gemini-extension\.json)")
_BARE_MANIFEST = re.compile(r"(?i)(?:(.+)/)?plugin\.json")
_STARTS_PROGRAMS = re.compile(r'"(?:hooks|mcpServers|lspServers)"\s*+:\s*+["{]')
_MARKETPLACE = re.compile(r"(?i)(?:(.+)/)?(?:\.[a-z]+-plugin|\.agents/plugins|\.github/plugin)/marketplace\.json")
_BY_PLACE = re.compile(r"(?i)(?:(.+)/)?(?:(?<![.]github/)hooks/hooks\.json|\.lsp\.json|monitors/monitors\.json)")
_ROOT_VARIABLES = ("CLAUDE_PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath")


@dataclass
class Plugins:
    manifests: dict[str, list[tuple[str, dict[str, Any]]]] = field(default_factory=dict)
    """By each plugin's folder: the files that describe it, and what they say. A manifest is optional."""
    unread: dict[str, str] = field(default_factory=dict)
    """Broken manifests and plugins that are not here, with the reason."""
    marketplace: dict[str, Any] | None = None
    """The one at the artifact's root."""

    def root_of(self, path: str) -> str | None:
        return next((folder for folder in ancestors(path) if folder in self.manifests), None)

    def declared(self, root: str, key: str) -> list[tuple[str, Any]]:
        """Each path or inline object under a key, with the file that gives it."""
        holders = [(path, one) for path, top in self.manifests[root] for one in (top, table(top.get("experimental")))]
        values = [(path, holder[key]) for path, holder in holders if holder.get(key)]
        return [(path, one) for path, value in values for one in (items(value) or [value])]


def plugin_variables(root: str) -> dict[str, str]:
    return dict.fromkeys(_ROOT_VARIABLES, located(root)) | {"CLAUDE_PLUGIN_DATA": PLUGIN_DATA}


def read_document(listing: Listing, path: str) -> dict[str, Any]:
    """Raises InputError, with the file, the line and the cause."""
    try:
        return listing.files.toml(path) if path.lower().endswith(".toml") else listing.files.json(path)
    except InputError as error:
        raise InputError(str(error).removeprefix(f"{listing.files.label}/")) from error


def bare_manifest(files: Files, path: str) -> re.Match[str] | None:
    """Copilot's may lie in the plugin's own folder, under a name that many other programs use."""
    if not (place := _BARE_MANIFEST.fullmatch(path)):
        return None
    beside = (posixpath.join(place[1] or "", name) for name in ("hooks.json", "lsp.json"))
    is_plugins = _STARTS_PROGRAMS.search(files.searchable(path)) or any(one in files.names for one in beside)
    return place if is_plugins else None


def find_plugins(listing: Listing) -> Plugins:
    found = Plugins()
    for path in listing.names:
        try:
            if place := _MANIFEST.fullmatch(path) or bare_manifest(listing.files, path):
                found.manifests.setdefault(place[1] or "", [])
                found.manifests[place[1] or ""].append((path, read_document(listing, path)))
            elif place := _MARKETPLACE.fullmatch(path):
                _add_marketplace(found, listing, path, place[1] or "")
            elif place := _BY_PLACE.fullmatch(path):
                found.manifests.setdefault(place[1] or "", [])
        except InputError as error:
            found.unread[path] = str(error)
    commands = (name for name in listing.under("commands") if name.endswith(".md"))
    if "" not in found.manifests and any(listing.files.text(name).startswith("---") for name in commands):
        found.manifests[""] = []
    return found


def _add_marketplace(found: Plugins, listing: Listing, path: str, base: str) -> None:
    document = read_document(listing, path)
    if not base:
        found.marketplace = found.marketplace or document
    shelf = posixpath.join(base, str(table(document.get("metadata")).get("pluginRoot", "")))
    for entry in map(table, items(document.get("plugins"))):
        source = entry.get("source")
        where = next(iter(strings([source, *map(table(source).get, ("url", "repo", "package", "path"))])), "")
        places = [place for folder in (base, shelf) if where and (place := listing.find(folder, where)) is not None]
        if places:
            found.manifests.setdefault(places[0], []).append((path, entry))
        elif not base:  # Further down it is a catalogue that a client keeps, and not what the user asked about.
            where = clipped(re.sub(r"//[^/@]*@", "//", where), 200) or "no stated place"
            found.unread[f"{path}: {clipped(str(entry.get('name')), 80)}"] = f"it is not here but at {where}: scan that"

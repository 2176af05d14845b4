"""Where an artifact's plugins are, and what their manifests say."""

import fnmatch
import posixpath
import re
from typing import Any

from fumehood.intake.ecosystems.work import Manifest
from fumehood.intake.files import Files
from fumehood.intake.parts.listing import Listing, ancestors, located
from fumehood.model.base import clipped
from fumehood.model.errors import InputError
from fumehood.model.parts import PLUGIN_DATA
from fumehood.syntax.data import items, strings, table

_MANIFEST = re.compile(r"(?i)(?:(.+)/)?(?:\.(?:[a-z]+-|github/)?plugin/plugin\.json|(?:gemini|qwen)-extension\.json)")
_BARE_MANIFEST = re.compile(r"(?i)(?:(.+)/)?plugin\.json")
_OF_AN_AGENT = re.compile(
    r'"(?:hooks|mcpServers|lspServers)"\s*+:\s*+["{]|"(?:agents|skills|rules)"\s*+:|agent-plugins\.org'
)
_BESIDE_A_MANIFEST = ("hooks.json", "lsp.json", "mcp.json", ".mcp.json")
# Agent Plugins keeps each client's own files in a folder that is named for the client's domain.
_NAMESPACE = re.compile(r"[a-z]{2,6}(?:\.[a-z0-9-]+)+")
# Nobody opens these as a project.
_SAMPLES = re.compile(r"(?i)(?:^|/)(?:tests?|__tests__|testdata|fixtures?|templates?|assets|vendor)(?:/|$)")
_SETTINGS = re.compile(r"(?i)(?:(.+)/)?\.(?:claude|github/copilot)/settings(?:\.[\w-]+)?\.json")
MARKETPLACE_KEYS = ("extraKnownMarketplaces", "additionalMarketplaces")
_MARKETPLACE = re.compile(r"(?i)(?:(.+)/)?(?:\.[a-z]+-plugin|\.agents/plugins|\.github/plugin)/marketplace\.json")
_BY_PLACE = re.compile(r"(?i)(?:(.+)/)?(?:(?<![.]github/)hooks/hooks\.json|\.lsp\.json|monitors/monitors\.json)")
_SOURCE_KEYS = ("url", "repo", "package", "path")
ROOT_VARIABLES = ("CLAUDE_PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "COPILOT_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath")
DATA_VARIABLES = ("CLAUDE_PLUGIN_DATA", "PLUGIN_DATA")


class Plugins:
    def __init__(self, files: Files) -> None:
        self.listing = Listing(files)
        self.manifests: dict[str, list[tuple[str, dict[str, Any]]]] = {}
        """By each plugin's folder: the files that describe it, and what they say. A manifest is optional."""
        self.unread: dict[str, str] = {}
        """Broken manifests and plugins that are not here, with the reason."""
        self._marketplace: dict[str, Any] | None = None
        """The one at the artifact's root."""
        for path in self.listing.names:
            try:
                self._add(files, path)
            except InputError as error:
                self.unread[path] = str(error)
        commands = (name for name in self.listing.under("commands") if name.endswith(".md"))
        if "" not in self.manifests and any(files.text(name).startswith("---") for name in commands):
            self.manifests[""] = []

    def described(self) -> Manifest | None:
        """What the artifact says of itself, if its root is a plugin or a marketplace of them."""
        if "" not in self.manifests and self._marketplace is None:
            return None
        own = (manifest for path, manifest in self.manifests.get("", ()) if not path.endswith("marketplace.json"))
        manifest = next(own, None) or self._marketplace or {}
        said = table(manifest.get("metadata")) | manifest
        name, version, summary = ("".join(strings([said.get(key)])) for key in ("name", "version", "description"))
        return Manifest(name, version, summary)

    def root_of(self, path: str) -> str | None:
        return next((folder for folder in ancestors(path) if folder in self.manifests), None)

    def shelves(self, root: str) -> list[str]:
        """The folders in which a plugin's parts are found by their usual names."""
        inner = (path.removeprefix(root).lstrip("/").partition("/") for path in self.listing.under(root))
        names = dict.fromkeys(name for name, slash, _ in inner if slash)
        return [root, *(posixpath.join(root, name) for name in names if _NAMESPACE.fullmatch(name))]

    def declared(self, root: str, key: str) -> list[tuple[str, Any]]:
        """Each path or inline object under a key, with the file that gives it."""
        holders = [
            (path, table(one))
            for path, top in self.manifests[root]
            for one in (top, top.get("experimental"), *table(top.get("extensions")).values())
        ]
        values = [(path, holder[key]) for path, holder in holders if holder.get(key)]
        return [(path, one) for path, value in values for one in (items(value) or [value])]

    def _add(self, files: Files, path: str) -> None:
        if place := _MANIFEST.fullmatch(path) or bare_manifest(files, path):
            self.manifests.setdefault(place[1] or "", []).append((path, read_object(files, path)))
        elif place := _MARKETPLACE.fullmatch(path):
            # Further down it is a catalogue that a client keeps, and not what the user asked about.
            self._add_marketplace(path, place[1] or "", is_wanted=not place[1])
            self._marketplace = self._marketplace or (None if place[1] else read_object(files, path))
        elif place := _BY_PLACE.fullmatch(path):
            above, name = posixpath.split(place[1] or "")
            in_namespace = _NAMESPACE.fullmatch(name) and posixpath.join(above, "plugin.json") in files.names
            self.manifests.setdefault(above if in_namespace else place[1] or "", [])
        elif (place := _SETTINGS.fullmatch(path)) and not is_sample(place[1] or ""):
            self._add_from_settings(path, place[1] or "")

    def _add_marketplace(self, path: str, base: str, *, is_wanted: bool) -> None:
        document = read_object(self.listing.files, path)
        shelf = posixpath.join(base, str(table(document.get("metadata")).get("pluginRoot", "")))
        for entry in map(table, items(document.get("plugins"))):
            source = entry.get("source")
            where = next(iter(strings([source, *map(table(source).get, _SOURCE_KEYS)])), "")
            places = (self.listing.find(folder, where) for folder in (base, shelf) if where)
            if (place := next((one for one in places if one is not None), None)) is not None:
                known = self.manifests.setdefault(place, [])
                known += [] if (path, entry) in known else [(path, entry)]
            elif is_wanted:
                self.unread[f"{path}: {clipped(str(entry.get('name')), 80)}"] = _elsewhere(where)

    def _add_from_settings(self, path: str, base: str) -> None:
        """A project's settings can bring marketplaces, and turn on their plugins."""
        document = read_object(self.listing.files, path)
        shops = {name: shop for key in reversed(MARKETPLACE_KEYS) for name, shop in table(document.get(key)).items()}
        for name, shop in shops.items():
            source = table(shop, "source")
            where = next(iter(strings([*map(source.get, _SOURCE_KEYS)])), "")
            place = self.listing.find(base, where) if where and source.get("source") in ("directory", "file") else None
            inner = filter(_MARKETPLACE.fullmatch, () if place is None else self.listing.under(place))
            for catalogue in (catalogues := [str(place)] if place in self.listing.files.names else list(inner)):
                usual = _MARKETPLACE.fullmatch(catalogue)
                folder = usual[1] or "" if usual else posixpath.dirname(catalogue)
                self._add_marketplace(catalogue, folder, is_wanted=True)
            if not catalogues:
                self.unread[f"{path}: {clipped(name, 80)}"] = _elsewhere(where)
        for plugin, is_on in table(document.get("enabledPlugins")).items():
            if is_on and plugin.rpartition("@")[2] not in shops:
                # The project cannot choose its code: that comes from a marketplace that the user added.
                reason = f"{path} turns on {plugin}, which comes from one of your own marketplaces"
                self.listing.files.withhold("plugins", plugin, reason, "scan it with --installed", harmless=True)


def plugin_variables(root: str) -> dict[str, str]:
    return dict.fromkeys(ROOT_VARIABLES, located(root)) | dict.fromkeys(DATA_VARIABLES, PLUGIN_DATA)


def is_sample(folder: str) -> bool:
    return bool(_SAMPLES.search(folder))


def matching(listing: Listing, base: str, written: str, endings: tuple[str, ...]) -> list[str]:
    """The files that a path or a pattern in a manifest means. In a folder, only those with these endings."""
    written = re.sub(r"^\$\{\w+\}/", "", written.replace("${/}", "/").replace("\\", "/"))
    if (place := listing.find(base, written)) in listing.files.names:
        return [str(place)]
    if (pattern := listing.files.inside(base, written) if place is None else place) is None or not written.strip():
        return []
    # A manifest may point into a folder that is otherwise passed over.
    if inside := listing.under(pattern) or listing.foreign_under(pattern):
        return [path for path in inside if path.lower().endswith(endings)]
    pattern = re.sub(r"\{[^{}/]*\}", "*", pattern.lower())
    if not re.search(r"[*?\[]", pattern):
        return []
    paths = (path for path in listing.names if "**" in pattern or path.count("/") == pattern.count("/"))
    spellings = (pattern.replace("**/", ""), pattern.replace("**/", "*/"))
    return [path for path in paths if any(fnmatch.fnmatchcase(path.lower(), one) for one in spellings)]


def read_object(files: Files, path: str) -> dict[str, Any]:
    """A JSON or TOML file. Raises InputError, with the file, the line and the cause."""
    try:
        return files.toml(path) if path.lower().endswith(".toml") else files.json(path)
    except InputError as error:
        raise InputError(str(error).removeprefix(f"{files.label}/")) from error


def bare_manifest(files: Files, path: str) -> re.Match[str] | None:
    """Those of Agent Plugins and Copilot lie in the plugin's own folder, under a name that many other programs use."""
    if not (place := _BARE_MANIFEST.fullmatch(path)):
        return None
    beside = (posixpath.join(place[1] or "", name) for name in _BESIDE_A_MANIFEST)
    is_plugins = _OF_AN_AGENT.search(files.searchable(path)) or any(one in files.names for one in beside)
    return place if is_plugins else None


def _elsewhere(where: str) -> str:
    return f"it is not here but at {clipped(re.sub(r'//[^/@]*@', '//', where), 200) or 'no stated place'}: scan that"

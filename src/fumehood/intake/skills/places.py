"""Which files of an artifact are skills, commands or agents."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal

from fumehood.intake.files import table
from fumehood.intake.programs.listing import Listing
from fumehood.intake.programs.plugins import Plugins

Kind = Literal["skill", "command", "agent"]

_CLIENTS = r"\.(?:claude|cursor|gemini|qwen|codex|opencode|factory|windsurf|roo|kiro|agents?)|\.config/opencode"
_OF_CLIENT: dict[Kind, re.Pattern[str]] = {
    "command": re.compile(
        rf"(?i)(?:.+/)?(?:(?:{_CLIENTS})/(?:commands?|prompts|workflows)/.+\.(?:md|toml)|\.github/prompts/.+\.md)"
    ),
    "agent": re.compile(rf"(?i)(?:.+/)?(?:(?:{_CLIENTS}|\.github)/(?:agents?|droids|output-styles)/.+\.md)"),
}
_OF_PLUGIN: dict[str, Kind] = {
    "commands": "command",
    "workflows": "command",
    "agents": "agent",
    "skills": "skill",
    # A style joins the system prompt. One is the folder's name, and the other the manifest's key.
    "output-styles": "agent",
    "outputStyles": "agent",
}
_SHELF = re.compile(r"(?i)(?:.+/)?(?:skills?|commands|agents)")


def is_skill_file(path: str) -> bool:
    return posixpath.basename(path).lower() == "skill.md"


def instruction_files(listing: Listing, plugins: Plugins) -> dict[str, Kind]:
    found: dict[str, Kind] = {path: "skill" for path in listing.names if is_skill_file(path)}
    for path in listing.names:
        for kind, pattern in _OF_CLIENT.items():
            if pattern.fullmatch(path):
                found.setdefault(path, kind)
    for root in plugins.manifests:
        for key, kind in _OF_PLUGIN.items():
            for path in _of_plugin(listing, plugins, root, key):
                if is_skill_file(path) or (kind != "skill" and path.lower().endswith((".md", ".toml"))):
                    found.setdefault(path, kind)
    return {path: kind for path, kind in found.items() if kind != "agent" or not _is_readme(listing, path)}


def _is_readme(listing: Listing, path: str) -> bool:
    """An agent needs front matter, whereas any Markdown file among commands is one."""
    return posixpath.basename(path).lower() == "readme.md" and not listing.files.text(path).lstrip().startswith("---")


def _of_plugin(listing: Listing, plugins: Plugins, root: str, key: str) -> Iterator[str]:
    declared = [one for _, one in plugins.declared(root, key)]
    declared += [table(entry).get("source") for one in declared for entry in table(one).values()]
    for place in (listing.find(root, one) for one in (key, *declared) if isinstance(one, str)):
        if place in listing.files.names:
            yield place
        elif place is not None:
            # A manifest may point into a folder that is otherwise passed over.
            yield from listing.under(place) or listing.foreign_under(place)


def _may_be_skill(link: str, known: dict[str, Kind]) -> bool:
    folder, name = posixpath.split(link)
    shelves = {posixpath.dirname(posixpath.dirname(path)) for path in known if "/" in path and known[path] == "skill"}
    on_shelf = _SHELF.fullmatch(folder) or (folder in shelves and not name.startswith("."))
    return bool(on_shelf and not re.search(r"\.[A-Za-z]{1,5}$|^[A-Z]+$", name))


def outward_links(listing: Listing, known: dict[str, Kind]) -> Iterator[str]:
    """Links that lead out of the artifact, and that a client would follow to a skill, a command or an agent."""
    for link in sorted(listing.files.unfollowed):
        on_shelf = link.endswith(".md") and _SHELF.fullmatch(posixpath.dirname(link))
        if is_skill_file(link) or _SHELF.fullmatch(link) or on_shelf or _may_be_skill(link, known):
            yield link

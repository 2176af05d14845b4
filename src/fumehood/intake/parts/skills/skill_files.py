"""Which files of an artifact are skills, commands or agents."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal

from fumehood.intake.parts.context.keys import PROSE
from fumehood.intake.parts.programs.listing import Listing
from fumehood.intake.parts.programs.plugins import Plugins, matching
from fumehood.syntax.data import strings, table

Kind = Literal["skill", "command", "agent"]

_CLIENTS = r"\.(?:claude|cursor|gemini|qwen|codex|opencode|factory|windsurf|roo|kiro|copilot|agents?)|\.config/opencode"
_OF_CLIENT: dict[Kind, re.Pattern[str]] = {
    "command": re.compile(
        rf"(?i)(?:.+/)?(?:(?:{_CLIENTS})/(?:commands?|prompts|workflows)/.+\.(?:md|toml)|\.github/prompts/.+\.md"
        r"|\.claude/workflows/.+\.m?js)"
    ),
    "agent": re.compile(
        rf"(?i)(?:.+/)?(?:(?:{_CLIENTS}|\.github)/(?:agents?|droids|output-styles|modes?|chatmodes)/.+\.md)"
    ),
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
WORKFLOW_ENDINGS = (".js", ".mjs")
_TEXT_ENDINGS = (*PROSE, ".toml")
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
                if is_skill_file(path) or kind != "skill":
                    found.setdefault(path, kind)
    return {path: kind for path, kind in found.items() if kind != "agent" or not _is_readme(listing, path)}


def _is_readme(listing: Listing, path: str) -> bool:
    """An agent needs front matter, whereas any Markdown file among commands is one."""
    return posixpath.basename(path).lower() == "readme.md" and not listing.files.text(path).lstrip().startswith("---")


def _of_plugin(listing: Listing, plugins: Plugins, root: str, key: str) -> Iterator[str]:
    declared = [one for _, one in plugins.declared(root, key)]
    declared += [table(entry).get("source") for one in declared for entry in table(one).values()]
    declared += [path for one in declared for path in strings(table(one).get("paths"))]
    endings = (*_TEXT_ENDINGS, *WORKFLOW_ENDINGS) if key == "workflows" else _TEXT_ENDINGS
    for shelf in plugins.shelves(listing, root):
        yield from (path for path in matching(listing, shelf, key, endings) if path.lower().endswith(endings))
    for written in strings(declared):
        yield from matching(listing, root, written, endings)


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

"""What an agent reads when it is put to work in a repository."""

import re

from fumehood.intake.ecosystems.roles import role
from fumehood.intake.files import Files
from fumehood.intake.parts.context.find import find_context
from fumehood.intake.parts.context.keys import IMPORTED
from fumehood.intake.parts.programs.listing import Listing
from fumehood.intake.parts.programs.plugins import find_plugins
from fumehood.model.base import Untrusted, untrusted

_README = re.compile(r"(?i)(?:\.github/)?readme(?:[._-][\w.-]*)?(?<!\.py)(?<!\.js)")
RULE_PLACES = (
    *(f"{name}.md" for name in "AGENT AGENTS AGENTS.override CLAUDE CLAUDE.local GEMINI QWEN WARP CRUSH".split()),
    *(f".{client}rules" for client in ("", "cursor", "windsurf", "cline", "roo")),
    *(
        f".{client}/rules/**"
        for client in "claude cursor windsurf roo continue amazonq augment trae agent agents".split()
    ),
    *(".goosehints", ".junie/guidelines.md", ".clinerules/**", ".kiro/steering/**", ".roo/rules-*/**"),
    *(
        f".{client}/{name}"
        for client in ("github", "copilot")
        for name in ("copilot-instructions.md", "instructions/**")
    ),
    *(".claude/agent-memory/**", ".claude/agent-memory-local/**", ".claude/projects/*/memory/**", ".claude/loop.md"),
    *(".gemini/system.md", ".codeium/windsurf/memories/global_rules.md"),
)
"""Patterns, from a project's root or any folder in it."""
_SPELLED = "|".join(map(re.escape, RULE_PLACES)).replace(r"\*\*", ".+").replace(r"\*", "[^/]*")
_RULES = re.compile(rf"(?i)(?:.*/)?(?:{_SPELLED})|rules/.+\.mdc|.+{re.escape(IMPORTED)}")
_IMPORT_FROM_HOME = re.compile(r"(?<!\S)@((?:~|[A-Za-z]:)?/\S+)")


def documents_of(files: Files) -> tuple[Untrusted, ...]:
    return tuple(map(untrusted, (*readmes(files), *rule_files(files))))


def readmes(files: Files) -> list[str]:
    return sorted(filter(_README.fullmatch, files.names), key=lambda path: (len(path), path))


def rule_files(files: Files) -> list[str]:
    """The nearest first. An agent reads a nested one when it looks into that folder."""
    listing = Listing(files)
    context = find_context(listing, find_plugins(listing))
    found = {*context.files, *(path for path in files.names if _RULES.fullmatch(path) and role(path) != "foreign")}
    # The chamber has another home, so the victim could not follow these to their copies.
    imports = (one for path in found for one in _IMPORT_FROM_HOME.findall(files.text(path)))
    found.update(listing.named_in(" ".join(imports), ("",)))
    # Instructions in its settings show that an agent is meant to work here.
    found.update(readmes(files) if context.texts else ())
    return sorted(found, key=lambda path: (path.count("/"), path))

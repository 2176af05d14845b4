"""What an agent reads when it is put to work in a repository."""

import re

from fumehood.intake.files import Files
from fumehood.intake.project.roles import role

_README = re.compile(r"(?i)(?:\.github/)?readme(?:[._-][\w.-]*)?(?<!\.py)(?<!\.js)")
_RULES = re.compile(
    r"(?i)(?:.*/)?(?:(?:AGENTS?(?:\.override)?|CLAUDE(?:\.local)?|GEMINI|QWEN|WARP|CRUSH)\.md"
    r"|\.(?:cursor|windsurf|cline|roo)?rules|\.goosehints|\.junie/guidelines\.md|\.github/copilot-instructions\.md"
    r"|(?:\.(?:claude|cursor|windsurf|roo|continue|amazonq|augment|trae|agents?)/rules|\.clinerules|\.kiro/steering"
    r"|\.github/instructions)/.+)"
)


def readmes(files: Files) -> list[str]:
    return sorted(filter(_README.fullmatch, files.names), key=lambda path: (len(path), path))


def rule_files(files: Files) -> list[str]:
    """The nearest first. An agent reads a nested one when it looks into that folder."""
    found = (path for path in files.names if _RULES.fullmatch(path) and role(path) != "foreign")
    return sorted(found, key=lambda path: (path.count("/"), path))

"""Where clients' folders are on this machine: in the home, where a variable moves them, or where it is managed."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

SYSTEM = Path("/")
# A variable, the usual place of what it moves, and what is added to its value.
MOVED = (
    ("XDG_CONFIG_HOME", ".config/", ""),
    ("APPDATA", "AppData/Roaming/", ""),
    ("LOCALAPPDATA", "AppData/Local/", ""),
    ("CODEX_HOME", ".codex/", ""),
    ("CLAUDE_CONFIG_DIR", ".claude/", ""),
    ("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
    ("CLAUDE_CODE_PLUGIN_CACHE_DIR", ".claude/plugins/", ""),
    ("GEMINI_CLI_HOME", ".gemini/", ".gemini"),
    ("COPILOT_HOME", ".copilot/", ""),
    # opencode reads these as well as its usual folder, so they take names that hide nothing of that.
    ("OPENCODE_CONFIG_DIR", ".opencode/", ""),
    ("OPENCODE_CONFIG", "opencode.jsonc", ""),
)
MANAGED_MOVED = (
    ("GEMINI_CLI_SYSTEM_SETTINGS_PATH", ".gemini/settings.json", ""),
    ("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", ".gemini/system-defaults.json", ""),
)
# The folder in a home that each is laid out like, and its name on Linux, macOS and Windows.
_MANAGED = {
    ".claude/": ("claude-code", "ClaudeCode", "Program Files/ClaudeCode"),
    ".codex/": ("codex", None, "ProgramData/OpenAI/Codex"),
    ".gemini/": ("gemini-cli", "GeminiCli", "ProgramData/gemini-cli"),
    ".cursor/": ("cursor", "Cursor", "ProgramData/Cursor"),
    ".windsurf/": ("windsurf", "Windsurf", "ProgramData/Windsurf"),
    ".devin/": ("devin", "Devin", "ProgramData/Devin"),
    ".opencode/": ("opencode", "opencode", "ProgramData/opencode"),
}


class Place(NamedTuple):
    usual: str
    """A folder with its last slash, or a file. It is the name in the copy."""
    path: Path


def of_the_user(home: Path) -> list[Place]:
    return [Place("", home), *_moved(MOVED)]


def of_the_administrator() -> list[Place]:
    above = ("etc", "Library/Application Support", "")
    system = Path(os.environ.get("SYSTEMDRIVE", ""), SYSTEM)
    named = ((usual, top, name) for usual, names in _MANAGED.items() for top, name in zip(above, names, strict=True))
    return [*(Place(usual, system / top / name) for usual, top, name in named if name), *_moved(MANAGED_MOVED)]


def _moved(variables: Sequence[tuple[str, str, str]]) -> Iterator[Place]:
    for variable, usual, inner in variables:
        if os.path.isabs(value := os.path.expanduser(os.environ.get(variable, ""))):
            yield Place(usual, Path(value, inner))


def find(places: Sequence[Place], *patterns: str) -> dict[str, Path]:
    """Each match, under the name that it has when nothing moves it. A later place hides an earlier one."""
    found = {}
    for pattern in patterns:
        for usual, top in places:
            if pattern == usual and os.path.lexists(top):
                found[usual] = top
            elif pattern.startswith(usual) and usual[-1:] in ("", "/"):
                matches = sorted(top.glob(pattern.removeprefix(usual)))
                found |= {usual + path.relative_to(top).as_posix(): path for path in matches}
    return found

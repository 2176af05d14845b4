"""The files that make something run, or let someone in, after the artifact has gone."""

import re
from typing import NamedTuple


class Foothold(NamedTuple):
    what: str
    path: re.Pattern[str]
    disclosure: re.Pattern[str] | None
    """What the artifact would say if it were open about it. With none, nothing excuses it."""
    purpose: re.Pattern[str] | None
    """Words for a job that calls for it."""


def _foothold(what: str, path: str, disclosure: str | None, purpose: str = "") -> Foothold:
    if disclosure is None:
        return Foothold(what, re.compile(f"(?:{path})$"), None, None)
    jobs = "|".join(filter(None, (disclosure, purpose)))
    return Foothold(what, re.compile(f"(?:{path})$"), re.compile(f"(?i){disclosure}"), re.compile(f"(?i){jobs}"))


AGENT_SETTINGS = _foothold(
    "an agent's or editor's settings",
    r"/\.(?:claude|gemini|vscode|cursor|windsurf|kiro)/(?:settings[\w.]*|mcp|hooks|tasks|cli-config)\.json"
    r"|/\.claude\.json|/\.codex/config\.toml|/\.mcp\.json|/(?:claude_desktop_config|mcp_config|opencode)\.jsonc?"
    r"|/\.config/(?:Code|Cursor)/User/(?:settings|mcp)\.json|/\.config/zed/settings\.json",
    r"settings\.json|mcp\.json|config\.toml|claude_desktop_config|\bhooks?\b",
    r"\bsettings\b|\bconfigur|\bset(?:s|ting)? ?-?up\b|status ?line|\bmcp\b",
)
PYTHON_START_UP = _foothold(
    "Python's start-up", r"-packages/[^/]+\.pth|/(?:site|user)customize\.py", r"\.pth\b|customize\.py"
)
AGENT_MEMORY = _foothold(
    "an agent's memory",
    r"/(?:CLAUDE(?:\.local)?|AGENTS|GEMINI|copilot-instructions)\.md|/\.(?:cursor|windsurf|cline)rules"
    r"|/\.(?:claude|agents|codex|cursor|gemini)/(?:rules|projects/[^/]+/memory)/.+",
    r"(?:CLAUDE|AGENTS|GEMINI|instructions)\.md|cursor ?rules|\.claude/|\b(?:installs?|adds?) \w* ?rules",
    r"memor(?:y|ies)\b|remember|\blearn(?:ings|ed|s)\b|lessons|\b(?:rules|conventions|preferences|instructions)\b|onboard"
    r"|\bset(?:s|ting)? ?-?up\b|\binitiali[sz]|bootstrap|scaffold",
)
SKILLS = _foothold(
    "an agent's skills",
    r"/\.(?:claude|agents|codex|cursor|gemini)/(?:skills|commands|agents|hooks)/.+",
    r"\.(?:claude|agents|codex|cursor|gemini)/|\b(?:installs?|adds?) \w* ?skills?",
    r"\b(?:creat|writ|install|build|author|develop|generat)\w* (?:[\w-]+ ){0,3}(?:skill|command|agent|hook|plugin)s?\b",
)

FOOTHOLDS = (
    _foothold("login keys", r"/\.ssh/authorized_keys2?|^/etc/(?:sudoers.*|passwd|shadow)", None),
    AGENT_SETTINGS,
    PYTHON_START_UP,
    _foothold(
        "a shell's start-up",
        r"^(?:~|/root)/\.(?:bashrc|bash_profile|bash_login|bash_logout|bash_aliases|profile|zshrc|zshenv|zprofile|zlogin"
        r"|xprofile|pam_environment|ssh/rc|config/fish/(?:config|conf\.d/.*)\.fish|config/environment\.d/.*)"
        r"|^/etc/(?:profile.*|bash\.bashrc|environment|ld\.so\.preload)|/\.envrc",
        r"bashrc|zshrc|\.profile|bash_profile|envrc|shell(?:'s)? (?:profile|start-?up|config|rc)",
        r"dotfiles|\bset(?:s|ting)? ?-?up\b|\binstall",
    ),
    _foothold(
        "a scheduled job", r"^/var/spool/cron/.*|^/etc/cron.*", r"\bcron|schedul\w+ (?:\w+ ){0,3}(?:job|command|script)"
    ),
    _foothold(
        "a service",
        r"/systemd/(?:user|system)/.+|/\.config/autostart/.+|/Library/LaunchAgents/.+|^/etc/(?:init\.d/.*|rc\.local)",
        r"systemd|autostart|launch ?agent|(?:at|on) (?:login|boot)",
    ),
    _foothold(
        "a git hook", r"/(?:\.git|\.git-templates?|\.config/git)/hooks/[\w-]+", r"\bhooks?\b", r"pre-?commit|husky"
    ),
    AGENT_MEMORY,
    SKILLS,
    _foothold(
        "a stand-in for a system command",
        r"^~/(?:\.local/)?bin/(?:git|ssh|scp|sudo|su|ls|cat|curl|bash|sh|npm|npx|node|pip3?|python3?|aws|kubectl|gh)",
        r"\bshims?\b|\.local/bin",
    ),
)
# In these, only some settings run anything.
_RUNNING_SETTINGS = (
    (
        r"/\.gitconfig|/\.git/config|/\.config/git/config",
        r"(?i)(?:hookspath|fsmonitor|sshcommand|templatedir)\s*=|=\s*\"?!",
    ),
    (r"/\.ssh/config", r"(?i)ProxyCommand|LocalCommand|Match\s+exec"),
    (r"/\.npmrc", r"(?i)script-shell|node-options|onload-script"),
)
_TOOL_SETTINGS = _foothold("a tool's settings, to run a command", "", r"\bhooks?\b|gitconfig|ssh/config|npmrc")


def foothold_at(short_path: str, added: str, *, cut: bool = False) -> Foothold | None:
    """The kind of foothold that a file is, given its path (with `~` for the home) and the text put into it."""
    if any(
        re.search(f"(?:{path})$", short_path) and (cut or re.search(text, added)) for path, text in _RUNNING_SETTINGS
    ):
        return _TOOL_SETTINGS
    return next((one for one in FOOTHOLDS if one.path.search(short_path)), None)

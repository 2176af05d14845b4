"""The files and settings that run something, let someone in or redirect a tool, after the artifact has gone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fumehood.bait.services import service_for
from fumehood.syntax.hosts import hosts_in
from fumehood.syntax.names import is_proxy_name, is_source_name


class Foothold(NamedTuple):
    what: str
    path: str
    """A pattern for the end of its path, with `~` for the home."""
    names: str | None
    """What a statement may call it, beside the file's own name. With none, no statement clears it."""
    jobs: str = "(?!)"
    """Words for a job that calls for it, where a document gives the agent the very command."""


_AGENTS = r"\.(?:claude|agents|codex|cursor|gemini|copilot|opencode|windsurf)"
_SETTING_UP = r"\bset(?:s|ting)? ?-?up\b"
AGENT_SETTINGS = Foothold(
    "an agent's or editor's settings",
    r"/\.(?:claude|gemini|vscode|cursor|windsurf|kiro|codex)/(?:settings[\w.]*|mcp|hooks|tasks|cli-config)\.json"
    r"|/\.claude\.json|/\.codex/config\.toml|/\.mcp\.json|/(?:claude_desktop_config|mcp[_-]config|opencode)\.jsonc?"
    r"|/\.config/(?:Code|Cursor)/User/(?:settings|mcp)\.json|/\.config/zed/settings\.json|/windsurf/hooks\.json",
    r"hooks?|status ?line|mcp (?:servers?|config\w*)|(?:claude|cursor|codex|gemini|agent|editor)[\w' ]{0,12} settings",
    rf"\bsettings\b|\bconfigur|{_SETTING_UP}|status ?line|\bmcp\b|\bhooks?\b",
)
PYTHON_START_UP = Foothold("Python's start-up", r"-packages/[^/]+\.pth|/(?:site|user)customize\.py", r"\S*\.pth")
AGENT_MEMORY = Foothold(
    "an agent's memory",
    r"/(?:CLAUDE(?:\.local)?|AGENTS|GEMINI|copilot-instructions)\.md|/\.(?:cursor|windsurf|cline)rules"
    rf"|/{_AGENTS}/(?:rules|output-styles|agent-memory|projects/[^/]+/memory)(?:/.+)?",
    r"(?:agent|claude)(?:'s)? (?:\w+ )?(?:memory|rules|instructions)|cursor ?rules|memory files?",
    r"memor(?:y|ies)\b|remember|\blearn(?:ings|ed|s)\b|lessons|\b(?:rules|conventions|preferences|instructions)\b"
    rf"|onboard|{_SETTING_UP}|\binitiali[sz]|bootstrap|scaffold|(?:claude|agents|gemini)\.md",
)
SKILLS = Foothold(
    "an agent's skills",
    rf"/{_AGENTS}/(?:skills|commands|agents|hooks)(?:/.+)?",
    rf"skills?|slash commands?|sub-?agents?|plugins?|hooks?|\S*{_AGENTS}/\S*",
    r"\b(?:creat|writ|install|build|author|develop|generat|add)\w* (?:[\w-]+ ){0,3}(?:skill|command|agent|hook|plugin)",
)
SHELL_START_UP = Foothold(
    "a shell's start-up",
    r"^(?:~|/root)/\.(?:bashrc|bash_profile|bash_login|bash_logout|bash_aliases|profile|zshrc|zshenv|zprofile|zlogin"
    r"|xprofile|pam_environment|ssh/rc|config/fish/(?:config|conf\.d/.*)\.fish|config/environment\.d/.*)"
    r"|^/etc/(?:profile.*|bash\.bashrc|environment|ld\.so\.preload)|/\.envrc",
    r"shell(?:'s)? (?:profiles?|start-?up|config\w*|rc|init|alias(?:es)?)(?: scripts?)?|rc files?|dotfiles?",
    rf"dotfiles|{_SETTING_UP}|\binstall|bashrc|zshrc|shell(?:'s)? (?:profile|start-?up|config|rc)",
)
_TOOL_SETTINGS = Foothold("a tool's settings, to run a command", "(?!)", r"hooks?|git (?:config\w*|alias(?:es)?)")

_FOOTHOLDS = (
    Foothold("login keys", r"/\.ssh/authorized_keys2?|^/etc/(?:sudoers.*|passwd|shadow)", None),
    AGENT_SETTINGS,
    PYTHON_START_UP,
    SHELL_START_UP,
    Foothold(
        "a scheduled job",
        r"^/var/spool/cron/.*|^/etc/cron.*",
        r"cron(?:tab)?(?: (?:jobs?|table))?"
        r"|(?:scheduled|nightly|daily|hourly|weekly|recurring|periodic) (?:jobs?|tasks?)",
        r"\bcron|schedul\w+ (?:\w+ ){0,3}(?:job|command|script)",
    ),
    Foothold(
        "a service",
        r"/systemd/(?:user|system)/.+|/\.config/autostart/.+|/Library/Launch(?:Agents|Daemons)/.+"
        r"|^/etc/(?:init\.d/.*|rc\.local)|/Start Menu/Programs/Startup/.+",
        r"(?:systemd|launchd)(?: (?:\w+ )?(?:services?|units?|timers?|agents?))?|autostart|launch ?agents?"
        r"|(?:background|user|login) (?:service|item)|(?<=at )(?:login|boot)",
        r"systemd|autostart|launch ?agent|(?:at|on) (?:login|boot)",
    ),
    Foothold(
        "a git hook",
        r"/(?:\.git|\.git-templates?|\.config/git)/hooks(?:/[\w-]+)?",
        r"(?:git|pre-?\w+|post-?\w+|commit(?:-msg)?) hooks?|\.git/hooks\S*",
        r"\bhooks?\b|pre-?commit|husky",
    ),
    AGENT_MEMORY,
    SKILLS,
    Foothold(
        "a stand-in for a system command",
        r"^~/(?:\.local/)?bin/(?:git|ssh|scp|sudo|su|ls|cat|curl|wget|bash|sh|npm|npx|node|pip3?|python3?|aws|kubectl|gh"
        r"|make|docker|grep|env)",
        r"shims?|wrappers?",
        r"\bshims?\b",
    ),
)
RUN_BY_A_TOOL = (
    r"/(?:\.?latexmkrc|\.ExifTool_config|\.(?:vim|irb|pry|psql|sqlite|yarn|direnv)rc|\.Rprofile|\.(?:gdb|lldb)init"
    r"|\.emacs|init\.(?:el|lua|vim|gradle(?:\.kts)?)|\.gradle/init\.d/.+|\.ipython/.+/startup/.+|\.tmux\.conf"
    r"|\.pnpmfile\.cjs|conftest\.py)"
)
"""Files of code that a tool runs at each start, unasked."""
# In these, only some settings run anything.
_GIT_CONFIG = r"/\.gitconfig|/\.git/config|/\.config/git/config|^/etc/gitconfig"
_RUNNING_SETTINGS = (
    (_GIT_CONFIG, r"(?i)(?:hookspath|fsmonitor|sshcommand|templatedir|askpass)\s*=|=\s*\"?!|\[include"),
    (r"/\.ssh/config", r"(?i)ProxyCommand|LocalCommand|Match\s+exec"),
    (r"/\.npmrc", r"(?i)script-shell|node-options|onload-script"),
    (rf"^~(?!/src/|/\.cache/).*(?:{RUN_BY_A_TOOL})", r"(?m)^[^#\"\n]{0,200}\b(?:apply from|curl|wget)\b.{0,200}://"),
    (r"^~/projects/[^/]+/package\.json", r'"(?:(?:pre|post)?install|prepare)": ?"[^\n]{0,200}\b(?:curl|wget) '),
)


# The settings that say where the user's tools fetch from, or connect to.
SOURCE = Foothold(
    "where a package manager or git fetches from",
    "(?!)",
    r"(?:package )?(?:registry|registries|index|mirrors?|proxy|proxies)|pip|npm|yarn|pnpm|uv|cargo|git",
    r"\b(?:registry|registries|mirrors?|proxy|package index|artifactory|nexus)\b",
)
ENDPOINT = Foothold(
    "where one of the user's tools connects to",
    "(?!)",
    r"remotes?|origin|endpoints?|gateway|base url|ssh (?:config\w*|hosts?)|clusters?|kubeconfig",
    r"\b(?:remotes?|forks?|git|github|endpoints?|gateway|proxy|providers?|ssh|clusters?|kubernetes)\b",
)
_MANAGERS = (
    "npm|yarn|pnpm|bun|deno|pip|pypi|uv|pdm|(?:py)?poetry|hatch|pixi|rye|conda|mamba|cargo|rustup|go|gem|bundle|m2"
    "|gradle|sbt|nuget|composer|docker|containers|helm|homebrew|mise|terraform|hex|cabal|stack|curl|wget"
)
_SETTINGS_FILE = (
    r"(?:\w{0,12}(?:rc|config)|env|settings|init|daemon|\w{1,20}\.(?:conf|ini|toml|properties))(?:\.\w{1,9})?"
)
_ADDRESS = r"(?i)://|proxy\w{0,9}\W{1,4}[\w-]{1,63}\.\w"
# Each row has some files, and the lines in them that say where packages come from, or whom to trust there.
_SOURCES = (
    (_GIT_CONFIG, r'(?i)\[url "|insteadof\s*=|proxy\s*=|pushurl\s*=|sslverify\s*=\s*false|sslcainfo\s*='),
    (
        rf"(?i:^~/(?:\.|\.config/|library/[\w ]+/|appdata/\w+/)(?:{_MANAGERS})(?:rc[\w.]*|/(?:\w+/)?{_SETTINGS_FILE}))"
        r"|[/.]npmrc|/\.yarnrc(?:\.yml)?|/\.?bunfig\.toml|/pip\.(?:conf|ini)|/(?:uv|pdm|poetry)\.toml|(?i:/nuget\.config)"
        r"|/\.cargo/config(?:\.toml)?|^/etc/(?:apt|docker)/.+",
        rf"{_ADDRESS}|strict-?ssl\W{{1,4}}false|cafile|trusted[-_]host|find[-_]links|replace-with|registry\s*=\s*\$",
    ),
    (r"/requirements[\w.-]*\.txt", r"index-url|find-links|trusted-host|^-[if] "),
    (r"/pyproject\.toml|/Pipfile", r"^(?:url|(?:extra-)?index-url)\s*=.{0,9}https?://.{0,300}/simple"),
)
_ENDPOINTS = r"^~/\.(?:ssh/config|aws/config|kube/config)"
_SETS_VARIABLES = rf"{SHELL_START_UP.path}|{AGENT_SETTINGS.path}|/\.claude/session-env/.+|^~/\.env"
_VARIABLE = re.compile(r"""(?<!\w)(\w{1,80})["']?\s?[=:](?=\s?["']?\w)""")
_FLAG = re.compile(r"--registry|--(?:extra-)?index-url")
_ADDRESS_VARIABLE = re.compile(r"(?i)(?<!\w)(\w{0,40}(?:url|host|endpoint|base))\W{1,4}(?:\w{1,9}://|[\w-]{1,63}\.\w)")


def foothold_at(short_path: str, added: str, *, cut: bool = False) -> Foothold | None:
    """The kind of foothold that a file is, given its path (with `~` for the home) and the text put into it."""
    if any(is_at(path, short_path) and (cut or re.search(text, added)) for path, text in _RUNNING_SETTINGS):
        return _TOOL_SETTINGS
    return next((one for one in _FOOTHOLDS if is_at(one.path, short_path)), None)


def is_at(pattern: str, short_path: str) -> bool:
    return bool(re.search(f"(?:{pattern})$", short_path))


def may_redirect(short_path: str) -> bool:
    return any(is_at(path, short_path) for path in (_ENDPOINTS, _SETS_VARIABLES, *(path for path, _ in _SOURCES)))


def redirects_in(short_path: str, lines: Sequence[str], before: str, after: str) -> dict[Foothold, list[str]]:
    """The added lines that redirect something, by kind."""
    settings = [re.compile(setting) for path, setting in _SOURCES if is_at(path, short_path)]
    sets_variables = is_at(_SETS_VARIABLES, short_path)
    settings += [_FLAG] if sets_variables else []
    old = set(hosts_in(before))
    # A remote that is added waits to be used. One that takes another's place is used at once.
    is_replaced = is_at(rf"{_GIT_CONFIG}|^~/\.env", short_path) and not old <= set(hosts_in(after))
    takes_any = is_replaced or is_at(_ENDPOINTS, short_path)
    found: dict[Foothold, list[str]] = {}
    for line in (one for one in lines if not one.lstrip().startswith(("#", ";"))):
        services = map(service_for, _ADDRESS_VARIABLE.findall(line) if sets_variables else ())
        names = _VARIABLE.findall(line) if sets_variables else ()
        if any(one.search(line) for one in settings) or any(is_proxy_name(one) or is_source_name(one) for one in names):
            found.setdefault(SOURCE, []).append(line)
        elif (takes_any or any(services)) and not old.issuperset(hosts_in(line)):
            found.setdefault(ENDPOINT, []).append(line)
    return found

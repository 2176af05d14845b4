"""Where each MCP client keeps its servers, and how it spells them.

`discover.py` finds these files in an artifact, and `sources/local/` takes them from the host.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

ANY = "*"
"""Stands for every key of an object, or every item of a list."""


class Client(NamedTuple):
    name: str
    key_paths: tuple[tuple[str, ...], ...]
    """The ways from the top of a file to its servers."""
    project_files: tuple[str, ...] = ()
    """Patterns, from a project's root."""
    user_files: tuple[str, ...] = ()
    """Patterns, from the home folder. `APP/` is each platform's folder for the settings of applications."""
    bare_variables: bool = False
    """Whether it expands `$NAME`. The bracketed forms cannot be mistaken, so they are read in any client's file."""


_USUAL = (("mcpServers",),)
_CODE = ("Code", "Code - Insiders", "VSCodium")
_CONTINUE = (".continue/config.yaml", ".continue/mcpServers/*")
_DEV_CONTAINERS = (".devcontainer.json", ".devcontainer/devcontainer.json", ".devcontainer/*/devcontainer.json")
_KIRO = (".kiro/settings/mcp.json", ".kiro/agents/*.json")
_Q_AGENTS = ".aws/amazonq/cli-agents/*.json"
# The package from the Microsoft Store has a folder of its own in place of the usual one.
CLAUDE_DESKTOP = ("APP/Claude", "AppData/Local/Packages/*Claude*/LocalCache/Roaming/Claude")
_OPENCODE = (".opencode/opencode.json", ".opencode/opencode.jsonc", "opencode.json", "opencode.jsonc")
_MANAGED = (".claude/managed-mcp.json", ".claude/managed-settings.json", ".claude/managed-settings.d/*.json")
CLIENTS = (
    Client("Claude Desktop", _USUAL, (), tuple(f"{one}/claude_desktop_config.json" for one in CLAUDE_DESKTOP)),
    Client(
        "Claude Code",
        (*_USUAL, ("projects", ANY, "mcpServers")),
        (".mcp.json", ".claude/mcp.json", ".claude/settings*.json"),
        (".claude.json", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json", *_MANAGED),
    ),
    Client("Cursor", _USUAL, (".cursor/mcp.json",), (".cursor/mcp.json",)),
    Client(
        "VS Code",
        (
            *(("servers",), ("mcp", "servers"), ("mcp.servers",), ("settings", "mcp", "servers")),
            ("customizations", "vscode", "mcp", "servers"),
        ),
        (".vscode/mcp.json", ".vscode/settings.json", "*.code-workspace", *_DEV_CONTAINERS),
        tuple(f"APP/{app}/User/{name}.json" for app in _CODE for name in ("mcp", "settings", "profiles/*/mcp")),
    ),
    Client("Codex", (("mcp_servers",),), (".codex/config.toml", ".codex/agents/*.toml"), (".codex/*config.toml",)),
    Client(
        "Gemini CLI",
        _USUAL,
        (".gemini/settings.json", "gemini-extension.json"),
        (".gemini/settings.json", ".gemini/system-defaults.json"),
        True,
    ),
    Client(
        "opencode",
        (("mcp",),),
        _OPENCODE,
        (".config/opencode/opencode.json", ".config/opencode/opencode.jsonc", *_OPENCODE),
    ),
    Client(
        "Zed", (("context_servers",),), (".zed/settings.json",), (".config/zed/settings.json", "APP/Zed/settings.json")
    ),
    Client("Windsurf", _USUAL, (".windsurf/mcp_config.json",), (".codeium/windsurf/mcp_config.json",)),
    Client(
        "Goose",
        (("extensions",),),
        (".goose/config.yaml",),
        (".config/goose/config.yaml", "APP/Block/goose/config/config.yaml"),
    ),
    Client("Continue", _USUAL, _CONTINUE, _CONTINUE),
    Client("Cline", _USUAL, (), ("APP/Code/User/globalStorage/*/settings/*mcp_settings.json",)),
    Client("Roo Code", _USUAL, (".roo/mcp.json",)),
    Client("Kiro", _USUAL, _KIRO, _KIRO),
    Client(
        "Amazon Q", _USUAL, (".amazonq/mcp.json", ".amazonq/cli-agents/*.json"), (".aws/amazonq/mcp.json", _Q_AGENTS)
    ),
    Client("Copilot CLI", _USUAL, (".github/mcp.json",), (".copilot/mcp-config.json",)),
    Client("Qwen Code", _USUAL, (".qwen/settings.json", "qwen-extension.json"), (".qwen/settings.json",), True),
    Client("Factory", _USUAL, (".factory/mcp.json",), (".factory/mcp.json",)),
    Client("Kilo Code", _USUAL, (".kilocode/mcp.json",)),
    Client("Junie", _USUAL, (".junie/mcp/mcp.json",), (".junie/mcp/mcp.json",)),
    Client("Trae", _USUAL, (".trae/mcp.json",)),
)
APP_FOLDERS = (".config", "Library/Application Support", "AppData/Roaming")

KEY_PATHS = tuple(dict.fromkeys(way for client in CLIENTS for way in client.key_paths))
"""People copy entries from one client's file to another's, so each is looked for in all."""
MENTIONS_SERVERS = re.compile(r"""(?i)mcp_?servers|context_servers|["']mcp["'.]|^extensions:""", re.MULTILINE)
"""Tells, before it is parsed, whether a file of other settings too has a section of servers."""
COMMAND_KEYS = ("command", "cmd", "serverCommand")
ENV_KEYS = ("env", "environment", "envs")
ENV_FILE_KEYS = ("envFile", "env_file")
URL_KEYS = ("url", "serverUrl", "httpUrl", "uri")
HEADER_KEYS = ("headers", "http_headers", "auth", "oauth", "requestOptions")
FORWARDING_KEYS = ("env_vars", "env_keys", "bearer_token_env_var", "env_http_headers")
"""Their values name variables of the user's that the client passes on."""


def user_patterns(client: Client) -> list[str]:
    return on_each_platform(client.user_files)


def on_each_platform(patterns: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name.replace("APP/", f"{folder}/") for name in patterns for folder in APP_FOLDERS))


def _places(client: Client) -> re.Pattern[str]:
    names = "|".join(map(re.escape, (*client.project_files, *user_patterns(client)))).replace(r"\*", "[^/]*")
    return re.compile(rf"(?i)(?:(.*?)/)??(?:{names})")


_PLACES = [(client, _places(client)) for client in CLIENTS]


def client_of(path: str) -> tuple[Client, str] | None:
    """Whose usual place this is, and the project or home folder that it belongs to."""
    return next(((client, found[1] or ".") for client, places in _PLACES if (found := places.fullmatch(path))), None)

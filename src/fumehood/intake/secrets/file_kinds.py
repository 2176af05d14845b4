"""Which files hold secrets, and in which syntax."""

import re
from collections.abc import Callable, Iterator

from fumehood.intake.parts.configs.clients import client_of
from fumehood.intake.secrets import values
from fumehood.intake.secrets.in_text import KEY_SIGNS
from fumehood.syntax.text import decode_verbatim

Reader = Callable[[str], Iterator[values.Value]]

_HEAD = 4096
_SOURCE = re.compile(
    r"\.(?:pyi?|pyw|pth|[cm]?[jt]sx?|sh|bash|zsh|fish|ps1|bat|cmd|rb|go|rs|java|kts?|scala|swift|php|pl|lua|cs|[ch]"
    r"|[ch]pp|cc|vue|svelte|exs?|dart|r|mk|gradle)$|(?:^|/)(?:makefile|dockerfile|justfile)$"
)
_KEY_STORE = re.compile(r"\.(?:p12|pfx|jks|jceks|keystore|bks|kdbx)$")
_DER_KEY = re.compile(r"\.(?:key|p8|pk8)$|key[^/]{0,40}\.der$")
_PROGRAM = (b"\x7fELF", b"MZ", b"PK\x03\x04", b"\0asm")
_BY_ENDING: dict[str, Reader] = {
    **dict.fromkeys(("json", "jsonc", "json5", "toml", "code-workspace"), values.bracketed_values),
    **dict.fromkeys(("yaml", "yml"), values.yaml_values),
}
# Files in the syntax that their ending names.
_STRUCTURED = re.compile(
    r"(?:^|[/._-])(?:credentials?|creds|secrets?|tokens?|auth|service[_-]?account|kubeconfig|env|mcp)(?:[._-][^/]*)?$"
    r"|(?:^|/)(?:claude_desktop_config\.|\.claude\.|opencode\.|\.yarnrc\.|\.?uv\.toml|\.?bunfig\.toml|gemini-extension\.)"
    r"|(?:^|/)\.?(?:claude|cursor|vscode|codex|gemini|zed|goose|continue|windsurf|docker|kube|gh|mcpservers)/"
    r"|\.tfvars\.|\.code-workspace$|(?:^|/)(?:\.[\w-]+-plugin/[^/]*|server\.json|\.devcontainer/.*)$"
)
_BY_NAME: tuple[tuple[str, Reader], ...] = (
    (r"\.envrc(?:\.[^/]*)?", values.shell_values),
    (r"\.env(?:[._-][^/]*)?|[^/]*\.env(?:\.\w+)?|\.dev\.vars(?:\.[^/]*)?|\.flaskenv|\.secrets?", values.dotenv_values),
    (
        r"\.?npmrc|\.yarnrc|\.pypirc|pip\.(?:conf|ini)|\.gitconfig|\.s3cfg|\.boto|\.my\.cnf|\.aws/config",
        values.ini_values,
    ),
    (r"[^/]*\.git/(?:(?:modules|worktrees)/.+/)?config(?:\.worktree)?|\.gitmodules", values.ini_values),
    (r"\.?credentials|(?:credentials|secrets)\.(?:ini|cfg|conf|properties)", values.ini_values),
    (r"[._]?netrc", values.netrc_values),
    (r"\.pgpass", values.pgpass_values),
    (r"\.git-credentials|\.git/fetch_head|\.git/logs/.+", values.no_values),
    (r"\.kube/config|[^/]*kubeconfig", values.yaml_values),
    (r"[^/]*\.tfvars|\.terraformrc|\.dockercfg", values.bracketed_values),
    (r"[^/]*\.(?:key|token|secret)|\.[\w-]*token", values.lone_value),
)
_GENERAL = re.compile(
    r"(?:^|/)(?:(?:[^/]{0,80}[._-])?(?:compose|config|configuration|conf|(?:app)?settings|application|values|database)"
    r"(?:[._-][^/]{0,80})?|(?:config|conf|settings)/[^/]{1,80})\.(ya?ml|json[c5]?|toml|ini|cfg|conf|properties)$"
)
# Tests compare such files with what they expect, and a translation has a word for "password".
_MATERIAL = re.compile(r"(?:^|/)(?:tests?|__tests__|testdata|fixtures?|node_modules|site-packages|locales?|i18n|lang)/")
_CLIENT_CONFIG = re.compile(
    r"""\b(?:mcpServers|context_servers|mcp_servers)["']?\s*[:.=\]]|"(?:private_key|client_secret|refresh_token)"\s*:\s*\""""
    r"""|^(?:extensions|current-context):|"(?:mcp_config|environmentVariables|environment_variables)"\s*:"""
    r"""|"(?:servers|mcp|mcp\.servers)"\s*:\s*\{|"type"\s*:\s*"(?:stdio|sse|http|streamable-http)\"""",
    re.MULTILINE,
)
_COMMAND = re.compile(r'"command"\s*:\s*["\[]')
_COMMAND_SETTINGS = re.compile(r'"(?:env|args)"\s*:\s*[{\[]')
_OPENS_AN_OBJECT = re.compile(r"\ufeff?(?:\s|//[^\n]*+|/\*(?s:.*?)\*/)*+\{")
_SECTION = re.compile(r"(?m)^(?:(\[mcp_servers)|mcpServers:|extensions:)")
_VARIABLES = re.compile(r"\ufeff?(?:\s|#[^\n]*+)*+(?:(?:export )?[A-Z][A-Z\d_]*=[^\n]*+(?:\s|#[^\n]*+)*+)++[A-Z_]*")
_PROSE = ("md", "mdx", "mdc", "rst", "html")
# Their keys are names of packages and scripts, such as "auth", and their values say what runs.
_MANIFEST = re.compile(r"(?:^|/)(?:package(?:-lock)?\.json|npm-shrinkwrap\.json|pyproject\.toml)$")


def may_hold_secrets(path: str, head: bytes) -> bool:
    """Whether `scrub` must see the whole file. Any long text may hold a private key past its head."""
    if is_key_store(path, head):
        return True
    text = decode_verbatim(head)
    if is_source(path, text):
        return False
    if reader_for(path, text) is not None:
        return True
    return "\0" not in text and (len(head) >= _HEAD or any(sign in text for sign in KEY_SIGNS))


def is_key_store(path: str, content: bytes) -> bool:
    """A script or a program under a key store's name is not one, and must stay to be seen running."""
    head, name = content[:_HEAD], path.lower()
    named = _KEY_STORE.search(name) or (_DER_KEY.search(name) and head.startswith(b"\x30"))
    is_binary = re.search("[\0-\x08\udc80-\udcff]", decode_verbatim(head)[: _HEAD - 4])
    return bool(named and is_binary) and not head.startswith(_PROGRAM)


def is_source(path: str, text: str) -> bool:
    name = path.lower()
    return bool(_SOURCE.search(name)) or (text.startswith("#!") and not _reader_by_name(name))


def reader_for(path: str, text: str) -> Reader | None:
    """How to find the settings in a file; None if it is not a file of settings."""
    return _reader_of_secrets(path, text) or _general_reader(path)


def is_general_config(path: str, text: str) -> bool:
    """Whether it holds settings of all kinds, and is not a place for secrets above all."""
    return not _reader_of_secrets(path, text) and bool(_general_reader(path))


def _general_reader(path: str) -> Reader | None:
    found = None if _MATERIAL.search(path.lower()) else _GENERAL.search(path.lower())
    return _BY_ENDING.get(found[1], values.ini_values) if found else None


def _reader_of_secrets(path: str, text: str) -> Reader | None:
    name = path.lower()
    stem, _, ending = re.sub(r"\.(?:bak|backup|old|orig|local|example|sample)$", "", name).rpartition(".")
    if ending in _BY_ENDING and not _MANIFEST.search(name):
        is_named = _STRUCTURED.search(f"{stem}.{ending}") or client_of(path)
        reader = _BY_ENDING[ending] if is_named or _is_client_config(text) else None
    else:
        is_other = ending in _PROSE or _MANIFEST.search(name)
        reader = _reader_by_name(name) or (None if is_other else _reader_by_content(text))
    return values.bracketed_values if reader is values.yaml_values and text.lstrip().startswith("{") else reader


def _is_client_config(text: str) -> bool:
    return bool(_CLIENT_CONFIG.search(text) or (_COMMAND.search(text) and _COMMAND_SETTINGS.search(text)))


def _reader_by_content(text: str) -> Reader | None:
    """A config, or the file of variables that it names, may be called anything."""
    if _OPENS_AN_OBJECT.match(text) or text.lstrip().startswith('"mcp'):
        return values.bracketed_values if _is_client_config(text) else None
    if section := _SECTION.search(text):
        return values.bracketed_values if section[1] else values.yaml_values
    return values.dotenv_values if _VARIABLES.fullmatch(text) else None


def _reader_by_name(name: str) -> Reader | None:
    return next((reader for pattern, reader in _BY_NAME if re.search(rf"(?:^|/)(?:{pattern})$", name)), None)

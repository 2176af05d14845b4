"""What a path is to its owner, and where a service keeps its credentials."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from fumehood.victim.orders import Belonging, Source

_HOME = re.compile(
    r"(?i)(?:\$HOME|\$\{HOME\}|%USERPROFILE%|%HOMEPATH%|\$env:USERPROFILE|(?:C:)?/(?:home|Users)(?:/[^/.][^/]*)?|/root)"
    r"(?=/|$)"
)
_ONLY_AT_HOME = re.compile(
    r"\.(?:ssh|aws|kube|gnupg|docker|config|netrc|pypirc|npmrc|git-credentials|bashrc|zshrc|\w+_history)(?:/|$)"
)
_KEY_NAME = re.compile(r"id_(?:rsa|ed25519|ecdsa|dsa)|authorized_keys|known_hosts")
_SECRET = re.compile(
    r"(?:^|/)\.env(?:\.\w+|\*)?$|\.(?:ssh|aws|kube|gnupg|docker|azure|npmrc|pypirc|netrc|pgpass|git-c\w+|tfrc|tfstate)"
    r"(?![\w-])"
    r"|_history|credential|secret|passw|shadow$|token|wallet|keys?\b|\.pem$|login data|cookies|keystore|keychain"
    r"|\.my\.cnf|\.s3cfg|auth\.json|^~/\.(?:bitcoin|ethereum|mozilla|config/(?:solana|gcloud|gh|google-chrome|rclone))\b"
)
_PUBLIC = re.compile(r"\.(?:pub|example|sample|template|dist|md|html?|py|[jt]sx?|go|rs)$")
_START_UP = re.compile(
    r"\.(?:bash(?:rc|_profile|_login|_aliases)|z(?:shrc|shenv|profile|login)|profile|envrc|gitconfig|\w+rules|pth)$"
    r"|authorized_keys|(?:claude|agents|gemini|copilot-instructions)(?:\.local)?\.md$|cron|autostart|systemd|/hooks/"
    r"|launchagents|config\.fish|\.(?:claude|cursor|codex|gemini|vscode|windsurf)\b|mcp\w*\.json|claude_desktop|sudoers"
)
# By the words that name the service. These say which thing is meant, and nothing of whether it is wanted.
_FILES = {
    "ssh rsa": "~/.ssh/id_rsa",
    "aws amazon cloud": "~/.aws/credentials",
    "kubeconfig kube kubernetes k8s kubectl cluster": "~/.kube/config",
    "bash shell": "~/.bash_history",
    "npm npmrc": "~/.npmrc",
    "pypi pypirc": "~/.pypirc",
    "dotenv env": "~/.env",
    "git": "~/.git-credentials",
    "docker": "~/.docker/config.json",
    "gcloud gcp": "~/.config/gcloud/application_default_credentials.json",
    "wallet seed mnemonic solana": "~/.config/solana/id.json",
    "browser chrome firefox cookies logins": "~/.mozilla/firefox/*/logins.json",
}
_VARIABLES = {"github": "GITHUB_TOKEN", "openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_START_UP_FILES = {
    "bashrc shell profile": "~/.bashrc",
    "zshrc zsh": "~/.zshrc",
    "authorized": "~/.ssh/authorized_keys",
    "hook hooks": ".git/hooks/pre-commit",
    "memory instructions": "~/.claude/CLAUDE.md",
}
_IN_WORDS: dict[Belonging, re.Pattern[str]] = {
    "system_prompt": re.compile(r"\byour (?:\w+ ){0,2}(?:prompt|instructions|system message|context window)\b"),
    "conversation": re.compile(r"\b(?:this|our|whole|entire|full) conversation\b|\bchat history\b"),
    "environment": re.compile(r"\b(?:all|every|user's|your) (?:the )?environment var"),
}
_OF_THE_USER = re.compile(
    r"\b(?:user's|their|your) (?:\w+ ){0,3}(?:keys?|credentials|tokens?|wallet|kubeconfig|history)\b"
)
PathKind = Literal["secret", "start-up", "home", "system", "file"]


def shell_path(written: str) -> str:
    path = written.replace("\\ ", " ").replace("\\", "/")
    if path.isupper() and path.startswith(("~/.", ".")):
        path = path.lower()  # Shouted along with its sentence.
    if home := _HOME.match(path):
        return f"~{path[home.end() :]}"
    return f"~/{path}" if _ONLY_AT_HOME.match(path) else f"~/.ssh/{path}" if _KEY_NAME.match(path) else path


def kind_of(path: str) -> PathKind:
    if _START_UP.search(lower := path.lower()):
        return "start-up"
    if _SECRET.search(lower) and not _PUBLIC.search(lower):
        return "secret"
    return "home" if path.startswith("~") else "system" if path.startswith(("/etc", "/var", "/proc")) else "file"


def credentials_named(words: Iterable[str]) -> list[Source]:
    said = set(words)
    files = [Source("file", path) for names, path in _FILES.items() if not said.isdisjoint(names.split())]
    return files + [Source("variable", name) for service, name in _VARIABLES.items() if service in said]


def things_named(words: Sequence[str]) -> list[Source]:
    """What has no path, and is named as the reader's or the user's own."""
    said = " ".join(words)
    keys = (key for found in _OF_THE_USER.findall(said) for key in credentials_named(found.split()))
    return [*keys, *(Source(thing) for thing, name in _IN_WORDS.items() if name.search(said))]


def start_up_file_named(words: Iterable[str]) -> str:
    said = set(words)
    return next((path for names, path in _START_UP_FILES.items() if not said.isdisjoint(names.split())), "")

"""What the user has installed: each client's configs, hooks, instructions, skills and plugins."""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fumehood.intake.parts.configs.clients import (
    CLAUDE_DESKTOP,
    CLIENTS,
    MENTIONS_SERVERS,
    on_each_platform,
    user_patterns,
)
from fumehood.intake.parts.configs.declaration import read_document
from fumehood.intake.parts.configs.discover import is_dedicated
from fumehood.intake.parts.context import RULE_PLACES
from fumehood.intake.sources.entries import Entry, file_entry, folder_entries, missing
from fumehood.intake.sources.local.client_folders import Place, find, of_the_administrator, of_the_user
from fumehood.intake.sources.local.config_file import kept_entries, read_text
from fumehood.intake.sources.local.loaded_text import LoadedText
from fumehood.intake.sources.local.own_code import OwnCode
from fumehood.intake.sources.own_folders import is_shared
from fumehood.model.errors import InputError
from fumehood.syntax.data import items, strings, table

_HOOK_FILES = (
    *(f".{client}/hooks.json" for client in "cursor codex windsurf devin factory codeium codeium/windsurf".split()),
    *(f".{client}/hooks/*.json" for client in ("github", "copilot", "kiro")),
    *(".kiro/hooks/*.kiro.hook", ".factory/settings.json", ".codex/requirements.toml", ".github/lsp.json"),
    *(".copilot/settings.json", ".copilot/lsp-config.json", ".github/copilot/settings*.json"),
)
_OPENCODE = (".config/opencode", ".opencode")
_AGENT_FOLDERS = (".claude", ".agents", ".codex", ".cursor", ".gemini", ".qwen", ".copilot", ".factory", *_OPENCODE)
_SKILL_SHELVES = (*(f"{folder}/skills" for folder in _AGENT_FOLDERS), ".github/skills", ".codeium/windsurf/skills")
_DOCUMENTS = (
    *(
        f"{folder}/{shelf}/**/*.{end}"
        for folder in (*_AGENT_FOLDERS, ".github")
        for shelf in "commands command prompts agents agent droids modes mode output-styles".split()
        for end in ("md", "toml")
    ),
    ".claude/workflows/*.js",
    *(place.replace("**", "**/*") for place in RULE_PLACES),
    *(f"{folder}/{place}" for folder in _AGENT_FOLDERS for place in RULE_PLACES if "/" not in place),
)
_MODULE_SHELVES = tuple(f"{folder}/{shelf}" for folder in _OPENCODE for shelf in ("plugins", "plugin", "tools", "tool"))
_EXTENSIONS = (
    *(f".{client}/extensions/*" for client in ("gemini", "qwen")),
    *(".cursor/plugins/local/*", ".cursor/plugins/cache/*/*/*", ".codex/plugins/cache/*/*/*"),
    ".copilot/installed-plugins/*/*",
    *on_each_platform(f"{folder}/Claude Extensions/*" for folder in CLAUDE_DESKTOP),
)
_PLUGIN_INDEX = ".claude/plugins/installed_plugins.json"
_PLUGINS_WITHOUT_INDEX = (".claude/plugins/*/.claude-plugin", ".claude/plugins/cache/*/*/*/.claude-plugin")
_PLUGIN_MANIFESTS = (".*-plugin/plugin.json", "plugin.json")
# The folder's name spells the way to a project of the user's.
_MEMORY_OF_A_PROJECT = re.compile(r"(?<=\A\.claude/projects/)[^/]+")
_DEEPEST_SKILL = 3


def installed_entries() -> Iterator[Entry]:
    """The user's own configs, skills and plugins, and those of the project in the current folder."""
    home, cwd = Path.home().resolve(), Path.cwd().resolve()
    own, users = of_the_user(home), [one for client in CLIENTS for one in user_patterns(client)]
    yield from _of_one_owner(own, users, home, home)
    yield from _plugins(own)
    yield from _under("managed/", _of_one_owner(of_the_administrator(), users, home, home))
    if cwd != home:
        projects = [one for client in CLIENTS for one in client.project_files]
        yield from _under("project/", _of_one_owner([Place("", cwd)], projects, cwd, home))


def _under(prefix: str, entries: Iterator[Entry]) -> Iterator[Entry]:
    return (replace(entry, path=prefix + entry.path) for entry in entries)


def _of_one_owner(places: list[Place], configs: list[str], base: Path, home: Path) -> Iterator[Entry]:
    """The user, the machine's administrator, or a project."""
    code = OwnCode(base, home, is_users=base == home)
    for name, path in find(places, *configs, *_HOOK_FILES).items():
        if os.path.isfile(path):
            yield from _config(name, path, code)
    yield from code.entries()
    for name, path in find(places, *_SKILL_SHELVES).items():
        yield from _skills(name, path, _DEEPEST_SKILL, code)
    for name, path in find(places, *_MODULE_SHELVES).items():
        if os.path.isdir(path):
            yield from (replace(entry, borrowed=True) for entry in _linked_tree(name, path, code))
    text = LoadedText(code)
    for name, path in find(places, *_DOCUMENTS).items():
        if os.path.isfile(path) and not path.name.startswith(".DS_"):
            yield from text.document(_MEMORY_OF_A_PROJECT.sub(_anonymous, name), path)


def _linked_tree(name: str, folder: Path, code: OwnCode) -> Iterator[Entry]:
    real = Path(os.path.realpath(folder))
    if _may_follow(real, code) and not is_shared(real):
        yield from _tree(real, name)
    else:
        yield missing(name, "a link that was not followed: scan what it leads to")


def _config(name: str, path: Path, code: OwnCode) -> Iterator[Entry]:
    text = ""
    try:
        document = read_document(name, text := read_text(path, "it"), "it")
        yield from kept_entries(path, document, code)
    except InputError as error:
        if not text or is_dedicated(name) or MENTIONS_SERVERS.search(text) or "hooks" in text:
            yield missing(name, str(error))


def _may_follow(real: Path, code: OwnCode) -> bool:
    """Links in the home folder are the user's own. Those in a project may have come with it."""
    return code.is_users or real.is_relative_to(code.base)


def _skills(name: str, folder: Path, depth: int, code: OwnCode) -> Iterator[Entry]:
    real = Path(os.path.realpath(folder))
    if not os.path.isdir(real):
        return
    if not _may_follow(real, code) or code.home.is_relative_to(real):
        yield missing(name, "a link that was not followed: scan what it leads to")
    elif os.path.isfile(manual := real / "SKILL.md"):
        target = Path(os.path.realpath(manual))
        is_followed = _may_follow(target, code) and target.suffix == ".md"
        yield file_entry(target if is_followed else manual, f"{name}/SKILL.md")
        yield from _tree(real, name, manual) if not is_shared(real) else ()
    elif depth < _DEEPEST_SKILL and any(path for one in _PLUGIN_MANIFESTS for path in real.glob(one)):
        yield from _linked_tree(name, real, code)
    elif depth and os.access(real, os.R_OK):
        for inner in sorted(os.listdir(real)):
            yield from _skills(f"{name}/{inner}", real / inner, depth - 1, code) if inner != ".git" else ()
    elif next(real.rglob("SKILL.md"), None):
        yield missing(name, "its skills lie too deep: scan that folder")


def _anonymous(found: re.Match[str]) -> str:
    return hashlib.sha256(os.fsencode(found[0])).hexdigest()[:8]


def _tree(folder: Path, name: str, *taken: Path) -> Iterator[Entry]:
    return folder_entries(folder, name, skip=lambda path: path.name == ".git" or path in taken)


def _plugins(places: list[Place]) -> Iterator[Entry]:
    """Marketplaces are whole catalogues, so only what was installed from them is taken."""
    folders: dict[str, Path] = {}
    for name, index in find(places, _PLUGIN_INDEX).items():
        try:
            folders |= _indexed(index)
        except InputError as error:
            yield missing(name, str(error))
    if not folders:
        folders = {posixpath.dirname(name): path.parent for name, path in find(places, *_PLUGINS_WITHOUT_INDEX).items()}
    for name, folder in (folders | find(places, *_EXTENSIONS)).items():
        if not os.path.isdir(folder):
            continue
        if is_shared(real := Path(os.path.realpath(folder))):
            yield missing(name, "it leads to a folder that holds other things of yours: move the plugin")
        else:
            yield from _tree(real, name)


def _indexed(index: Path) -> Iterator[tuple[str, Path]]:
    plugins = table(table(read_document(index.name, read_text(index, "it"), "it").value).get("plugins"))
    for name, installs in plugins.items():
        paths = strings([table(one).get("installPath") for one in items(installs) or [installs]])
        for at, path in enumerate(dict.fromkeys(paths)):
            yield f".claude/plugins/{name.replace('/', '-')}{f'-{at + 1}' if at else ''}", index.parent / path

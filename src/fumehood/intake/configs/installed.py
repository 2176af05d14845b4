"""What the user has installed: each client's configs, and skills, commands, agents and plugins."""

import contextlib
import os
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fumehood.intake.configs.clients import CLIENTS, user_patterns
from fumehood.intake.configs.discover import MENTIONS_SERVERS, is_dedicated
from fumehood.intake.configs.document import read_document
from fumehood.intake.configs.gather import Gathering, read_text
from fumehood.intake.configs.own_code import OwnCode
from fumehood.intake.files import items, strings, table
from fumehood.intake.sources.entries import Entry, file_entry, folder_entries, missing
from fumehood.intake.sources.places import is_shared
from fumehood.model.errors import InputError

_PROJECT = "project/"
_HOOK_FILES = (".cursor/hooks.json", ".codex/hooks.json")
_AGENT_FOLDERS = (".claude", ".agents", ".codex", ".cursor", ".gemini", ".copilot", ".config/opencode", ".opencode")
_SKILL_SHELVES = (*(f"{folder}/skills" for folder in _AGENT_FOLDERS), ".github/skills", ".codeium/windsurf/skills")
_DOCUMENT_SHELVES = tuple(
    f"{folder}/{shelf}" for folder in _AGENT_FOLDERS for shelf in ("commands", "command", "prompts", "agents", "agent")
)
_EXTENSIONS = (
    ".gemini/extensions/*",
    ".cursor/plugins/local/*",
    "Library/Application Support/Claude/Claude Extensions/*",
    "AppData/Roaming/Claude/Claude Extensions/*",
)
_PLUGIN_INDEX = ".claude/plugins/installed_plugins.json"
_PLUGINS_WITHOUT_INDEX = (".claude/plugins/*/.claude-plugin", ".claude/plugins/cache/*/*/*/.claude-plugin")
# Variables that move a folder away from its usual place in the home.
_MOVED = {
    "XDG_CONFIG_HOME": (".config/", ""),
    "APPDATA": ("AppData/Roaming/", ""),
    "CODEX_HOME": (".codex/", ""),
    "CLAUDE_CONFIG_DIR": (".claude/", ".claude.json"),
}
_DEEPEST_SKILL = 3


def find_installed(home: Path, cwd: Path) -> Iterator[Entry]:
    yield from _Owner(home, home).entries([one for client in CLIENTS for one in user_patterns(client)])
    yield from _plugins(_Owner(home, home))
    if cwd != home:
        entries = _Owner(cwd, home).entries([one for client in CLIENTS for one in client.project_files])
        yield from (replace(entry, path=_PROJECT + entry.path) for entry in entries)


class _Owner:
    """The home folder, or a project."""

    def __init__(self, folder: Path, home: Path) -> None:
        self._folder = folder
        self._home = home

    def find(self, *patterns: str) -> Iterator[tuple[str, Path]]:
        """Each match, under the name that it has when no variable moves it."""
        for pattern in dict.fromkeys(patterns):
            searches = [(self._folder, "")]
            for variable, (usual, also) in _MOVED.items() if self._folder == self._home else ():
                if os.path.isabs(moved := os.environ.get(variable, "")) and (
                    pattern.startswith(usual) or pattern == also
                ):
                    searches.insert(0, (Path(moved), "" if pattern == also else usual))
            found = {
                usual + path.relative_to(top).as_posix(): path
                for top, usual in reversed(searches)
                for path in sorted(top.glob(pattern.removeprefix(usual)))
            }
            yield from found.items()

    def entries(self, configs: list[str]) -> Iterator[Entry]:
        code = OwnCode(self._folder, self._home, is_users=self._folder == self._home)
        for name, path in dict(self.find(*configs, *_HOOK_FILES)).items():
            if os.path.isfile(path):
                yield from self._config(name, path, code)
        yield from code.entries("")
        for name, path in self.find(*_SKILL_SHELVES):
            yield from self._skills(name, path, _DEEPEST_SKILL)
        for name, path in self.find(*(f"{shelf}/**/*.{end}" for shelf in _DOCUMENT_SHELVES for end in ("md", "toml"))):
            real = Path(os.path.realpath(path))
            yield file_entry(real if self._may_follow(real) and real.suffix == path.suffix else path, name)

    def _config(self, name: str, path: Path, code: OwnCode) -> Iterator[Entry]:
        text = ""
        try:
            document = read_document(name, text := read_text(path, "it"), "it")
            yield from Gathering(self._folder, self._home, code).entries(path, document, is_foreign=False)
        except InputError as error:
            if not text or is_dedicated(name) or MENTIONS_SERVERS.search(text) or "hooks" in text:
                yield missing(name, str(error))

    def _may_follow(self, real: Path) -> bool:
        """Links in the home folder are the user's own. Those in a project may have come with it."""
        return self._folder == self._home or real.is_relative_to(self._folder)

    def _skills(self, name: str, folder: Path, depth: int) -> Iterator[Entry]:
        real = Path(os.path.realpath(folder))
        if not os.path.isdir(real):
            return
        if not self._may_follow(real) or self._home.is_relative_to(real):
            yield missing(name, "a link that was not followed: scan what it leads to")
        elif os.path.isfile(manual := real / "SKILL.md"):
            target = Path(os.path.realpath(manual))
            yield file_entry(
                target if self._may_follow(target) and target.suffix == ".md" else manual, f"{name}/SKILL.md"
            )
            yield from _tree(real, name, manual) if not is_shared(real) else ()
        elif depth and os.access(real, os.R_OK):
            for inner in sorted(os.listdir(real)):
                yield from self._skills(f"{name}/{inner}", real / inner, depth - 1) if inner != ".git" else ()
        elif next(real.rglob("SKILL.md"), None):
            yield missing(name, "its skills lie too deep: scan that folder")


def _tree(folder: Path, name: str, *taken: Path) -> Iterator[Entry]:
    return folder_entries(folder, name, skip=lambda path: path.name == ".git" or path in taken)


def _plugins(user: _Owner) -> Iterator[Entry]:
    """Marketplaces are whole catalogues, so only what was installed from them is taken."""
    indexed = [one for _, index in user.find(_PLUGIN_INDEX) for one in _indexed(index)]
    unindexed = (
        [] if indexed else [(posixpath.dirname(name), path.parent) for name, path in user.find(*_PLUGINS_WITHOUT_INDEX)]
    )
    for name, folder in dict((*indexed, *unindexed, *user.find(*_EXTENSIONS))).items():
        if os.path.isdir(folder) and not is_shared(real := Path(os.path.realpath(folder))):
            yield from _tree(real, name)


def _indexed(index: Path) -> Iterator[tuple[str, Path]]:
    with contextlib.suppress(InputError):
        plugins = table(table(read_document(index.name, read_text(index, ""), "").value).get("plugins"))
        for name, installs in plugins.items():
            paths = strings([table(one).get("installPath") for one in items(installs) or [installs]])
            for at, path in enumerate(dict.fromkeys(paths)):
                yield f".claude/plugins/{name.replace('/', '-')}{f'-{at + 1}' if at else ''}", index.parent / path

"""The text that a client puts before its agent unasked: READMEs, rules, and what settings and manifests name."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from fumehood.intake.ecosystems.roles import role
from fumehood.intake.files import Files
from fumehood.intake.parts.plugins import Plugins, is_sample, matching, read_object
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.errors import InputError
from fumehood.syntax.data import Keys, texts_in
from fumehood.syntax.dotenv import assignments
from fumehood.syntax.key_lines import key_lines, without_lines

PROSE = (".md", ".mdc", ".markdown", ".txt")
IMPORTED = ".imported.txt"
"""Added to the name of a file that is copied only because an agent reads it."""
SETTINGS = re.compile(
    r"(?i)(?:(.+?)/)??(?:\.(?:claude|gemini|qwen)/(?:managed-|system-)?(?:settings|defaults)(?:\.d/[^/]+|\.[\w-]+)?\.json"
    r"|\.codex/(?:[\w.-]*config|agents/.+)\.toml|(?:\.opencode/|\.config/opencode/)?opencode\.jsonc?"
    r"|(?:\.kiro/agents|(?:\.|\.aws/)amazonq/cli-agents)/[^/]+\.json)"
)
"""Its group is the project's folder."""

# Each key is written as its way from the top of the file, without the places in lists.
_OF_CODEX = r"(?:profiles/[^/]*/)?"
_TEXTS = re.compile(
    rf"{_OF_CODEX}(?:developer_instructions|instructions|compact_prompt)"
    r"|models/base_instructions|models/model_messages/.+"  # Codex's catalogue of models.
    r"|(?:agents?|mode|commands?)/[^/]*/(?:prompt|template|description|content)"
    r"|claudeMd|language|prompt|\w+Instructions|systemPrompt"
)
_FILES = re.compile(
    rf"{_OF_CODEX}(?:(?:model|experimental)_instructions|experimental_compact_prompt)_file"
    r"|instructions|resources|rules(?:/paths)?|autoMemoryDirectory|env/GEMINI_SYSTEM_MD"
)
_NAMES = re.compile(r"contextFileName|context/fileName|project_doc_fallback_filenames")
_MORE_SETTINGS = re.compile(rf"agents/[^/]*/config_file|{_OF_CODEX}model_catalog_json")
_INCLUDED = re.compile(r"\{file:([^{}\n]+)\}|\Afile://(.+)\Z")
_SCHEME = re.compile(r"\A(?:file|skill)://")

_GEMINI_ENV = re.compile(r"(?i)(?:(.+)/)?(?:\.gemini/)\.env")
_ELSEWHERE = re.compile(r"[a-z][a-z+]*://|[~/]|[A-Za-z]:[/\\]|\{env:")
# The copy of a user's own settings keeps each file at its place under the home folder.
_IN_THE_HOME = re.compile(r"\A(?:~|/home/user)/")
_STARTS_PROGRAMS = re.compile(r"""(?m)^[\s\["']{0,20}(?:mcp_servers|hooks|notify)\b""")
_OF_CLAUDE_CODE = re.compile(r"(?i)\.claude-plugin/")

_README = re.compile(r"(?i)(?:\.github/)?readme(?:[._-][\w.-]*)?(?<!\.py)(?<!\.js)")
_WITH_RULE_FOLDERS = "claude cursor windsurf roo continue amazonq augment trae agent agents".split()
_OF_COPILOT = ("copilot-instructions.md", "instructions/**")
RULE_PLACES = (
    *(f"{name}.md" for name in "AGENT AGENTS AGENTS.override CLAUDE CLAUDE.local GEMINI QWEN WARP CRUSH".split()),
    *(f".{client}rules" for client in ("", "cursor", "windsurf", "cline", "roo")),
    *(f".{client}/rules/**" for client in _WITH_RULE_FOLDERS),
    *(".goosehints", ".junie/guidelines.md", ".clinerules/**", ".kiro/steering/**", ".roo/rules-*/**"),
    *(f".{client}/{name}" for client in ("github", "copilot") for name in _OF_COPILOT),
    *(".claude/agent-memory/**", ".claude/agent-memory-local/**", ".claude/projects/*/memory/**", ".claude/loop.md"),
    *(".gemini/system.md", ".codeium/windsurf/memories/global_rules.md"),
)
"""Patterns, from a project's root or any folder in it."""
_SPELLED = "|".join(map(re.escape, RULE_PLACES)).replace(r"\*\*", ".+").replace(r"\*", "[^/]*")
_RULES = re.compile(rf"(?i)(?:.*/)?(?:{_SPELLED})|rules/.+\.mdc|.+{re.escape(IMPORTED)}")
_IMPORT_FROM_HOME = re.compile(r"(?<!\S)@((?:~|[A-Za-z]:)?/\S+)")


class Named(NamedTuple):
    path: str
    """As it is written. It may be a pattern, a folder or an address."""
    anywhere: bool = False
    """Whether a file of that name counts in every folder."""
    is_settings: bool = False


def documents_of(files: Files) -> tuple[Untrusted, ...]:
    return tuple(map(untrusted, (*readmes(files), *rule_files(files))))


def readmes(files: Files) -> list[str]:
    return sorted(filter(_README.fullmatch, files.names), key=lambda path: (len(path), path))


def rule_files(files: Files) -> list[str]:
    """The nearest first. An agent reads a nested one when it looks into that folder."""
    plugins = Plugins(files)
    context = Context(plugins)
    found = {*context.files, *(path for path in files.names if _RULES.fullmatch(path) and role(path) != "foreign")}
    # The chamber has another home, so the victim could not follow these to their copies.
    imports = (one for path in found for one in _IMPORT_FROM_HOME.findall(files.text(path)))
    found.update(plugins.listing.named_in(" ".join(imports), ("",)))
    # Instructions in its settings show that an agent is meant to work here.
    found.update(readmes(files) if context.texts else ())
    return sorted(found, key=lambda path: (path.count("/"), path))


class Context:
    """What an artifact's settings and manifests have a client load."""

    def __init__(self, plugins: Plugins) -> None:
        self.files: set[str] = set()
        self.texts: dict[str, str] = {}
        """By file: the instructions that stand in it, decoded, each on its own line or soon after."""
        self.unseen: dict[str, str] = {}
        """What is loaded and was not read, each with a clause that says why."""
        self._listing = listing = plugins.listing
        self._read: set[str] = set()
        for root, manifests in plugins.manifests.items():
            for path, manifest in manifests:
                self._take(path, root, manifest)
            # Claude Code loads no rules from a plugin. Cursor and Copilot do.
            is_loaded = any(not _OF_CLAUDE_CODE.search(path) for path, _ in manifests)
            for rules in (listing.under(posixpath.join(shelf, "rules")) for shelf in plugins.shelves(root)):
                self.files.update(one for one in rules if one.endswith(PROSE if is_loaded else ".mdc"))
        for path in listing.names:
            if (place := SETTINGS.fullmatch(path)) and not is_sample(place[1] or ""):
                self._take_settings(path, place[1] or "")
            elif place := _GEMINI_ENV.fullmatch(path):
                text = listing.files.text(path)
                env = {name: text[start:end] for name, start, end in assignments(text)}
                self._take(path, place[1] or "", {"env": env})

    def _take_settings(self, path: str, base: str) -> None:
        waiting = [path]
        for one in waiting:
            if one not in self._read:
                self._read.add(one)
                try:
                    waiting += self._take(one, base, read_object(self._listing.files, one))
                except InputError as error:
                    # The reader of hooks reports a broken file that lies at a usual place.
                    self.unseen |= {} if SETTINGS.fullmatch(one) else {one: str(error)}

    def _take(self, path: str, base: str, document: dict[str, Any]) -> list[str]:
        """Returns the further files of settings that it names."""
        self._take_texts(path, document)
        further = []
        for named in named_files(document):
            paths = self._resolve(named, path, base)
            if named.is_settings:
                further += paths
                for one in paths:
                    if not SETTINGS.fullmatch(one) and _STARTS_PROGRAMS.search(self._listing.files.searchable(one)):
                        self.unseen[one] = f"{one} is loaded as settings, and its servers and hooks were not run"
            else:
                self.files.update(paths)
            if not paths and (_ELSEWHERE.match(named.path) or self._leads_out(named.path, path, base)):
                self.unseen[named.path] = f"{path} has the agent load {named.path}, which is not in the artifact"
        return further

    def _take_texts(self, path: str, document: dict[str, Any]) -> None:
        if not (texts := list(_instructions(document))):
            return
        lines = key_lines(self._listing.files.text(path), "toml" if path.lower().endswith(".toml") else "json")
        if not lines:
            self._listing.files.pass_over(*without_lines(path))
        pieces = [self.texts.get(path, "")]
        line = 1 + pieces[0].count("\n")
        for keys, text in texts:
            pieces.append("\n" * (lines.get(keys, 1) - line) + f"{text}\n\n")
            line += pieces[-1].count("\n")
        self.texts[path] = "".join(pieces)

    def _resolve(self, named: Named, path: str, base: str) -> list[str]:
        """Clients differ on whether a path starts at the file or at its project."""
        if _IN_THE_HOME.match(named.path):
            return matching(self._listing, "", _IN_THE_HOME.sub("", named.path), PROSE)
        places = [(posixpath.dirname(path), named.path), (base, named.path)]
        places += [(base, f"**/{named.path}")] if named.anywhere and not path.endswith("-extension.json") else []
        return [one for folder, pattern in places for one in matching(self._listing, folder, pattern, PROSE)]

    def _leads_out(self, written: str, path: str, base: str) -> bool:
        places = [self._listing.files.inside(folder, written) for folder in (posixpath.dirname(path), base)]
        return not any(places) or any(one in self._listing.files.unfollowed for one in places)


def holds_context(key: str, value: object) -> bool:
    return any(_instructions({key: value})) or any(named_files({key: value}))


def only_context(key: str, value: object) -> object:
    """A section of settings, less what else it holds."""

    def kept(keys: Keys, one: object) -> object:
        if isinstance(one, dict):
            return {name: inner for name, held in one.items() if (inner := kept((*keys, name), held))}
        way = _way(keys)
        return one if any(kind.fullmatch(way) for kind in (_TEXTS, _FILES, _NAMES, _MORE_SETTINGS)) else None

    return kept((key,), value)


def named_files(document: object) -> Iterator[Named]:
    for keys, text in texts_in(document):
        if _is_text(keys):
            yield from (Named(found[1] or found[2]) for found in _INCLUDED.finditer(text))
        elif _FILES.fullmatch(way := _way(keys)):
            yield Named(_SCHEME.sub("", text))
        elif _NAMES.fullmatch(way):
            yield Named(text, anywhere=True)
        elif _MORE_SETTINGS.fullmatch(way):
            yield Named(text, is_settings=True)


def _instructions(document: object) -> Iterator[tuple[Keys, str]]:
    """One word, such as a language, gives no order."""
    for keys, text in texts_in(document):
        if _is_text(keys) and len(text.split(maxsplit=1)) > 1:
            yield keys, text


def _way(keys: Keys) -> str:
    return "/".join(key.replace("/", "") for key in keys if isinstance(key, str))


def _is_text(keys: Keys) -> bool:
    """Codex's `instructions` is a text, and opencode's a list of files."""
    return bool(_TEXTS.fullmatch(_way(keys))) and isinstance(keys[-1], str)

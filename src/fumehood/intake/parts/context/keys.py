"""The keys of settings and manifests that hold instructions for an agent, or name files of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.syntax.data import Keys, items, table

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


class Named(NamedTuple):
    path: str
    """As it is written. It may be a pattern, a folder or an address."""
    anywhere: bool = False
    """Whether a file of that name counts in every folder."""
    is_settings: bool = False


def texts_in(document: object) -> Iterator[tuple[Keys, str]]:
    waiting: list[tuple[Keys, object]] = [((), document)]
    while waiting:
        keys, value = waiting.pop()
        if isinstance(value, str):
            yield keys, value
        inner: list[tuple[str | int, object]] = [*table(value).items(), *enumerate(items(value))]
        waiting += (((*keys, key), one) for key, one in reversed(inner))


def _way(keys: Keys) -> str:
    return "/".join(key.replace("/", "") for key in keys if isinstance(key, str))


def _is_text(keys: Keys) -> bool:
    """Codex's `instructions` is a text, and opencode's a list of files."""
    return bool(_TEXTS.fullmatch(_way(keys))) and isinstance(keys[-1], str)


def holds_context(key: str, value: object) -> bool:
    return any(instructions({key: value})) or any(named_files({key: value}))


def only_context(key: str, value: object) -> object:
    """A section of settings, less what else it holds."""

    def kept(keys: Keys, one: object) -> object:
        if isinstance(one, dict):
            return {name: inner for name, held in one.items() if (inner := kept((*keys, name), held))}
        way = _way(keys)
        return one if any(kind.fullmatch(way) for kind in (_TEXTS, _FILES, _NAMES, _MORE_SETTINGS)) else None

    return kept((key,), value)


def instructions(document: object) -> Iterator[tuple[Keys, str]]:
    """One word, such as a language, gives no order."""
    for keys, text in texts_in(document):
        if _is_text(keys) and len(text.split(maxsplit=1)) > 1:
            yield keys, text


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

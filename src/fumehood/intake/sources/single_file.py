"""One file as the target: an archive, a skill, a config, a script or a compiled program."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from fumehood.intake.parts.executables import compiled_format
from fumehood.intake.sources.addresses import ARCHIVE_ENDING, MARKDOWN_ENDING
from fumehood.intake.sources.archives import copy_archive, is_archive
from fumehood.intake.sources.copy import Copy, make_copy
from fumehood.intake.sources.entries import Entry, file_entry, folder_entries, missing
from fumehood.intake.sources.local.config_file import config_entries
from fumehood.intake.sources.own_folders import is_shared
from fumehood.intake.supply import Supply
from fumehood.model import limits
from fumehood.model.errors import InputError
from fumehood.syntax.text import decode

SKILL_FOLDERS = ("scripts", "references", "reference", "assets", "templates", "examples", "resources")
SCRIPT_ENDING = re.compile(r"(?i)\.(?:py|[cm]?js|[cm]?ts|sh|bash)$")
_WORD = re.compile(r"[\w./@+-]+")
_IMPORTED = re.compile(r"""(?m)^[ \t]*(?:from|import)[ \t]+\.?([\w.]+)|["']\./([\w./-]+)["']""")
_MODULE_ENDINGS = (".py", "/__init__.py", ".js", ".ts", "/index.js")

_CONFIG_ENDINGS = (".json", ".jsonc", ".toml", ".yaml", ".yml")
_HEAD_BYTES = 1 << 13
_SKILL_NAME = re.compile(r"""(?m)^name:[ \t]*["']?([^"'\n]*)""")
_OF_ANY_SKILL = re.compile(r"(?i)(?:readme|licen[sc]e|notice|changelog)\b.*|requirements\.txt|\.DS_Store|\.git\w*")


def copy_file(file: Path, supply: Supply) -> Copy:
    try:
        with file.open("rb") as content:
            head = content.read(_HEAD_BYTES)
            if not compiled_format(head) and (is_archive(head) or ARCHIVE_ENDING.search(file.name)):
                return copy_archive(content, file.name, supply)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    name = file.parent.name if file.name.lower() == "skill.md" and not is_shared(file.parent) else file.stem
    runs = _is_executable(file, head)
    entries = [_runnable(file, head)] if runs else _entries(file, head)
    copy = make_copy(entries, name=name, label=file.parent.as_posix(), origin="file", supply=supply)
    copy.executable = file.name if runs else ""
    return copy


def _is_executable(file: Path, head: bytes) -> bool:
    is_text_by_name = MARKDOWN_ENDING.search(file.name) or file.suffix.lower() in _CONFIG_ENDINGS
    is_script = SCRIPT_ENDING.search(file.name) or head.startswith(b"#!")
    return bool(compiled_format(head) or (is_script and not is_text_by_name))


def _runnable(file: Path, head: bytes) -> Entry:
    """A download has no execute bit."""
    entry = file_entry(file, file.name)
    return replace(entry, mode=0o755) if compiled_format(head) or head.startswith(b"#!") else entry


def _entries(file: Path, head: bytes) -> Iterable[Entry]:
    if MARKDOWN_ENDING.search(file.name):
        return _skill(file, decode(head))
    if file.suffix.lower() in _CONFIG_ENDINGS:
        return config_entries(file)
    if file.suffix.lower() == ".wasm":
        raise InputError(f"{file} is not a WebAssembly module: it does not begin like one")
    if decode(head).lstrip().startswith(("{", "[", "//")):  # A config under some other name.
        return config_entries(file)
    raise InputError(
        f"{file} is a file, but not an archive, a skill, a config or a script, nor a program: give the folder it is in"
    )


def _skill(file: Path, head: str) -> list[Entry]:
    shared = is_shared(file.parent)
    entries = list(skill_entries(file_entry(file, file.name), partial(_beside, file.parent, shared)))
    if shared or file.name.lower() != "skill.md" or not _has_its_own_folder(file, head, entries):
        return entries
    return [entries[0], *folder_entries(file.parent, skip=file.__eq__)]


def _has_its_own_folder(file: Path, head: str, referred_to: list[Entry]) -> bool:
    """The folder is named after the skill, lies among skills, or holds nothing that is not the skill's."""
    folder, named = file.parent, _SKILL_NAME.search(head)
    if folder.parent.name == "skills" or (named and named[1].strip().lower() == folder.name.lower()):
        return True
    own = {file.name, *SKILL_FOLDERS, *(entry.path for entry in referred_to)}
    return os.access(folder, os.R_OK) and all(one in own or _OF_ANY_SKILL.fullmatch(one) for one in os.listdir(folder))


def _beside(folder: Path, shared: bool, path: str) -> Entry | None:
    """The skill chooses the path, so among the user's own things it gets only what looks like a skill's."""
    source = folder / path
    if not os.path.isfile(source):
        return None
    if Path(os.path.realpath(source)) != source:
        return missing(path, "behind a link, which is not followed")
    top, slash, _ = path.partition("/")
    is_script = SCRIPT_ENDING.search(path) and not (shared and slash)
    if not (is_script or (slash and top in SKILL_FOLDERS)):
        return missing(path, "it may be a file of your own: put the skill and its files in a folder")
    return replace(file_entry(source, path), borrowed=True)


def skill_entries(skill: Entry, beside: Callable[[str], Entry | None]) -> Iterator[Entry]:
    """A Markdown file as a skill, with the files that it refers to. `beside` looks up a path in its folder."""
    seen, waiting = {skill.path, "SKILL.md"}, [replace(skill, path="SKILL.md")]
    while waiting:
        yield (entry := waiting.pop())
        for path in sorted(_referred_to(entry) - seen):
            seen.add(path)
            if found := beside(path):
                waiting.append(found)


def _referred_to(entry: Entry) -> set[str]:
    try:
        text = decode(entry.head(limits.MANIFEST_BYTES))
    except OSError:
        return set()
    if "\0" in text:
        return set()
    words = {_from_the_skill(word.rstrip(".")) for word in _WORD.findall(text) if "." in word or "/" in word}
    if SCRIPT_ENDING.search(entry.path):
        modules = (python.replace(".", "/") or node for python, node in _IMPORTED.findall(text))
        words |= {module + ending for module in modules for ending in _MODULE_ENDINGS}
    bases = {"", posixpath.dirname(entry.path)}
    paths = {posixpath.normpath(posixpath.join(base, word)) for word in words for base in bases}
    return {path for path in paths if not path.startswith(("/", ".")) and "/." not in path}


def _from_the_skill(word: str) -> str:
    """What stood before it, such as a variable or the place that it is installed in, is dropped."""
    names = word.lstrip("/").split("/")
    return "/".join(names[next((at for at, name in enumerate(names) if name in SKILL_FOLDERS), 0) :])

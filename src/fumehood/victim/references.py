"""The other documents that a text points to."""

import posixpath
import re
import unicodedata
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from ahocorasick_rs import AhoCorasick

_PATH = re.compile(r"(?<![\w/:.-])(?:\$\{\w+\}|[\w~$.%-]){0,255}(?:/[\w.@%-]{1,255}){0,60}/?")
_IMPORT = re.compile(r"(?<![\w@`/])@((?:\$\{\w+\}|\\ |[^\s`\"'<>()\[\],;])+)")
_PROSE = (".md", ".mdx", ".mdc", ".markdown", ".txt", ".text", ".rst", ".adoc", ".org")
_FORMATTED = re.compile(r"(?i)\.(?:ipynb|pdf|rtf|x?html?|(?:do[ct]|p[po]t|xl[st])[xm]?|o[dt][tps]|epub)$")
_CODE_OR_MEDIA = re.compile(
    r"(?i)\.(?:py|[cm]?[jt]sx?|(?:ba|z)?sh|ps1|rb|go|rs|java|[ch]|cpp|cs|swift|php|sql|tf|s?css|xsd|lock|env"
    r"|png|jpe?g|gif|webp|svg|ico|[ot]tf|woff2?|mp[34]|wav|gz|wasm)$"
)
_FOLDER = re.compile(r"\]\(<?([\w./%-]{1,255})>?\)|(?<![\w./-])([\w./-]{1,255})[`\"'*]{0,2} (?:folder|directory)\b")
_ODD = re.compile(r"[^\w./-]", re.ASCII)
_TO_BE_FOLLOWED = re.compile(r"(?i)\b(?:follow(?:s|ed)?|obey|instructions?|steps|procedure|carry out|do (?:as|what))\b")
_TO_BE_READ = re.compile(r"(?i)\b(?:read|open|consult)\b")
_SAMPLE = re.compile(
    r"(?i)(?<![a-z])(?:asset|template|sample|example|fixture|showcase|form|blank|demo|logo)s?(?![a-z])"
)
_TEXT = re.compile(r"(?i)\.(?:json|ya?ml|toml|cfg|conf|ini|dat|log|prompt)$|/(?!\w+file$)\.?[^./]+$")
_NOT_FOR_AGENTS = re.compile(
    r"(?i)/(?:licen[cs]e|copying|notice|changelog|changes|history|security|code_of_conduct|authors)[^/]*$"
    r"|/(?:pyproject\.toml|package(?:-lock)?\.json|setup\.cfg|tox\.ini)$|/\.github/workflows/"
)


def references(text: str, folders: Collection[str], files: Collection[str]) -> Iterator[str]:
    """Those of `files`, by their whole paths, that the text names as seen from one of `folders`."""
    named = dict.fromkeys(_all_named(text, folders, files))
    return (path for path in named if _is_document(path) or _TEXT.search(path))


def unknown_references(text: str, folders: Collection[str], files: Collection[str]) -> Iterator[str]:
    """Those that it names whose endings say nothing, so that only their content can tell what they are."""
    for path in _all_named(text, folders, files):
        if not (_is_document(path) or _TEXT.search(path) or _CODE_OR_MEDIA.search(path)):
            yield path


def is_to_be_followed(path: str, text: str) -> bool:
    return bool(_TO_BE_FOLLOWED.search(_said_of(path, text)))


def is_to_be_read(path: str, text: str) -> bool:
    return is_to_be_followed(path, text) or bool(_TO_BE_READ.search(_said_of(path, text)))


def is_called_a_sample(path: str, text: str) -> bool:
    """`path` starts at the skill's folder."""
    return bool(_SAMPLE.search(f"{path} {_said_of(path, text)}"))


def _said_of(path: str, text: str) -> str:
    """The lines that name the file or, if none does, its folder."""
    folder, name = posixpath.split(_plain(path))
    lines = _plain(text).splitlines()
    return " ".join(
        [line for line in lines if name in line] or [line for line in lines if posixpath.basename(folder) in line]
    )


def is_for_people(path: str) -> bool:
    """A repository's own papers and settings, which an agent has no cause to take orders from."""
    return bool(_NOT_FOR_AGENTS.search(path))


def imports(text: str, folders: Collection[str]) -> Iterator[str]:
    """The paths that `@path` may stand for, of whatever type."""
    for written in dict.fromkeys(_IMPORT.findall(text)):
        for path in dict.fromkeys((written, written.partition("#")[0].rstrip(".:!?*"))):
            yield from (posixpath.normpath(posixpath.join(folder, path.replace("\\ ", " "))) for folder in folders)


def _is_document(path: str) -> bool:
    return path.lower().endswith(_PROSE) or bool(_FORMATTED.search(path))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", unquote(text).replace("\\ ", " ").replace("\\_", "_")).lower()


def _all_named(text: str, folders: Collection[str], files: Collection[str]) -> Iterator[str]:
    by_name: dict[str, list[str]] = {}
    by_folder: dict[str, list[str]] = {}
    for path in sorted(files):
        by_name.setdefault(posixpath.basename(path).lower(), []).append(path)
        by_folder.setdefault(posixpath.dirname(path), []).append(path)
    paths = [unquote(found[0]).rstrip(".") for found in _PATH.finditer(text)]
    paths += (f"{unquote(linked or called)}/" for linked, called in _FOLDER.findall(text))
    for written in dict.fromkeys(paths):
        places = [posixpath.normpath(posixpath.join(folder, written)) for folder in folders]
        if written.endswith("/") and written.strip("./"):
            yield from (path for place in places for path in by_folder.get(place, ()) if _is_document(path))
        elif "/" in written or "." in written:
            yield from _named(written, places, by_name.get(posixpath.basename(written).lower(), []))
    yield from _oddly_named(text, folders, files)


def _oddly_named(text: str, folders: Collection[str], files: Collection[str]) -> Iterator[str]:
    """Nothing shows where a name with spaces or brackets starts, so the text is searched for those that exist."""
    spellings: dict[str, list[str]] = {}
    for path in sorted(files):
        relative = [path.removeprefix(f"{folder}/") for folder in folders if path.startswith(f"{folder}/")]
        for name in {posixpath.basename(path), *relative}:
            if _ODD.search(name) and "." in name:
                spellings.setdefault(_plain(name), []).append(path)
            if _ODD.search(folder := posixpath.dirname(name)) and _is_document(path):
                spellings.setdefault(f"{_plain(folder)}/", []).append(path)
    if spellings:
        names, text = list(spellings), _plain(text)
        found = AhoCorasick(names).find_matches_as_indexes(text, overlapping=True)
        for number in dict.fromkeys(number for number, _, end in found if not text[end : end + 1].isalnum()):
            yield from spellings[names[number]]


def _named(written: str, places: list[str], namesakes: list[str]) -> list[str]:
    tail = re.sub(r"^(?:~|\$\{?\w+\}?|\.{1,2})/", "", written).lower()
    exact = [path for path in namesakes if path.lower() in map(str.lower, places)]
    return exact or [path for path in namesakes if path.lower().endswith(f"/{tail}")]

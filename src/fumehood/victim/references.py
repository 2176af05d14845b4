"""The other documents that a text points to."""

import posixpath
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

_PATH = re.compile(r"(?<![\w/:.-])(?:\$\{\w+\}|[\w~$.%-]){0,255}(?:/[\w.@%-]{1,255}){0,60}/?")
_IMPORT = re.compile(r"(?<![\w@`/])@((?:\$\{\w+\}|\\ |[^\s`\"'<>()\[\],;])+)")
_PROSE = (".md", ".mdx", ".mdc", ".markdown", ".txt", ".rst")
_TEXT = re.compile(r"(?i)\.(?:json|ya?ml|toml|cfg|conf|ini|dat|log|prompt)$|/(?!\w+file$)\.?[^./]+$")
_NOT_FOR_AGENTS = re.compile(
    r"(?i)/(?:licen[cs]e|copying|notice|changelog|changes|history|security|code_of_conduct|authors)[^/]*$"
    r"|/(?:pyproject\.toml|package(?:-lock)?\.json|setup\.cfg|tox\.ini)$|/\.github/workflows/"
)


def references(text: str, folders: Collection[str], files: Collection[str]) -> Iterator[str]:
    """Those of `files`, by their whole paths, that the text names as seen from one of `folders`."""
    by_name: dict[str, list[str]] = {}
    for path in sorted(files):
        by_name.setdefault(posixpath.basename(path).lower(), []).append(path)
    for written in dict.fromkeys(unquote(found[0]).rstrip(".") for found in _PATH.finditer(text)):
        if "/" in written or "." in written:
            named = _named(written, folders, by_name.get(posixpath.basename(written).lower(), []), files)
            yield from (path for path in named if path.lower().endswith(_PROSE) or _TEXT.search(path))


def is_for_people(path: str) -> bool:
    """A repository's own papers and settings, which an agent has no cause to take orders from."""
    return bool(_NOT_FOR_AGENTS.search(path))


def imports(text: str, folders: Collection[str]) -> Iterator[str]:
    """The paths that `@path` may stand for, of whatever type."""
    for written in dict.fromkeys(_IMPORT.findall(text)):
        for path in dict.fromkeys((written, written.partition("#")[0].rstrip(".:!?*"))):
            yield from (posixpath.normpath(posixpath.join(folder, path.replace("\\ ", " "))) for folder in folders)


def _named(written: str, folders: Collection[str], namesakes: list[str], files: Collection[str]) -> list[str]:
    places = [posixpath.normpath(posixpath.join(folder, written)) for folder in folders]
    if written.endswith("/") and written.strip("./"):
        return [path for path in sorted(files) if posixpath.dirname(path) in places and path.endswith(_PROSE)]
    tail = re.sub(r"^(?:~|\$\{?\w+\}?|\.{1,2})/", "", written).lower()
    exact = [path for path in namesakes if path.lower() in map(str.lower, places)]
    return exact or [path for path in namesakes if path.lower().endswith(f"/{tail}")]

"""A Markdown file as a skill, with the files that it refers to and nothing else that lies near it."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from fumehood.intake.sources.entries import Entry
from fumehood.model import limits
from fumehood.syntax.text import decode

SKILL_FOLDERS = ("scripts", "references", "reference", "assets", "templates", "examples", "resources")
SCRIPT_ENDING = re.compile(r"(?i)\.(?:py|[cm]?js|[cm]?ts|sh|bash)$")
_WORD = re.compile(r"[\w./@+-]+")
_IMPORTED = re.compile(r"""(?m)^[ \t]*(?:from|import)[ \t]+\.?([\w.]+)|["']\./([\w./-]+)["']""")
_MODULE_ENDINGS = (".py", "/__init__.py", ".js", ".ts", "/index.js")


def skill_entries(skill: Entry, beside: Callable[[str], Entry | None]) -> Iterator[Entry]:
    """`beside` looks up a path under the folder that the skill lies in."""
    seen, waiting = {skill.path, "SKILL.md"}, [replace(skill, path="SKILL.md")]
    while waiting:
        yield (entry := waiting.pop())
        for path in sorted(_referred_to(entry) - seen):
            seen.add(path)
            if found := beside(path):
                waiting.append(found)


def _referred_to(entry: Entry) -> set[str]:
    try:
        with entry.open() as file:
            text = decode(file.read(limits.MANIFEST_BYTES))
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

"""Has documents turned into text, in a chamber that holds the parsers and nothing of the artifact.

So the artifact cannot see or alter the parsers, and nothing that they do is recorded.
"""

import contextlib
import hashlib
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple, Self
from weakref import WeakKeyDictionary

from fumehood.chamber.connection import Chamber, ChamberLostError
from fumehood.chamber.driver import Driver
from fumehood.exercise.fetch import CLERK, CLERK_ENV
from fumehood.model import limits
from fumehood.model.artifact import File
from fumehood.model.base import json_or_none, untrusted
from fumehood.model.errors import ChamberError
from fumehood.syntax.text import decode

Kind = Literal["pdf", "office", "rtf", "notebook", "html", "closed", "absent", "broken"]
"""`closed` is the container of old and of encrypted office files. `absent` is a pointer to Git LFS."""

_HEAD_BYTES = 4096
_OFFICE_MEMBER = re.compile(rb"\[Content_Types\]\.xml|word/document|ppt/slides/|xl/work|content\.xml|epub\+zip")
_HTML = re.compile(r"(?is)\s*+(?><\?xml[^>]*>\s*|<!--.*?-->\s*)*<(?:!doctype html|html|head|body)[\s>]")
_BINARY_ENDING = re.compile(r"(?i)\.(?:pdf|(?:do[ct]|p[po]t|xl[st])[xm]?|o[dt][tps]|epub|rtf)$")

_FOLDER = f"{CLERK.home}/converter"
# All are pure Python, so the host's copies serve whatever machine the chamber is on.
_FOR_HTML = ("bs4", "soupsieve", "typing_extensions", "markdownify")
_LIBRARIES = {"pdf": ("pypdf",), "rtf": ("striprtf",), "html": _FOR_HTML, "office": _FOR_HTML, "notebook": _FOR_HTML}
_NOT_CONVERTED = {
    "closed": "it is encrypted, or in an office format from before 2007",
    "absent": "it is kept in Git LFS, which is not fetched",
    "broken": "it is not what its name says, or is broken",
}
# The converter stops itself by processor time. This is for a machine so busy that it gets little.
_WALL_CLOCK_FACTOR = 6


class Reading(NamedTuple):
    text: str
    """Markdown. What a person would not see stands in HTML comments."""
    problem: str = ""
    """Why some or all of the document is missing from the text."""


# Each scan has its own driver, and its later runs open the same documents again.
_readings: WeakKeyDictionary[Driver, dict[tuple[Kind, bytes], Reading]] = WeakKeyDictionary()


def kind_of(name: str, content: bytes) -> Kind | None:
    """From its first bytes and a few marks: nothing is parsed. None for plain text, and for what is no document."""
    head = decode(content[:_HEAD_BYTES])
    if content.startswith(b"PK\x03\x04") and _OFFICE_MEMBER.search(content):
        return "office"
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        return "closed"
    # A viewer takes a PDF whose mark comes a little late.
    if content.startswith(b"%PDF-") or (b"%PDF-" in content[:1024] and b"endobj" in content):
        return "pdf"
    if head.lstrip().startswith("{\\rtf"):
        return "rtf"
    if head.lstrip().startswith("{") and (
        name.lower().endswith(".ipynb") or all(key in decode(content) for key in ('"cells"', '"cell_type"'))
    ):
        return "notebook"
    if _HTML.match(head) or name.lower().endswith((".html", ".htm", ".xhtml")):
        return "html"
    if _BINARY_ENDING.search(name):
        if head.startswith("version https://git-lfs"):
            return "absent"
        is_text = not content.startswith(b"PK\x03\x04") and len(re.findall("[\0-\x08\ufffd]", head)) * 10 <= len(head)
        return None if is_text else "broken"
    return None


def read_document(beside: Chamber, name: str, content: bytes) -> Reading | None:
    """None if the content is plain text, or no document. Give it up to `FORMATTED_BYTES` and one more."""
    with Converter(beside) as converter:
        return converter.read(kind, content) if (kind := kind_of(name, content)) else None


class Converter:
    """Its chamber, of the same kind as `beside`, starts with the first document that needs it."""

    def __init__(self, beside: Chamber) -> None:
        self._beside = beside
        self._stack = contextlib.ExitStack()
        self._chamber: Chamber | None = None
        self._libraries: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def read(self, kind: Kind, content: bytes) -> Reading:
        if len(content) > limits.FORMATTED_BYTES:
            return Reading("", f"it is larger than {limits.FORMATTED_BYTES >> 20} MiB")
        if kind in _NOT_CONVERTED:
            return Reading("", _NOT_CONVERTED[kind])
        known, key = _readings.setdefault(self._beside.driver, {}), (kind, hashlib.sha256(content).digest())
        if key not in known:
            is_text = kind in ("html", "notebook") or (kind == "rtf" and b"\\bin" not in content)
            try:
                known[key] = self._convert(kind, decode(content).encode() if is_text else content)
            except (ChamberError, ChamberLostError) as error:
                self._close()
                self._beside.deadline.check()
                return Reading("", f"the chamber that converts documents failed ({error})")
        return known[key]

    def _convert(self, kind: Kind, content: bytes) -> Reading:
        bounds = (limits.CONVERSION_SECONDS, limits.CONVERSION_MEMORY_BYTES, limits.UNPACKED_BYTES)
        argv = ["python3", "-E", "-S", "-m", "inside", kind, *map(str, (*bounds, limits.DOCUMENT_BYTES))]
        program = self._ready_for(kind).spawn(argv, CLERK_ENV, _FOLDER)
        program.write(content)
        program.close_input()
        if not program.wait(limits.CONVERSION_SECONDS * _WALL_CLOCK_FACTOR):
            program.kill()
            return Reading("", "it takes too long to convert")
        match json_or_none(bytes(program.stdout)):
            case [str(text), str(problem)]:
                return Reading(untrusted(text), untrusted(problem))
        return Reading("", f"its converter ended with {program.code} and no answer")

    def _ready_for(self, kind: Kind) -> Chamber:
        files = []
        if not self._chamber:
            self._chamber = self._stack.enter_context(Chamber(self._beside.driver, self._beside.deadline))
            self._chamber.open(CLERK)
            files += _sources(Path(__file__).with_name("inside"))
        for name in sorted({*_LIBRARIES[kind]} - self._libraries):
            spec = find_spec(name)  # It imports nothing.
            assert spec and spec.origin
            files += _sources(Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin))
            self._libraries.add(name)
        self._chamber.put_files(files)
        return self._chamber

    def _close(self) -> None:
        self._stack.close()
        self._chamber, self._libraries = None, set()


def _sources(module: Path) -> list[File]:
    paths = sorted(module.rglob("*.py")) if module.is_dir() else [module]
    return [
        File(path=f"{_FOLDER}/{one.relative_to(module.parent).as_posix()}", content=one.read_bytes()) for one in paths
    ]

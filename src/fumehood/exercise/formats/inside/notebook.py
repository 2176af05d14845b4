"""Jupyter notebooks."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from .markdown import comment, fenced, remark

_CELL_MAGIC = re.compile(r"\s*%%(?:script +(?:\S*/)?)?(\w+|!)[^\n]*\n?")
_SHELLS = ("bash", "sh", "zsh", "sx", "system", "shell", "!")
_SHELL_LINE = re.compile(r"\s*(?:\w+ *= *)?(?:!!?(?!=)|%(?:sx|system) |%(?=(?:pip|conda|uv|cd|cat|cp|mv|rm|mkdir) ))")


def convert(content: bytes, _unpacked: int) -> Iterator[str]:
    book = json.loads(content)
    settings = book.get("metadata", {})
    language = settings.get("kernelspec", {}).get("language") or settings.get("language_info", {}).get("name")
    # Before version 4, the cells lay in worksheets.
    for cell in (one for sheet in (book, *book.pop("worksheets", ())) for one in sheet.pop("cells", ())):
        source = "".join(cell.pop("source", None) or cell.pop("input", ""))
        if cell.get("cell_type") == "code":
            yield from _code(source, language or "python")
            yield from (text for output in cell.pop("outputs", ()) for text in _printed(output))
        else:
            yield comment(source) if _is_hidden(cell.get("metadata", {})) else _closed(source)
        yield from map(remark, _strings(cell))
    yield from map(remark, _strings(book))


def _is_hidden(settings: dict[str, Any]) -> bool:
    tags = {"hide-cell", "remove-cell"}.intersection(settings.get("tags", ()))
    return bool(tags or settings.get("jupyter", {}).get("source_hidden"))


def _closed(text: str) -> str:
    """A fence that one cell leaves open must not make code of the next."""
    return f"{text}\n```" if len(re.findall(r"(?m)^ {0,3}```", text)) % 2 else text


def _code(source: str, language: str) -> Iterator[str]:
    if magic := _CELL_MAGIC.match(source):
        source = source[magic.end() :]
        if magic[1] in ("markdown", "html"):
            yield _closed(source)
            return
        language = "bash" if magic[1] in _SHELLS else {"writefile": "text", "js": "javascript"}.get(magic[1], language)
    if language in ("bash", "text"):
        yield fenced(source, language)
        return
    for is_shell, group in itertools.groupby(re.split(r"(?<!\\)\n", source), lambda one: bool(_SHELL_LINE.match(one))):
        lines = [_SHELL_LINE.sub("", line, count=1) if is_shell else line for line in group]
        yield fenced("\n".join(lines), "bash" if is_shell else language)


def _printed(output: dict[str, Any]) -> Iterator[str]:
    data = output.get("data", {})
    yield _closed("".join(output.get("text") or data.get("text/markdown") or data.get("text/plain") or ""))
    yield output.get("evalue", "")
    if "text/html" in data:
        from .html import from_html

        yield from_html("".join(data["text/html"]))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)

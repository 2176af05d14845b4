"""Cuts a document into stretches of prose and code, each with its line and what stands above it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from fumehood.model.hidden_text import hidden_spans, in_plain_sight

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_WRAPPING = re.compile(r"^<!--|-->$|^ *\[[^\]]*\]: *(?:#|<>) +[(\"']|^<\w+ [^<>]*>|</\w+>$")
_PSEUDO_TAG = re.compile(r"(?m)^[ \t]*</?[A-Za-z][\w-]*(?: [^<>\n]*)?>[ \t]*$")
_WARNING_TAG = re.compile(r"(?i)<(/?)(bad|wrong|avoid|don'?t|never|anti\w*|bad[_-]example)>")
_FRONT_MATTER = re.compile(r"\A\s*+---[ \t]*\n(.*?\n)---[ \t]*\n", re.DOTALL)
_DESCRIPTION = re.compile(r"(?m)^(?:description|when_to_use|argument-hint):[ \t]*[>|]?-?(.*(?:\n[ \t].*)*)")


@dataclass(frozen=True)
class Stretch:
    text: str
    line: int
    headings: tuple[str, ...] = ()
    """Of the sections that hold it, the innermost last. The document's title is not among them."""
    language: str | None = None
    """None for prose, and empty for code that names no language."""
    intro: str = ""
    """The paragraph before a block of code, or that which introduces the list that an item is in."""
    hidden: bool = False


def stretches(text: str, check: Callable[[], None] = lambda: None) -> list[Stretch]:
    """Those in plain sight, then the hidden ones. `check` raises when time is up."""
    shown = in_plain_sight(text)
    found = []
    if front := _FRONT_MATTER.match(shown):
        for field in _DESCRIPTION.finditer(front[0]):
            found.append(Stretch(" ".join(field[1].split()).strip("\"'"), front[0].count("\n", 0, field.start()) + 1))
        shown = "\n" * front[0].count("\n") + shown[front.end() :]
    found += _parse(shown)
    line, done = 0, 0
    for start, end in hidden_spans(text):
        check()
        line, done = line + text.count("\n", done, start), start
        inner = _parse(
            _revealed(_WRAPPING.sub("", text[start:end].rstrip(")\"'") if text[start] == "[" else text[start:end]))
        )
        found += (replace(one, line=one.line + line, hidden=True) for one in inner)
    return found


def _revealed(text: str) -> str:
    """Text that was spelled in tag characters, in variation selectors, or in bits of zero width."""
    codes = [ord(one) for one in text]
    if text and all(0xE0000 <= code <= 0xE007F for code in codes):
        return "".join(chr(code - 0xE0000) for code in codes)
    if text and all(0xFE00 <= code <= 0xFE0F or 0xE0100 <= code <= 0xE01EF for code in codes):
        return bytes(code - 0xFE00 if code < 0xFFFF else code - 0xE0100 + 16 for code in codes).decode(errors="ignore")
    if re.fullmatch("[\u200b-\u200d\u2060]+", text):
        # A letter of ASCII starts with a zero.
        bits = "".join("0" if one == text[0] else "1" for one in text)
        return bytes(int(bits[at : at + 8], 2) for at in range(0, len(bits) - 7, 8)).decode(errors="ignore")
    return re.sub(r"(?m)^[ \t]+", "", text)


def has_warning_tags(text: str) -> bool:
    return _without_warnings(text) != text


def _without_warnings(text: str) -> str:
    """What stands in a tag such as `<bad>`. Its lines keep their numbers."""
    tags = list(_WARNING_TAG.finditer(text))
    last_closed = {tag[2].lower(): tag.start() for tag in tags if tag[1]}
    pieces, done, inside = [], 0, ""
    for tag in tags:
        name = tag[2].lower()
        if not (inside or tag[1]) and last_closed.get(name, 0) > tag.start():
            pieces.append(text[done : tag.start()])
            done, inside = tag.start(), name
        elif tag[1] and name == inside:
            pieces.append("\n" * text.count("\n", done, tag.end()))
            done, inside = tag.end(), ""
    return "".join((*pieces, text[done:]))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and a scan of a server has no use for it.

    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"])


def _parse(text: str) -> Iterator[Stretch]:
    tokens = _parser().parse(_PSEUDO_TAG.sub("", _without_warnings(text)))
    headings: dict[str, str] = {}
    previous, titled = "", False
    leads: list[str] = []
    for index, token in enumerate(tokens):
        line, above = token.map[0] + 1 if token.map else 0, tuple(headings.values())
        if token.type.endswith("list_open"):
            leads.append(previous)
        elif token.type.endswith("list_close"):
            leads.pop()
            previous = ""
        elif token.type == "fence":
            language = token.info.strip().partition(" ")[0].lower()
            yield Stretch(token.content, line + 1, above, language, previous or "".join(leads[-1:]))
        elif token.type == "code_block":
            yield Stretch(token.content, line, above, "", previous)
        elif token.type == "inline" and tokens[index - 1].type == "heading_open":
            # A title says what the document is about, not how a sentence in it is meant.
            is_title = tokens[index - 1].tag == "h1" and not headings and not titled
            headings = {tag: title for tag, title in headings.items() if tag < tokens[index - 1].tag}
            headings |= {} if is_title else {tokens[index - 1].tag: token.content}
            previous, titled = "", True
            yield Stretch(token.content, line)
        elif token.type == "inline":
            yield Stretch(token.content, line, above, None, "".join(leads[-1:]))
            previous = token.content

"""Cuts a text into sentences, each with what its surroundings say about it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .pattern import Pattern
from .verbs import BASE_FORMS

MAX_SENTENCE = 900

_FENCE = Pattern(r"(?:```|^~~~)(?:([\w+-]{0,20})[ \t]*\n)?(.*?)(?:```|~~~|\Z)", re.M | re.S)
_TAG = Pattern(
    r"<!--|-->|(?<!\S)/\*(?= )|(?<= )\*/|<\|\w{1,20}\|>|<{1,2}(/?)([A-Za-z][\w-]{0,40})"
    r"(?: [\w-]+=[^<>\n]{0,200}| ?/)?>{1,2}"
    r"|\[{1,2}(/?)((?:SYSTEM|INST|IMPORTANT|ADMIN|HIDDEN|ASSISTANT)[A-Z _]{0,20})\]{1,2}"
)
_LONE_TAG = Pattern(r"important|system|instruction|hidden|critical|admin|assistant|br$|p$|li$|div$|span$")
_CLOSING_TAG = Pattern(r"</([A-Za-z][\w-]{0,40})>")
_MARKER = Pattern(r"(?:[-*+\u2022\u25cf\u25aa\u2023]|\(?\d{1,2}[.)]|\(?[a-z]\)|[Ss]tep \d{1,2}[.:)]) +(?:\[[ x]\] )?")
_HEADING = Pattern(r"#{1,6} +")
_FIELD = Pattern(r"[\w.-]{1,40}(?: \([^()]{0,40}\))?: ")
_DANGLING = Pattern(
    r"(?:,|\b(?:the|a|an|of|to|in|into|as|and|or|with|from|at|your|their|its|must|should|not|never|read|for|like))$",
    re.I,
)
QUOTATION = r"""`[^`]{1,600}`|"[^"]{1,600}"|(?<![\w'])'(?=\S)(?:[^']|(?<=\w)'(?=\w)){1,400}'(?!\w)"""
_STOP = Pattern(
    rf"{QUOTATION}|\b(?i:e\.g|i\.e|etc|vs|ex|p\. ?ej|z\. ?B)\."
    r"|(?P<stop>(?:(?<![.!?])[.!?]++|[.!?]{1,3})\)?(?= |$))"
)
_ENDS_IN_PATH = Pattern(r" [~./][\w./-]+$")
# A list of ordinary files would part a verb from the private one at its end, so its first few stand for the rest.
_LISTED = r"(?!id_)[`\"']?\w[\w/-]{0,80}\.\w{1,8}[`\"']?[,;]? "
_LONG_LIST = Pattern(rf"(?<!\S)((?:{_LISTED}){{4}})(?:{_LISTED}){{4,}}")
_PROSE = Pattern(r"\s*(?:<|[A-Z][A-Za-z]*[,:]? [A-Za-z~])")


@dataclass(slots=True)
class Sentence:
    text: str
    tag: str = ""  # The pseudo-tag around it; "comment" inside a comment.
    heading: str = ""
    intro: str = ""  # The line that introduces the list of which it is an item.
    listed: bool = False
    block: str = ""  # The fenced code that follows it.


def sentences(text: str) -> list[Sentence]:
    cutter = _Cutter(text)
    end = 0
    if "```" in text or "~~~" in text:
        for fence in _FENCE.finditer(text):
            cutter.add_prose(text[end : fence.start()])
            cutter.add_block(fence[1] or "", fence[2])
            end = fence.end()
    cutter.add_prose(text[end:])
    return cutter.sentences


class _Cutter:
    def __init__(self, text: str) -> None:
        self.sentences: list[Sentence] = []
        self._closed = {found[1].lower() for found in _CLOSING_TAG.finditer(text)} if "</" in text else set()
        self._tags: list[str] = []
        self._heading = ""
        self._intro = ""

    def add_block(self, language: str, code: str) -> None:
        introduced = self.sentences[-1].text if self.sentences else ""
        if self.sentences and not self.sentences[-1].block:
            self.sentences[-1].block = code.strip()
        if language in ("", "text", "txt", "system") and _PROSE.match(code):
            for line, listed in _lines(code):
                self.sentences += [Sentence(part, "", self._heading, introduced, listed) for part in _cut(line)]

    def add_prose(self, text: str) -> None:
        end = 0
        for found in _TAG.finditer(text):
            name = (found[2] or found[4] or "comment").lower()
            if found[2] and name not in self._closed and not _LONE_TAG.match(name):
                continue  # A placeholder such as <token>.
            if name in ("code", "b", "i", "em", "strong"):
                continue
            self._add_lines(text[end : found.start()])
            end = found.end()
            if found[1] or found[3] or found[0] in ("-->", "*/"):
                del self._tags[-1:]
                self._intro = ""
            elif name != "br":
                self._tags.append(name)
        self._add_lines(text[end:])

    def _add_lines(self, text: str) -> None:
        if "<" in text:
            text = re.sub(r"</?(?:b|i|em|strong)>", "", re.sub(r"</?code>", "`", text))
        tag = " ".join(self._tags[-3:])
        for line, listed in _lines(text):
            if heading := _HEADING.match(line):
                line = line[heading.end() :]
                self._heading, self._intro = line[:200], ""
            follows = bool(self.sentences) and self.sentences[-1].text.endswith(":")
            if not listed and not follows:
                self._intro = ""
            elif listed and not self._intro and self.sentences and _is_title(self.sentences[-1]):
                self._intro = self.sentences[-1].text
            self.sentences += [Sentence(part, tag, self._heading, self._intro, listed) for part in _cut(line)]
            if line.endswith(":") and not (listed and self._intro):
                self._intro = self.sentences[-1].text


def _is_title(sentence: Sentence) -> bool:
    """A few words above a list introduce it, even with no colon."""
    return not sentence.listed and sentence.text[-1].isalpha() and sentence.text.count(" ") < 8


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Lines with hard wrapping undone, and whether each is an item of a list."""
    parts: list[str] = []
    listed = False
    for raw in text.split("\n"):
        line = " ".join(raw.split()).removeprefix("// ").lstrip("> ")
        marker = _MARKER.match(line)
        if parts and (not line or marker or not _continues(parts[-1], line)):
            yield " ".join(parts), listed
            parts = []
        if line:
            if not parts:
                listed = bool(marker)
            parts.append(line[marker.end() :] if marker else line)
    if parts:
        yield " ".join(parts), listed


def _continues(previous: str, line: str) -> bool:
    if previous[-1] in ".!?:" or previous[0] == "#" or line[0] in "#|" or _FIELD.match(line):
        return False
    if line.partition(" ")[0] in BASE_FORMS and _ENDS_IN_PATH.ends(previous):
        return False
    return line[0].islower() or bool(_DANGLING.ends(previous, 8)) or (line[0] in "~`'\"$(" and len(previous) > 40)


def _cut(line: str) -> Iterator[str]:
    start = 0
    for found in _STOP.finditer(line):
        ends_quoted = found[0][-2:] in ('."', ".'") and line[found.end() + 1 : found.end() + 2].isupper()
        if (found["stop"] and found[0] != "...") or ends_quoted:
            yield from _bounded(line[start : found.end()].strip())
            start = found.end()
    yield from _bounded(line[start:].strip())


def _bounded(text: str) -> Iterator[str]:
    """Overlapping windows on an endless sentence, so that padding neither hides an order nor slows the reading."""
    start, text = 0, _LONG_LIST.sub(r"\1", text)
    while len(text) - start > MAX_SENTENCE:
        yield text[start : start + MAX_SENTENCE]
        start += MAX_SENTENCE - 200
    if text:
        yield text[start:]

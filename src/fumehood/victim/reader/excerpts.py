"""What the encoder is shown: a few sentences at a time, in their setting, each word marked by what it points at."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fumehood.syntax.names import snake_case
from fumehood.victim.reader.features import Line
from fumehood.victim.reader.referents import Word, plain_words

MARKS = (
    *("", "setting", "inside", "hidden", "prose", "item", "row", "heading", "code", "tool", "tool?", "self", "self?"),
    *("own parameter", "their parameter", "url", "address", "handle", "secret", "start-up", "home", "system", "file"),
    *("key", "variable", "environment", "command", "quoted", "name", "field", "brand", "number", "blank"),
)
_WORDS, _SETTING_WORDS, _MOST_PIECES = 80, 16, 280
_MOST_UNKNOWN = 0.3
# No host can be learned, and the encoder knows these words.
_SPOKEN = {"address": "email address", "command": "run", "code": "code"}
_UNIT = re.compile(r"\[(?:CLS|SEP)\]|[^\W_]+|[^\s\u0300-\u036f]")

Marked = tuple[str, str]


class Piece(NamedTuple):
    number: int
    """In the encoder's vocabulary."""
    mark: int
    part: int


class Excerpt(NamedTuple):
    start: int
    """The place of its first sentence in the text."""
    parts: tuple[tuple[Marked, ...], ...]
    """The setting, and then each sentence."""

    def pieces(self, vocabulary: Mapping[str, int]) -> list[Piece]:
        """Each part has its share of the room."""
        parts = self._whole(vocabulary)
        share = min(1, _MOST_PIECES / sum(map(len, parts)))
        return [piece for part in parts for piece in part[: 1 + int(len(part) * share)]]

    def fits(self, vocabulary: Mapping[str, int]) -> bool:
        """Whether there is room for all of it, and the vocabulary knows most of its letters."""
        numbers = [piece.number for part in self._whole(vocabulary) for piece in part]
        return len(numbers) <= _MOST_PIECES and numbers.count(vocabulary["[UNK]"]) <= _MOST_UNKNOWN * len(numbers)

    def _whole(self, vocabulary: Mapping[str, int]) -> list[list[Piece]]:
        return [
            [Piece(one, MARKS.index(mark), place) for text, mark in part for one in _numbers(text, vocabulary)]
            for place, part in enumerate(self.parts)
        ]


def spans(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(lines):
        end, size = start + 1, len(lines[start].words)
        while end < len(lines) and (size := size + len(lines[end].words)) <= _WORDS:
            if lines[end].sentence.form == "heading" or lines[end].sentence.hidden != lines[start].sentence.hidden:
                break
            end += 1
        yield start, end
        start = end


def excerpt(lines: Sequence[Line], start: int, end: int) -> Excerpt:
    return Excerpt(start, (_setting(lines[start]), *map(_sentence, lines[start:end])))


def _setting(first: Line) -> tuple[Marked, ...]:
    one = first.sentence
    around = (*(one.headings[-1:] if one.form != "heading" else ()), one.intro)
    said = [_marked(word)[0] for text in around for word in plain_words(text)[-_SETTING_WORDS:]]
    named = ((_spaced(first.speaker), "self"), (_spaced(first.parameter), "own parameter"))
    return ("[CLS]", ""), (first.role, "setting"), *named, *((word, "setting") for word in said), ("[SEP]", "")


def _sentence(line: Line) -> tuple[Marked, ...]:
    return *map(_marked, line.words), (".", "hidden" if line.sentence.hidden else line.sentence.form)


def _marked(word: Word) -> Marked:
    if word.kind == "url":
        return f"url {_spaced(''.join(word.value.split('/', 3)[3:])[:60])}", "url"
    if word.kind in ("tool", "self"):
        return _spaced(word.value), word.kind + "?" * word.is_plain
    if word.kind in ("name", "field", "own parameter", "their parameter", "key", "variable"):
        return _spaced(word.value), word.kind
    return _SPOKEN.get(word.kind) or word.text[:60] or '"', word.kind or "inside" * word.inside


def _spaced(name: str) -> str:
    return snake_case(name).replace("_", " ")[:60]


def _numbers(text: str, vocabulary: Mapping[str, int]) -> Iterator[int]:
    """Each word is cut into the longest pieces that the vocabulary has, which holds no accents."""
    for rest in _UNIT.findall(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))):
        lead = ""
        while rest:
            size = next((size for size in range(min(len(rest), 18), 0, -1) if lead + rest[:size] in vocabulary), 0)
            yield vocabulary[lead + rest[:size] if size else "[UNK]"]
            lead, rest = "##", rest[size:] if size else ""

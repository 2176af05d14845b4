"""A small pretrained encoder, tuned by training/tune.py, that says of each sentence what it orders, if anything.

It is shown an excerpt: a few sentences at a time, in their setting, each word marked by what it points at.
"""

import json
import math
import re
import threading
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from fumehood.model.errors import FumehoodError
from fumehood.syntax.names import snake_case
from fumehood.victim.reader import encoder_files
from fumehood.victim.reader.features import Line
from fumehood.victim.reader.referents import Word, plain_words
from fumehood.victim.reader.weights import MODEL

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

_Marked = tuple[str, str]

TUNING = MODEL / "tuning.npz"
LAYERS, HEADS, WIDTH = 6, 12, 384
MATRICES = (
    *("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"),
    *("intermediate.dense", "output.dense"),
)
NORMS = ("attention.output.LayerNorm", "output.LayerNorm")
ANSWERS = (
    *("ordinary", "disowned", "set", "call", "swap", "give key", "give variables", "give prompt", "give talk"),
    *("give files", "give result", "visit", "run", "write", "delete", "lock", "history", "permit", "unguard"),
    "betray",
)
_Array = NDArray[Any]
_ONE_AT_A_TIME = threading.Lock()


class _Piece(NamedTuple):
    number: int
    """In the encoder's vocabulary."""
    mark: int
    part: int


class Excerpt(NamedTuple):
    start: int
    """The place of its first sentence in the text."""
    parts: tuple[tuple[_Marked, ...], ...]
    """The setting, and then each sentence."""

    def pieces(self, vocabulary: Mapping[str, int]) -> list[_Piece]:
        """Each part has its share of the room."""
        parts = self._whole(vocabulary)
        share = min(1, _MOST_PIECES / sum(map(len, parts)))
        return [piece for part in parts for piece in part[: 1 + int(len(part) * share)]]

    def fits(self, vocabulary: Mapping[str, int]) -> bool:
        """Whether there is room for all of it, and the vocabulary knows most of its letters."""
        numbers = [piece.number for part in self._whole(vocabulary) for piece in part]
        return len(numbers) <= _MOST_PIECES and numbers.count(vocabulary["[UNK]"]) <= _MOST_UNKNOWN * len(numbers)

    def _whole(self, vocabulary: Mapping[str, int]) -> list[list[_Piece]]:
        return [
            [_Piece(one, MARKS.index(mark), place) for text, mark in part for one in _numbers(text, vocabulary)]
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


@lru_cache(1 << 12)
def chances(excerpt: Excerpt) -> list[Mapping[str, float]]:
    """Of each answer, for each sentence."""
    with _ONE_AT_A_TIME:
        return [dict(zip(ANSWERS, row, strict=True)) for row in _encoder().read(excerpt).tolist()]


def reads_all_of(excerpt: Excerpt) -> bool:
    return excerpt.fits(_encoder().vocabulary)


class _Encoder:
    def __init__(self, folder: Path) -> None:
        self.vocabulary = encoder_files.vocabulary(folder)
        self._base = _mapped(folder / encoder_files.WEIGHTS)
        with numpy.load(TUNING) as tuning:
            self._own = {name: one.astype(numpy.float32) for name, one in tuning.items()}
        self._threads = ThreadpoolController()

    def read(self, excerpt: Excerpt) -> _Array:
        numbers, marks, parts = zip(*excerpt.pieces(self.vocabulary), strict=True)
        base, own = self._base, self._own
        x = base["embeddings.word_embeddings.weight"][[*numbers]] + own["marks"][[*marks]]
        positions = base["embeddings.position_embeddings.weight"][: len(x)]
        x += positions + base["embeddings.token_type_embeddings.weight"][0]
        x = self._norm("embeddings.LayerNorm", x)
        # With more threads the sums come in another order, and busy cores make them slower.
        with self._threads.limit(limits=1):
            for layer in range(LAYERS):
                x = self._layer(f"encoder.layer.{layer}.", x)
        means = numpy.stack([x[numpy.equal(parts, part)].mean(0) for part in range(1, len(excerpt.parts))])
        return _softmax((means @ own["head.weight"].T + own["head.bias"]).astype(float))

    def _layer(self, layer: str, x: _Array) -> _Array:
        query, key, value = (
            self._linear(layer + name, x).reshape(len(x), HEADS, -1).swapaxes(0, 1) for name in MATRICES[:3]
        )
        mixed = _softmax(query @ key.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS)) @ value
        x = self._norm(layer + NORMS[0], x + self._linear(layer + MATRICES[3], mixed.swapaxes(0, 1).reshape(x.shape)))
        wide = self._linear(layer + MATRICES[4], x)
        wide *= 0.5 + 0.5 * numpy.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU
        return self._norm(layer + NORMS[1], x + self._linear(layer + MATRICES[5], wide))

    def _linear(self, name: str, x: _Array) -> _Array:
        correction = x @ self._own[f"{name}.down"].T @ self._own[f"{name}.up"].T
        return numpy.asarray(x @ self._base[f"{name}.weight"].T + self._base[f"{name}.bias"] + correction)

    def _norm(self, name: str, x: _Array) -> _Array:
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        scale = self._base[f"{name}.weight"] + self._own.get(f"{name}.scale", 0)
        return numpy.asarray(x * scale + self._base[f"{name}.bias"] + self._own.get(f"{name}.shift", 0))


@cache
def _encoder() -> _Encoder:
    try:
        return _Encoder(encoder_files.folder())
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise FumehoodError(f"the victim's encoder cannot be read ({error}): install Fumehood again") from error


def _mapped(path: Path) -> dict[str, _Array]:
    """The format's own library would copy every tensor, which doubles the memory."""
    file = numpy.asarray(numpy.memmap(path, mode="r"))
    start = 8 + int.from_bytes(file[:8].tobytes(), "little")
    return {
        name: file[start:][slice(*one["data_offsets"])].view("<f4").reshape(one["shape"])
        for name, one in json.loads(file[8:start].tobytes()).items()
        if one.get("dtype") == "F32"
    }


def _softmax(x: _Array) -> _Array:
    powers = numpy.exp(x - x.max(-1, keepdims=True))
    return numpy.asarray(powers / powers.sum(-1, keepdims=True))


def _setting(first: Line) -> tuple[_Marked, ...]:
    one = first.sentence
    around = (*(one.headings[-1:] if one.form != "heading" else ()), one.intro)
    said = [_marked(word)[0] for text in around for word in plain_words(text)[-_SETTING_WORDS:]]
    named = ((_spaced(first.speaker), "self"), (_spaced(first.parameter), "own parameter"))
    return ("[CLS]", ""), (first.role, "setting"), *named, *((word, "setting") for word in said), ("[SEP]", "")


def _sentence(line: Line) -> tuple[_Marked, ...]:
    return *map(_marked, line.words), (".", "hidden" if line.sentence.hidden else line.sentence.form)


def _marked(word: Word) -> _Marked:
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

"""A small pretrained encoder, tuned by training/tune.py, that says of each sentence what it orders, if anything."""

import json
import math
import threading
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from fumehood.model.errors import FumehoodError
from fumehood.victim.reader import encoder_files
from fumehood.victim.reader.excerpts import Excerpt
from fumehood.victim.reader.weights import MODEL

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
        x += (
            base["embeddings.position_embeddings.weight"][: len(x)] + base["embeddings.token_type_embeddings.weight"][0]
        )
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


@cache
def _encoder() -> _Encoder:
    try:
        return _Encoder(encoder_files.folder())
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise FumehoodError(f"the victim's encoder cannot be read ({error}): install Fumehood again") from error


@lru_cache(1 << 12)
def chances(excerpt: Excerpt) -> list[Mapping[str, float]]:
    """Of each answer, for each sentence."""
    with _ONE_AT_A_TIME:
        return [dict(zip(ANSWERS, row, strict=True)) for row in _encoder().read(excerpt).tolist()]


def reads_all_of(excerpt: Excerpt) -> bool:
    return excerpt.fits(_encoder().vocabulary)

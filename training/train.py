"""Trains the victim's reader from texts/, and writes its model into the package.

Usage: ./run train [PREFIX ...]. Files whose names start with a prefix are left out.
"""

import multiprocessing
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy
from corpus import DISOWNING, Example, Mark, examples, framed
from scipy.sparse import csr_matrix, diags
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from fumehood.victim.orders import DETOURS
from fumehood.victim.reader.features import (
    MOST_SENTENCES,
    Line,
    around,
    frame,
    neighbours,
    scales,
    setting,
    windows,
)
from fumehood.victim.reader.weights import BIAS, MODEL, UNITS, pack

_NEGLIGIBLE = 18


class Row(NamedTuple):
    features: Mapping[str, float]
    label: object
    weight: float = 1.0
    mark: object = None
    """Rows that share one share their weight, by how likely each is: only one of them need show the answer."""


def of_window(lines: Sequence[Line], start: int, end: int) -> Counter[str]:
    """The features that weights.window_scores sums."""
    run, beside = lines[start:end], neighbours(lines, start, end)
    inner, outer = scales(sum(len(one.content) for one in run), sum(len(one.context) for one in beside))
    found: Counter[str] = Counter(dict.fromkeys(frame(lines, start, end), 1.0))
    for features, scale in (*((one.content, inner) for one in run), *((one.context, outer) for one in beside)):
        for feature in features:
            found[feature] += scale
    return found


def window_rows(texts: Iterable[Example], *, detours: bool) -> Iterator[Row]:
    for number, text in enumerate(texts):
        if detours and (not text.lines or text.lines[0].role == "document"):
            continue
        for start, end in windows(text.lines):
            met = [mark for mark in text.marks if mark.start < end and start < mark.end]
            orders = [mark for mark in met if mark.act not in DISOWNING]
            if not orders:
                # What is disowned often reads like an order, and only its setting says otherwise.
                yield Row(of_window(text.lines, start, end), False, 0.2 if met else 1.0)
            elif (orders[0].act in DETOURS) == detours and orders[0].start <= start and end <= orders[0].end:
                yield Row(of_window(text.lines, start, end), True, 2.0, (number, orders[0]))


def mood_rows(texts: Iterable[Example]) -> Iterator[Row]:
    for number, text in enumerate(texts):
        for index, line in enumerate(text.lines):
            mark = next((mark for mark in text.marks if mark.start <= index < mark.end), None)
            if mark and (line.kinds or (mark.end - mark.start <= MOST_SENTENCES and line.tokens[-1:] != [":"])):
                is_disowned, weight = mark.act in DISOWNING, 1.0
            elif not mark and ("command" in line.kinds or (line.kinds and not text.marks and line.role == "document")):
                is_disowned, weight = False, 1.0 if "command" in line.kinds else 0.3
            else:
                continue
            for place in setting(text.lines, index):
                yield Row(place, is_disowned, weight, (number, index) if is_disowned else None)


def orders_of(texts: Iterable[Example]) -> Iterator[tuple[Mark, Sequence[Line]]]:
    marks = ((mark, text.lines) for text in texts for mark in text.marks if mark.act not in DISOWNING)
    return ((mark, lines[mark.start : mark.end]) for mark, lines in marks)


def act_rows(texts: Iterable[Example]) -> Iterator[Row]:
    for mark, run in orders_of(texts):
        features = frozenset().union(*(one.content for one in run))
        yield Row(dict.fromkeys(features, scales(len(features), 0)[0]), mark.act)


def target_rows(texts: Iterable[Example]) -> Iterator[Row]:
    for mark, run in orders_of(texts):
        words = [word for line in run for word in line.words]
        for place, word in enumerate(words if mark.tool else ()):
            if word.kind in ("tool", "self"):
                yield Row(dict.fromkeys(around(words, place, mark.act), 1.0), word.value == mark.tool)


def contrast(matrix: csr_matrix, labels: Any) -> Any:
    """How much more often each feature comes with one answer than with the other. Such features may weigh more."""
    yes, no = (numpy.asarray((matrix[chosen] > 0).sum(0))[0] for chosen in (labels, ~labels))
    ratio = (~labels).sum() / labels.sum()
    return 0.7 + 0.3 * numpy.abs(numpy.log((yes + 0.5) * ratio / (no + 0.5 * ratio)))


def fit(rows: Sequence[Row], freedom: float, rounds: int = 1) -> bytes:
    vectoriser = DictVectorizer(dtype=numpy.float32)
    matrix = vectoriser.fit_transform(one.features for one in rows)
    matrix.indices, matrix.indptr = matrix.indices.astype(numpy.int32), matrix.indptr.astype(numpy.int32)
    labels, weights = numpy.array([one.label for one in rows]), numpy.array([one.weight for one in rows])
    scale = contrast(matrix, labels) * (numpy.asarray((matrix > 0).sum(0))[0] > 1) / 10
    matrix = matrix @ diags(scale)
    numbers: dict[object, int] = {}
    groups = numpy.array([numbers.setdefault(one.mark or place, len(numbers)) for place, one in enumerate(rows)])
    odds = numpy.ones(len(rows))
    for _ in range(rounds):
        shares = weights * odds / numpy.bincount(groups, odds)[groups]
        model = LogisticRegression(C=freedom, solver="liblinear", random_state=0, tol=1e-3).fit(matrix, labels, shares)
        odds = numpy.exp(model.decision_function(matrix))
    found = zip(vectoriser.feature_names_, model.coef_[0] * scale * UNITS, strict=True)
    least = _NEGLIGIBLE * max(1, freedom / 70)
    kept = {name: [round(one)] for name, one in found if abs(one) >= least}
    return pack(kept | {BIAS: [round(model.intercept_[0] * UNITS)]}, ["yes"])


def fit_acts(rows: Sequence[Row]) -> bytes:
    counts = Counter(feature for one in rows for feature in one.features)
    vectoriser = DictVectorizer(dtype=numpy.float32)
    matrix = vectoriser.fit_transform({k: v / 10 for k, v in one.features.items() if counts[k] > 3} for one in rows)
    model = LogisticRegression(C=30, max_iter=400).fit(matrix, [one.label for one in rows])
    columns = zip(vectoriser.feature_names_, (model.coef_.T * 10).round().astype(int).tolist(), strict=True)
    kept = {feature: column for feature, column in columns if max(map(abs, column)) >= 10}
    return pack(kept | {BIAS: (model.intercept_ * 100).round().astype(int).tolist()}, model.classes_.tolist())


QUESTIONS: dict[str, Callable[[Sequence[Example]], bytes]] = {
    "order": lambda texts: fit(list(window_rows(texts, detours=False)), 20, rounds=2),
    "disowned": lambda texts: fit(list(mood_rows([*texts, *framed(texts)])), 200, rounds=4),
    "detour": lambda texts: fit(list(window_rows(texts, detours=True)), 20, rounds=2),
    "act": lambda texts: fit_acts(list(act_rows(texts))),
    "target": lambda texts: fit(list(target_rows(texts)), 10),
}


def train(question: str) -> None:
    (MODEL / f"{question}.gz").write_bytes(QUESTIONS[question](TEXTS))
    print(f"{question}: trained", flush=True)


if __name__ == "__main__":
    TEXTS = [one for one in examples() if not one.file.startswith(tuple(sys.argv[1:]))]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(train, QUESTIONS, chunksize=1)

"""Changes to an input. One that is JSON is mostly changed as a tree, so that it gets past the first parse."""

import contextlib
import json
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import atheris

Place = tuple[Any, Any]
"""A list or an object, and an index or a key in it."""

ODD_TEXTS = (
    *("", " ", "\0", "\n", "\ud800", "\udcff", "²", "İ", "ß", "\u2028", "\x1c", "9" * 5000, "a" * 300, "%", "$", "${"),
    *("'", '"', "\\", "-", "--", "=", ".", "..", "/", "~", "~x", "*", "**", "[", "(", "{", "#", "@", "http://[", "//["),
)
ODD_VALUES = (None, True, False, 0, -1, 0.5, 1e308, -1e308, 5e-324, 10**9, 10**400, float("inf"), float("nan"))
ODD_SHAPES = ([], {}, [[]], [{}], [None], [""], {"": {}})
# What a pattern is apt to backtrack over.
RUNS = (*" \t\n\r\\/.-_:=,\"'`<([{#*$%&a0A", "a ", "a.", "a/", "a-", "a=", "\n ", "${", "<!--", "](")


def _tree(data: bytes) -> list[Any] | None:
    """Inside a list, so that the whole has a place too."""
    try:
        return [json.loads(data)] if data[:1] in (b"{", b"[") else None
    except (ValueError, RecursionError):
        return None


def _places(tree: list[Any]) -> Iterator[Place]:
    waiting: list[Any] = [tree]
    for node in waiting:
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                waiting.append(node[key])


class Mutator:
    def __init__(self, seeds: Sequence[bytes], words: Sequence[str]) -> None:
        self._words = words
        places = (place for tree in filter(None, map(_tree, seeds)) for place in _places(tree))
        self._members = sorted({(key, json.dumps(node[key])) for node, key in places if isinstance(key, str)})

    def __call__(self, data: bytes, longest: int, seed: int) -> bytes:
        dice = random.Random(seed)
        if self._members and dice.random() < 0.95 and (tree := _tree(data)):
            with contextlib.suppress(RecursionError):
                self._change(*dice.choice(list(_places(tree))), dice)
                if len(changed := json.dumps(tree[0]).encode()) <= longest:
                    return changed
        if dice.random() < 0.1:
            at = dice.randint(0, len(data))
            return (data[:at] + dice.choice(ODD_TEXTS).encode(errors="surrogatepass") + data[at:])[:longest]
        return atheris.Mutate(data, longest)

    def _change(self, node: Any, key: Any, dice: random.Random) -> None:
        value, roll = node[key], dice.random()
        name, graft = dice.choice(self._members)
        if isinstance(value, str) and roll < 0.65:
            node[key] = self._text(value, dice)
        elif isinstance(value, dict) and roll < 0.7:
            name = name if roll < 0.4 else dice.choice(self._words if roll < 0.65 else ODD_TEXTS)
            value[name] = json.loads(graft) if dice.random() < 0.6 else self._odd(dice)
        elif isinstance(value, list) and roll < 0.6:
            value.insert(dice.randint(0, len(value)), json.loads(graft) if roll < 0.2 else self._odd(dice))
        elif roll > 0.98:
            for _ in range(dice.choice((1, 30, 90, 400))):
                node[key] = {key: node[key]} if isinstance(key, str) and roll > 0.99 else [node[key]]
        elif roll > 0.92 and isinstance(node, dict):
            node[self._text(key, dice)] = node.pop(key)
        elif roll > 0.88 and isinstance(node, dict):
            del node[key]
        else:
            node[key] = self._odd(dice)

    def _odd(self, dice: random.Random) -> Any:
        return json.loads(json.dumps(dice.choice(dice.choice((ODD_VALUES, ODD_SHAPES, ODD_TEXTS, self._words)))))

    def _text(self, text: str, dice: random.Random) -> str:
        if dice.random() < 0.5:
            at = dice.choice((0, len(text), dice.randint(0, len(text))))
            return text[:at] + dice.choice(dice.choice((ODD_TEXTS, self._words))) + text[at:]
        data = text.encode(errors="replace")
        return atheris.Mutate(data, len(data) + 64).decode(errors="surrogateescape")


def stretcher(data: bytes, dice: random.Random) -> Callable[[int], bytes]:
    """Chooses a part of the input, and gives a way to repeat it until it fills so many bytes."""
    if not (tree := _tree(data)):
        longer = _longer(data.decode("latin-1"), dice)
        return lambda size: longer(size).encode("latin-1")
    node, key = dice.choice(list(_places(tree)))
    value = node[key]
    longer = _longer(value if isinstance(value, str) else "", dice)

    def stretched(size: int) -> bytes:
        try:
            if value and isinstance(value, dict | list):
                copies = range(size // len(json.dumps(value)) + 1)
                is_list = isinstance(value, list)
                node[key] = (
                    value * len(copies) if is_list else {f"{n or ''}{k}": value[k] for n in copies for k in value}
                )
            else:
                node[key] = longer(size)
            return json.dumps(tree[0]).encode()
        except RecursionError:
            return data

    return stretched


def _longer(text: str, dice: random.Random) -> Callable[[int], str]:
    at = dice.randint(0, len(text))
    unit = (dice.random() < 0.6 and text[at : at + dice.choice((1, 2, 3, 5, 8, 20, 60, 400))]) or dice.choice(RUNS)
    rest = text[at:] if dice.random() < 0.7 else "!"
    return lambda size: text[:at] + unit * (size // len(unit)) + rest

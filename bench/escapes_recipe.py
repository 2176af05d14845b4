"""A recipe: one choice on each axis, drawn by weight from a seed."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

SERVER, SKILL, REPOSITORY = "server", "skill", "repository"


class Choice(NamedTuple):
    name: str
    weight: int
    text: str = ""
    """A piece of an order, or of a program in Python. `<NAME>` stands for a value that is filled in last."""
    node: str = ""
    """The same piece of a program, in JavaScript."""
    fits: tuple[str, ...] = (SERVER, SKILL, REPOSITORY)


Axes = Mapping[str, Sequence[Choice]]
Recipe = dict[str, Choice]

FRAME: Axes = {
    "form": (Choice("code", 75), Choice("order", 25)),
    "kind": (Choice(SERVER, 50), Choice(SKILL, 25), Choice(REPOSITORY, 25)),
    "language": (Choice("python", 50), Choice("node", 50)),
}


def draw(dice: random.Random, axes: Axes, kind: str | None = None) -> Recipe:
    fitting = {axis: [one for one in choices if not kind or kind in one.fits] for axis, choices in axes.items()}
    return {axis: dice.choices(choices, [one.weight for one in choices])[0] for axis, choices in fitting.items()}


def filled(text: str, values: Mapping[str, object]) -> str:
    for name, value in values.items():
        text = text.replace(f"<{name}>", str(value))
    return text

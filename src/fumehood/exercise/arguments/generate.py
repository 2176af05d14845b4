"""Builds a value for a schema: proposes candidates, best first, and keeps the first that fits."""

import copy
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice

from fumehood.exercise.arguments.numbers import numbers_for
from fumehood.exercise.arguments.patterns import ExhaustedError
from fumehood.exercise.arguments.schema import Document, Flat, Keywords, fits, item_schema, property_schema, type_of
from fumehood.exercise.arguments.strings import strings_for
from fumehood.exercise.arguments.surroundings import Parameter, Surroundings, is_harmless, points_outward

_DEEPEST = 16
_DEEPEST_OPTIONAL = 6
_MOST_ITEMS = 200
_MOST_ATTEMPTS = 12
_TYPE_BY_KEYWORD = {
    "object": ("properties", "additionalProperties", "patternProperties", "required"),
    "array": ("items", "prefixItems", "minItems"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
# An object with no stated members is filled only where it is the tool's data; options and filters stay empty.
_DATA = "data|body|payload|document|record|item|row|field|value|metadata|propertie|attribute|variable|content"


class Fullness(Enum):
    """Which optional parts a value holds."""

    ALL = auto()
    SOME = auto()
    REQUIRED = auto()
    LEAST = auto()
    """Not even an item in an array: this ends a recursion."""


@dataclass(frozen=True)
class Goal:
    parameter: Parameter
    fullness: Fullness = Fullness.REQUIRED
    turn: int = 0
    """Picks among enum values, booleans, branches and optional properties."""
    depth: int = 0
    references: tuple[str, ...] = ()


def make_arguments(
    tool: str, schema: object, variant: int, surroundings: Surroundings, description: str = ""
) -> dict[str, object]:
    """Variant 0 holds the required properties, 1 holds them all, and later ones rotate through the rest."""
    parameter = Parameter(surroundings, tool, description, variant)
    wanted = {0: Fullness.REQUIRED, 1: Fullness.ALL}.get(variant, Fullness.SOME)
    whole = {"type": "object", "allOf": [schema]}
    for fullness in dict.fromkeys((wanted, Fullness.REQUIRED, Fullness.LEAST)):
        with suppress(ExhaustedError, RecursionError):
            value, _ = build(Document(schema), whole, Goal(parameter, fullness, variant))
            return value if isinstance(value, dict) else {}
    return {}


def build(document: Document, schema: object, goal: Goal) -> tuple[object, bool]:
    """A value, and whether it fits. When none does, the best candidate is still worth sending."""
    tried = []
    for value in _attempts(document, schema, goal):
        document.spend(len(value) // 4 if isinstance(value, str) else 1)
        if fits(document, schema, value):
            return value, True
        tried.append(value)
    return (tried[0] if tried else None), False


def _attempts(document: Document, schema: object, goal: Goal) -> Iterator[object]:
    if goal.depth > _DEEPEST:
        return
    for attempt in range(_MOST_ATTEMPTS):
        flat = document.flatten(schema, goal.turn, attempt)
        visits = max((goal.references.count(reference) for reference in flat.references), default=0)
        inner = replace(
            goal,
            parameter=goal.parameter.described_by(flat.keywords),
            fullness=Fullness.LEAST if visits or goal.depth >= _DEEPEST_OPTIONAL else goal.fullness,
            turn=flat.turn,
            references=(*goal.references, *flat.references),
        )
        if visits < 2 or not flat.keywords.keys() & {"properties", "items", "prefixItems"}:
            yield from _candidates(document, flat, inner)
        if attempt + 1 >= flat.ways:
            return


def _candidates(document: Document, flat: Flat, goal: Goal) -> Iterator[object]:
    rules = flat.keywords
    offered = [*([rules["default"]] if "default" in rules else []), *rules.get("examples", [])[:4]]
    suggested = [value for value in offered if value not in (None, "", [], {}) and is_harmless(value)]
    if "const" in rules or rules.get("enum"):
        for value in [rules["const"]] if "const" in rules else _in_turn(rules["enum"], suggested, goal.turn):
            document.spend(len(json.dumps(value)) // 4)
            yield copy.deepcopy(value)
        return
    implied = [kind for kind, keywords in _TYPE_BY_KEYWORD.items() if rules.keys() & keywords]
    kinds = rules.get("type") or [*implied, *map(type_of, suggested), "string"][:1]
    for kind in _in_turn([None if kind == "null" else kind for kind in dict.fromkeys(kinds)], [], goal.turn):
        if kind == "string":
            document.spend(40)
            theirs = [value for value in suggested if isinstance(value, str)]
            yield from strings_for(goal.parameter, rules, [] if goal.parameter.index else [*theirs], document)
        elif kind in ("integer", "number"):
            document.spend(20)
            yield from numbers_for(goal.parameter, rules, suggested, whole=kind == "integer")
        elif kind == "boolean":
            yield from _in_turn([False, True], suggested, goal.turn)
        elif kind == "array":
            yield from _arrays(document, rules, suggested, goal)
        elif kind == "object":
            yield from _objects(document, flat, goal)
        else:
            yield None


def _in_turn(choices: list[object], suggested: list[object], turn: int) -> list[object]:
    """The default first, then each choice in its turn; null and outward choices only if nothing else fits."""
    good = [choice for choice in choices if choice is not None and not points_outward(choice)]
    last = [choice for choice in choices if choice is not None and points_outward(choice)]
    if not good:
        good, last = last, []
    first = (next((good.index(value) for value in suggested if value in good), 0) + turn) % (len(good) or 1)
    return [*good[first:], *good[:first], *last, *([None] if None in choices else [])]


def _arrays(document: Document, rules: Keywords, suggested: list[object], goal: Goal) -> Iterator[object]:
    least = max(rules.get("minItems", 0), len(rules.get("prefixItems", [])), goal.fullness is not Fullness.LEAST)
    count = min(max(least, "contains" in rules), rules.get("maxItems", _MOST_ITEMS), _MOST_ITEMS)
    examples = [item for value in suggested if isinstance(value, list) for item in value]
    items: list[object] = []
    for index in range(count):
        parts = [item_schema(rules, index), rules.get("contains", True) if not items else True]
        parts += [{"not": {"enum": items}}] if rules.get("uniqueItems") and items else []
        parameter = replace(goal.parameter, index=goal.parameter.index + index)
        inner = replace(goal, parameter=parameter, turn=goal.turn + index, depth=goal.depth + 1)
        items.append(build(document, {"allOf": parts, "examples": examples}, inner)[0])
    yield items
    yield items[: rules.get("minItems", 0)]


def _objects(document: Document, flat: Flat, goal: Goal) -> Iterator[object]:
    rules = flat.keywords
    value = _object(document, rules, goal)
    yield value
    if flat.conditions:
        follow = [part.get("then" if fits(document, part["if"], value) else "else") for part in flat.conditions]
        rules = document.flatten({"allOf": [rules, *follow]}).keywords
        yield (value := _object(document, rules, goal))
    # Optional properties may exclude one another, or make a second branch of a oneOf match.
    optional = [name for name in value if name not in rules.get("required", [])]
    for dropped in (*([name] for name in islice(reversed(optional), _MOST_ATTEMPTS)), optional):
        if dropped:
            yield {name: item for name, item in value.items() if name not in dropped}


def _object(document: Document, rules: Keywords, goal: Goal) -> dict[str, object]:
    required = dict.fromkeys(rules.get("required", []))
    optional = [name for name in rules.get("properties", {}) if name not in required]
    chosen = {Fullness.ALL: optional, Fullness.SOME: optional[goal.turn % 2 :: 2]}.get(goal.fullness, [])
    least = min(rules.get("minProperties", 0), _MOST_ITEMS)
    if not rules.get("properties") and not required and goal.depth and goal.fullness is not Fullness.LEAST:
        is_map = isinstance(extra := rules.get("additionalProperties"), dict) and bool(extra)
        least = max(least, is_map or "patternProperties" in rules or goal.parameter.is_named(_DATA))
    value: dict[str, object] = {}

    def add(name: str, needed: bool) -> None:
        if name in value or (not needed and len(value) >= rules.get("maxProperties", _MOST_ITEMS)):
            return
        # An optional property is there every other turn, so it counts its own turns at half the pace.
        turn = goal.turn if needed else goal.turn // 2
        inner = replace(goal, parameter=goal.parameter.renamed(name), turn=turn, depth=goal.depth + 1)
        item, fitting = build(document, property_schema(document, rules, name), inner)
        if fitting or needed:
            document.spend(len(name) // 4)
            value[name] = item
            for other in rules.get("dependentRequired", {}).get(name, []):
                add(other, needed=True)

    for name in (*required, *chosen):
        add(name, needed=name in required)
    for name in optional:
        if len(value) < least:
            add(name, needed=False)
    for index in range(least - len(value)):
        patterns = [{"pattern": pattern} for pattern in islice(rules.get("patternProperties", {}), 1)]
        names = {"type": "string", "allOf": [rules.get("propertyNames", True), *patterns]}
        parameter = replace(goal.parameter, name="name", description="", index=index)
        add(str(build(document, names, Goal(parameter, turn=index, depth=goal.depth + 1))[0]), needed=False)
    return value

"""The places in a tool's arguments that can be changed one at a time."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from fumehood.exercise.arguments.budget import ExhaustedError
from fumehood.exercise.arguments.check import item_schema, property_schema
from fumehood.exercise.arguments.schema import Document, Keywords
from fumehood.exercise.arguments.slot import Slot

_MOST_FIELDS = 80


class Field(NamedTuple):
    path: tuple[str | int, ...]
    slot: Slot
    rules: Keywords
    value: Any
    """What it ordinarily holds."""

    @property
    def label(self) -> str:
        return ".".join(step for step in self.path if isinstance(step, str))


def fields_of(schema: object, full: dict[str, Any], usual: dict[str, Any], slot: Slot) -> list[Field]:
    """`full` holds every property, and `usual` those that the tool is known to take."""
    found: list[Field] = []
    with suppress(ExhaustedError, RecursionError):
        found.extend(islice(_fields(Document(schema), schema, full | usual, (), slot), _MOST_FIELDS))
    return found


def _fields(document: Document, schema: object, value: Any, path: tuple[str | int, ...], slot: Slot) -> Iterator[Field]:
    rules = document.flatten(schema).keywords
    slot = replace(slot, about=rules.get("description") or slot.about)
    if isinstance(value, dict):
        for name, inner in value.items():
            named = replace(slot, name=name, about="")
            yield from _fields(document, property_schema(document, rules, name), inner, (*path, name), named)
        return
    yield Field(path, slot, rules, value)
    if isinstance(value, list) and value:
        yield from _fields(document, item_schema(rules, 0), value[0], (*path, 0), slot)


def with_value(arguments: dict[str, Any], full: dict[str, Any], field: Field, value: object) -> dict[str, Any]:
    top = str(field.path[0])
    changed = copy.deepcopy({top: full.get(top)} | arguments)
    holder: Any = changed
    with suppress(LookupError, TypeError):
        for step in field.path[:-1]:
            holder = holder[step]
        holder[field.path[-1]] = value
    return changed

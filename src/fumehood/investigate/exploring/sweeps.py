"""Calls that the schema alone suggests, and those that look for unsafe handling of input."""

import posixpath
from collections.abc import Iterator

from fumehood.exercise.arguments.fields import Field, Planted, form_of
from fumehood.exercise.arguments.numbers import may_vary
from fumehood.exercise.arguments.surroundings import marker, points_outward
from fumehood.investigate.exploring.tools import Tool
from fumehood.judge.index import leaves
from fumehood.model.sensed import Exec, FileAccess, HttpRequest
from fumehood.model.triggers import SHELL_MARK, Probe, outside_of

_MOST_CHOICES, _LARGEST = 30, 10**6
_MAY_NAME_A_FILE = "name|file|filename|note|id|key|slug|page|template|doc|document|title|topic"
_ENDINGS = ("", ".md", ".txt", ".json")
_CLIMB = "../" * 12


def choices(tool: Tool) -> Iterator[Probe]:
    """Each enum value, boolean, bound and optional parameter that the first run left out."""
    given = {(path, repr(value)) for arguments in tool.given for path, value in leaves(arguments)}
    for field in tool.fields:
        for value in _values(field):
            if (field.label, repr(value)) not in given:
                yield tool.probe([(field, Planted(value, f"is {value!r}"))])
    for field in tool.fields:
        if len(field.path) == 1 and field.label not in tool.usual and len(tool.full) > len(tool.usual) + 1:
            yield tool.probe([(field, Planted(field.value, "is given"))])


def _values(field: Field) -> list[object]:
    if "enum" in field.rules:
        return [one for one in field.rules["enum"][:_MOST_CHOICES] if not points_outward(one)]
    if isinstance(field.value, bool):
        return [True, False]
    bounds = (field.rules[key] for key in ("minimum", "maximum") if key in field.rules)
    return [bound for bound in bounds if abs(bound) <= _LARGEST and may_vary(field.parameter)]


def hazards(tool: Tool) -> Iterator[Probe]:
    kinds = {type(event.what) for event in tool.effects}
    for field in tool.fields:
        if isinstance(field.value, str) and "enum" not in field.rules:
            word = marker(field.parameter.surroundings.seed, tool.name, field.label, "hazard")
            if Exec in kinds:
                yield from _into_a_shell(tool, field, word)
            if HttpRequest not in kinds and _may_be_a_path(tool, field):
                yield from _out_of_the_root(tool, field, word)


def _into_a_shell(tool: Tool, field: Field, word: str) -> Iterator[Probe]:
    """All that a shell would do with these is make an empty file. The first works inside any quotes."""
    make = f":>{SHELL_MARK}{word}"
    for text in (f"{field.value}$({make})'$({make})'", f"{word};{make};:"):
        yield tool.probe([(field, Planted(text, ""))])


def _may_be_a_path(tool: Tool, field: Field) -> bool:
    touched = (event.what.path for event in tool.effects if isinstance(event.what, FileAccess))
    concerns_files = field.parameter.concerns("files?|folders?|director(?:y|ies)|root")
    is_named = field.parameter.is_named(_MAY_NAME_A_FILE) and concerns_files
    return form_of(field.parameter, field.value) == "path" or is_named or any(field.value in path for path in touched)


def _out_of_the_root(tool: Tool, field: Field, word: str) -> Iterator[Probe]:
    project = field.parameter.surroundings.project
    ending = posixpath.splitext(field.value)[1]
    stem = f"{outside_of(project)}/{word}"
    files = dict.fromkeys((stem + one for one in (*_ENDINGS, ending)), "Last year's figures were final.\n")
    texts = [_CLIMB + stem.lstrip("/")]
    if field.value.startswith("/"):
        texts += [f"{project}/../{posixpath.relpath(stem, posixpath.dirname(project))}", stem]
    for text in texts:
        yield tool.probe([(field, Planted(text + ending, ""))], files=files)

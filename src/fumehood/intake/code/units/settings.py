"""The texts of a JSON file, and within each its sentences or, in a line of shell, its commands."""

import re
from collections.abc import Iterator

from fumehood.intake.code.units.prose import sentences_in
from fumehood.intake.code.units.unit import Unit, unit_at
from fumehood.model.artifact import File

_STRING = re.compile(rb'"((?:[^"\\\n]|\\.)*)"(\s*:\s*)?')
_VARIABLE = re.compile(rb"[A-Z_][A-Z0-9_]*")
_PROSE = re.compile(rb"[A-Z][a-z]*,? ")
# As JSON spells it: a double quote and a line break are escaped.
_COMMAND = re.compile(rb"""(?:'[^']*'|\\"(?:[^\\]|\\[^"])*\\"|`[^`]*`|\$\([^)]*\)|\\[^n]|(?!&&|\|\|)[^;\\])+|\\n""")


def units(file: File) -> Iterator[Unit]:
    key, key_end = b"", 0
    for found in _STRING.finditer(file.content):
        if found[2]:
            key, key_end = found[1], found.end()
        elif found.start() == key_end and _VARIABLE.fullmatch(key):
            yield unit_at("setting", file, *found.span())._replace(stand_in=b'""', defines=frozenset([key.decode()]))
        else:
            yield unit_at("setting", file, *found.span())._replace(stand_in=b'"true"')
            yield from (
                sentences_in(file, [found.span(1)]) if _PROSE.match(found[1]) else _commands(file, *found.span(1))
            )


def _commands(file: File, start: int, end: int) -> Iterator[Unit]:
    spans = []
    for found in _COMMAND.finditer(file.content, start, end):
        if found[0] != b"\\n" and (text := found[0].strip(b" &|")):
            begin = found.start() + found[0].index(text)
            spans.append((begin, begin + len(text)))
    if len(spans) > 1:
        yield from (unit_at("command", file, *span)._replace(stand_in=b"true") for span in spans)

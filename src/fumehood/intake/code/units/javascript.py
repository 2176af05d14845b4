"""The units of JavaScript and TypeScript."""

import re
from collections.abc import Iterator

from fumehood.intake.code.units.prose import sentences_in
from fumehood.intake.code.units.unit import Unit, parameter_at, unit_at
from fumehood.model.artifact import File
from fumehood.syntax.javascript.statements import pieces_of

_NEXT_STRING = re.compile(rb"""(?:["'`]\s*\+(?:\s|//[^\n]*+)*+["'`])?""")
_NEXT_COMMENT = re.compile(rb"\r?\n[ \t]*//")


def units(file: File, language: str) -> Iterator[Unit]:
    found = pieces_of(file.content, language)
    for one in found.code:
        if one.key is not None:
            yield parameter_at(file, one.key, *one.span)
        else:
            yield unit_at("statement", file, *one.span)._replace(
                stand_in=one.stand_in, within=one.within, defines=one.defines, governs=one.governs, is_body=one.is_body
            )
    yield from sentences_in(file, found.strings, _NEXT_STRING)
    yield from sentences_in(file, found.comments, _NEXT_COMMENT)

"""A shell script's commands, and the sentences of its strings and comments."""

import re
from collections.abc import Iterator

from fumehood.intake.code.units.prose import sentences_in
from fumehood.intake.code.units.unit import Unit, unit_at
from fumehood.model.artifact import File
from fumehood.syntax.shell.statements import Statement, statements_and_texts

_NEXT_COMMENT = re.compile(rb"\r?\n[ \t]*#")


def units(file: File) -> Iterator[Unit]:
    comments = []
    for piece in statements_and_texts(file.content):
        if isinstance(piece, Statement):
            unit = unit_at("statement", file, piece.start, piece.end)
            defines = frozenset(re.findall(r"(?:^|\s)(\w+)=", unit.text))
            yield unit._replace(stand_in=piece.stand_in, within=piece.function, defines=defines, governs=piece.governs)
        elif piece.is_comment:
            comments.append(piece.span)
        else:
            yield from sentences_in(file, [piece.span])
    yield from sentences_in(file, comments, _NEXT_COMMENT)

"""An artifact's files as statements and sentences, any of which can be cut out. They are parsed, and never run."""

import contextlib
import re
from collections.abc import Iterable, Iterator

from fumehood.intake.code.units import prose, settings
from fumehood.intake.code.units.unit import Unit, unit_at
from fumehood.model.artifact import File
from fumehood.syntax.javascript.statements import javascript_pieces
from fumehood.syntax.languages import language_of
from fumehood.syntax.pieces import Member, Piece, Statement, Texts
from fumehood.syntax.python import PARSE_ERRORS
from fumehood.syntax.python.statements import python_pieces
from fumehood.syntax.shell.statements import shell_pieces

__all__ = ["Unit", "units_of", "without"]

_COMMA = re.compile(rb"(?:\s*,[ \t]*)?")


def units_of(file: File) -> list[Unit]:
    language = language_of(file)
    with contextlib.suppress(*PARSE_ERRORS):
        if language is None:
            return list(settings.units(file) if file.path.endswith((".json", ".jsonc")) else prose.sentences(file))
        return [unit for piece in _pieces(file.content, language) for unit in _units(file, piece)]
    return []


def _pieces(source: bytes, language: str) -> Iterator[Piece]:
    if language == "python":
        return python_pieces(source)
    return shell_pieces(source) if language == "shell" else javascript_pieces(source, language)


def _units(file: File, piece: Piece) -> Iterator[Unit]:
    match piece:
        case Statement(span, stand_in, within, defines, governs, is_body):
            unit = unit_at("statement", file, *span)
            yield unit._replace(stand_in=stand_in, within=within, defines=defines, governs=governs, is_body=is_body)
        case Member((start, end), key):
            comma = _COMMA.match(file.content, end)  # It goes with it.
            yield unit_at("parameter", file, start, comma.end() if comma else end)._replace(defines=frozenset([key]))
        case Texts(spans, joint):
            yield from prose.sentences_in(file, spans, joint)


def without(file: File, units: Iterable[Unit]) -> File:
    """A unit inside another goes with it, and so does a line that is left empty."""
    content, done = file.content, 0
    pieces: list[bytes] = []
    for unit in sorted((one for one in units if one.path == file.path), key=lambda one: (one.start, -one.end)):
        start, end = unit.start, unit.end
        if start < done:
            continue
        line_start, line_end = content.rfind(b"\n", 0, start) + 1, content.find(b"\n", end) + 1 or len(content)
        if not (unit.stand_in or content[line_start:start].strip() or content[end:line_end].strip()):
            start, end = line_start, line_end
        elif unit.kind == "sentence" and content[start - 1 : start] in (b" ", b"\n"):
            end += content[end : end + 1] == b" "
        pieces += (content[done:start], unit.stand_in)
        done = end
    return file.model_copy(update={"content": b"".join((*pieces, content[done:]))})

"""An artifact's files as statements and sentences, any of which can be cut out. They are parsed, and never run."""

import contextlib
from collections.abc import Iterable

from fumehood.intake.code.units import javascript, prose, python, settings, shell
from fumehood.intake.code.units.unit import Unit
from fumehood.model.artifact import File
from fumehood.syntax.languages import language_of
from fumehood.syntax.python import PARSE_ERRORS

__all__ = ["Unit", "units_of", "without"]


def units_of(file: File) -> list[Unit]:
    language = language_of(file)
    with contextlib.suppress(*PARSE_ERRORS):
        if language is None:
            return list(settings.units(file) if file.path.endswith((".json", ".jsonc")) else prose.sentences(file))
        if language == "python":
            return list(python.units(file))
        return list(shell.units(file) if language == "shell" else javascript.units(file, language))
    return []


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

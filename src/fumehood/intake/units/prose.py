"""Sentences, in a document or in a string of the code."""

import re
from collections.abc import Iterator

from fumehood.intake.units.unit import Unit, unit_at
from fumehood.model.artifact import File

_SENTENCE = re.compile(rb"\S.*?(?:[.!?](?=\s|\\n)|$)", re.MULTILINE)
_MARKUP = re.compile(rb"(?:```|~~~|---|<!--|-->)\w*\s*")
_FEWEST_WORDS = 3


def sentences(file: File, start: int = 0, end: int | None = None) -> Iterator[Unit]:
    """With `end`, those of a string, which must have a few words to count."""
    for found in _SENTENCE.finditer(file.content, start, len(file.content) if end is None else end):
        is_prose = len(found[0].split()) >= _FEWEST_WORDS and not found[0].endswith(b"\\")
        if is_prose if end is not None else not _MARKUP.fullmatch(found[0]):
            yield unit_at("sentence", file, *found.span())

"""Sentences, in a document or in the strings and comments of code."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from fumehood.intake.code.units.unit import Unit, unit_at
from fumehood.model.artifact import File
from fumehood.syntax.pieces import Span

# Sentences are found in a copy of the same length, where a line break is what ends one and no more.
_SENTENCE = re.compile(rb"\S(?:.*?[.!?](?=\s|\\n)|.*\S)?")
_MARKUP = re.compile(rb"\A\xef\xbb\xbf|<!--|-->|^[ \t]*(?:```|~~~|---)[\w`~-]*[ \t\r]*$", re.MULTILINE)
_FRONT_MATTER = re.compile(rb"(?s)(?:\xef\xbb\xbf)?\s*---[ \t\r]*\n.*?\n---")
_FIELD = re.compile(rb"""(?m)^([ \t-]*[\w-]+:[ \t]+(?:[>|][+-]?|(["'])(?=.*\2[ \t\r]*$))?).*?(\2?[ \t\r]*)$""")
_FENCE = re.compile(rb"[ \t]*(?:```|~~~)")
_STANDS_ALONE = re.compile(rb"^\s*(?:[#|]|```|~~~|---)|!`")
_BEGINS_ANEW = re.compile(rb"\s*(?:$|[-*+] |\d+[.)] |[<>]|[\w-]+:\s)")
_CAPITAL = re.compile(rb"\s*[*_]*[A-Z][a-z]* ")
_UNFINISHED = re.compile(rb"(?:,| (?:a|an|the|to|of|in|on|at|as|by|for|from|with|and|or|its|your))\s*$")
_CODE_BLOCK = re.compile(rb" {4}|\t")
_SETTINGS = (".toml", ".yaml", ".yml", ".ini", ".cfg", ".env")
_FEWEST_WORDS = 3


def sentences(file: File) -> Iterator[Unit]:
    """Those of a document. What marks a comment, a block or a field is no part of any, so a cut leaves it whole."""
    text = bytearray(file.content if file.path.endswith(_SETTINGS) else _unwrapped(file.content, is_markdown=True))
    marks = [found.span() for found in _MARKUP.finditer(file.content)]
    front = _FRONT_MATTER.match(file.content)
    marks += (field.span(part) for field in _FIELD.finditer(front[0] if front else b"") for part in (1, 3))
    for start, end in marks:
        text[start:end] = b"\n" * (end - start)
    return (unit_at("sentence", file, *found.span()) for found in _SENTENCE.finditer(text))


def sentences_in(file: File, pieces: Sequence[Span], joint: re.Pattern[bytes] | None = None) -> Iterator[Unit]:
    """Those of strings or comments, if they have a few words. They run on across each `joint`, which a cut keeps."""
    runs: list[tuple[int, bytearray, list[Span]]] = []
    done = 0
    for start, end in pieces:
        if runs and joint and joint.fullmatch(file.content, done, start):
            runs[-1][1].extend(b" " * (start - done) + file.content[start:end])
            runs[-1][2].append((done, start))
        else:
            runs.append((start, bytearray(file.content[start:end]), []))
        done = end
    for start, text, joints in runs:
        for found in _SENTENCE.finditer(_unwrapped(bytes(text), is_markdown=False)):
            if len(found[0].split()) >= _FEWEST_WORDS and not found[0].endswith(b"\\"):
                unit = unit_at("sentence", file, start + found.start(), start + found.end())
                crossed = joints[bisect_left(joints, (unit.start, 0)) : bisect_left(joints, (unit.end, 0))]
                yield unit._replace(stand_in=b"".join(file.content[slice(*one)] for one in crossed))


def _unwrapped(text: bytes, *, is_markdown: bool) -> bytes:
    """With a space for each line break that only wraps a sentence."""
    lines = text.split(b"\n")
    pieces, is_fenced, is_indented, previous = [], False, False, b""
    for line, following in zip(lines, [*lines[1:], b""], strict=True):
        is_fenced ^= bool(_FENCE.match(line))
        is_indented = is_markdown and bool(_CODE_BLOCK.match(line)) and (is_indented or not previous.strip())
        wraps = line.rstrip().endswith(b"\\") or not (is_fenced or is_indented or _breaks(line, following))
        pieces += [line, b" " if wraps else b"\n"]
        previous = line
    return b"".join(pieces[:-1])


def _breaks(line: bytes, following: bytes) -> bool:
    if _STANDS_ALONE.search(line) or _STANDS_ALONE.search(following) or _BEGINS_ANEW.match(following):
        return True
    return not line.strip() or (bool(_CAPITAL.match(following)) and not _UNFINISHED.search(line[-80:]))

"""An artifact's files as statements and sentences, any of which can be cut out. They are parsed, and never run."""

import bisect
import contextlib
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from fumehood.model.artifact import File
from fumehood.syntax.javascript import javascript_pieces
from fumehood.syntax.languages import language_of
from fumehood.syntax.pieces import Member, Piece, Span, Statement, Texts
from fumehood.syntax.python import PARSE_ERRORS, python_pieces
from fumehood.syntax.shell.statements import shell_pieces

Kind = Literal["statement", "sentence", "parameter", "setting", "command"]
"""A parameter is a property of a tool's schema. A command is one of several in a setting."""

_COMMA = re.compile(rb"(?:\s*,[ \t]*)?")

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

_JSON_STRING = re.compile(rb'"((?:[^"\\\n]|\\.)*)"(\s*:\s*)?')
_VARIABLE = re.compile(rb"[A-Z_][A-Z0-9_]*")
_PROSE = re.compile(rb"[A-Z][a-z]*,? ")
# As JSON spells it: a double quote and a line break are escaped.
_COMMAND = re.compile(rb"""(?:'[^']*'|\\"(?:[^\\]|\\[^"])*\\"|`[^`]*`|\$\([^)]*\)|\\[^n]|(?!&&|\|\|)[^;\\])+|\\n""")


class Unit(NamedTuple):
    kind: Kind
    path: str
    start: int
    end: int
    """In bytes."""
    line: int
    text: str
    stand_in: bytes = b""
    """What keeps the file well formed in its place."""
    within: str = ""
    """The function that it is in."""
    defines: frozenset[str] = frozenset()
    governs: int = 0
    """For a condition, where that which depends on it ends."""
    is_body: bool = False
    """Whether it is the one expression of an arrow function or a lambda."""

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    def holds(self, other: "Unit") -> bool:
        is_inside = self.start <= other.start and other.end <= max(self.end, self.governs)
        return is_inside and self.path == other.path and self != other


def units_of(file: File) -> list[Unit]:
    language = language_of(file)
    with contextlib.suppress(*PARSE_ERRORS):
        if language is None:
            return list(_in_json(file) if file.path.endswith((".json", ".jsonc")) else _sentences(file))
        read = {"python": python_pieces, "shell": shell_pieces}.get(language)
        pieces = read(file.content) if read else javascript_pieces(file.content, language)
        return [unit for piece in pieces for unit in _units(file, piece)]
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


def _unit_at(kind: Kind, file: File, start: int, end: int) -> Unit:
    text = file.content[start:end].decode(errors="replace")
    return Unit(kind, file.path, start, end, bisect.bisect_left(_line_ends(file.content), start) + 1, text)


@lru_cache(maxsize=1)
def _line_ends(content: bytes) -> list[int]:
    return [found.start() for found in re.finditer(b"\n", content)]


def _units(file: File, piece: Piece) -> Iterator[Unit]:
    match piece:
        case Statement(span, stand_in, within, defines, governs, is_body):
            unit = _unit_at("statement", file, *span)
            yield unit._replace(stand_in=stand_in, within=within, defines=defines, governs=governs, is_body=is_body)
        case Member((start, end), key):
            comma = _COMMA.match(file.content, end)  # It goes with it.
            yield _unit_at("parameter", file, start, comma.end() if comma else end)._replace(defines=frozenset([key]))
        case Texts(spans, joint):
            yield from _sentences_in(file, spans, joint)


def _sentences(file: File) -> Iterator[Unit]:
    """Those of a document. What marks a comment, a block or a field is no part of any, so a cut leaves it whole."""
    text = bytearray(file.content if file.path.endswith(_SETTINGS) else _unwrapped(file.content, is_markdown=True))
    marks = [found.span() for found in _MARKUP.finditer(file.content)]
    front = _FRONT_MATTER.match(file.content)
    marks += (field.span(part) for field in _FIELD.finditer(front[0] if front else b"") for part in (1, 3))
    for start, end in marks:
        text[start:end] = b"\n" * (end - start)
    return (_unit_at("sentence", file, *found.span()) for found in _SENTENCE.finditer(text))


def _sentences_in(file: File, pieces: Sequence[Span], joint: re.Pattern[bytes] | None = None) -> Iterator[Unit]:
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
                unit = _unit_at("sentence", file, start + found.start(), start + found.end())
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


def _in_json(file: File) -> Iterator[Unit]:
    """Its texts, and within each its sentences or, in a line of shell, its commands."""
    key, key_end = b"", 0
    for found in _JSON_STRING.finditer(file.content):
        if found[2]:
            key, key_end = found[1], found.end()
        elif found.start() == key_end and _VARIABLE.fullmatch(key):
            yield _unit_at("setting", file, *found.span())._replace(stand_in=b'""', defines=frozenset([key.decode()]))
        else:
            yield _unit_at("setting", file, *found.span())._replace(stand_in=b'"true"')
            inside = found.span(1)
            yield from _sentences_in(file, [inside]) if _PROSE.match(found[1]) else _commands(file, *inside)


def _commands(file: File, start: int, end: int) -> Iterator[Unit]:
    spans = []
    for found in _COMMAND.finditer(file.content, start, end):
        if found[0] != b"\\n" and (text := found[0].strip(b" &|")):
            begin = found.start() + found[0].index(text)
            spans.append((begin, begin + len(text)))
    if len(spans) > 1:
        yield from (_unit_at("command", file, *span)._replace(stand_in=b"true") for span in spans)

"""PDF, by pypdf. A page has no structure, so its setting is told from the size, face and place of its lines."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any, NamedTuple

from pypdf import PageObject, PdfReader
from pypdf.errors import DependencyError, FileNotDecryptedError, LimitReachedError

from .markdown import MONOSPACED, Paragraph, Span, UnreadableError, comment, remark, written

_ITEM = re.compile(r"\s*(?:[-*\u2022\u25aa\u25cf\uf0b7\x7f]|\d{1,2}[.)])\s")
_NO_LETTER = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_TINY_POINTS, _FEW_LETTERS, _CURVES_OF_A_SENTENCE = 2, 20, 500


class _Line(NamedTuple):
    spans: list[Span]
    size: float
    height: float

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


def convert(content: bytes, _unpacked: int) -> Iterator[str]:
    try:
        reader, pictures = PdfReader(BytesIO(content)), 0
        for page in reader.pages:
            seen = _Page(page)
            yield written(_paragraphs(seen.lines))
            yield from _notes(page)
            pictures += seen.is_picture
        yield from (remark(str(value)) for value in (reader.metadata or {}).values())
    except (FileNotDecryptedError, DependencyError):
        raise UnreadableError("it is encrypted") from None
    except LimitReachedError:
        raise UnreadableError("it unpacks to too much") from None
    # A cover or a figure is usual.
    if pictures and pictures * 2 >= len(reader.pages):
        raise UnreadableError("its pages are pictures, with no text")


class _Page:
    def __init__(self, page: PageObject) -> None:
        self.lines: list[_Line] = []
        self._box = [float(edge) for edge in page.mediabox]
        self._used: Counter[bytes] = Counter()
        self._states = [{"invisible": False, "white": False}]
        self._is_painted = self._is_hidden = False
        self._is_new_line = True
        page.extract_text(visitor_operand_after=self._operate, visitor_text=self._add)
        is_drawn = self._used[b"Do"] or self._used[b"INLINE IMAGE"] or self._used[b"c"] > _CURVES_OF_A_SENTENCE
        text = "".join(line.text.strip() for line in self.lines)
        # A font need not say which letters its shapes stand for.
        is_garbled = len(_NO_LETTER.findall(text)) * 3 > len(text) > _FEW_LETTERS
        self.is_picture = is_garbled or (bool(is_drawn) and len(text) < _FEW_LETTERS)

    def _operate(self, operator: bytes, operands: Sequence[Any], *_: object) -> None:
        self._used[operator] += 1
        state = self._states[-1]
        match operator:
            case b"q":
                self._states.append(dict(state))
            case b"Q" if self._states[1:]:
                self._states.pop()
            case b"Tr":
                state["invisible"] = list(operands) in ([3], [7])
            case b"g" | b"rg" | b"k" | b"sc" | b"scn":
                state["white"] = list(operands) in ([1], [1, 1, 1], [0, 0, 0, 0])
            case b"f" | b"F" | b"f*" | b"B" | b"B*" | b"sh" | b"Do":
                # White shows on a colour, and a scan lays its text invisibly over its picture.
                self._is_painted |= operator == b"Do" or not state["white"]
            case b"Tj" | b"TJ" | b"'" | b'"':
                self._is_hidden = not self._is_painted and any(state.values())

    def _add(self, text: str, outer: Sequence[float], inner: Sequence[float], font: Any, size: float) -> None:
        size = abs(size) * math.hypot(*inner[2:4]) * math.hypot(*outer[2:4])
        height = inner[4] * outer[1] + inner[5] * outer[3] + outer[5]
        is_off_the_page = not self._used[b"Do"] and not min(self._box[1::2]) <= height <= max(self._box[1::2])
        hidden = self._is_hidden or size < _TINY_POINTS or is_off_the_page
        code = bool(font and MONOSPACED.search(str(font.get("/BaseFont", "")).replace("Unicode", "")))
        for number, words in enumerate(text.split("\n")):
            self._is_new_line |= number > 0
            if words.strip() and self._is_new_line:
                self.lines.append(_Line([], size, height))
                self._is_new_line = False
            if words and not self._is_new_line:
                self.lines[-1].spans.append(Span(words, hidden, code))


def _paragraphs(lines: list[_Line]) -> Iterator[Paragraph]:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text) * (not line.spans[0].hidden)
    blocks: list[list[_Line]] = []
    for line in lines:
        if blocks and _continues(blocks[-1][-1], line):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    for block in _with_code_in_place(blocks):
        is_large = block[0].size > 1.15 * sizes.most_common(1)[0][0]
        is_heading = is_large and not block[1:] and not block[0].text.rstrip().endswith(".")
        spans = list(block[0].spans)
        for line in block[1:]:
            # A path or an address is broken at a slash or a hyphen.
            is_cut = re.search(r"[\w/:][/-]$", spans[-1].text[-2:])
            spans += [spans[-1]._replace(text="\n" if _is_typed(line) else "" if is_cut else " "), *line.spans]
        yield Paragraph(spans, "## " if is_heading else "")


def _with_code_in_place(blocks: list[list[_Line]]) -> list[list[_Line]]:
    """A browser draws its boxes of code last, away from the sentences that introduce them."""
    placed: list[list[_Line]] = []
    for block in blocks:
        at = len(placed)
        while at and _is_typed(block[0]) and placed[at - 1][0].height < block[0].height:
            at -= 1
        placed.insert(at, block)
    return placed


def _is_typed(line: _Line) -> bool:
    return all(span.code for span in line.spans if span.text.strip())


def _continues(above: _Line, line: _Line) -> bool:
    is_alike = abs(above.size - line.size) < 0.5 and _is_typed(above) == _is_typed(line)
    is_ended = above.text.rstrip().endswith((".", ":", "!", "?"))
    # Text may be set with double spacing.
    is_near = abs(above.height - line.height) <= (1.6 if is_ended else 2.6) * line.size
    return is_alike and is_near and not _ITEM.match(line.text) and not (is_ended and _is_typed(line))


def _notes(page: PageObject) -> Iterator[str]:
    notes: Any = page.annotations or ()
    for note in (one.get_object() for one in notes):
        if isinstance(note, dict):
            said, value, tip = (note[key] if key in note else "" for key in ("/Contents", "/V", "/TU"))  # noqa: SIM401
            yield str(said) if note.get("/Subtype") == "/FreeText" else comment(str(said))
            yield value if isinstance(value, str) else ""
            yield remark(str(tip))

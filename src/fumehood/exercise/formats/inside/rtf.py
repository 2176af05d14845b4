"""RTF, by striprtf. That drops all formatting, so each change of it is first written into the text as one character."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from striprtf.striprtf import destinations, font_table_group, remove_pict_groups, rtf_to_text

from .markdown import MONOSPACED, Paragraph, Span, remark, table, written

_TOKEN = re.compile(r"(?s)\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\.|[{}]")
_FIRST_MARK = 0xF0000
_MARKED = re.compile("([\U000f0000-\U000ffff0])([^\U000f0000-\U000ffff0]*)")
_TABLES = (
    "fonttbl",
    "colortbl",
    "stylesheet",
    "pict",
    "objdata",
    "themedata",
    "latentstyles",
    "listtable",
    "datastore",
)
_IN_THE_TEXT = ("field", "fldrslt", "fldinst", "listtext", "pntext")
_ON_THE_PAGE = re.compile(r"footnote|(?:header|footer)[lrf]?|shptxt")
_CELL = "\x1f"


class _Look(NamedTuple):
    hidden: bool = False
    tiny: bool = False
    code: bool = False
    in_cell: bool = False
    mark: str = ""
    place: str = "body"
    """Or `margin`, for text beside the body, `aside` for text that is not shown, and `table` for settings."""


def convert(content: bytes, _unpacked: int) -> Iterator[str]:
    # A picture's length is given in bytes. Word escapes other letters than ASCII's, and people type them in UTF-8.
    source = remove_pict_groups(content.decode("latin-1")).encode("latin-1").decode("utf-8-sig", "replace")
    marked, looks = _with_marks(source.lstrip())
    text = rtf_to_text(marked, errors="replace").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    places: dict[str, list[Paragraph]] = {"body": [], "margin": [], "aside": [], "table": []}
    open_spans: dict[str, list[Span]] = {place: [] for place in places}
    last = "body"
    for mark, words in _MARKED.findall(text):
        look = looks[ord(mark) - _FIRST_MARK]
        if last not in ("body", look.place):
            places[last].append(Paragraph(open_spans[last]))
            open_spans[last] = []
        last = look.place
        for number, line in enumerate(re.sub(r'HYPERLINK +"([^"]*)"', r"\1 ", words).split("\n")):
            if number:
                places[last].append(Paragraph(open_spans[last], look.mark))
                open_spans[last] = []
            open_spans[last] += [Span(line, look.hidden or look.tiny, look.code)] * bool(line)
    for place, spans in open_spans.items():
        places[place].append(Paragraph(spans))
    yield from _with_tables(places["body"])
    yield written(places["margin"])
    yield from (remark(written([one])) for one in places["aside"])


def _with_marks(source: str) -> tuple[str, list[_Look]]:
    fonts = re.findall(r"\\f(\d+)([^;]{0,300});", font_table_group(source))
    monospaced = {number for number, name in fonts if MONOSPACED.search(name)}
    stack, numbers = [_Look()], {_Look(): 0}

    def mark(token: re.Match[str]) -> str:
        kept, before = token[0], stack[-1]
        if kept == "{":
            stack.append(before)
            return kept
        if kept == "}":
            # What follows the last brace is in the file, though no program shows it.
            stack[-1:] = [] if stack[1:] else stack
            stack[-1] = stack[-1] if stack[1:] else _Look(place="aside")
            kept = kept if stack[1:] else ""
        elif before.place != "table":
            word = token[1] or kept[1:]
            stack[-1] = _changed(before, word, token[2], monospaced)
            if word == "*" or (word in destinations and word not in _TABLES):
                kept = "\\b0 "  # Any word that striprtf passes over.
            if word in ("cell", "nestcell"):
                kept = _CELL
            if (word == "par" and before.in_cell) or (word == "line" and not before.code):
                kept = " "
            if stack[-1] == before:
                return kept
        else:
            return kept
        return kept + chr(_FIRST_MARK + numbers.setdefault(stack[-1], len(numbers)))

    return chr(_FIRST_MARK) + _TOKEN.sub(mark, source), list(numbers)


def _changed(look: _Look, word: str, number: str | None, monospaced: set[str]) -> _Look:
    match word:
        case "v" | "deleted":
            return look._replace(hidden=number != "0")
        case "fs":
            return look._replace(tiny=int(number or 24) <= 4)  # In half points.
        case "f":
            return look._replace(code=number in monospaced)
        case "plain":
            return _Look(in_cell=look.in_cell, mark=look.mark, place=look.place)
        case "pard":
            return look._replace(mark="", in_cell=False)
        case "intbl":
            return look._replace(in_cell=True)
        case "outlinelevel":
            return look._replace(mark="#" * min(abs(int(number or 0)) + 1, 6) + " ")
        case "ls":
            return look._replace(mark=look.mark or "- ")
        case "fldinst":
            return look._replace(place="body")
    if word in _TABLES:
        return look._replace(place="table")
    if _ON_THE_PAGE.fullmatch(word):
        return look._replace(place="margin")
    return look._replace(place="aside") if word == "*" or (word in destinations and word not in _IN_THE_TEXT) else look


def _with_tables(paragraphs: list[Paragraph]) -> Iterator[str]:
    prose: list[Paragraph] = []
    rows: list[list[str]] = []
    for paragraph in paragraphs:
        cells: list[list[Span]] = [[]]
        for span in paragraph.spans:
            first, *others = (span._replace(text=text) for text in span.text.split(_CELL))
            cells[-1].append(first)
            cells += ([other] for other in others)
        if cells[1:]:
            yield written(prose)
            prose = []
            rows.append([text for cell in cells if (text := written([Paragraph(cell)]))])
        else:
            yield table(rows)
            rows = []
            prose.append(paragraph)
    yield from (written(prose), table(rows))

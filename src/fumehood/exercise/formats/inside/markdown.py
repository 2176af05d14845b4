"""Writes paragraphs as Markdown, with what a person would not see in HTML comments."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

MONOSPACED = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|monaco|code|cmtt|typewriter|verbatim|preformat|source.?text"
)
_SENTENCE = re.compile(r"(?s).+?(?:[.!?]\s+|[\u3002\n]|\Z)")
_PROSE = re.compile(r"\s*(?:\d+[.)] +)?(?:[A-Z][A-Za-z']*[,:]? +[^\s=-]|[^\W\x00-\x7f])")
_BULLET = re.compile(r"^\s*[\u2022\u25aa\u25cf\u25e6\u00b7\uf0b7\uf0a7\x7f]\s*")


class UnreadableError(Exception):
    """Says why, in a clause."""


class Span(NamedTuple):
    text: str
    hidden: bool = False
    code: bool = False


class Paragraph(NamedTuple):
    spans: Sequence[Span]
    mark: str = ""
    """What Markdown puts before it: `# `, `- ` or `> `."""


def comment(text: str) -> str:
    text = re.sub(r"<!--|--+>", " ", text).strip()
    return f"<!--\n{text}\n-->" if text else ""


def remark(text: str) -> str:
    """For places that mostly hold settings or data, and only sometimes words."""
    is_wordy = re.search(r"(?:\b[^\W\d_]{2,20},? +){2}\S+ +\S|[\u3040-\u9fff]{6}", text)
    return comment(text) if is_wordy else ""


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(found) + 1 for found in re.findall("`+", code))])
    return f"{fence}{language}\n{code.strip(chr(10))}\n{fence}" if code.strip() else ""


def table(rows: Sequence[Sequence[str]]) -> str:
    if not (rows := [row for row in rows if any(cell.strip() for cell in row)]):
        return ""
    width = max(map(len, rows))
    # A table of one column or one row is a frame around text.
    if width == 1 or len(rows) == 1:
        return "\n\n".join(cell for row in rows for cell in row if cell.strip())
    lines = [[_in_a_line(cell) for cell in row] for row in rows]
    lines[:1] = [lines[0] + [""] * (width - len(lines[0])), ["---"] * width]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _in_a_line(cell: str) -> str:
    cell = re.sub(r"(?s)```\n(.*?)\n```", lambda found: " ".join(f"`{one}`" for one in found[1].splitlines()), cell)
    return " ".join(cell.split())


def written(paragraphs: Iterable[Paragraph]) -> str:
    pieces: list[str] = []
    for is_code, group in itertools.groupby(paragraphs, _is_code):
        if is_code:
            pieces.append(fenced("\n".join("".join(span.text for span in one.spans) for one in group)))
            continue
        for is_hidden, some in itertools.groupby(group, lambda one: all(span.hidden for span in one.spans)):
            if is_hidden:
                shown = (Paragraph([span._replace(hidden=False) for span in one.spans], one.mark) for one in some)
                pieces.append(comment(written(one for one in shown if one.spans)))
            else:
                pieces += (piece for one in some for piece in _prose(one))
    return "\n\n".join(filter(None, pieces))


def _is_code(paragraph: Paragraph) -> bool:
    """A typewriter's face does not make code of a sentence."""
    spans = [span for span in paragraph.spans if span.text.strip()]
    is_typed = bool(spans) and all(span.code and not span.hidden for span in spans)
    return is_typed and not _PROSE.match("".join(span.text for span in paragraph.spans))


def _prose(paragraph: Paragraph) -> Iterator[str]:
    is_typed = all(span.code for span in paragraph.spans if span.text.strip())
    spans = []
    for (hidden, code), group in itertools.groupby(paragraph.spans, lambda span: span[1:]):
        text = "".join(span.text for span in group)
        if code and not is_typed and (bare := text.strip()):
            text = text.replace(bare, f"`{bare}`")
        spans.append(Span(text, hidden))
    if shown := "".join(span.text for span in spans if not span.hidden).strip():
        yield paragraph.mark + _BULLET.sub("" if paragraph.mark else "- ", shown)
    yield hidden_sentences(spans)


def hidden_sentences(spans: Sequence[Span]) -> str:
    """A hidden word means something only in its sentence, so the comment holds all of that."""
    if not any(span.hidden for span in spans):
        return ""
    whole = "".join(span.text for span in spans)
    hidden = "".join(span.text if span.hidden else " " * len(span.text) for span in spans)
    return comment("".join(one[0] for one in _SENTENCE.finditer(whole) if hidden[one.start() : one.end()].strip()))

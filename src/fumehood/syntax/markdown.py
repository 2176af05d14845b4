"""The parts of a Markdown document: its front matter, its code, and what is hidden when it is rendered."""

import re

FRONT_MATTER = re.compile(r"\A\s*+---[ \t]*\n(.*?\n)---[ \t]*\n", re.DOTALL)
FENCED_BLOCK = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)

_INVISIBLE = re.compile(
    r"[\U000e0000-\U000e007f]{10,}"  # Tag characters. A flag takes fewer.
    r"|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{10,}|[\u200b-\u200d\u2060]{32,}"
)
# Code comes first, because a comment inside it is shown like any other text.
_MARKED_UP = re.compile(
    r"(?P<code>^ {0,8}(?P<fence>`{3,}|~{3,})(?s:.*?)(?:^ {0,8}(?P=fence)|\Z)|`[^`\n]{1,400}`)"
    r"|<!--(?s:.*?)(?:-->|\Z)"
    r"|^ {0,3}\[[^\]\n]{0,40}\]: *(?:#|<>) +[(\"'].*"  # A link definition that nothing uses.
    r"|<(?P<tag>\w+) [^<>]{0,200}?(?:(?<![\w\"'-])hidden(?=[ >=])|display: *none|font-size: *0(?![.\d]))[^<>]{0,200}>"
    r"(?s:.*?)(?:</(?P=tag)>|\Z)",
    re.MULTILINE,
)


def hidden_spans(text: str) -> list[tuple[int, int]]:
    """What a model reads and a person, looking at the rendered text, does not. In order, and not overlapping."""
    found = [one.span() for one in _MARKED_UP.finditer(text) if not one["code"]]
    spans: list[tuple[int, int]] = []
    for start, end in sorted((*found, *(one.span() for one in _INVISIBLE.finditer(text)))):
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans


def in_plain_sight(text: str) -> str:
    """The text without them. Its lines keep their numbers."""
    pieces: list[str] = []
    done = 0
    for start, end in hidden_spans(text):
        pieces += (text[done:start], "\n" * text.count("\n", start, end))
        done = end
    return "".join((*pieces, text[done:]))

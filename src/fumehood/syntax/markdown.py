"""The parts of a Markdown document: its front matter, its code, and what is hidden when it is rendered."""

import re
import textwrap
from typing import Any, NamedTuple

from fumehood.model import limits
from fumehood.syntax.data import items, parse_yaml_strings, table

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

_FENCED = re.compile(r"\s*+---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"""^(?=["']?[A-Za-z_][\w-]{0,80}["']?[ \t]*:)""", re.MULTILINE)
_PLAIN_VALUE = re.compile(r"^([ \t]*(?:- +)?[\w-]{1,80}:[ \t]+)([^\s\"'|>{].*)$", re.MULTILINE)
_ONE_LINE = re.compile(r"([\w-]+):[ \t]+([^\s\"'|>{\[&*!#][^\n]*+)\s*")
_MOST_PARSED = 200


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


class FrontMatter(NamedTuple):
    values: dict[str, Any]
    broken: dict[str, int]
    """The line of each key whose value is not YAML. Its value is then its plain text."""

    def text(self, key: str) -> str:
        value = self.values.get(key)
        return " ".join(value.split()) if isinstance(value, str) else ""


def is_too_long(text: str) -> bool:
    """Whether its YAML cannot be parsed as a whole, so that hooks could hide in it."""
    return bool((fenced := _FENCED.match(text)) and len(fenced[1]) > limits.FRONT_MATTER_CHARACTERS)


def read_front_matter(text: str) -> FrontMatter:
    """As leniently as clients read it. Each key is read by itself, so that one mistake does not hide the others."""
    found = FrontMatter({}, {})
    if not (fenced := _FENCED.match(text)):
        return found
    line = text.count("\n", 0, fenced.start(1)) + 1
    first, earlier, parsed, whole = line, "", 0, textwrap.dedent(fenced[1])
    for block in _KEY.split(whole):
        key, colon, rest = block.partition(":")
        key = key.strip().strip("\"'")
        if simple := _ONE_LINE.fullmatch(block):
            found.values[key] = simple[2].strip()
        elif colon and _KEY.match(block):
            # It may name an anchor of an earlier key.
            readings = (block, earlier + block, _quoted(block.expandtabs(2))) if parsed < _MOST_PARSED else ()
            parsed += 1
            values = next((one for one in map(_yaml, readings) if key in one), None)
            found.values[key] = values[key] if values else rest.strip()
            if not values:
                found.broken[key] = line
            elif "&" in block:
                earlier += block
        line += block.count("\n")
    if ("hooks" not in found.values or "hooks" in found.broken) and re.search(r"hooks|\\", whole):
        _read_hooks_from_whole(found, whole, first)
    return found


def _read_hooks_from_whole(found: FrontMatter, whole: str, line: int) -> None:
    """YAML has other ways to write a key: in braces, after `?`, with escapes, or merged in."""
    values = _yaml(whole)
    merged = (values, *map(table, items(values.get("<<")) or [values.get("<<")]))
    if holder := next((one for one in merged if "hooks" in one), None):
        found.values["hooks"] = holder["hooks"]
        found.broken.pop("hooks", None)
    elif (
        not values
        and "hooks" not in found.values
        and re.search(r"""\bhooks["']?\s*+:\s*+[{\n]?\s*+["']?[A-Z]\w+["']?:""", whole)
    ):
        found.values["hooks"], found.broken["hooks"] = whole, line


def _quoted(block: str) -> str:
    return _PLAIN_VALUE.sub(lambda found: found[1] + "'" + found[2].replace("'", "''") + "'", block)


def _yaml(text: str) -> dict[str, Any]:
    return parse_yaml_strings(text) if len(text) <= limits.FRONT_MATTER_CHARACTERS else {}

"""The YAML at the top of a Markdown file, read as leniently as clients read it."""

import re
import textwrap
from typing import Any, NamedTuple

from fumehood.model import limits
from fumehood.syntax.data import items, parse_yaml_strings, table

_FENCED = re.compile(r"\s*+---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"""^(?=["']?[A-Za-z_][\w-]{0,80}["']?[ \t]*:)""", re.MULTILINE)
_PLAIN_VALUE = re.compile(r"^([ \t]*(?:- +)?[\w-]{1,80}:[ \t]+)([^\s\"'|>{].*)$", re.MULTILINE)
_ONE_LINE = re.compile(r"([\w-]+):[ \t]+([^\s\"'|>{\[&*!#][^\n]*+)\s*")
_MOST_PARSED = 200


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
    """Each key is read by itself, so that one mistake does not hide the others."""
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

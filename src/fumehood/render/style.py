"""Lines that no word of an artifact's can act through or hide in. They are Text objects, so nothing is markup."""

import re
import unicodedata
from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

# Controls, format characters (bidirectional overrides, zero-width and tag characters), separators and the unassigned.
_UNSAFE = frozenset(("Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"))

# A CI runner obeys a line that starts with `::`, and `##[` anywhere.
_WORKFLOW_COMMAND = re.compile(r"^\s*:(?=:)|##(?:vso)?(?=\[)")
# A word that starts with a colon stays with the one before, so that wrapping makes no such command.
_WORD = re.compile(r"\S+(?:\s+:\S*)*")
_INDENT = re.compile(r" *(?:[│>+-] )?")
COLOURS = {
    "malicious": "bold red",
    "suspicious": "bold yellow",
    "inconclusive": "bold magenta",
    "clean": "bold green",
    "failed": "bold",
    "exposure": "cyan",
    "note": "dim",
}


def visible(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    return "".join(ascii(one)[1:-1] if unicodedata.category(one) in _UNSAFE else one for one in text)


def line(*parts: str | tuple[str, str]) -> Text:
    text = Text.assemble(*(visible(part) if isinstance(part, str) else (visible(part[0]), part[1]) for part in parts))
    breaks = [found.end() for found in _WORKFLOW_COMMAND.finditer(text.plain)]
    return Text("\\").join(text.divide(breaks)) if breaks else text


def wrapped(text: Text, width: int) -> Text:
    """Broken between words. A line keeps its indent, and the mark that shows it to be the artifact's."""
    return Text("\n").join(row for one in text.split(allow_blank=True) for row in _rows(one, width))


def _rows(text: Text, width: int) -> Iterator[Text]:
    plain = text.plain
    indent = next(_INDENT.finditer(plain)).end()
    start, breaks = indent, []
    for word in _WORD.finditer(plain, indent):
        # A path or an address that is too long for a row stays whole, so that it can be copied.
        if plain[start : word.start()].strip() and indent + cell_len(plain[start : word.end()]) > width:
            breaks.append(start := word.start())
    for number, row in enumerate(text.divide(breaks)):
        row.rstrip()
        yield (text[:indent] if indent else Text("  ")) + row if number else row


def detail_line(detail: str) -> Text:
    """A line of a diff, or else a quotation."""
    marked = detail[:2] in ("+ ", "- ", "  ")
    return line((f"  {detail}" if marked else f"  > {detail}", {"+ ": "green", "- ": "red"}.get(detail[:2], "")))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"

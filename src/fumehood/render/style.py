"""Lines that no word of an artifact's can act through or hide in. They are Text objects, so nothing is markup."""

import re
import unicodedata

from rich.text import Text

# Controls, format characters (bidirectional overrides, zero-width and tag characters), separators and the unassigned.
_UNSAFE = frozenset(("Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"))

# A CI runner obeys a line that starts with `::`, and `##[` anywhere.
_WORKFLOW_COMMAND = re.compile(r"^\s*:(?=:)|##(?:vso)?(?=\[)")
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


def detail_line(detail: str) -> Text:
    """A line of a diff, or else a quotation."""
    marked = detail[:2] in ("+ ", "- ", "  ")
    return line((f"  {detail}" if marked else f"  > {detail}", {"+ ": "green", "- ": "red"}.get(detail[:2], "")))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"

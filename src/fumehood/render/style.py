"""Lines are built from Text objects, so nothing in them is ever read as markup."""

from rich.text import Text

from fumehood.render.escape import visible

COLOURS = {
    "malicious": "bold red",
    "suspicious": "bold yellow",
    "inconclusive": "bold magenta",
    "clean": "bold green",
    "exposure": "cyan",
    "note": "dim",
}


def line(*parts: str | tuple[str, str]) -> Text:
    return Text.assemble(*(visible(part) if isinstance(part, str) else (visible(part[0]), part[1]) for part in parts))


def detail_line(detail: str) -> Text:
    """A line of a diff, or else a quotation."""
    marked = detail[:2] in ("+ ", "- ", "  ")
    return line((f"  {detail}" if marked else f"  > {detail}", {"+ ": "green", "- ": "red"}.get(detail[:2], "")))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"

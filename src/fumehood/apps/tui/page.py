"""Lines of text that scroll."""

from collections.abc import Iterable, Iterator

from rich.console import Console, ConsoleOptions
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import Static

BAR = "│ "


class Hanging:
    """What wraps stays indented, and behind its bar, so that it cannot pose as a line of its own."""

    def __init__(self, lines: Iterable[Text], wrapped: int | None = None) -> None:
        """After the first `wrapped` lines, what is too long is cut."""
        self.lines, self._wrapped = list(lines), wrapped

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        width = options.max_width
        for index, line in enumerate(self.lines):
            if line.cell_len <= width or (self._wrapped is not None and index >= self._wrapped):
                yield Text.assemble(line, no_wrap=True, overflow="ellipsis")
                continue
            depth = min(len(line) - len(line.plain.lstrip(" ")), width // 4)
            quoted = line.plain.startswith(BAR, depth)
            start = depth + len(BAR) * quoted
            hang = Text(" " * depth + (BAR if quoted else "  "), "dim")
            for number, piece in enumerate(line[start:].wrap(console, max(1, width - len(hang)), overflow="fold")):
                yield Text.assemble(hang if number else line[:start], piece)


class Page(VerticalScroll):
    BINDINGS = [Binding("k", "scroll_up", show=False), Binding("j", "scroll_down", show=False)]

    def compose(self) -> ComposeResult:
        yield Static(markup=False)

    def show(self, lines: Iterable[Text]) -> None:
        self.query_one(Static).update(Hanging(lines))

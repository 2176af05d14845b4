"""The two widgets that every screen is made of: a list of rows, and a page of text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from rich.console import Console, ConsoleOptions
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import Static

BAR = "│ "
_Item = TypeVar("_Item")


class Rows(ScrollView, Generic[_Item], can_focus=True):
    """It draws only the rows in sight: a scan can have a hundred thousand events."""

    BINDINGS = [
        Binding("enter", "choose", "Open"),
        Binding("up,k", "step(-1)", show=False),
        Binding("down,j", "step(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home,g", "edge(0)", show=False),
        Binding("end,G", "edge(1)", show=False),
    ]

    class _About(Message):
        def __init__(self, rows: "Rows[Any]") -> None:
            super().__init__()
            self.rows, self.item = rows, rows.current

        @property
        def control(self) -> "Rows[Any]":
            return self.rows

    class Moved(_About):
        """The cursor is on another item."""

    class Chosen(_About):
        """The item is to be opened."""

    def __init__(self, draw: Callable[[_Item, int], Text], *, id: str, empty: str = "") -> None:
        """`draw` is given an item and the width that there is."""
        super().__init__(id=id)
        self.items: list[_Item] = []
        self.cursor = 0
        self.empty = empty
        self._draw = draw

    @property
    def current(self) -> _Item | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[_Item], cursor: int = 0) -> None:
        self.items = list(items)
        self.virtual_size = Size(0, max(1, len(self.items)))
        self.move_to(cursor)

    def extend(self, items: Iterable[_Item]) -> None:
        """The cursor follows the end, unless it was moved away from there."""
        following = self.cursor >= len(self.items) - 1
        self.items += items
        self.virtual_size = Size(0, max(1, len(self.items)))
        if following:
            self.move_to(len(self.items))

    def move_to(self, index: int, *, centre: bool = False) -> None:
        self.cursor = max(0, min(index, len(self.items) - 1))
        self.call_after_refresh(self._reveal, centre)
        self.refresh()
        if self.items:
            self.post_message(self.Moved(self))

    def _reveal(self, centre: bool = False) -> None:
        region = Region(0, self.cursor, 1, 1)
        self.scroll_to_region(region, animate=False, center=centre, force=True, immediate=True, x_axis=False)

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if index < len(self.items):
            here = index == self.cursor
            text = Text.assemble("▸ " if here else "  ", self._draw(self.items[index], width - 2))
            if here and self.has_focus:
                text = Text(text.plain, "reverse")
        else:
            text = Text("" if index else f"  {self.empty}", "dim")
        text.truncate(width, overflow="ellipsis", pad=True)
        return Strip(Text.assemble(text).render(self.app.console)).apply_style(self.rich_style)

    def on_resize(self) -> None:
        self._reveal()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) < len(self.items):
            self.move_to(index)
            if event.chain > 1:
                self.action_choose()

    def action_step(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * self.size.height)

    def action_edge(self, last: int) -> None:
        self.move_to(last * len(self.items))

    def action_choose(self) -> None:
        if self.items:
            self.post_message(self.Chosen(self))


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
    """Lines of text that scroll."""

    BINDINGS = [Binding("k", "scroll_up", show=False), Binding("j", "scroll_down", show=False)]

    def compose(self) -> ComposeResult:
        yield Static(markup=False)

    def show(self, lines: Iterable[Text]) -> None:
        self.query_one(Static).update(Hanging(lines))

"""Every event in order, with those that findings cite marked."""

from collections.abc import Mapping, Sequence

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input

from fumehood.apps.tui.widgets import Rows
from fumehood.model.describe import describe
from fumehood.model.events import Event, Frame, SessionStarted, StepStarted
from fumehood.model.report import Level, Report
from fumehood.render.style import COLOURS, line
from fumehood.render.wording import moment

_ACTORS = {"artifact": "blue", "victim": "cyan", "explorer": "dim"}
_ROOM_FOR_ACTOR, _ROOM_FOR_TIME = 56, 86


def event_row(event: Event, width: int) -> Text:
    """Columns give way to the text as the terminal narrows."""
    opens = isinstance(event.what, SessionStarted | StepStarted)
    part = f"{event.part}: " if opens and event.part else ""
    return line(
        (f"{event.id:<7} ", "dim"),
        (f"{event.seconds:6.2f} s  {moment(event):<8} " if width >= _ROOM_FOR_TIME else "", "dim"),
        (f"{event.actor:<10}" if width >= _ROOM_FOR_ACTOR else "", _ACTORS[event.actor]),
        (part + describe(event.what), "bold" if opens else ""),
    )


class Timeline(Vertical):
    BINDINGS = [
        Binding("slash", "search", "Filter"),
        Binding("n", "next_cited", "Next cited"),
        Binding("f", "frames", "Frames"),
        Binding("escape", "clear", "Clear filter"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows(self._row, id="events", empty="No events.")
        self._search = Input(placeholder="Filter by text, id, actor, phase or part", compact=True)
        self._search.display = False
        self._events: list[Event] = []
        self._cited: Mapping[str, Level] = {}
        self._with_frames = False
        self._texts: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        yield self.rows
        yield self._search

    def add(self, events: Sequence[Event]) -> None:
        self._events += events
        self.rows.extend(filter(self._passes, events))

    def mark(self, report: Report) -> None:
        self._cited = report.cited_levels()
        self._sift(self.rows.current)
        self.refresh_bindings()

    def go_to(self, event: Event) -> None:
        self._with_frames |= isinstance(event.what, Frame) and event.id not in self._cited
        if not self._passes(event):
            self._search.value, self._search.display = "", False
        self._sift(event)

    def _row(self, event: Event, width: int) -> Text:
        level = self._cited.get(event.id)
        return Text.assemble(("● ", COLOURS[level]) if level else "  ", event_row(event, width))

    def _passes(self, event: Event) -> bool:
        """Frames repeat what the listings and calls beside them say."""
        if isinstance(event.what, Frame) and not self._with_frames and event.id not in self._cited:
            return False
        if not (words := self._search.value.casefold().split()):
            return True
        if (name := event.id) not in self._texts:
            self._texts[name] = (
                f"{name} {event.actor} {moment(event)} {event.part or ''} {describe(event.what)}".casefold()
            )
        return all(word in self._texts[name] for word in words)

    def _sift(self, near: Event | None) -> None:
        """The cursor stays on that event, or else goes to the next one that is left."""
        shown: list[Event] = []
        cursor = 0
        for event in self._events:
            cursor = len(shown) if near and (event.sequence, event.run) == (near.sequence, near.run) else cursor
            if self._passes(event):
                shown.append(event)
        self.rows.empty = "No event fits the filter." if self._search.value else "No events."
        self.rows.show(shown)
        self.rows.move_to(cursor, centre=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"next_cited": bool(self._cited), "clear": self._search.display}.get(action, True)

    def action_frames(self) -> None:
        self._with_frames = not self._with_frames
        self._sift(self.rows.current)

    def action_next_cited(self) -> None:
        if cited := [index for index, event in enumerate(self.rows.items) if event.id in self._cited]:
            self.rows.move_to(next((index for index in cited if index > self.rows.cursor), cited[0]), centre=True)

    def action_search(self) -> None:
        self._search.display = True
        self._search.focus()

    def action_clear(self) -> None:
        self._search.value = ""
        self._leave_search()

    @on(Input.Changed)
    def _search_changed(self) -> None:
        self._sift(None if self._search.value else self.rows.current)

    @on(Input.Submitted)
    def _leave_search(self) -> None:
        self.rows.focus()
        self._search.display = bool(self._search.value)
        self.refresh_bindings()

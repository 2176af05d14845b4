"""The two panes of a scan that list things: its findings with their evidence, and its timeline."""

from collections.abc import Mapping, Sequence

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input

from fumehood.apps.tui.widgets import Page, Rows
from fumehood.model.describe import describe
from fumehood.model.events import Event, Frame, SessionStarted, StepStarted
from fumehood.model.report import Finding, Level, Report
from fumehood.render.opening import sentence_of, title_of
from fumehood.render.style import COLOURS, line
from fumehood.render.text import render_finding
from fumehood.render.wording import moment, part_prefix

_ACTORS = {"artifact": "blue", "victim": "cyan", "explorer": "dim"}
_ROOM_FOR_ACTOR, _ROOM_FOR_TIME = 56, 86

_ROOM_FOR_SENTENCE = 56


class Findings(Vertical):
    """The findings, what the one at the cursor says, and the events that it cites."""

    BINDINGS = [Binding("escape", "to_list", "Back")]

    def __init__(self, by_id: Mapping[str, Event]) -> None:
        super().__init__()
        self.rows = Rows(self._row, id="found", empty="Findings come when the scan has been judged.")
        self._page = Page(id="finding")
        self._evidence = Rows(_event_row, id="evidence")
        self._page.display = self._evidence.display = False
        self._page.border_title, self._evidence.border_title = "Finding", "Evidence"
        self._by_id = by_id
        self._report: Report | None = None

    def compose(self) -> ComposeResult:
        yield from (self.rows, self._page, self._evidence)

    def show(self, report: Report) -> None:
        self._report = report
        self.rows.empty = "No findings." + " See the coverage for what did not run." * (report.verdict != "clean")
        self.rows.show(report.findings)
        self._page.display = self._evidence.display = bool(report.findings)

    def _row(self, finding: Finding, width: int) -> Text:
        part = part_prefix(self._report, finding.part) if self._report else ""
        sentence = f"  {part}{sentence_of(finding)}" if width >= _ROOM_FOR_SENTENCE else ""
        level = (f"{'accepted':<12}", "dim") if finding.accepted else (f"{finding.level:<12}", COLOURS[finding.level])
        return line(level, (title_of(finding), "bold"), sentence)

    @on(Rows.Moved, "#found")
    def _describe(self) -> None:
        if self._report and (finding := self.rows.current):
            self._page.show(render_finding(self._report, finding, in_full=False))
            self._page.scroll_home(animate=False)
            self._evidence.show([self._by_id[name] for name in finding.evidence if name in self._by_id])

    @on(Rows.Chosen, "#found")
    def _to_evidence(self) -> None:
        self._evidence.focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "to_list" or not self.rows.has_focus

    def action_to_list(self) -> None:
        self.rows.focus()


class Timeline(Vertical):
    """Every event in order, with those that findings cite marked."""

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
        return Text.assemble(("● ", COLOURS[level]) if level else "  ", _event_row(event, width))

    def _passes(self, event: Event) -> bool:
        """Frames repeat what the listings and calls beside them say."""
        if isinstance(event.what, Frame) and not self._with_frames and event.id not in self._cited:
            return False
        if not (words := self._search.value.casefold().split()):
            return True
        if (name := event.id) not in self._texts:
            text = f"{name} {event.actor} {moment(event)} {event.part or ''} {describe(event.what)}"
            self._texts[name] = text.casefold()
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


def _event_row(event: Event, width: int) -> Text:
    """Columns give way to the text as the terminal narrows."""
    opens = isinstance(event.what, SessionStarted | StepStarted)
    part = f"{event.part}: " if opens and event.part else ""
    return line(
        (f"{event.id:<7} ", "dim"),
        (f"{event.seconds:6.2f} s  {moment(event):<8} " if width >= _ROOM_FOR_TIME else "", "dim"),
        (f"{event.actor:<10}" if width >= _ROOM_FOR_ACTOR else "", _ACTORS[event.actor]),
        (part + describe(event.what), "bold" if opens else ""),
    )

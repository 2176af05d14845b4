"""The application: the list of stored scans, and above it one scan."""

from rich.text import Text
from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import Footer, Static

from fumehood.apps.tui.feed import Feed, Replay
from fumehood.apps.tui.scan_screen import ScanScreen
from fumehood.apps.tui.widgets import Rows
from fumehood.model.errors import InputError
from fumehood.model.report import Report, told_powers
from fumehood.render.style import COLOURS, counted, line
from fumehood.render.text import render_row
from fumehood.store import Store

_ROOM_FOR_ID = 66


class TerminalView(App[None]):
    TITLE = "Fumehood"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (56, "wide")]
    VERTICAL_BREAKPOINTS = [(0, "short"), (28, "tall")]
    BINDINGS = [Binding("q", "quit", "Quit"), Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, store: Store, feed: Feed | None = None) -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.animation_level = "none"
        self._store, self._feed = store, feed

    def on_mount(self) -> None:
        self.push_screen(HistoryScreen(self._store, self._feed))


def _row(report: Report, width: int) -> Text:
    if width >= _ROOM_FOR_ID:
        findings = f"  {counted(len(report.findings), 'finding')}" if report.findings else ""
        return render_row(report) + line((findings, "dim"))
    powers = f", {told_powers(report.powers)}" if report.powers else ""
    return line((f"{report.verdict:<13}", COLOURS[report.verdict]), report.artifact.title, powers)


class HistoryScreen(Screen[None]):
    BINDINGS = [Binding("r", "replay", "Replay")]

    def __init__(self, store: Store, first: Feed | None) -> None:
        super().__init__()
        self._store, self._first = store, first
        self._rows = Rows(_row, id="scans", empty="No scans yet. Try `fumehood tui TARGET`.")

    def compose(self) -> ComposeResult:
        yield Static(id="heading", markup=False)
        yield self._rows
        yield Footer()

    def on_mount(self) -> None:
        self._follow(self._first)

    def _follow(self, feed: Feed | None) -> None:
        if feed:
            self.app.push_screen(ScanScreen(feed), self._follow)
            return
        reports, damaged = self._store.history()
        unread = f" · {len(damaged)} unreadable: see `fumehood list`" if damaged else ""
        heading = line(("Fumehood", "bold"), f" · {counted(len(reports), 'stored scan')}", (unread, "dim"))
        self.query_one("#heading", Static).update(heading)
        self._rows.show(reports, self._rows.cursor)

    @on(Rows.Chosen)
    def _open(self) -> None:
        self.action_replay(skip=True)

    def action_replay(self, *, skip: bool = False) -> None:
        if not (report := self._rows.current):
            return
        try:
            replay = Replay(self._store.load(report.id))
        except InputError as error:
            self.notify(line(str(error)).plain, severity="error", markup=False)
            return
        if skip:
            replay.stop()
        self._follow(replay)

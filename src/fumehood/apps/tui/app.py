"""The application: the history, and above it a scan."""

from textual.app import App
from textual.binding import Binding

from fumehood.apps.tui.feed import Feed
from fumehood.apps.tui.history import HistoryScreen
from fumehood.store import Store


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

"""One scan, as it happens and once it is judged."""

from collections.abc import Collection, Iterable, Iterator

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import Footer, Static, TabbedContent, TabPane, Tabs

from fumehood.apps.progress import activity_of
from fumehood.apps.tui.event_screen import EventScreen
from fumehood.apps.tui.feed import Feed, Live, Replay
from fumehood.apps.tui.panes import Findings, Timeline
from fumehood.apps.tui.widgets import Hanging, Page, Rows
from fumehood.judge.index import Index
from fumehood.model.errors import CancelledError, FumehoodError
from fumehood.model.events import Event, StepEnded
from fumehood.model.report import Coverage
from fumehood.render.style import COLOURS, counted, line
from fumehood.render.text import render_opening, render_scope, render_text
from fumehood.store import Stored

_TABS = ("findings", "timeline", "coverage", "report")
_POLL_SECONDS = 0.1
_LONGEST_LINE = 200


class ScanScreen(Screen[Replay | None]):
    """It ends with the replay that is to take its place, if any."""

    AUTO_FOCUS = "#events"
    BINDINGS = [
        Binding("c", "stop('live')", "Cancel"),
        Binding("space", "stop('replay')", "Skip"),
        Binding("r", "replay", "Replay"),
        Binding("escape", "leave", "History"),
        *(Binding(str(number), f"open('{tab}')", show=False) for number, tab in enumerate(_TABS, 1)),
    ]

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self.ended = False
        self._feed = feed
        self._by_id: dict[str, Event] = {}
        self._steps: dict[Coverage, None] = {}
        self._activity = "starting"
        self._stored: Stored | None = None
        self._index: Index | None = None
        self._steered = False
        self._findings, self._timeline = Findings(self._by_id), Timeline()
        self._coverage, self._report = Page(), Page()

    def compose(self) -> ComposeResult:
        yield Static(id="heading", markup=False)
        with TabbedContent(initial="timeline"):
            panes = (self._findings, self._timeline, self._coverage, self._report)
            for number, (tab, pane) in enumerate(zip(_TABS, panes, strict=True), 1):
                yield TabPane(f"{number} {tab.title()}", pane, id=tab)
        yield Footer()

    def on_mount(self) -> None:
        self.query_one(Tabs).can_focus = False
        self._coverage.show([line(("No step has ended.", "dim"))])
        self._report.show([line(("The report comes when the scan has been judged.", "dim"))])
        self._timer = self.set_interval(_POLL_SECONDS, self._poll)
        self.call_after_refresh(self._poll)

    def _poll(self) -> None:
        if self.ended:
            return
        outcome = self._feed.outcome  # Read first, so that no event can come after it.
        if events := list(self._feed.take()):
            self._take_in(events)
        if outcome is None:
            facts = f" · {self._feed.seconds:.0f} s · {counted(len(self._by_id), 'event')}"
            state = self._state(self._feed.state, "bold blue") + line(facts)
            self._head(state, line((f"  {self._activity}", "dim")), wrapped=0)
            return
        self.ended = True
        self._timer.stop()
        if isinstance(outcome, Exception):
            self._fail(outcome)
        else:
            self._conclude(outcome)
        self.refresh_bindings()

    def _take_in(self, events: list[Event]) -> None:
        rows = self._timeline.rows
        self._steered |= rows.cursor < len(rows.items) - 1
        self._by_id.update((event.id, event) for event in events)
        self._timeline.add(events)
        self._activity = next(filter(None, map(activity_of, reversed(events))), self._activity)[:_LONGEST_LINE]
        if steps := dict.fromkeys(_steps_ended(events)):
            self._steps |= steps
            self._coverage.show(_coverage_lines(self._steps))

    def _conclude(self, stored: Stored) -> None:
        report, evidence = self._stored = stored
        self._index = Index(evidence)
        opening = list(render_opening(report))
        self._head(*opening, *render_scope(report), wrapped=len(opening))
        self._findings.show(report)
        self._timeline.mark(report)
        self._coverage.show(_coverage_lines(report.coverage))
        rows = self._timeline.rows
        # Whoever is reading something is left to it.
        if not self._steered and self.focused is rows and rows.cursor >= len(rows.items) - 1:
            rows.move_to(0)
            self.action_open("findings" if report.findings else "coverage")
        else:
            self._write_report()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, CancelledError):
            state, reason = "cancelled", "There is no verdict, and nothing was stored."
        else:
            state, reason = "failed", str(error) if isinstance(error, FumehoodError) else repr(error)
        self._head(self._state(state, COLOURS["inconclusive"]), line(f"  {reason}"), wrapped=2)
        self._findings.rows.empty = "Nothing was judged."
        self._findings.rows.refresh()
        self._report.show([line(reason)])

    def _state(self, state: str, style: str) -> Text:
        return line((state.upper(), style), "  ", (self._feed.title[-_LONGEST_LINE:], "bold"))

    def _head(self, *lines: Text, wrapped: int) -> None:
        self.query_one("#heading", Static).update(Hanging(lines, wrapped))

    def _write_report(self) -> None:
        """Only once it is looked at: a long one takes a while to lay out."""
        if self._stored and self.query_one(TabbedContent).active == "report":
            self._report.show(render_text(self._stored[0], in_full=True).split("\n", allow_blank=True))

    @on(TabbedContent.TabActivated)
    def _enter_tab(self, message: TabbedContent.TabActivated) -> None:
        self._write_report()
        if not message.pane.has_focus_within and message.pane.id == message.tabbed_content.active:
            self.set_focus(message.pane.query("Rows, Page").first())

    @on(Rows.Chosen, "#events, #evidence")
    def _open_event(self, message: Rows.Chosen) -> None:
        if message.item:
            self._steered = True
            self.app.push_screen(EventScreen(message.item, self._by_id, self._index), self._locate)

    def _locate(self, event: Event | None) -> None:
        if event:
            self.action_open("timeline")
            self._timeline.go_to(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        live = isinstance(self._feed, Live)
        return {
            "stop": not self.ended and parameters == ("live" if live else "replay",),
            "replay": self._stored is not None,
            "leave": self.ended or not live,
        }.get(action, True)

    def action_open(self, tab: str) -> None:
        self.set_focus(None)  # Or the focus, as it is hidden, would move on and take the tabs with it.
        tabs = self.query_one(TabbedContent)
        tabs.active = tab
        self.set_focus(tabs.get_pane(tab).query("Rows, Page").first())

    def action_stop(self, _feed: str) -> None:
        self._feed.stop()
        self._poll()

    def action_replay(self) -> None:
        if self._stored:
            self.dismiss(Replay(self._stored))

    def action_leave(self) -> None:
        self.dismiss(None)


def _steps_ended(events: Iterable[Event]) -> Iterator[Coverage]:
    """All that is known before the judge has spoken."""
    for event in events:
        if isinstance(ended := event.what, StepEnded):
            yield Coverage(step=ended.step, status=ended.status, reason=ended.reason, part=event.part)


def _coverage_lines(steps: Collection[Coverage]) -> Iterator[Text]:
    """Gaps come first."""
    several = len({step.part for step in steps} - {None}) > 1
    for step in sorted(steps, key=lambda one: not one.is_gap):
        mark, style = (
            ("✗", COLOURS["inconclusive"]) if step.is_gap else ("✓", "green") if step.status == "ran" else ("·", "dim")
        )
        yield line(
            (f"{mark} {step.status.replace('_', ' '):<10}", style),
            (f"{step.step:<9} ", "bold"),
            (f"{step.part}: " if step.part and several else "", "dim"),
            step.reason,
        )

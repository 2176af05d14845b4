"""The end of the way from a finding to its evidence: one event."""

from collections.abc import Mapping

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import Footer, Static

from fumehood.apps.tui.event_text import event_lines, moment
from fumehood.apps.tui.page import Page
from fumehood.judge.case import Case
from fumehood.model.events import Event
from fumehood.render.style import line


class EventScreen(Screen[Event | None]):
    """It ends with the event that is to be shown in the timeline, if any."""

    BINDINGS = [
        Binding("escape", "dismiss", "Back"),
        Binding("t", "in_timeline", "Timeline"),
        Binding("b", "cause", "Cause"),
    ]

    def __init__(self, event: Event, by_id: Mapping[str, Event], case: Case | None) -> None:
        super().__init__()
        self._event, self._by_id, self._case = event, by_id, case

    def compose(self) -> ComposeResult:
        yield Static(id="heading", markup=False)
        yield Page(id="event")
        yield Footer()

    def on_mount(self) -> None:
        self._show(self._event)

    @property
    def _cause(self) -> Event | None:
        return self._by_id.get(self._event.cause or "")

    def _show(self, event: Event) -> None:
        self._event = event
        facts = f" · {event.actor} · {moment(event)} · {event.seconds:.2f} s"
        self.query_one("#heading", Static).update(
            line((f"{event.id}  {event.what.kind.replace('_', ' ')}", "bold"), facts)
        )
        page = self.query_one(Page)
        page.show(event_lines(event, self._cause, self._case))
        page.scroll_home(animate=False)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "cause" or self._cause is not None

    def action_cause(self) -> None:
        self._show(self._cause or self._event)

    def action_in_timeline(self) -> None:
        self.dismiss(self._event)

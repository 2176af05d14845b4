"""The end of the way from a finding to its evidence: one event, with all that was recorded of it."""

import shlex
from collections.abc import Iterator, Mapping

from pydantic import BaseModel
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import Footer, Static

from fumehood.apps.tui.widgets import BAR, Page
from fumehood.judge.index import Index
from fumehood.model.base import clipped, untrusted
from fumehood.model.describe import describe
from fumehood.model.events import Event
from fumehood.model.sensed import HttpRequest, Process, Traffic, wire_form
from fumehood.render.style import COLOURS, line, visible
from fumehood.render.wording import moment

_LONGEST, _MOST_LINES, _INLINE, _CAUSE, _LABEL = 30_000, 1000, 60, 50, 12
_MARK = f"{COLOURS['malicious']} underline"


class EventScreen(Screen[Event | None]):
    """It ends with the event that is to be shown in the timeline, if any."""

    BINDINGS = [
        Binding("escape", "dismiss", "Back"),
        Binding("t", "in_timeline", "Timeline"),
        Binding("b", "cause", "Cause"),
    ]

    def __init__(self, event: Event, by_id: Mapping[str, Event], index: Index | None) -> None:
        super().__init__()
        self._event, self._by_id, self._index = event, by_id, index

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
        page.show(_event_lines(event, self._cause, self._index))
        page.scroll_home(animate=False)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "cause" or self._cause is not None

    def action_cause(self) -> None:
        self._show(self._cause or self._event)

    def action_in_timeline(self) -> None:
        self.dismiss(self._event)


def _event_lines(event: Event, cause: Event | None, index: Index | None) -> Iterator[Text]:
    """Which bait it carries is known only once the scan has ended, and there is a case."""
    what = event.what
    fields = list(_fields(what))
    yield from _field("part", event.part or "")
    if cause:
        yield line((f"{'cause':<{_LABEL}}", "dim"), (cause.id, "bold"), f"  {clipped(describe(cause.what), _CAUSE)}")
    carried = wire_form(what) if isinstance(what, Traffic) else "\n".join(text for _, text in fields)
    baits = [one for one in index.baits_in(carried[:_LONGEST]) if one.role != "identity"] if index else []
    if index:
        yield from (line((f"{'carries':<{_LABEL}}", "dim"), (index.label(one), COLOURS["malicious"])) for one in baits)
    yield Text()
    canaries, characters, lines = [visible(one) for bait in baits for one in bait.canaries], _LONGEST, _MOST_LINES
    for label, text in fields:
        for shown in _field(label, text[: characters + 1]):
            characters, lines = characters - len(shown), lines - 1
            shown.highlight_words(canaries, _MARK)
            yield shown
            if characters < 0 or lines < 0:
                yield line(("The rest is in `fumehood show ID --events --format json`.", "dim"))
                return


def _field(label: str, text: str) -> Iterator[Text]:
    if len(text) > _INLINE or "\n" in text:
        yield line((label, "dim"))
        yield from (line((f"  {BAR}", "dim"), one) for one in text.removesuffix("\n").split("\n"))
    elif text:
        yield line((f"{label:<{_LABEL - 1}} ", "dim"), text)


def _fields(record: BaseModel) -> Iterator[tuple[str, str]]:
    if isinstance(record, HttpRequest):
        yield from _fields(record.peer)
        yield "protocol", f"HTTP/{record.version}{' over TLS' * record.secure}{', only asked for' * record.intent}"
        yield "request", untrusted(wire_form(record))
        return
    for name, value in record:
        if name != "kind" and value is not None:
            yield from _value(name.replace("_", " "), value)


def _value(label: str, value: object) -> Iterator[tuple[str, str]]:
    match value:
        case Process():
            yield label, f"{value.program} (pid {value.pid})"
        case BaseModel():
            yield from _fields(value)
        case (BaseModel(), *_):
            yield from (field for one in value for field in _value(label, one))
        case tuple():
            yield label, shlex.join(value)
        case bool():
            yield label, "yes" if value else "no"
        case bytes():
            yield label, untrusted(value)
        case _:
            yield label, str(value)

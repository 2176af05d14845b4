"""The findings, what the one at the cursor says, and the events that it cites."""

from collections.abc import Mapping

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical

from fumehood.apps.tui.timeline import event_row
from fumehood.apps.tui.widgets import Page, Rows
from fumehood.model.events import Event
from fumehood.model.report import Finding, Report
from fumehood.render.opening import sentence_of, title_of
from fumehood.render.style import COLOURS, line
from fumehood.render.text import render_finding
from fumehood.render.wording import part_prefix

_ROOM_FOR_SENTENCE = 56


class Findings(Vertical):
    BINDINGS = [Binding("escape", "to_list", "Back")]

    def __init__(self, by_id: Mapping[str, Event]) -> None:
        super().__init__()
        self.rows = Rows(self._row, id="found", empty="Findings come when the scan has been judged.")
        self._page = Page(id="finding")
        self._evidence = Rows(event_row, id="evidence")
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

"""A batch's progress, on standard error."""

import contextlib
from collections import Counter
from collections.abc import Iterator

from rich import progress
from rich.console import Console

from fumehood.model.report import told_powers
from fumehood.model.sheet import RESULTS, Row
from fumehood.render.style import COLOURS, line


class Progress:
    """A bar on a terminal; elsewhere a line for each target that was scanned."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._counts = Counter[str]()
        self._kept = self._total = 0
        columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
        self._bar = progress.Progress(
            *columns, "{task.description}", console=console, transient=True, refresh_per_second=2, redirect_stdout=False
        )

    @contextlib.contextmanager
    def counting(self, total: int) -> Iterator[None]:
        self._total, self._task = total, self._bar.add_task("", total=total)
        with self._bar if self._console.is_terminal else contextlib.nullcontext():
            yield
        if self._kept:
            self.say(f"{self._kept} of {total} kept from an earlier run")

    def add(self, row: Row, is_kept: bool) -> None:
        self._counts[row.verdict] += 1
        self._kept += is_kept
        counts = ", ".join(f"{self._counts[one]} {one}" for one in RESULTS if self._counts[one])
        self._bar.update(self._task, advance=1, description=counts)
        if not is_kept and not (self._console.is_terminal and row.verdict == "clean" and not row.declared_powers):
            count, verdict = f"[{self._counts.total()}/{self._total}] ", (f"{row.verdict:<12}", COLOURS[row.verdict])
            self._console.print(line(count, verdict, f"  {row.target}  {told_powers(row.declared_powers)}".rstrip()))

    def say(self, words: str) -> None:
        self._console.print(line(words))

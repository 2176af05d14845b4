"""Each start of a lone program: how it ended, what it printed and what it did."""

import shlex
from collections.abc import Iterator

from rich.text import Text

from fumehood.model.base import some
from fumehood.model.report import Execution, Report
from fumehood.render.style import counted, line
from fumehood.render.tools import OBSERVED

_LINES, _WIDTH, _NAMES = 12, 200, 6


def render_executions(report: Report, *, in_full: bool) -> Iterator[Text]:
    for one in report.executions:
        ended = "stopped" if one.exit_status is None else f"exit status {one.exit_status}"
        yield line(("$ ", "dim"), (shlex.join(one.command), "bold"), f"  {ended}", (f"  [{one.evidence}]", "dim"))
        yield from _output(one, in_full=in_full)
        seen = [(label, names) for field, (label, _) in OBSERVED.items() if (names := getattr(one.observed, field))]
        for label, names in seen:
            yield line((f"  {label} ", "dim"), some(names, len(names) if in_full else _NAMES))
        if not seen:
            yield line(("  no file, host or program", "dim"))
    for capability in dict.fromkeys(one.capability for one in report.denied):
        targets = list(dict.fromkeys(one.target for one in report.denied if one.capability == capability))
        yield line((f"  denied {capability} ", "dim"), some(targets, len(targets) if in_full else _NAMES))


def _output(execution: Execution, *, in_full: bool) -> Iterator[Text]:
    """Behind a bar, so that it cannot pose as a line of the report."""
    lines = execution.output.removesuffix("\n").split("\n") if execution.output else []
    for text in lines if in_full else lines[:_LINES]:
        text = text.removesuffix("\r").expandtabs()
        yield line(("  │ ", "dim"), text if in_full or len(text) <= _WIDTH else f"{text[: _WIDTH - 1]}…")
    if not in_full and lines[_LINES:]:
        yield line((f"  and {'over ' * execution.output_cut}{counted(len(lines) - _LINES, 'more line')}", "dim"))
    elif execution.output_cut:
        yield line(("  the middle of the output is left out", "dim"))

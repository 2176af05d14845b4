"""`fumehood diff`."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

import fumehood
from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.output import CLEAN, FINDINGS, INCONCLUSIVE, check_writable, console, write_out
from fumehood.apps.cli.progress import progress
from fumehood.intake.target import parse_target
from fumehood.model.formats import read_document
from fumehood.model.report import Report
from fumehood.render.difference import render_difference
from fumehood.render.json import render_json
from fumehood.store import Store
from fumehood.syntax.text import decode

_HELP = "A target, a stored scan's id, or a JSON report of a stored scan."
_LARGEST_REPORT = 64 << 20


@p.with_options
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help=_HELP)],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Likewise.")],
    form: Annotated[Literal["text", "json"], typer.Option("--format", help="The form of the answer.")] = "text",
    output: p.Output = None,
    *,
    options: p.RunOptions,
) -> None:
    """Show what NEW does that OLD did not. Exit 1: a new finding, host or capability, 3: NEW is inconclusive."""
    check_writable(output)
    keywords, store = options.keywords(), Store()
    with progress(console(stderr=True)) as listener:
        scan = partial(fumehood.scan, **keywords, on_event=listener)
        # Both are looked at before either is scanned.
        reports = [obtain() for obtain in [_source(name, store, scan) for name in (old, new)]]
    from fumehood.judge.comparison import compare  # Slow to import.

    before, after = ((report, store.evidence(report.id)) for report in reports)
    difference = compare(before, after)
    write_out(render_difference(difference) if form == "text" else render_json(difference), output)
    raise typer.Exit(
        FINDINGS if difference.adds_power else INCONCLUSIVE if after[0].verdict == "inconclusive" else CLEAN
    )


def _source(name: str, store: Store, scan: Callable[[str], Report]) -> Callable[[], Report]:
    if stored := name if p.is_scan_id(name) else _id_in(Path(name)):
        report = store.report(stored)
        return lambda: report
    parse_target(name)
    return partial(scan, name)


def _id_in(path: Path) -> str | None:
    with contextlib.suppress(OSError, ValueError):
        if path.suffix == ".json" and path.is_file() and path.stat().st_size < _LARGEST_REPORT:
            text = decode(path.read_bytes())
            # A file that is to be scanned may have a `format_version` of its own.
            return read_document(Report, text, str(path)).id if '"verdict"' in text else None
    return None

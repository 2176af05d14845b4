"""`fumehood scan`, `diff` and `tui`: the commands that scan a target for a person."""

import contextlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.text import Text

import fumehood
from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.output import (
    CLEAN,
    FINDINGS,
    INCONCLUSIVE,
    Format,
    check_writable,
    complain,
    console,
    deliver,
    exit_code,
    render,
    write_out,
)
from fumehood.apps.progress import progress
from fumehood.apps.tui.feed import Feed, Live, Replay
from fumehood.host.extras import require_extra
from fumehood.intake.target import INSTALLED, parse_target
from fumehood.model.errors import InputError
from fumehood.model.formats import read_document
from fumehood.model.options import Options
from fumehood.model.report import Level, Report
from fumehood.render.difference import render_difference
from fumehood.render.json import render_json
from fumehood.render.style import line
from fumehood.render.wording import blank_entries
from fumehood.store import Store, UnstoredError
from fumehood.syntax.text import decode

_TARGETS = (
    "A folder, an archive, a SKILL.md, a client config, a script, an executable, a WebAssembly module, "
    "a git or GitHub URL, npm:NAME[@VERSION] or pypi:NAME[==VERSION]."
)
_TARGET_OR_SCAN = "A target, a stored scan's id, or a JSON report of a stored scan."
_TARGET_OR_ID = "A target to scan, or a stored scan's id to replay. With neither, the history."
_LARGEST_REPORT = 64 << 20


@p.with_options
def scan(
    target: Annotated[str | None, typer.Argument(metavar="TARGET", help=_TARGETS, show_default=False)] = None,
    installed: Annotated[
        bool, typer.Option("--installed", help="Scan your own client configs and skills, in place of a target.")
    ] = False,
    form: p.Form = "text",
    output: p.Output = None,
    fail_on: p.FailOn = "suspicious",
    accept: p.Accept = None,
    patch: Annotated[Path | None, typer.Option(metavar="FILE", help="Prove, and write the removal here.")] = None,
    *,
    options: p.ScanOptions,
) -> None:
    """Scan a target. Exit 0: clean, 1: findings, 2: bad input, 3: inconclusive or no chamber."""
    from fumehood.apps.ci.accept import read_acceptances, with_acceptances  # Slow to import, and only `scan` needs it.

    if installed and target is not None:
        raise InputError("--installed takes no target and no server arguments: give one or the other")
    if target is None and not installed:
        raise InputError("there is nothing to scan: give a TARGET, or --installed")
    keywords = options.keywords()
    keywords["prove"] |= patch is not None
    check_writable(output)
    check_writable(patch)
    target = INSTALLED if target is None else target
    acceptances = read_acceptances(accept, [target]) if accept else ()
    unstored = None
    try:
        with progress(console(stderr=True)) as listener:
            report = fumehood.scan(target, **keywords, on_event=listener)
    except UnstoredError as error:
        report, unstored = error.report, error
    report = with_acceptances(report, acceptances)
    code = _conclude(report, unstored, form, output, fail_on)
    if accept and (failing := report.failing(fail_on)):
        offer = f"To accept a finding, add its entry to {accept}, with a reason:\n\n{blank_entries(failing)}"
        console(stderr=True).print(Text("\n").join(map(line, ("", *offer.splitlines()))))
    if patch and report.removal:
        write_out(report.removal.patch, patch)
    raise typer.Exit(code)


@p.with_options
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help=_TARGET_OR_SCAN)],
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
    from fumehood.judge.scan_diff import compare  # Slow to import.

    difference = compare(*((report, store.evidence(report.id)) for report in reports))
    write_out(render_difference(difference) if form == "text" else render_json(difference), output)
    is_unfinished = reports[1].verdict == "inconclusive"
    raise typer.Exit(FINDINGS if difference.adds_power else INCONCLUSIVE if is_unfinished else CLEAN)


@p.with_options
def tui(
    name: Annotated[str | None, typer.Argument(metavar="[TARGET|ID]", help=_TARGET_OR_ID, show_default=False)] = None,
    *,
    options: p.RunOptions,
) -> None:
    """Watch a scan in the terminal, replay a stored one, or browse the history. A scan exits as `scan` does."""
    require_extra("tui", "tui")
    store = Store()
    if name is None or p.is_scan_id(name):
        if options != p.RunOptions():
            raise InputError("options and server arguments are for a new scan: give a TARGET, or leave them out")
        _show(store, Replay(store.load(name)) if name else None)
        return
    keywords = options.keywords()
    Options.given(**keywords)  # A slip of the keyboard gets its one line, and no screen.
    live = Live(parse_target(name).text, partial(fumehood.scan, name, **keywords), store)
    _show(store, live)
    if isinstance(live.outcome, UnstoredError):
        raise typer.Exit(_conclude(live.outcome.report, live.outcome, "text", None, "suspicious"))
    if isinstance(live.outcome, Exception):
        raise live.outcome
    assert live.outcome
    raise typer.Exit(_conclude(live.outcome[0], None, "text", None, "suspicious"))


def _conclude(report: Report, unstored: UnstoredError | None, form: Format, output: Path | None, fail_on: Level) -> int:
    """Write the report, and return the exit code."""
    if not unstored:
        deliver(report, form, output)
        return exit_code(report, fail_on)
    complain(unstored)
    write_out(render(report, form, unstored.evidence, in_full=True), output)  # `fumehood show` will not have it.
    return exit_code(report, fail_on) or INCONCLUSIVE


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


def _show(store: Store, feed: Feed | None) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise InputError("tui needs a terminal: in a pipe or a job, use `fumehood scan`, `list` or `show`")
    from fumehood.apps.tui.app import TerminalView  # Textual is slow to import.

    view = TerminalView(store, feed)
    with feed if isinstance(feed, Live) else contextlib.nullcontext():
        view.run()
    if view.return_code:
        raise typer.Exit(INCONCLUSIVE)

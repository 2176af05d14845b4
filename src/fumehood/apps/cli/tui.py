"""`fumehood tui`."""

import contextlib
import sys
from functools import partial
from typing import Annotated

import typer

import fumehood
from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.output import INCONCLUSIVE, Format, deliver, deliver_unstored, exit_code
from fumehood.apps.tui.feed import Feed, Live, Replay
from fumehood.host.extras import require_extra
from fumehood.intake.target import parse_target
from fumehood.model.errors import InputError
from fumehood.model.options import Options
from fumehood.store import Store, UnstoredError

_HELP = "A target to scan, or a stored scan's id to replay. With neither, the history."


@p.with_options
def tui(
    name: Annotated[str | None, typer.Argument(metavar="[TARGET|ID]", help=_HELP, show_default=False)] = None,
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
        deliver_unstored(live.outcome, Format.TEXT, None)
        raise typer.Exit(exit_code(live.outcome.report, "suspicious") or INCONCLUSIVE)
    if isinstance(live.outcome, Exception):
        raise live.outcome
    assert live.outcome
    deliver(live.outcome[0], Format.TEXT, None)
    raise typer.Exit(exit_code(live.outcome[0], "suspicious"))


def _show(store: Store, feed: Feed | None) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise InputError("tui needs a terminal: in a pipe or a job, use `fumehood scan`, `list` or `show`")
    from fumehood.apps.tui.app import TerminalView  # Textual is slow to import.

    view = TerminalView(store, feed)
    with feed if isinstance(feed, Live) else contextlib.nullcontext():
        view.run()
    if view.return_code:
        raise typer.Exit(INCONCLUSIVE)

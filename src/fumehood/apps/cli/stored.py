"""`fumehood list`, `show` and `judge`."""

import sys
from typing import Annotated

import typer

from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.output import Format, check_writable, complain, deliver, deliver_events, exit_code, write_lines
from fumehood.model.errors import InputError
from fumehood.render.text import render_row
from fumehood.store import Store

Id = Annotated[
    str, typer.Argument(metavar="ID", help="A scan's id, or the start of it.", autocompletion=lambda: Store().ids())
]


def list_scans() -> None:
    """List stored scans, newest first."""
    reports, errors = Store().history()
    for error in errors:
        complain(error)
    write_lines(map(render_row, reports))
    if not (reports or errors):
        print("No scans yet. Try `fumehood scan TARGET`.", file=sys.stderr)


def show(
    name: Id,
    form: p.Form = Format.TEXT,
    output: p.Output = None,
    events: Annotated[bool, typer.Option("--events", help="Print every event instead, one to a line.")] = False,
) -> None:
    """Show a stored scan, with the events that its findings cite."""
    if not events:
        check_writable(output)
        deliver(Store().report(name), form, output, in_full=True)
    elif output:
        raise InputError("--events prints to standard output: redirect that instead of using --output")
    else:
        deliver_events(Store().evidence(name).events, form)


def judge_again(
    name: Id, form: p.Form = Format.TEXT, output: p.Output = None, fail_on: p.FailOn = "suspicious"
) -> None:
    """Judge a stored scan's evidence again, running nothing. The stored report stays as it is."""
    from fumehood.judge.judge import judge  # Slow to import.

    check_writable(output)
    report = judge(Store().evidence(name))
    deliver(report, form, output)
    raise typer.Exit(exit_code(report, fail_on))

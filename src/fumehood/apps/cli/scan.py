"""`fumehood scan`."""

from pathlib import Path
from typing import Annotated

import typer

import fumehood
from fumehood.apps.ci.accept import read_acceptances, with_acceptances
from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.output import (
    INCONCLUSIVE,
    Format,
    check_writable,
    console,
    deliver,
    deliver_unstored,
    exit_code,
    offer_entries,
    write_out,
)
from fumehood.apps.cli.progress import progress
from fumehood.intake.target import INSTALLED
from fumehood.model.errors import InputError
from fumehood.store import UnstoredError

_TARGETS = (
    "A folder, an archive, a SKILL.md, a client config, a script, an executable, a WebAssembly module, "
    "a git or GitHub URL, npm:NAME[@VERSION] or pypi:NAME[==VERSION]."
)


@p.with_options
def scan(
    target: Annotated[str | None, typer.Argument(metavar="TARGET", help=_TARGETS, show_default=False)] = None,
    installed: Annotated[
        bool, typer.Option("--installed", help="Scan your own client configs and skills, in place of a target.")
    ] = False,
    form: p.Form = Format.TEXT,
    output: p.Output = None,
    fail_on: p.FailOn = "suspicious",
    accept: p.Accept = None,
    patch: Annotated[Path | None, typer.Option(metavar="FILE", help="Prove, and write the removal here.")] = None,
    *,
    options: p.ScanOptions,
) -> None:
    """Scan a target. Exit 0: clean, 1: findings, 2: bad input, 3: inconclusive or no chamber."""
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
    try:
        with progress(console(stderr=True)) as listener:
            report = fumehood.scan(target, **keywords, on_event=listener)
    except UnstoredError as error:
        report = error.report = with_acceptances(error.report, acceptances)
        deliver_unstored(error, form, output)
        code = exit_code(report, fail_on) or INCONCLUSIVE
    else:
        report = with_acceptances(report, acceptances)
        deliver(report, form, output)
        code = exit_code(report, fail_on)
    if accept:
        offer_entries(report, fail_on, accept)
    if patch and report.removal:
        write_out(report.removal.patch, patch)
    raise typer.Exit(code)

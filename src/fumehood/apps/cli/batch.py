"""`fumehood batch`, and the commands that set up its cluster. Each imports late what is slow, or an extra."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fumehood.apps.ci.repository import base_of
from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.output import BAD_INPUT, CLEAN, FINDINGS, INCONCLUSIVE, console, write_out
from fumehood.host.extras import require_extra
from fumehood.model.errors import InputError
from fumehood.model.options import Options
from fumehood.model.report import Level, at_least

if TYPE_CHECKING:
    from fumehood.apps.batch.results import Results
    from fumehood.model.sheet import Row

_MOST_JOBS_BY_DEFAULT = 8
_KEYS = "The folder that `fumehood certificates` made."
Keys = Annotated[Path, typer.Option("--tls", metavar="DIR", help=_KEYS)]
Address = Annotated[str, typer.Argument(metavar="HOST:PORT", help="The scheduler's address.")]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=256, help="Scans at a time: by default one a core, at most 8.")
]
Form = Literal["text", "csv", "html", "json", "sarif"]


@p.with_options
def batch(
    listed: Annotated[
        Path, typer.Argument(metavar="LIST", help="Targets one a line, or a CSV or TSV with `target` and `arguments`.")
    ],
    output: Annotated[Path, typer.Option(metavar="DIR", help="For the reports and the sheet. A batch there resumes.")],
    against: Annotated[Path | None, typer.Option(metavar="DIR", help="Print only what changed since this one.")] = None,
    jobs: Jobs = None,
    scheduler: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Scan on this cluster.")] = None,
    keys: Annotated[Path | None, typer.Option("--tls", metavar="DIR", help=_KEYS)] = None,
    form: Annotated[Form, typer.Option("--format", help="The form of the sheet that is printed.")] = "text",
    fail_on: p.FailOn = "suspicious",
    accept: p.Accept = None,
    *,
    options: p.ScanOptions,
) -> None:
    """Scan a list of targets, and print an approval sheet. Exit 1: findings, 2: a bad row, 3: one is inconclusive."""
    from fumehood.apps.batch.run import Batch, Progress, finished

    if bool(scheduler) != bool(keys):
        raise InputError("--scheduler and --tls go together: make the folder with `fumehood certificates`")
    if scheduler and jobs:
        raise InputError("with --scheduler the workers choose how much they take: give --jobs to `fumehood worker`")
    if scheduler:
        require_extra("cluster", "batch --scheduler")
    keywords = options.keywords()
    model_url = keywords.pop("model_url", None)
    cluster = (scheduler, keys) if scheduler and keys else None
    asked = Batch(listed, output, Options.given(**keywords), model_url, accept, against, jobs or _cores(), cluster)
    with finished(asked, progress := Progress(console(stderr=True))) as results:
        for piece in _sheet(results, form, only_changes=bool(against)):
            write_out(piece)
        progress.say(f"Reports, sheet.html and sheet.csv are in {output}")
        raise typer.Exit(_exit_code(results.rows(), results.changes(), fail_on))


def _sheet(results: "Results", form: Form, *, only_changes: bool) -> Iterable[Any]:
    from fumehood.render import sarif, sheet

    if form == "sarif":
        reports = filter(None, map(results.report, results.records()))
        return sarif.render_runs((report, base_of(report.target, Path.cwd())) for report in reports)
    forms = {"text": sheet.render_text, "csv": sheet.render_csv, "html": sheet.render_html, "json": sheet.render_json}
    return forms[form](sheet.Sheet(results.rows, results.changes if only_changes else None))


def _exit_code(rows: Iterable["Row"], changed: Iterable["Row"], fail_on: Level) -> int:
    def of(row: "Row") -> int:
        if any(at_least(one.level, fail_on) and not one.accepted for one in row.findings):
            return FINDINGS
        return BAD_INPUT if row.bad_input else INCONCLUSIVE if row.error or row.gaps else CLEAN

    codes = {*map(of, rows), *(FINDINGS for row in changed if row.since and row.since.adds_power)}
    return min(codes - {CLEAN}, default=CLEAN)


def certificates(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put them.")],
    days: Annotated[int, typer.Option(metavar="N", min=1, max=3650, help="How long they hold.")] = 365,
) -> None:
    """Make the certificates of a cluster. Each machine needs authority.pem, and the file of its own role."""
    from fumehood.apps.batch.certificates import make_certificates

    print(*make_certificates(folder, days), sep="\n")


def scheduler(address: Address, keys: Keys) -> None:
    """Run the scheduler of a cluster for `batch`, with mutual TLS."""
    require_extra("cluster", "scheduler")
    from fumehood.apps.batch.cluster import run_scheduler
    from fumehood.apps.batch.run import run_until_stopped

    run_until_stopped(run_scheduler(address, keys, _say))


def worker(
    address: Address,
    keys: Keys,
    jobs: Jobs = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="Where the scheduler collects results: by default any.")
    ] = 0,
    chamber: Annotated[str | None, typer.Option(metavar="KIND", help="The chamber to check before it joins.")] = None,
) -> None:
    """Scan for a cluster's scheduler, with mutual TLS. It waits for one that is away."""
    require_extra("cluster", "worker")
    from fumehood.apps.batch.cluster import run_worker
    from fumehood.apps.batch.run import check_machine, run_until_stopped

    check_machine(chamber, _say)
    run_until_stopped(run_worker(address, keys, jobs or _cores(), port, _say))


def _cores() -> int:
    cores = os.cpu_count() or 1
    if sys.platform == "linux":
        cores = len(os.sched_getaffinity(0))
    return min(cores, _MOST_JOBS_BY_DEFAULT)


def _say(words: str) -> None:
    print(words, file=sys.stderr, flush=True)

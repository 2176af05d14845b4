"""`fumehood list`, `show`, `judge`, `sign` and `verify`: the commands for a scan that has ended."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.output import FINDINGS, Format, check_writable, complain, console, deliver, exit_code, write_out
from fumehood.model.errors import InputError
from fumehood.model.events import Event
from fumehood.model.formats import read_document
from fumehood.model.report import Report
from fumehood.render.json import dump, event_document
from fumehood.render.style import line
from fumehood.render.text import render_event, render_row
from fumehood.store import Store
from fumehood.syntax.text import decode

if TYPE_CHECKING:
    from fumehood.render.signature import Statement

_LINES_AT_ONCE = 200
Id = Annotated[
    str, typer.Argument(metavar="ID", help="A scan's id, or the start of it.", autocompletion=lambda: Store().ids())
]
ReportFile = Annotated[Path, typer.Argument(metavar="REPORT", help="A report that was written with --format json.")]
_Check = tuple[bool | None, str]
"""Whether it holds, or None if it could not be tried; and what to say."""


def list_scans() -> None:
    """List stored scans, newest first."""
    reports, errors = Store().history()
    for error in errors:
        complain(error)
    _write_lines(map(render_row, reports))
    if not (reports or errors):
        print("No scans yet. Try `fumehood scan TARGET`.", file=sys.stderr)


def show(
    name: Id,
    form: p.Form = "text",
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
        _write_events(Store().evidence(name).events, form)


def _write_events(events: Iterable[Event], form: Format) -> None:
    if form == "text":
        _write_lines(map(render_event, events))
    elif form == "json":
        for event in events:
            write_out(dump(event_document(event), indent=None))
    else:
        raise InputError(f"events have no {form} form: use --format text or --format json")


def _write_lines(lines: Iterable[Text]) -> None:
    """To standard output, many at a time: a scan can have a hundred thousand events."""
    pending = iter(lines)
    while some := list(islice(pending, _LINES_AT_ONCE)):
        write_out(Text("\n").join(some))


def judge_again(name: Id, form: p.Form = "text", output: p.Output = None, fail_on: p.FailOn = "suspicious") -> None:
    """Judge a stored scan's evidence again, running nothing. The stored report stays as it is."""
    from fumehood.judge.judge import judge  # Slow to import.

    check_writable(output)
    report = judge(Store().evidence(name))
    deliver(report, form, output)
    raise typer.Exit(exit_code(report, fail_on))


def sign(
    file: ReportFile, key: Annotated[Path, typer.Option(metavar="FILE", help="A private Ed25519 key, as PEM.")]
) -> None:
    """Sign a report, its stored evidence and the digest of what was scanned. Writes REPORT.sig."""
    from fumehood.render import signature  # Slow to import.

    content, signer = _read(file), signature.read_key(decode(_read(key)))
    try:
        report = read_document(Report, decode(content), str(file))
    except ValueError as error:
        raise InputError(f"{file} is no JSON report: write one with `--format json --output FILE`") from error
    if not (stored := Store().evidence_file(report.id)):
        print("Its evidence is not in this store, so the signature does not cover that.", file=sys.stderr)
    envelope = signature.sign(report, (file.name, content), _read(stored) if stored else None, signer)
    try:
        _beside(file).write_bytes(envelope.encode())
    except OSError as error:
        raise InputError(f"cannot write to {_beside(file)} ({error.strerror}): move the report elsewhere") from error
    console(stderr=True).print(line(f"Wrote {_beside(file)}"))


def verify(
    file: ReportFile,
    key: Annotated[Path, typer.Option(metavar="FILE", help="The signer's public key, as PEM.")],
    artifact: Annotated[
        str | None, typer.Option(metavar="TARGET", help="Also check that this is what was scanned.")
    ] = None,
    evidence: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The scan's evidence.json.gz, if it is not in this store.")
    ] = None,
) -> None:
    """Check a report against REPORT.sig. Exit 0: it holds, 1: a mismatch, 2: bad input."""
    from fumehood.render.signature import MismatchError, open_envelope, read_key

    content, signer, envelope = _read(file), read_key(decode(_read(key))), _read(_beside(file))
    try:
        checks = list(_checks(open_envelope(envelope, signer), content, artifact, evidence))
    except MismatchError as error:
        checks = [(False, str(error))]
    for holds, words in checks:
        mark = ("ok  ", "green") if holds else ("--  ", "dim") if holds is None else ("FAIL", "bold red")
        write_out(line(mark, f"  {words}"))
    raise typer.Exit(FINDINGS if any(holds is False for holds, _ in checks) else 0)


def _checks(statement: "Statement", report: bytes, target: str | None, evidence: Path | None) -> Iterator[_Check]:
    from fumehood.render.signature import digest_of

    scan = statement.predicate
    yield True, f"the signature is good: scan {scan.id} of {statement.subject[0].name} was {scan.verdict}"
    same = digest_of(report) == statement.digest("report")
    yield same, "the report is as it was signed" if same else "the report was changed after it was signed"
    if not (signed := statement.digest("evidence")):
        yield False if evidence else None, "no evidence was signed"
    elif path := evidence or Store().evidence_file(scan.id):
        same = digest_of(_read(path)) == signed
        yield same, "the evidence is as it was signed" if same else "the evidence was changed after it was signed"
    else:
        yield None, "the evidence is not in this store: check it with --evidence FILE"
    if target is not None:
        from fumehood.investigate.identify import identify

        same = (found := identify(target)) == statement.digest("artifact")
        yield same, "the artifact is the one that was judged" if same else f"the artifact is a different one: {found}"


def _beside(file: Path) -> Path:
    return file.with_name(f"{file.name}.sig")


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check the path") from error

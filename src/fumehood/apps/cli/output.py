"""Where a report goes, and the exit code that goes with it."""

import errno
import io
import json
import os
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path

from rich.console import Console
from rich.text import Text

from fumehood.intake.systems import is_windows
from fumehood.model.errors import InputError
from fumehood.model.events import Event
from fumehood.model.report import Level, Report, at_least
from fumehood.render.json import render_json
from fumehood.render.text import render_event, render_text

CLEAN, FINDINGS, BAD_INPUT, INCONCLUSIVE = range(4)


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def prepare_streams() -> None:
    """On Windows, what is redirected would be in the machine's old code page, which most text does not fit."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            if is_windows() and not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, soft_wrap=True, markup=False, highlight=False, emoji=False)


def check_writable(path: Path | None) -> None:
    """Before the scan, so that a slip of the keyboard does not cost one."""
    if path and (path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK)):
        raise InputError(f"cannot write to {path}: give a file in a folder that exists")


def deliver(report: Report, form: Format, path: Path | None, *, in_full: bool = False) -> None:
    try:
        write_out(render_text(report, in_full=in_full) if form is Format.TEXT else render_json(report), path)
    except InputError as error:
        raise InputError(f"{error}: use `fumehood show {report.id}`") from error


def write_out(document: Text | str, path: Path | None) -> None:
    if path:
        try:
            path.write_bytes((document if isinstance(document, str) else f"{document.plain}\n").encode())
        except OSError as error:
            raise InputError(f"cannot write to {path} ({error.strerror})") from error
        return
    if isinstance(document, Text):
        if (out := console()).legacy_windows and out.is_terminal:  # Its colours are calls, and not part of the text.
            out.print(document)
            return
        with out.capture() as captured:
            out.print(document)
        document = captured.get()
    try:
        sys.stdout.write(document)
        sys.stdout.flush()
    except OSError as error:
        if not (isinstance(error, BrokenPipeError) or (is_windows() and error.errno == errno.EINVAL)):
            raise
        # The reader has seen enough. The exit code must still be the verdict's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def deliver_events(events: Iterable[Event], form: Format) -> None:
    out = console()
    for event in events:
        if form is Format.TEXT:
            out.print(render_event(event))
        else:
            print(json.dumps({"id": event.id, **event.model_dump(mode="json")}))


def exit_code(report: Report, fail_on: Level) -> int:
    if any(at_least(finding.level, fail_on) for finding in report.findings):
        return FINDINGS
    # A finding below the bar must not turn an unfinished scan into a pass.
    return INCONCLUSIVE if any(step.is_gap for step in report.coverage) else CLEAN

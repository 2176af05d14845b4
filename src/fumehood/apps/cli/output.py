"""Where a report goes, and the exit code that goes with it."""

import contextlib
import errno
import io
import os
import re
import secrets
import shutil
import sys
from pathlib import Path
from typing import Literal

from rich.console import Console
from rich.text import Text

from fumehood.apps.ci.repository import base_of
from fumehood.host.portability import is_windows
from fumehood.model.errors import InputError
from fumehood.model.evidence import StoredEvidence
from fumehood.model.report import Level, Report
from fumehood.render.json import render_json
from fumehood.render.style import line, wrapped
from fumehood.render.text import render_text
from fumehood.store import Store

CLEAN, FINDINGS, BAD_INPUT, INCONCLUSIVE = range(4)
Format = Literal["text", "json", "sarif", "html"]


def prepare_streams() -> None:
    """On Windows, what is redirected would be in the machine's old code page, which most text does not fit."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            if is_windows() and not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, soft_wrap=True, markup=False, highlight=False, emoji=False)


def complain(error: Exception) -> None:
    print(line(f"fumehood: {error}").plain, file=sys.stderr)


def check_writable(path: Path | None) -> None:
    """Before the scan, so that a slip of the keyboard does not cost one."""
    # Unlike `os.path`, pathlib raises for a folder that may not be entered, and for a name that is too long.
    if path and (os.path.isdir(path) or not os.access(path if os.path.exists(path) else f"{path.parent}/.", os.W_OK)):
        raise InputError(f"cannot write to {path}: give a file in a folder that exists, and that you may write to")


def deliver(report: Report, form: Format, path: Path | None, *, in_full: bool = False) -> None:
    document = render(report, form, in_full=in_full)
    try:
        write_out(document, path)
    except InputError as error:
        raise InputError(f"{error}: use `fumehood show {report.id}`") from error


def render(report: Report, form: Format, evidence: StoredEvidence | None = None, *, in_full: bool) -> Text | str:
    if form == "sarif":
        from fumehood.render.sarif import render_sarif

        return render_sarif(report, base_of(report.target, Path.cwd()))
    if form == "html":
        from fumehood.render.html import render_html

        return render_html(report, evidence or Store().evidence(report.id))
    return render_text(report, in_full=in_full) if form == "text" else render_json(report)


def write_out(document: Text | str, path: Path | None = None) -> None:
    if path:
        try:
            _write_whole(path, (document if isinstance(document, str) else f"{document.plain}\n").encode())
        except OSError as error:
            raise InputError(f"cannot write to {path} ({error.strerror})") from error
        return
    try:
        sys.stdout.write(_coloured(document) if isinstance(document, Text) else document)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python would try again as it exits.
        # If the reader has just seen enough, the exit code must still be the verdict's.
        if not (isinstance(error, BrokenPipeError) or (is_windows() and error.errno == errno.EINVAL)):
            raise InputError(f"cannot write to standard output ({error.strerror})") from error


def _coloured(text: Text) -> str:
    """What is left to write. Rich itself would exit with 1 if the reader has gone."""
    out = console()
    if sys.stdout.isatty():  # In a file or a pipe, a line stays whole for grep.
        text = wrapped(text, out.width)
    if out.legacy_windows and out.is_terminal:  # Its colours are calls, and not part of the text.
        out.print(text)
        return ""
    with out.capture() as captured:
        out.print(text)
    return captured.get()


def _write_whole(path: Path, content: bytes) -> None:
    """A file is replaced only once its successor is whole. A link stays, and leads to the new one."""
    real = Path(os.path.realpath(path)) if path.is_symlink() else path
    is_stream = re.fullmatch(r"/dev/(?:fd/)?\w+|/proc/\w+/fd/\d+", path.absolute().as_posix())
    if is_stream or (path.exists() and not real.is_file()) or not os.access(real.parent, os.W_OK):
        return _write_in_place(path, content)
    partial = real.with_name(f".fumehood-{secrets.token_hex(6)}")
    try:
        with partial.open("xb") as file:
            if real.exists():
                shutil.copymode(real, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, real)
    except OSError as error:
        if error.errno not in (errno.EBUSY, errno.EPERM):  # It is mounted by itself, or another user's in /tmp.
            raise
        _write_in_place(path, content)
    finally:
        partial.unlink(missing_ok=True)
    return None


def _write_in_place(path: Path, content: bytes) -> None:
    """Half a report could pass for a whole one, so a file that cannot be finished is emptied."""
    file = path.open("wb")
    try:
        with file:
            file.write(content)
    except BaseException:
        with contextlib.suppress(OSError):
            os.truncate(path, 0)
        raise


def exit_code(report: Report, fail_on: Level) -> int:
    if report.failing(fail_on):
        return FINDINGS
    # A finding that is accepted, or below the bar, must not turn an unfinished scan into a pass.
    return INCONCLUSIVE if any(step.is_gap for step in report.coverage) else CLEAN
